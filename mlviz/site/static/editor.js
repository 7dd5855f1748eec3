// A programming task's editor. The code stays in this browser, and runs only when Run is pressed.

import { BUILDERS, Children } from "../../pages/static/elements.js";
import { make } from "../../player/static/dom.js";
import { createPlayer } from "../../player/static/player.js";
import { loadScript, SETTINGS } from "./files.js";
import { Python } from "./python.js";
import { Kept } from "./storage.js";

/** @import { Item, Page } from "../../pages/static/elements.js" */
/** @import { Player } from "../../player/static/player.js" */

const LIMIT = { ms: 20_000, message: "Your code was stopped after 20 seconds. Look for a loop that never ends." };
const STOPPED = "Stopped.";
const NOT_KEPT = "This browser cannot store your code. Copy it before you close or reload this page.";
const DARK = matchMedia("(prefers-color-scheme: dark)");

// A worker of its own, so that the code can spoil neither the Playground nor the homework.
const python = new Python({ ...SETTINGS.python, module: "code_worker" });

/** @type {Editor | null} */
let current = null;

/** @type {(text: string, look: string) => Item} */
const message = (text, look) => ({ type: "text", text, look });

class Editor {
  /**
   * @param {Item} item
   * @param {Page} page
   */
  constructor({ title: task, starter }, page) {
    this.task = task;
    this.starter = starter;
    this.code = Kept.named(`code ${task}`);
    /** @type {any} */
    this.ace = null;
    /** @type {Player | null} */
    this.player = null;
    this.presses = 0; // of Run and Stop: only the latest one's results are shown

    this.area = make("div", { class: "mv-code-area" });
    this.runButton = make("button", { type: "button", class: "mv-button mv-primary", title: "Ctrl+Enter", disabled: "" }, "Run");
    this.stopButton = make("button", { type: "button", class: "mv-button", disabled: "" }, "Stop");
    this.watchButton = make("button", { type: "button", class: "mv-button", hidden: "" }, "Watch it beside the right one ↓");
    const reset = make("button", { type: "button", class: "mv-button mv-quiet", title: "Ctrl+Z undoes it" }, "Start again");
    this.runButton.onclick = () => this.run();
    this.stopButton.onclick = () => this.stop();
    this.watchButton.onclick = () => {
      this.playback.scrollIntoView();
      this.player?.root.focus({ preventScroll: true });
      this.player?.play();
    };
    reset.onclick = () => confirm("Replace your code for this task by the blank one?") && this.ace?.setValue(starter, -1);
    this.warning = make("div", { class: "mv-text mv-warning", role: "alert", hidden: "" }, NOT_KEPT);
    this.results = new Children(make("div", { class: "mv-stack mv-results", role: "status" }), page);
    this.playback = make("div", { class: "mv-playback" });
    const buttons = make("div", { class: "mv-row" }, this.runButton, this.stopButton, this.watchButton, reset);
    const beside = make("div", { class: "mv-stack" }, this.warning, this.area, buttons, this.results.parent);
    this.element = make("div", { class: "mv-editor" }, beside, this.playback);

    this.closing = new AbortController();
    this.open().catch(() => this.results.show([message("The editor could not be fetched. Reload the page.", "error")]));
  }

  async open() {
    await loadScript("ace/ace.js");
    const { signal } = this.closing;
    if (signal.aborted) return;
    const ace = (this.ace = /** @type {any} */ (window).ace.edit(this.area, {
      value: this.code.text || this.starter, mode: "ace/mode/python", fontSize: 14, minLines: 14, maxLines: 30,
      showPrintMargin: false, useWorker: false, enableKeyboardAccessibility: true, textInputAriaLabel: "Your code",
    }));
    const setTheme = () => ace.setTheme(`ace/theme/cloud_editor${DARK.matches ? "_dark" : ""}`);
    DARK.addEventListener("change", setTheme, { signal });
    setTheme();
    ace.commands.addCommand({ name: "run", bindKey: { win: "Ctrl-Enter", mac: "Command-Enter|Ctrl-Enter" }, exec: () => this.runButton.click() });
    let copying = false; // from another tab
    ace.on("change", () => {
      ace.session.clearAnnotations();
      if (!copying) this.code.text = ace.getValue();
      this.warning.hidden = this.code.lasts;
    });
    this.code.addEventListener("change", () => {
      copying = true;
      ace.setValue(this.code.text || this.starter, -1);
      copying = false;
    }, { signal });
    this.warning.hidden = this.code.lasts;
    this.runButton.disabled = false;
    python.start();
  }

  /** @param {boolean} running */
  setRunning(running) {
    const [idle, active] = running ? [this.runButton, this.stopButton] : [this.stopButton, this.runButton];
    const focused = document.activeElement === idle;
    [idle.disabled, active.disabled] = [true, false];
    if (focused) active.focus();
  }

  async run() {
    const [press, request] = [++this.presses, { task: this.task, code: this.ace.getValue() }];
    /** @type {Item[]} */
    let shown = [];
    /**
     * Null if it was stopped, or failed.
     * @param {"check" | "watch"} kind
     */
    const ask = async (kind) => {
      const [problem, text] = (await python.ask(kind, request, LIMIT)) ?? ["failed", `Your code ended Python (${python.failure}).`];
      if (python.state === "failed") python.restart("");
      if (problem && press === this.presses) this.results.show([...shown, message(text, "warning")]);
      return problem || press !== this.presses ? null : text;
    };
    this.setRunning(true);
    this.clearPlayback();
    try {
      if (python.state === "failed") python.restart("");
      this.results.show([message(python.state === "ready" ? "Running…" : "Starting Python…", "caption")]);
      const ready = await python.started();
      if (press !== this.presses) return;
      if (!ready) return this.results.show([message(`Python did not start (${python.failure}). Your code is kept.`, "error")]);
      this.results.show([message("Running…", "caption")]);
      const checked = await ask("check");
      if (checked === null) return;
      const { items, line, cause, watchable } = JSON.parse(checked);
      this.results.show((shown = items));
      this.ace.session.setAnnotations(line ? [{ row: line - 1, column: 0, text: cause, type: "error" }] : []);
      const watched = watchable ? await ask("watch") : null;
      if (watched !== null) await this.play(JSON.parse(watched), press);
    } finally {
      if (press === this.presses) this.setRunning(false);
    }
  }

  /**
   * The reply holds every frame, so playing it runs none of the code again.
   * @param {{reply: string, message: string}} watched The message says why the run ended early.
   * @param {number} press
   */
  async play({ reply, message: ending }, press) {
    const bytes = new TextEncoder().encode(reply);
    const player = await createPlayer({ request: async () => bytes });
    if (press !== this.presses) return player.dispose();
    if (ending) this.playback.append(make("div", { class: "mv-text mv-warning" }, ending));
    this.playback.append((this.player = player).root);
    const { run, scene } = JSON.parse(reply);
    player.open({ run, scene, step: null, phase: null });
    this.watchButton.hidden = false;
  }

  clearPlayback() {
    this.player?.dispose();
    [this.player, this.watchButton.hidden] = [null, true];
    this.playback.replaceChildren();
  }

  stop() {
    this.presses++;
    if (python.waiting.length) python.restart(STOPPED);
    this.results.show([message(STOPPED, "caption")]);
    this.setRunning(false);
  }

  close() {
    this.stop();
    this.clearPlayback();
    this.closing.abort();
    this.ace?.destroy();
  }
}

// Code never runs on behind another page.
new MutationObserver(() => {
  if (current && !current.element.isConnected) current = (current.close(), null);
}).observe(/** @type {Element} */ (document.querySelector("main")), { childList: true });

BUILDERS.editor = (item, page) => {
  current?.close();
  return { element: (current = new Editor(item, page)).element, update() {} };
};
