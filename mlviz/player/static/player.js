// The timeline: which frame is wanted, which is shown, and when. It knows no metric learning.

import { Bar } from "./bar.js";
import { make } from "./dom.js";
import { SETTLE } from "./image.js";
import { plotlyLoaded } from "./plotly.js";
import { Source } from "./source.js";
import { StageView } from "./stage.js";
import { themeOf } from "./theme.js";
import { decode } from "./wire.js";

/** @import { Gesture, Picture, View } from "./types.js" */

/**
 * What Streamlit passes to a component.
 * @typedef {object} Component
 * @property {HTMLElement} parentElement
 * @property {Uint8Array} data
 * @property {(name: string, value: unknown) => void} setStateValue
 */

const REST_MS = 150; // without a new frame, after which Plotly takes the panel under the pointer
const LONG_REST_MS = 1000; // and the others: it blocks input, so not between two key presses
const CURVES_MS = 700; // between redrawings of growing curves during play
const STRAY_LINK_MS = 3000;
const DETACHED_MS = 5000; // for which a player that was taken off the page waits to be put back
const SLOW_SPEED = 10; // slow mode divides the speed by this, down to one picture a second

/** @type {Player | null} A page has at most one. */
let player = null;

/**
 * Streamlit calls this with every reply.
 * @param {Component} component
 */
export async function mount(component) {
  const Plotly = await plotlyLoaded;
  const parent = component.parentElement;
  if (!parent.isConnected) return;
  if (player?.path !== location.pathname) player?.dispose();
  player ??= new Player(Plotly, component);
  if (player.root.parentNode !== parent) player.attach(parent);
  player.receive(component);
}

class Player {
  /**
   * @param {any} Plotly
   * @param {Component} component
   */
  constructor(Plotly, component) {
    this.component = component;
    this.source = new Source((request) => this.component.setStateValue("request", request));
    this.bar = new Bar(this);
    const [change, seek, draw] = [this.changeView.bind(this), this.seek.bind(this), this.draw.bind(this)];
    this.stage = new StageView(Plotly, this.bar.controls, change, seek, draw);
    const { sentence, notes, pen, grid } = this.stage;
    const parts = [this.bar.element, pen.element, sentence, notes, grid];
    this.root = make("div", { class: "mv-player", tabindex: "-1" }, ...parts);

    /** The step that should be on screen; Infinity is the end of the run. */
    this.wanted = Infinity;
    /** @type {number | null} The phase inside it; null is the step's result. */
    this.phase = null;
    /** @type {Picture | null} */
    this.picture = null;
    this.playing = false;
    this.extending = false;
    this.offline = false;
    this.due = 0;
    this.shownAt = 0;
    this.curvesAt = 0;
    this.linkAt = -Infinity;
    this.agreedAt = performance.now();
    this.attachedAt = performance.now();
    this.animation = 0;
    this.path = location.pathname;

    this.leaving = new AbortController();
    document.addEventListener("keydown", (e) => this.onKey(e), { signal: this.leaving.signal });
    // After a click here the keys belong to the timeline, not to what had the focus or was clicked.
    const claimKeys = () => this.root.focus({ preventScroll: true });
    this.stage.grid.addEventListener("pointerdown", claimKeys, true);
    this.root.addEventListener("click", ({ detail, target }) => {
      if (detail && /** @type {Element} */ (target).closest("button")) claimKeys();
    });
    this.root.addEventListener(SETTLE, () => {
      this.pause();
      for (const panel of this.stage.panels.values()) panel.handOver();
    });
    this.timer = setInterval(() => this.tend(), 50);
  }

  /**
   * When a knob's rerun and a request for frames cross, Streamlit can drop the component and mount
   * it again. The same player then moves in, still playing and still zoomed.
   * @param {HTMLElement} parent
   */
  attach(parent) {
    parent.append(this.root);
    this.source.waiting = false; // the answer went with the old component
    this.followTheme();
  }

  /** @param {Component} component */
  receive(component) {
    this.component = component;
    const { source, stage } = this;
    /** @type {import("./types.js").Reply} */
    const reply = decode(component.data);
    const [newRun, newScene] = [reply.run !== source.has.run, reply.scene !== source.has.scene];
    this.offline = !reply.history;
    // The server writes no URL for a gesture, so there is none to wait for.
    if (newRun && source.gestures.length) this.agreedAt = -Infinity;
    if (!source.receive(reply, component.data.length)) return this.refresh();
    if (newRun) {
      this.playing ||= this.extending;
      this.wanted = reply.opening.step ?? (this.playing ? 0 : Infinity);
      this.phase = reply.opening.phase;
      this.extending = false;
      this.due = performance.now() + 200;
      for (const panel of stage.panels.values()) panel.zoomed &&= !panel.curve;
    }
    if (newScene && reply.stage) {
      stage.setStage(reply.stage);
      this.bar.element.inert = Boolean(reply.stage.still);
    }
    if (reply.history) stage.pen.setHistory(reply.history);
    if (reply.curves) stage.setFigures(reply.curves.figures);
    stage.setStatus(reply.status);
    if (reply.status.stop) this.wanted = Math.min(this.wanted, reply.status.latest);
    this.refresh();
    if (newScene) this.writeLink();
    if (this.playing && newRun) this.animate();
    this.tend();
  }

  /** Show the wanted picture if it is at hand, or else the solver's progress towards it. */
  refresh() {
    const { frames, status } = this.source;
    const frame = frames.get(Math.min(this.wanted, status.latest));
    if (frame) {
      if (frame.step === this.wanted && !frame.phases[this.phase ?? -1]) this.phase = null;
      const picture = frame.phases[this.phase ?? -1] ?? frame;
      if (picture !== this.picture) {
        this.picture = picture;
        this.stage.show(picture, frame.step);
        this.shownAt = performance.now();
        this.root.dataset.step = String(frame.step);
        this.root.dataset.shownRun = this.source.has.run;
      }
    }
    const { wanted, playing } = this;
    const waiting = !frames.has(wanted);
    this.bar.update(status, { shown: this.stage.step, wanted, playing, waiting });
    if (waiting || playing) this.root.dataset.state = playing ? "playing" : "waiting";
    else if (!this.stage.settled) this.root.dataset.state = "painted";
    if (waiting && this.root.isConnected) this.source.pump({ wanted, playing, resting: false });
  }

  /** The chores that run on a timer. */
  tend() {
    const now = performance.now();
    if (!this.root.isConnected) {
      if (location.pathname !== this.path || now - this.attachedAt > DETACHED_MS) this.dispose();
      return;
    }
    this.attachedAt = now;
    const { wanted, playing, source, stage } = this;
    const arrived = !playing && source.frames.has(wanted);
    /** @param {number} ms */
    const restedFor = (ms) => !this.playing && performance.now() - this.shownAt > ms;
    const curvesDue = arrived || now - this.curvesAt > CURVES_MS;
    if (curvesDue) this.curvesAt = now;
    stage.handOver((panel) => {
      if (!panel.drawn) return true;
      return panel.curve ? curvesDue : restedFor(panel.hovered ? REST_MS : LONG_REST_MS);
    });
    source.pump({ wanted, playing, resting: restedFor(REST_MS) });
    this.writeLink();
    const quiet = !source.viewChanged && !source.gestures.length;
    if (arrived && stage.settled && quiet) this.root.dataset.state = "resting";
    this.root.dataset.fetching = String(source.waiting);
    this.followTheme();
  }

  animate() {
    cancelAnimationFrame(this.animation);
    /** @param {number} now */
    const tick = (now) => {
      if (!this.playing) return;
      this.animation = requestAnimationFrame(tick);
      // A small allowance keeps 60 steps a second from missing every other screen refresh.
      if (now < this.due - 4 || !this.source.frames.has(this.wanted)) return;
      if (this.atEnd()) return this.pause();
      if (!this.source.frames.has(this.wanted + (this.phase === null ? 1 : 0))) return;
      const speed = this.source.view.slow ? Math.max(this.bar.speed / SLOW_SPEED, 1) : this.bar.speed;
      this.due = Math.max(this.due + 1000 / speed, now + 500 / speed);
      this.move(1);
    };
    this.animation = requestAnimationFrame(tick);
  }

  atEnd() {
    const { stop, latest } = this.source.status;
    return stop !== null && this.wanted >= latest && this.phase === null;
  }

  /**
   * Go one picture on or back: through the phases of a step, then to its result.
   * @param {1 | -1} direction
   */
  move(direction) {
    const step = Number.isFinite(this.wanted) ? this.wanted : this.stage.step;
    const phases = this.source.frames.get(step)?.phases.length ?? 0;
    const place = (this.phase ?? phases) + direction;
    if (place > phases) {
      if (!this.atEnd()) [this.wanted, this.phase] = [step + 1, this.source.view.slow ? 0 : null];
    } else if (place < 0) [this.wanted, this.phase] = [Math.max(step - 1, 0), null];
    else [this.wanted, this.phase] = [step, place < phases ? place : null];
    this.refresh();
  }

  play() {
    if (this.playing) return;
    if (this.atEnd() || !Number.isFinite(this.wanted)) [this.wanted, this.phase] = [0, null];
    this.playing = true;
    this.due = performance.now() + 1000 / this.bar.speed;
    this.refresh();
    this.animate();
  }

  pause() {
    this.playing = false;
    if (this.wanted > this.source.status.latest) [this.wanted, this.phase] = [this.stage.step, null];
    this.refresh();
    this.writeLink();
  }

  /** @param {1 | -1} direction */
  nudge(direction) {
    this.playing = false;
    this.move(direction);
  }

  /** @param {number} step */
  seek(step) {
    const { stop, latest } = this.source.status;
    [this.playing, this.wanted, this.phase] = [false, stop ? Math.min(step, latest) : step, null];
    this.refresh();
  }

  extend() {
    this.source.more = this.extending = true;
    this.tend();
  }

  /** @param {View} change */
  changeView(change) {
    if (this.offline) return;
    this.source.changeView(change);
    this.ask();
  }

  /** @param {Gesture} gesture */
  draw(gesture) {
    this.source.gestures.push(gesture);
    this.ask();
  }

  ask() {
    this.root.dataset.state = "waiting";
    this.source.pump({ wanted: this.wanted, playing: this.playing, resting: false });
  }

  /** Keep the URL equal to the view. Safari allows only about three rewrites a second. */
  writeLink() {
    const { scene, run } = this.source.has;
    if (!scene || this.offline || location.pathname !== this.path) return;
    const step = Number.isFinite(this.wanted) ? `&step=${this.wanted}` : "";
    const query = `?${scene}${step}${this.phase === null ? "" : `&phase=${this.phase}`}`;
    const now = performance.now();
    // A URL that names another run usually means that it is on its way here, so wait for it.
    const current = new URLSearchParams(location.search);
    for (const name of [...Object.keys(this.source.view), "step", "phase"]) current.delete(name);
    const expected = new URLSearchParams(run);
    current.sort();
    expected.sort();
    if (String(current) === String(expected)) this.agreedAt = now;
    else if (now - this.agreedAt < STRAY_LINK_MS) return;
    if (query === location.search || now - this.linkAt < 350) return;
    this.linkAt = now;
    history.replaceState(history.state, "", query);
  }

  followTheme() {
    const { dark, scale } = themeOf(this.root);
    const { stage } = this;
    if (dark === stage.dark && scale === stage.look.scale) return;
    [stage.dark, stage.look] = [dark, { ...stage.look, scale }];
    this.root.classList.toggle("mv-dark", dark);
    if (!stage.stage) return;
    stage.setStage(stage.stage);
    stage.setFigures(stage.figures);
    this.picture = null;
    this.refresh();
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (!this.root.isConnected || document.querySelector("[role=dialog][aria-modal=true]")) return;
    if (this.stage.pen.press(event)) return event.preventDefault();
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    if (this.bar.press(event)) event.preventDefault();
    else this.stage.shortcuts[event.key]?.click();
  }

  dispose() {
    this.playing = false;
    clearInterval(this.timer);
    this.leaving.abort();
    this.stage.dispose();
    player = null;
  }
}
