// Everything that is drawn: the sentence, the notes, the panels and their controls.

import { afterPaint, make, setText } from "./dom.js";
import { Formula } from "./formula.js";
import { Inspector } from "./inspector.js";
import { Panel } from "./panel.js";
import { Pen } from "./pen.js";

/** @import { Control, Figure, Gesture, Picture, Stage, Status, View } from "./types.js" */
/** @import { Look } from "./wire.js" */

export class StageView {
  /**
   * @param {any} Plotly
   * @param {HTMLElement} barControls
   * @param {(change: View) => void} change
   * @param {(step: number) => void} seek
   * @param {(gesture: Gesture) => void} draw
   */
  constructor(Plotly, barControls, change, seek, draw) {
    this.pen = new Pen(draw);
    this.seek = seek;
    this.Plotly = Plotly;
    this.barControls = barControls;
    this.change = change;
    this.heading = make("b");
    this.words = make("span");
    this.sentence = make("p", { class: "mv-sentence" }, this.heading, " ", this.words);
    this.notes = make("details", { class: "mv-notes", hidden: "" });
    this.inspector = new Inspector(change);
    this.sides = [0, 1].map(() => make("p", { class: "mv-side" }, make("b"), make("span")));
    this.formula = new Formula((groups) => this.panels.forEach((panel) => panel.light(groups)));
    this.grid = make("div", { class: "mv-grid" }, ...this.sides, this.inspector.element, this.formula.element);
    /** @type {Panel | null} The one that fills the screen. */
    this.enlarged = null;
    /** @type {Map<string, Panel>} */
    this.panels = new Map();
    /** @type {Look} */
    this.look = { swaps: new Map(), scale: 1 };
    /** @type {Stage | null} */
    this.stage = null;
    /** @type {Record<string, Figure>} */
    this.figures = {};
    /** @type {Record<string, HTMLElement>} */
    this.shortcuts = {};
    /** @type {WeakMap<HTMLElement, string>} The controls that each place holds. */
    this.built = new WeakMap();
    this.dark = false;
    this.step = 0;
    /** @type {number[] | undefined} */
    this.iterations = undefined;
    this.shownNotes = "";
    this.order = "";
    this.handing = false;
  }

  /** @param {Stage} stage */
  setStage(stage) {
    this.stage = stage;
    this.look = { ...this.look, swaps: new Map(this.dark ? Object.entries(stage.dark) : []) };
    this.grid.dataset.arrangement = stage.arrangement ?? "";
    this.grid.classList.toggle("mv-short-captions", Boolean(stage.shortCaptions));
    this.grid.style.setProperty("--panels", String(Object.keys(stage.panels).length));
    this.grid.parentElement?.classList.toggle("mv-story", stage.arrangement === "story");
    this.sentence.hidden = Boolean(stage.arrangement?.startsWith("twin"));
    this.setPanels(stage);
    this.formula.setTerms(stage.formula);
    this.pen.setSpec(stage.pen, this.look);
    const focused = document.activeElement?.getAttribute("data-control");
    const places = new Map([...this.panels].map(([name, panel]) => [name, panel.controls]));
    places.set("bar", /** @type {HTMLDivElement} */ (this.barControls)).set("inspector", this.inspector.controls);
    this.shortcuts = {};
    for (const [name, place] of places) {
      const controls = stage.controls.filter((control) => control.place === name);
      // New elements would have the browser restyle the page before it shows the new picture.
      const key = JSON.stringify(controls);
      if (this.built.get(place) !== key) place.replaceChildren(...controls.map((control) => this.build(control)));
      this.built.set(place, key);
      controls.forEach(({ shortcut, options, chosen }, i) => {
        const child = /** @type {HTMLElement} */ (place.children[i]);
        if (child instanceof HTMLSelectElement) child.selectedIndex = chosen ?? 0;
        if (shortcut && !options) this.shortcuts[shortcut] = child;
        if (child.dataset.control === focused) child.focus();
      });
    }
    // The control that had the focus may be gone, as Clear is once it is pressed.
    if (focused && document.activeElement === document.body) this.grid.parentElement?.focus({ preventScroll: true });
  }

  /** @param {Stage} stage */
  setPanels({ panels, thumbnails }) {
    const earlier = this.panels;
    const below = Object.keys(panels).filter((name) => !(panels[name].top ?? !panels[name].curve));
    const reordered = this.order !== (this.order = `${Object.keys(panels)} ${below}`);
    const counts = { "--upper": Object.keys(panels).length - below.length, "--lower": below.length };
    for (const [name, count] of Object.entries(counts)) this.grid.style.setProperty(name, String(count));
    this.grid.classList.toggle("mv-large-matrix", "matrix" in panels && !below.includes("matrix"));
    const listeners = { change: this.change, point: this.formula.showGroups.bind(this.formula), enlarge: this.enlarge.bind(this) };
    this.panels = new Map();
    for (const [name, spec] of Object.entries(panels)) {
      const pen = name === "original" ? this.pen : undefined;
      const panel = earlier.get(name) ?? new Panel(name, this.Plotly, listeners, pen);
      if (reordered) this.grid.insertBefore(panel.element, below.includes(name) ? null : this.inspector.element);
      this.panels.set(name, panel);
      panel.setSpec(spec, this.look);
      panel.thumbnails = thumbnails;
    }
    for (const [name, panel] of earlier) if (!this.panels.has(name)) panel.dispose();
    if (this.enlarged && !this.enlarged.element.isConnected) this.enlarge(null);
  }

  /**
   * Let one panel fill the screen, under the timeline. The same panel again, or null, ends that.
   * @param {Panel | null} panel
   */
  enlarge(panel) {
    this.enlarged = panel === this.enlarged ? null : panel;
    for (const each of this.panels.values()) {
      each.enlarged = each.element.classList.toggle("mv-enlarged", each === this.enlarged);
      each.enlarger.ariaLabel = each.enlarger.title = each.enlarged ? "Show all panels" : "Fill the screen";
    }
    // A popover lies above whatever the host has on the page.
    const root = /** @type {HTMLElement} */ (this.grid.parentElement);
    root.popover = this.enlarged && "manual";
    if (this.enlarged) root.showPopover();
  }

  /** The panels on screen. */
  get visible() {
    return this.enlarged ? [this.enlarged] : [...this.panels.values()];
  }

  /** @param {Control} control */
  build({ look, label, help, change, stepAs, pressed, shortcut, options }) {
    const attributes = { title: help ?? label, "data-control": shortcut ?? label };
    if (options) {
      const menu = make("select", { ...attributes, "aria-label": label });
      menu.append(...options.map((option) => make("option", {}, option.label)));
      if (look) menu.classList.add(`mv-${look}`);
      menu.onchange = () => this.change(options[menu.selectedIndex].change);
      return menu;
    }
    const button = make("button", { ...attributes, type: "button" }, label);
    if (look) button.classList.add(`mv-${look}`);
    if (pressed !== undefined) button.setAttribute("aria-pressed", String(pressed));
    button.onclick = () => this.change(stepAs ? { [stepAs]: this.iterations?.[this.step] ?? this.step } : (change ?? {}));
    return button;
  }

  /** @param {Record<string, Figure>} figures */
  setFigures(figures) {
    this.figures = figures;
    for (const [name, { jump, ...figure }] of Object.entries(figures)) {
      const panel = this.panels.get(name);
      if (!panel) continue;
      panel.setFigure(figure);
      panel.jump.hidden = !jump;
      setText(panel.jump, jump?.label ?? "");
      panel.jump.onclick = () => jump && this.seek(jump.step);
    }
  }

  /** @param {Status} status */
  setStatus({ notes, test, iterations }) {
    this.iterations = iterations;
    for (const [name, figure] of Object.entries(this.figures)) {
      const revealed = name === "error" && test;
      this.panels.get(name)?.setCaption(revealed || figure.note);
      this.panels.get(name)?.caption.classList.toggle("mv-revealed", Boolean(revealed));
    }
    if (notes.join() === this.shownNotes) return;
    this.shownNotes = notes.join();
    this.notes.hidden = !notes.length;
    const count = notes.length > 1 ? `${notes.length} notes` : "Note";
    const summary = make("summary", {}, `${count}: ${notes.join(" ")}`);
    this.notes.replaceChildren(summary, ...notes.map((note) => make("p", {}, note)));
  }

  /**
   * @param {Picture} picture
   * @param {number} step
   */
  show(picture, step) {
    this.step = step;
    const iteration = this.iterations?.[step] ?? step;
    setText(this.heading, picture.heading ?? `Step ${iteration}${picture.name ? `, ${picture.name}` : ""}:`);
    picture.sides?.forEach(({ heading, sentence }, i) => {
      [heading, sentence].forEach((text, part) => setText(this.sides[i].children[part], text));
      this.sides[i].title = sentence;
    });
    setText(this.words, picture.sentence);
    this.sentence.classList.toggle("mv-long", picture.sentence.length > 160);
    this.formula.show(picture.values);
    this.sentence.title = picture.sentence;
    this.inspector.show(picture.inspector, this.look);
    for (const [name, panel] of this.panels) panel.show(picture.panels[name], iteration);
  }

  /**
   * Hand panels to Plotly one by one, so that neither a key press nor a picture waits for more than one.
   * @param {(panel: Panel) => boolean} due
   */
  async handOver(due) {
    if (this.handing) return;
    this.handing = true;
    try {
      for (const panel of this.visible) {
        if (panel.handedOver || !due(panel)) continue;
        if (this.visible.some(({ drawn }) => drawn)) await afterPaint();
        if (this.visible.includes(panel) && due(panel)) panel.handOver();
      }
    } finally {
      this.handing = false;
    }
  }

  get settled() {
    return this.visible.every((panel) => panel.handedOver);
  }

  dispose() {
    for (const panel of this.panels.values()) panel.dispose();
    this.panels.clear();
  }
}
