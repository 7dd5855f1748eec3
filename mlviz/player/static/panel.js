// One titled plot. While frames change, a canvas over Plotly's axes paints them; at rest Plotly
// takes the frame, for hover and image export. A curve is drawn once, with a cursor on the canvas.

import { iconButton, make, setText, swatch } from "./dom.js";
import { groupsAt, withLit } from "./lighting.js";
import { paint, paintGreys } from "./paint.js";
import { drawnAxis, unhoverAfterPress } from "./plotly.js";
import { PLOT_CONFIG } from "./theme.js";
import { adapt } from "./wire.js";

/** @import { Figure, Key, Layout, PanelFrame, PanelSpec, Thumbnails, Trace, View } from "./types.js" */
/** @import { Axis } from "./plotly.js" */
/** @import { Look } from "./wire.js" */

const PICK_RADIUS = 14;
const CELL_REACH = 0.04; // as a share of the table's side
const PEEK_GAP = 16;
const LINE_REACH = { mouse: 4, touch: 12 };
const DOUBLE_CLICK_MS = 300;
const CORNERS = "M4 4h6v2H6v4H4zM14 4h6v6h-2V6h-4zM4 14h2v4h4v2H4zM18 14h2v6h-6v-2h4z";
const touchScreen = matchMedia("(pointer: coarse)");

/**
 * @typedef {object} Listeners
 * @property {(change: View) => void} change Called when a point is picked.
 * @property {(groups: string[] | null) => void} point Called when the pointer meets or leaves a pair's line.
 * @property {(panel: Panel) => void} enlarge
 */

/**
 * The cell of a table of counts at a place. Among small cells, the nearest that has any rows.
 * @param {Trace} trace
 * @param {number} x
 * @param {number} y
 * @returns {View | null}
 */
function cellAt({ z, meta: { cells } }, x, y) {
  let [column, row] = [Math.round(x), Math.round(y)];
  if (z[row]?.[column] === undefined) return null;
  let best = z[row][column] ? 0 : z.length * CELL_REACH;
  for (let i = 0; i < z.length; i++) {
    for (let j = 0; j < z.length; j++) {
      const distance = Math.hypot(j - x, i - y);
      if (z[i][j] && distance < best) [best, column, row] = [distance, j, i];
    }
  }
  return { ...cells.change, [cells.x]: cells.values[column], [cells.y]: cells.values[row] };
}

export class Panel {
  /**
   * @param {string} name
   * @param {any} Plotly
   * @param {Listeners} listeners
   * @param {import("./pen.js").Pen} [pen]
   */
  constructor(name, Plotly, { change, point, enlarge }, pen) {
    this.Plotly = Plotly;
    this.title = make("h2");
    this.remark = make("small");
    this.controls = make("div", { class: "mv-controls" });
    this.legend = make("div", { class: "mv-legend" });
    this.plot = make("div", { class: "mv-plot" });
    this.canvas = make("canvas");
    this.caption = make("p", { class: "mv-caption" });
    this.peek = make("div", { class: "mv-peek", hidden: "" }, make("canvas", { class: "mv-thumbnail" }));
    /** @type {Thumbnails | undefined} */
    this.thumbnails = undefined;
    this.area = make("div", { class: "mv-area" }, this.plot, this.canvas, this.peek);
    this.jump = make("button", { type: "button", class: "mv-jump", hidden: "" });
    this.enlarger = Object.assign(iconButton("Fill the screen", CORNERS), { className: "mv-enlarge", onclick: () => enlarge(this) });
    const header = make("header", {}, this.title, this.remark, this.jump, this.controls, this.enlarger);
    this.element = make("section", { class: "mv-panel", "data-panel": name });
    this.element.append(header, this.legend, this.area, this.caption);

    this.curve = false;
    /** @type {Look} */
    this.look = { swaps: new Map(), scale: 1 };
    /** @type {Record<string, Trace>} */
    this.bases = {};
    /** @type {Trace[]} */
    this.traces = [];
    /** @type {Layout | null} Plotly writes the zoom into it, so it is kept while it can be. */
    this.layout = null;
    this.layoutKey = "";
    this.legendKey = "";
    this.needsAxes = false;
    this.handedOver = true;
    this.drawn = false;
    this.zoomed = false;
    this.enlarged = false;
    /** @type {string[] | null} The groups of pairs that stand out. */
    this.lit = null;
    this.step = 0;
    this.size = { width: 0, height: 0 };

    this.resizes = new ResizeObserver(() => this.resize());
    this.resizes.observe(this.area);
    this.hovered = false;
    this.picking = 0;
    this.pressedAt = -Infinity;
    this.area.onpointerenter = () => (this.hovered = true);
    let pointed = "null";
    /** @param {string[] | null} groups */
    const report = (groups) => pointed !== (pointed = String(groups)) && point(groups);
    this.area.addEventListener("pointermove", (event) => event.buttons || report(this.groupsAt(event)));
    this.area.addEventListener("pointerup", (event) => event.pointerType === "touch" && point(this.groupsAt(event)));
    this.area.onpointerleave = () => {
      this.hovered = false;
      report(null);
      this.peek.hidden = true;
    };
    unhoverAfterPress(this.plot);
    this.pen = pen;
    pen?.attach(this); // first, so that it can keep a press to itself
    this.area.addEventListener("pointerdown", (down) => this.watchClick(down, change), true);
  }

  /**
   * @param {PanelSpec} spec
   * @param {Look} look
   */
  setSpec(spec, look) {
    this.look = look;
    this.curve = Boolean(spec.curve);
    this.element.classList.toggle("mv-curve", this.curve);
    this.element.classList.toggle("mv-small", !(spec.top ?? !spec.curve));
    this.element.setAttribute("aria-label", spec.title);
    setText(this.title, spec.title);
    setText(this.remark, spec.remark ?? "");
    this.bases = adapt(spec.bases ?? {}, look);
    if (spec.layout) this.setLayout(spec.layout);
  }

  /** @param {Figure} figure */
  setFigure(figure) {
    const zoomed = this.zoomedRanges();
    this.setLayout(figure.layout);
    for (const [name, range] of zoomed) {
      if (this.layout?.[name]) Object.assign(this.layout[name], { range, autorange: false });
    }
    this.traces = adapt(figure.traces, this.look);
    this.handedOver = false;
  }

  /** A growing curve keeps the zoom that the user gave it. */
  zoomedRanges() {
    const layout = this.layout;
    if (!layout || !this.zoomed) return [];
    return ["xaxis", "yaxis"].map((name) => [name, layout[name].range]);
  }

  /** @param {Layout} layout */
  setLayout(layout) {
    const themed = adapt(layout, this.look);
    const key = JSON.stringify(themed);
    if (key === this.layoutKey) return;
    [this.layout, this.layoutKey, this.needsAxes] = [themed, key, true];
  }

  /**
   * @param {PanelFrame} frame
   * @param {number} step
   */
  show(frame, step) {
    this.step = step;
    if (frame.caption !== undefined) this.setCaption(frame.caption);
    if (frame.legend) this.setLegend(frame.legend);
    if (frame.traces) {
      this.traces = adapt(frame.traces, this.look).map(({ base, ...trace }) => ({
        ...this.bases[base],
        ...trace,
      }));
      this.handedOver = false;
      // A first drawing takes long, so the panels take turns at it; see StageView.handOver.
      if (this.needsAxes) return this.drawn ? this.handOver() : undefined;
      this.element.classList.add("mv-live");
    }
    this.repaint();
  }

  /** @param {PointerEvent} event */
  groupsAt({ clientX, clientY, pointerType }) {
    const [axes, box] = [this.axes(), this.area.getBoundingClientRect()];
    const reach = pointerType === "touch" ? LINE_REACH.touch : LINE_REACH.mouse;
    return axes && groupsAt(this.traces, axes, [clientX - box.left, clientY - box.top], reach);
  }

  /** @param {string[] | null} groups */
  light(groups) {
    const changed = String(groups) !== String(this.lit);
    this.lit = groups;
    if (!changed || !this.drawn || !this.traces.some(({ meta }) => meta?.groups)) return;
    this.handedOver = false;
    this.element.classList.add("mv-live");
    this.repaint();
  }

  /** @param {string} text */
  setCaption(text) {
    setText(this.caption, text);
    this.caption.title = text;
  }

  /** @param {Key[]} keys */
  setLegend(keys) {
    const lines = adapt(keys, this.look).map(({ label, colour, dash }) => [label, colour, dash]);
    if (this.legendKey !== (this.legendKey = String(lines))) {
      this.legend.replaceChildren(...lines.map(([label, colour, dash]) => make("span", {}, swatch(colour, dash), `${label} `, make("b"))));
    }
    this.legend.querySelectorAll("b").forEach((value, i) => setText(value, keys[i].value));
  }

  /** Let Plotly draw the current traces. */
  handOver() {
    if (this.handedOver || !this.layout) return;
    this.size = { width: this.area.clientWidth, height: this.area.clientHeight };
    if (this.size.width < 60 || this.size.height < 60) return;
    Object.assign(this.layout, this.size);
    // A swipe must scroll the page, unless the panel fills the screen.
    if (touchScreen.matches) this.layout.dragmode = this.enlarged ? "zoom" : false;
    this.Plotly.react(this.plot, withLit(this.traces, this.lit), this.layout, PLOT_CONFIG);
    [this.handedOver, this.needsAxes] = [true, false];
    this.element.classList.remove("mv-live");
    if (!this.drawn) {
      const plot = /** @type {any} */ (this.plot);
      plot.on("plotly_hover", (/** @type {{points: Trace[]}} */ { points }) => this.showPeek(points[0]));
      plot.on("plotly_unhover", () => (this.peek.hidden = true));
      plot.on("plotly_relayouting", () => this.repaint());
      plot.on("plotly_relayout", (/** @type {object} */ changes) => {
        this.zoomed = Object.keys(changes).some((key) => key.endsWith("range[0]"));
        this.repaint();
      });
      this.drawn = true;
    }
    this.repaint();
  }

  /**
   * Plotly's label cannot hold a picture, so the point's goes above or below it.
   * @param {Trace} point
   */
  showPeek(point) {
    const [{ rows, pixels }, axes] = [this.thumbnails ?? { rows: [], pixels: [] }, this.axes()];
    const place = rows.indexOf(point.customdata);
    this.peek.hidden = place < 0;
    if (place < 0 || !axes) return;
    const height = pixels.length / rows.length;
    paintGreys(/** @type {HTMLCanvasElement} */ (this.peek.firstChild), pixels.slice(place * height, (place + 1) * height));
    const [x, y, box] = [axes[0].pixel(point.x), axes[1].pixel(point.y), this.peek.getBoundingClientRect()];
    const left = Math.min(Math.max(x - box.width / 2, 0), this.size.width - box.width);
    const top = y > box.height + PEEK_GAP ? y - box.height - PEEK_GAP : y + PEEK_GAP;
    Object.assign(this.peek.style, { left: `${left}px`, top: `${top}px` });
  }

  resize() {
    const { clientWidth, clientHeight } = this.area;
    if (clientWidth === this.size.width && clientHeight === this.size.height) return;
    // Equal axes widen a range to fit the old shape, so start again from the given ranges.
    if (this.layout && !this.zoomed) this.layout = JSON.parse(this.layoutKey);
    this.handedOver = !this.layout;
    if (this.drawn) this.handOver();
  }

  repaint() {
    const ratio = window.devicePixelRatio;
    const [width, height] = [this.size.width, this.size.height].map((v) => Math.round(v * ratio));
    if (this.canvas.width !== width || this.canvas.height !== height) {
      Object.assign(this.canvas, { width, height });
    }
    const pen = this.canvas.getContext("2d");
    if (!pen) return;
    pen.setTransform(ratio, 0, 0, ratio, 0, 0);
    pen.clearRect(0, 0, width, height);
    if (this.curve) return this.paintCursor(pen);
    for (const trace of this.handedOver ? [] : withLit(this.traces, this.lit)) {
      const [x, y] = [trace.xaxis ?? "x", trace.yaxis ?? "y"].map((id) => drawnAxis(this.plot, id));
      if (x && y) paint(pen, trace, x, y);
    }
    this.pen?.sketch(pen, this.layout?.font.color);
  }

  /** @returns {[Axis, Axis] | null} */
  axes() {
    const [x, y] = [drawnAxis(this.plot, "x"), drawnAxis(this.plot, "y")];
    return x && y && [x, y];
  }

  /** @param {CanvasRenderingContext2D} pen */
  paintCursor(pen) {
    const [x, y] = this.axes() ?? [];
    if (!x || !y) return;
    const place = x.pixel(this.step);
    if (place < x.start - 1 || place > x.start + x.length + 1) return;
    pen.fillStyle = this.layout?.font.color;
    pen.fillRect(place - 0.75, y.start, 1.5, y.length);
  }

  /**
   * Plotly's own click would miss points that only the canvas has drawn.
   * @param {PointerEvent} down
   * @param {(change: View) => void} change
   */
  watchClick(down, change) {
    if (down.button !== 0 || /** @type {Element} */ (down.target).closest(".modebar")) return;
    clearTimeout(this.picking);
    const second = down.timeStamp - this.pressedAt < DOUBLE_CLICK_MS;
    this.pressedAt = down.timeStamp;
    if (second) return;
    /** @param {PointerEvent} up */
    const released = (up) => {
      if (Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) > 5) return;
      const box = this.plot.getBoundingClientRect();
      const picked = this.nearest(up.clientX - box.left, up.clientY - box.top);
      // In a zoomed plot this may be half of the double-click that zooms out.
      if (picked) this.picking = setTimeout(() => change(picked), this.zoomed ? DOUBLE_CLICK_MS : 0);
    };
    window.addEventListener("pointerup", released, { once: true, capture: true });
  }

  /**
   * @param {number} left
   * @param {number} top
   * @returns {View | null}
   */
  nearest(left, top) {
    const trace = this.traces.find(({ meta }) => meta?.pick || meta?.cells);
    const [x, y] = this.axes() ?? [];
    if (trace?.meta.cells && x && y) return cellAt(trace, x.value(left), y.value(top));
    if (!trace || !x || !y) return null;
    let [best, picked] = [PICK_RADIUS, -1];
    for (let i = 0; i < trace.x.length; i++) {
      const distance = Math.hypot(x.pixel(trace.x[i]) - left, y.pixel(trace.y[i]) - top);
      if (distance < best) [best, picked] = [distance, i];
    }
    return picked < 0 ? null : { [trace.meta.pick]: trace.customdata[picked] };
  }

  dispose() {
    this.resizes.disconnect();
    this.Plotly.purge(this.plot);
    this.element.remove();
  }
}
