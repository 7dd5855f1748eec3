// Tools that turn the pointer's work on one panel into gestures. The server decides what they mean;
// until it has answered, the panel's canvas shows a sketch of each.

import { make, setText } from "./dom.js";
import { markerIcon, paintMarker } from "./paint.js";
import { adapt } from "./wire.js";

/** @import { Axis } from "./plotly.js" */
/** @import { Gesture, History, PenSpec, Place, Tool } from "./types.js" */
/** @import { Look } from "./wire.js" */

/**
 * What the pen needs of its panel.
 * @typedef {object} Paper
 * @property {HTMLElement} area
 * @property {import("./types.js").Trace[]} traces
 * @property {() => [Axis, Axis] | null} axes
 * @property {() => void} repaint
 */

const REACH = 11; // pixels from which a point, a handle or a line can be taken
const HANDLE_REACH = 24; // on a touch screen, or where there is nothing else to take
const SLOP = 4; // pixels that a click may travel
const HANDLES = ["first handle", "second handle"];
/** @type {[string, number, number][]} A drag in small steps: its name, a turn in degrees, a factor of length. */
const NUDGES = [["Turn left", 15, 1], ["Turn right", -15, 1], ["Stretch", 0, 1.25], ["Shrink", 0, 0.8]];

export class Pen {
  /** @param {(gesture: Gesture) => void} send */
  constructor(send) {
    this.send = send;
    this.buttons = make("div", { class: "mv-controls" });
    this.hint = make("span", { class: "mv-hint", role: "status" });
    this.undo = this.action("Undo", "undo", "Ctrl+Z");
    this.redo = this.action("Redo", "redo", "Ctrl+Shift+Z");
    this.clear = this.action("Clear all", "clear", "Undo brings it back");
    const attributes = { class: "mv-tools", role: "toolbar", "aria-label": "Drawing tools", hidden: "" };
    this.nudges = make("div", { class: "mv-controls mv-nudges" }, ...NUDGES.map((nudge) => this.nudgeButton(...nudge)));
    this.element = make("div", attributes, this.buttons, this.hint, this.nudges, this.undo, this.redo, this.clear);
    /** @type {PenSpec} */
    this.spec = { tools: [], points: [] };
    this.toolsKey = "";
    /** @type {Tool | undefined} */
    this.tool = undefined;
    /** @type {Paper | null} */
    this.paper = null;
    /** @type {Gesture[]} Sent, but not yet in the picture. */
    this.pending = [];
    /** @type {Place[]} The first points of a pair or a triplet. */
    this.picked = [];
    /** @type {Place | null} */
    this.pointer = null;
    /** @type {{from: Place | null, handle: number, moved: boolean} | null} */
    this.held = null;
    /** @type {Place | null} */
    this.followed = null;
    this.refusal = "";
    this.serial = Date.now();
  }

  /**
   * @param {string} label
   * @param {string} tool
   * @param {string} help
   */
  action(label, tool, help) {
    const button = make("button", { type: "button", title: help }, label);
    button.onclick = () => this.make({ tool });
    return button;
  }

  /**
   * @param {string} label
   * @param {number} degrees
   * @param {number} factor
   */
  nudgeButton(label, degrees, factor) {
    const button = make("button", { type: "button" }, label);
    button.onclick = () => {
      const { handles } = this;
      if (!handles) return;
      const [u, v] = this.pending.at(-1)?.places?.[0] ?? this.arm([handles.x[0], handles.y[0]]);
      const [c, s] = [Math.cos, Math.sin].map((f) => factor * f((degrees * Math.PI) / 180));
      this.make({ tool: HANDLES[0], places: [[c * u - s * v, s * u + c * v]], live: true });
    };
    return button;
  }

  /**
   * @param {PenSpec | undefined} spec
   * @param {Look} look
   */
  setSpec(spec, look) {
    this.element.hidden = !spec;
    this.spec = spec ?? { tools: [], points: [] };
    this.nudges.hidden = !spec?.live;
    this.hint.hidden = this.undo.hidden = this.redo.hidden = Boolean(spec?.live);
    const tools = adapt(this.spec.tools, look);
    if (JSON.stringify(tools) === this.toolsKey) return;
    this.toolsKey = JSON.stringify(tools);
    this.clear.hidden = !tools.length;
    this.buttons.replaceChildren(...tools.map((tool) => this.toolButton(tool)));
    this.choose(tools.find(({ id }) => id === (this.tool?.id ?? spec?.first)));
  }

  /** @param {Tool} tool */
  toolButton(tool) {
    const button = make("button", { type: "button", title: tool.help, "data-tool": tool.id }, tool.label);
    if (tool.colour && tool.symbol) button.prepend(markerIcon(tool.symbol, tool.colour, 0));
    button.onclick = () => this.choose(tool);
    return button;
  }

  /** @param {Tool | undefined} tool */
  choose(tool) {
    [this.tool, this.picked, this.refusal] = [tool, [], ""];
    for (const button of this.buttons.children) {
      button.setAttribute("aria-pressed", String(button.getAttribute("data-tool") === tool?.id));
    }
    this.update();
  }

  /** @param {History} history */
  setHistory({ latest, undo, redo, refusal }) {
    if (this.pending.some(({ id }) => id <= latest)) this.refusal = refusal;
    this.pending = this.pending.filter(({ id }) => id > latest);
    [this.undo.disabled, this.redo.disabled] = [!undo, !redo];
    this.update();
    this.follow();
  }

  /** A live picture asks for the pointer's place whenever it has caught up with the last one. */
  follow() {
    const { held, pointer } = this;
    if (!this.spec.live || !held?.moved || !pointer || this.pending.length || pointer === this.followed) return;
    this.followed = pointer;
    this.make({ tool: HANDLES[held.handle], places: [this.arm(pointer)], live: true });
  }

  update() {
    const left = (this.tool?.takes ?? 0) - this.picked.length;
    const more = this.picked.length ? `Click ${left} more, or press Esc.` : "";
    const help = this.tool?.help ?? "Drag a square handle. Every ellipse follows.";
    setText(this.hint, this.refusal || more || help);
    this.hint.classList.toggle("mv-refused", Boolean(this.refusal));
    this.paper?.area.classList.toggle("mv-drawing", Boolean(this.tool?.takes));
    this.paper?.repaint();
  }

  /** @param {Omit<Gesture, "id">} gesture */
  make(gesture) {
    const made = { ...gesture, id: ++this.serial };
    [this.picked, this.refusal] = [[], ""];
    this.pending.push(made);
    this.send(made);
    this.update();
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {boolean} Whether it was used.
   */
  press({ key, ctrlKey, metaKey, shiftKey, target }) {
    if (this.element.hidden || /** @type {Element} */ (target).closest?.("input:not([type=range])")) return false;
    if (key === "Escape" && this.picked.length) this.choose(this.tool);
    else if ((ctrlKey || metaKey) && /^[zy]$/i.test(key)) {
      this.make({ tool: shiftKey || key === "y" ? "redo" : "undo" });
    } else return false;
    return true;
  }

  /** @param {Paper} paper */
  attach(paper) {
    this.paper = paper;
    const { area } = paper;
    area.addEventListener("pointerdown", (event) => this.down(event), true);
    // The touch that follows would start a zoom, or scroll the page.
    /** @param {TouchEvent} event */
    const keep = (event) => this.held && (event.stopPropagation(), event.preventDefault());
    area.addEventListener("touchstart", keep, { capture: true, passive: false });
    area.addEventListener("pointermove", (event) => this.move(event));
    area.addEventListener("pointerup", (event) => this.up(event));
    area.addEventListener("pointercancel", () => (this.held = null));
  }

  /**
   * Where the pointer is, and how far it reaches, in the plot's own units.
   * @param {PointerEvent} event
   */
  locate({ clientX, clientY }) {
    const [axes, box] = [this.paper?.axes(), this.paper?.area.getBoundingClientRect()];
    if (!axes || !box) return null;
    const pixels = [clientX - box.left, clientY - box.top];
    const inside = axes.every(({ start, length }, i) => pixels[i] >= start && pixels[i] <= start + length);
    const place = /** @type {Place} */ (axes.map((axis, i) => axis.value(pixels[i])));
    return { place, inside, pixel: Math.abs(axes[0].value(1) - axes[0].value(0)) };
  }

  get handles() {
    return this.paper?.traces.find((trace) => trace.meta?.handles);
  }

  /** @param {PointerEvent} event */
  down(event) {
    const at = this.locate(event);
    if (!at?.inside || event.button !== 0 || this.element.hidden) return;
    if (/** @type {Element} */ (event.target).closest(".modebar")) return;
    const { handles, spec } = this;
    const ends = Array.from(handles?.x ?? [], (x, i) => [x, handles?.y[i]]);
    const reach = spec.live || event.pointerType === "touch" ? HANDLE_REACH : REACH;
    const inside = spec.live && event.pointerType !== "touch" && Math.hypot(...this.arm(at.place)) < 1.3;
    const handle = inside ? 0 : nearest(ends, at.place, reach * at.pixel);
    if (handle < 0 && !this.tool?.takes) return;
    const point = spec.points[nearest(spec.points, at.place, REACH * at.pixel)];
    this.held = { from: point ? [point[0], point[1]] : null, handle, moved: false };
    this.pointer = at.place;
    event.preventDefault();
    event.stopImmediatePropagation();
    this.paper?.area.setPointerCapture(event.pointerId);
  }

  /** @param {PointerEvent} event */
  move(event) {
    const at = this.locate(event);
    if (!at || !(this.held || this.picked.length)) return;
    if (this.held && this.pointer && !this.held.moved) {
      if (distance(at.place, this.pointer) < SLOP * at.pixel) return;
      this.held.moved = true;
    }
    this.pointer = at.place;
    this.follow();
    this.paper?.repaint();
  }

  /** @param {PointerEvent} event */
  up(event) {
    const [at, held, tool] = [this.locate(event), this.held, this.tool];
    this.held = null;
    if (!at || !held) return;
    const { from, handle, moved } = held;
    if (handle >= 0) {
      if (moved) this.make({ tool: HANDLES[handle], places: [this.arm(at.place)], live: this.spec.live });
    } else if (from && moved) this.make({ tool: "move", places: [from, at.place], onPoint: true });
    else if (tool?.takes === 1 && at.inside) {
      this.make({ tool: tool.id, places: [from ?? at.place], onPoint: Boolean(from), reach: REACH * at.pixel });
    } else if (tool && from && !this.picked.some((place) => distance(place, from) === 0)) {
      this.picked.push(from);
      if (this.picked.length === tool.takes) this.make({ tool: tool.id, places: this.picked, onPoint: true });
    }
    this.update();
  }

  /**
   * From the ellipse's centre to a place, in units of the radius that it has as a circle.
   * @param {Place} place
   * @returns {Place}
   */
  arm([x, y]) {
    const { centre, radius } = this.handles?.meta.handles ?? { centre: [0, 0], radius: 1 };
    return [(x - centre[0]) / radius, (y - centre[1]) / radius];
  }

  /**
   * @param {CanvasRenderingContext2D} ink
   * @param {string} colour
   */
  sketch(ink, colour) {
    const axes = this.paper?.axes();
    if (!axes) return;
    /** @type {(place: Place) => Place} */
    const pixels = ([x, y]) => [axes[0].pixel(x), axes[1].pixel(y)];
    /** @type {(from: Place, to: Place) => void} */
    const link = (from, to) => {
      paintMarker(ink, { symbol: "circle-open", colour, size: 15, width: 1.5 }, ...pixels(to));
      stroke(ink, colour, [from, to].map(pixels));
    };
    const { held, pointer, picked } = this;
    if (this.spec.live) {
      // The picture itself follows, a moment behind the pointer.
      if (held?.moved && pointer) paintMarker(ink, { symbol: "circle-open", colour, size: 26, width: 1.5 }, ...pixels(pointer));
      return;
    }
    /** @type {Omit<Gesture, "id">[]} */
    const gestures = [...this.pending];
    if (held?.moved && pointer && held.handle >= 0) {
      gestures.push({ tool: HANDLES[held.handle], places: [this.arm(pointer)] });
    } else if (held?.moved && pointer && held.from) gestures.push({ tool: "move", places: [held.from, pointer] });
    if (picked.length && pointer) gestures.push({ tool: "", places: [...picked, pointer] });
    for (const { tool, places = [] } of gestures) {
      const { symbol, colour: own } = this.spec.tools.find(({ id }) => id === tool) ?? {};
      if (HANDLES.includes(tool)) stroke(ink, colour, this.ellipse(HANDLES.indexOf(tool), places[0]).map(pixels));
      else if (symbol && own) paintMarker(ink, { symbol, colour: own, size: 8, width: 0 }, ...pixels(places[0]));
      else for (const place of places) link(places[0], place);
    }
  }

  /**
   * The outline of equal area that has one handle at `arm`.
   * @param {number} handle
   * @param {Place} arm
   * @returns {Place[]}
   */
  ellipse(handle, arm) {
    if (!this.handles) return [];
    const { centre, radius, turns } = this.handles.meta.handles;
    const [u, v] = turns ? arm : arm.map((length, axis) => (axis === handle ? length : 0));
    const squared = Math.max(u * u + v * v, 0.01);
    return Array.from({ length: 61 }, (_, i) => {
      const [along, across] = [Math.cos((i * Math.PI) / 30), Math.sin((i * Math.PI) / 30) / squared];
      return [centre[0] + radius * (along * u - across * v), centre[1] + radius * (along * v + across * u)];
    });
  }
}

/** @type {(a: ArrayLike<number>, b: ArrayLike<number>) => number} */
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/**
 * @param {ArrayLike<number>[]} places
 * @param {Place} to
 * @param {number} reach
 * @returns {number} Its index, or −1 if none is within reach.
 */
function nearest(places, to, reach) {
  const distances = places.map((place) => distance(place, to));
  const least = Math.min(...distances);
  return least <= reach ? distances.lastIndexOf(least) : -1;
}

/**
 * @param {CanvasRenderingContext2D} ink
 * @param {string} colour
 * @param {Place[]} pixels
 */
function stroke(ink, colour, pixels) {
  Object.assign(ink, { strokeStyle: colour, lineWidth: 1.5 });
  ink.setLineDash([4, 3]);
  ink.beginPath();
  for (const [x, y] of pixels) ink.lineTo(x, y);
  ink.stroke();
  ink.setLineDash([]);
}
