// The player and its knobs in a notebook's cell. `widget.py` answers its messages.
// anywidget loads this one file, so the player's modules come from the kernel, once for each page.

/**
 * @typedef {{get: (key: string) => any, set: (key: string, value: any) => void, save_changes: () => void,
 *   send: (message: object) => void, on: (event: string, listener: any) => void, off: (event: string, listener: any) => void}} Model
 * @typedef {(message: object) => Promise<{failure?: string, buffers: Uint8Array[]}>} Ask
 * @typedef {typeof import("../../player/static/player.js") & typeof import("../../player/static/dom.js")
 *   & typeof import("../../pages/static/controls.js")} Modules
 */

const REPORT_MS = 100; // between reports of the step to Python
const page = /** @type {any} */ (window);

/** @param {BlobPart[]} parts */
const scriptUrl = (...parts) => URL.createObjectURL(new Blob(parts, { type: "text/javascript" }));

/**
 * @param {Uint8Array[]} buffers The modules by name, and Plotly.
 * @returns {Promise<Modules>}
 */
async function load([modules, plotly]) {
  // Hiding `define` keeps Plotly from registering with a notebook's own loader.
  const src = scriptUrl("(function (define, module, exports) {", /** @type {BlobPart} */ (plotly), "\n}).call(window)");
  await new Promise((onload, onerror) => document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror })));
  page.embeddedPlotly = page.Plotly;
  const [sources, urls] = [JSON.parse(new TextDecoder().decode(modules)), /** @type {Record<string, string>} */ ({})];
  /** @type {(name: string) => string} */
  const urlOf = (name) =>
    (urls[name] ??= scriptUrl(
      sources[name].replace(/^(import .* from )".*\/(.*)";/gm, (/** @type {string[]} */ ...found) => `${found[1]}"${urlOf(found[2])}";`),
    ));
  return Object.assign({}, ...(await Promise.all(["player.js", "dom.js", "controls.js"].map((name) => import(urlOf(name))))));
}

/** @param {{model: Model, el: HTMLElement}} context */
function render({ model, el }) {
  /** @type {Map<string, (reply: any) => void>} Other views of the same model get these replies too. */
  const waiting = new Map();
  /** @type {(reply: any, buffers: DataView[]) => void} */
  const receive = ({ id, failure }, buffers) => {
    waiting.get(id)?.({ failure, buffers: buffers.map((b) => new Uint8Array(b.buffer, b.byteOffset, b.byteLength)) });
    waiting.delete(id);
  };
  /** @type {Ask} */
  const ask = (message) =>
    new Promise((resolve) => {
      const id = Math.random().toString(36);
      waiting.set(id, resolve);
      model.send({ ...message, id });
    });
  model.on("msg:custom", receive);
  el.classList.add("mv-notebook");
  el.dataset.lmSuppressShortcuts = "true"; // or JupyterLab takes the arrow keys
  el.textContent = "Waiting for Python. The player needs a running kernel that is not busy.";
  // The kernel cannot answer until `render` has returned. Each view asks by itself until the page
  // has the scripts, since another's kernel may be gone.
  const scripts = page.mlvizModules ?? ask({ kind: "scripts" }).then(({ buffers }) => (page.mlvizModules ??= load(buffers)));
  const mounted = scripts.then((/** @type {Modules} */ modules) => mount(modules, model, el, ask));
  return () => {
    model.off("msg:custom", receive);
    mounted.then((/** @type {() => void} */ unmount) => unmount());
  };
}

/**
 * @param {Modules} modules
 * @param {Model} model
 * @param {HTMLElement} el
 * @param {Ask} ask
 */
async function mount({ createPlayer, control, make }, model, el, ask) {
  const [knobs, folded] = [0, 1].map(() => make("div", { class: "mv-knobs" }));
  const fold = make("details", {}, make("summary", {}, "More settings"), folded);
  const notices = make("p", { class: "mv-text mv-warning", role: "alert", hidden: "" });
  /** @param {string[]} texts */
  const say = (texts) => Object.assign(notices, { textContent: texts.join("\n"), hidden: !texts.length });
  let [report, reporting, unanswered] = [0, false, 0];

  /** @type {(kind: string, value: any, name?: string) => void} */
  const act = (kind, value, name) => {
    unanswered++;
    player.suspend();
    model.send({ kind, name, value });
  };
  const flush = () => {
    clearTimeout(report);
    [report, reporting] = [0, true];
    if (!unanswered) model.set("step", Number.isFinite(player.wanted) ? player.wanted : null);
    model.save_changes();
    reporting = false;
  };
  const player = await createPlayer({
    act,
    async request(scene, request) {
      const { failure, buffers } = await ask({ kind: "frames", scene, request });
      if (failure) player.suspend();
      if (failure) say([failure]);
      return buffers[0] ?? null;
    },
    place: () => void (report ||= setTimeout(flush, REPORT_MS)),
    notice: (text) => say([text]),
  });

  /** @type {Map<string, import("../../pages/static/elements.js").View>} */
  const controls = new Map();
  const show = () => {
    const shown = model.get("_shown");
    unanswered = Math.max(unanswered - 1, 0);
    say(shown.notices);
    for (const [place, isFolded] of /** @type {const} */ ([[knobs, false], [folded, true]])) {
      const items = shown.controls.filter((/** @type {any} */ item) => item.folded === isFolded);
      const elements = items.map((/** @type {any} */ item) => {
        const view = controls.get(item.label) ?? control(item, ({ action }, value) => act("set", value, action.name));
        controls.set(item.label, view);
        view.update(item);
        return view.element;
      });
      const same = elements.length === place.children.length && elements.every((/** @type {Element} */ e, /** @type {number} */ i) => e === place.children[i]);
      if (!same) place.replaceChildren(...elements);
    }
    fold.hidden = !folded.children.length;
    const history = { latest: shown.gesture, undo: false, redo: false, refusal: "" };
    player.open({ run: shown.run, scene: shown.scene, step: model.get("step"), phase: null, history });
  };
  const seek = () => reporting || unanswered || player.seek(model.get("step") ?? Infinity);
  el.replaceChildren(make("div", { class: "mv-slot" }, knobs, fold, notices), player.root);
  model.on("change:step", seek);
  model.on("change:_shown", show);
  show();
  return () => {
    model.off("change:step", seek);
    model.off("change:_shown", show);
    clearTimeout(report);
    player.dispose();
  };
}

export default { render };
