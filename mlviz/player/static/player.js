// The timeline: which frame is wanted, which is shown, and when. It knows no metric learning.

import { Bar, USUAL_SPEED } from "./bar.js";
import { make } from "./dom.js";
import { SETTLE } from "./image.js";
import { plotlyLoaded } from "./plotly.js";
import { Source } from "./source.js";
import { StageView } from "./stage.js";
import { themeOf } from "./theme.js";

/** @import { Gesture, History, Host, Opening, Picture, Reply, Stage, View } from "./types.js" */

const REST_MS = 150; // without a new frame, after which Plotly takes the panel under the pointer
const LONG_REST_MS = 1000; // and the others: it blocks input, so not between two key presses
const CURVES_MS = 1000; // between redrawings of growing curves during play
const INTRO = { waitMs: 2500, speed: 3 }; // time to see the problem, and to follow the first run
const SLOW_SPEED = 10; // slow mode divides the speed by this, down to one picture a second

/**
 * Put its `root` on the page, and `open` a scene. Players share nothing, and know no address bar.
 * @param {Host} host
 */
export async function createPlayer(host) {
  return new Player(await plotlyLoaded, host);
}

export class Player {
  /**
   * @param {any} Plotly
   * @param {Host} host
   */
  constructor(Plotly, host) {
    this.host = host;
    this.source = new Source(host, this.receive.bind(this));
    this.bar = new Bar(this);
    const [change, seek, draw] = [this.changeView.bind(this), this.seekStep.bind(this), this.draw.bind(this)];
    this.stage = new StageView(Plotly, this.bar.controls, change, seek, draw);
    const { sentence, notes, pen, grid } = this.stage;
    const parts = [this.bar.element, pen.element, sentence, notes, grid];
    this.root = make("div", { class: "mv-player", tabindex: "-1" }, ...parts);

    /** The place on the timeline that should be on screen; Infinity is the end of the run. */
    this.wanted = Infinity;
    /** @type {number[] | undefined} The step at each place, if a recording leaves some out. */
    this.iterations = undefined;
    /** @type {number | null} The phase inside it; null is the step's result. */
    this.phase = null;
    /** @type {Picture | null} */
    this.picture = null;
    this.playing = false;
    this.extending = false;
    this.introducing = false;
    /** @type {Opening | null} */
    this.opened = null;
    /** @type {History | null} For the pen, once the picture that goes with it has come. */
    this.history = null;
    this.due = 0;
    this.shownAt = 0;
    this.curvesAt = 0;
    this.animation = 0;

    this.listeners = new AbortController();
    const keyboard = /** @type {HTMLElement} */ (host.pageKeys ? document : this.root);
    keyboard.addEventListener("keydown", (e) => this.onKey(e), { signal: this.listeners.signal });
    // After a click here the keys belong to the timeline, not to what had the focus or was clicked.
    const claimKeys = () => this.root.focus({ preventScroll: true });
    this.stage.grid.addEventListener("pointerdown", claimKeys, true);
    this.root.addEventListener("click", ({ detail, target }) => {
      if (detail && /** @type {Element} */ (target).closest("button:not(.mv-formula *)")) claimKeys();
    });
    this.root.addEventListener(SETTLE, () => {
      this.pause();
      for (const panel of this.stage.panels.values()) panel.handOver();
    });
    this.timer = setInterval(() => this.tick(), 50);
  }

  /**
   * Show a scene. The same run stays at its step, unless `seek` is set.
   * @param {Opening} opening
   */
  open(opening, seek = false) {
    const { has, status } = this.source;
    this.setIterations(opening.scene === has.scene ? status.iterations : undefined);
    if (seek || opening.play || opening.still || opening.run !== this.opened?.run) {
      this.playing = !opening.still && (this.playing || this.extending);
      this.wanted = this.placeOf(opening.step ?? (this.playing ? 0 : Infinity));
      this.phase = opening.phase;
      if (opening.run === has.run && this.iterations === status.iterations) this.stopAtEnd();
    }
    const frozen = opening.fixed && !this.opened?.fixed && opening.scene === has.scene;
    [this.opened, this.extending, this.history] = [opening, false, opening.history ?? null];
    this.source.scene = opening.scene;
    if (frozen) this.redraw();
    if (opening.play && !matchMedia("(prefers-reduced-motion: reduce)").matches) {
      [this.playing, this.introducing, this.bar.speed] = [true, true, INTRO.speed];
      this.due = performance.now() + INTRO.waitMs;
    }
    this.refresh();
    if (this.playing) this.animate();
  }

  /** @param {number} step */
  placeOf(step) {
    const place = this.iterations?.findIndex((each) => each >= step) ?? -1;
    return place < 0 ? step : place;
  }

  get wantedStep() {
    return this.iterations?.[this.wanted] ?? this.wanted;
  }

  /** @param {number[] | undefined} iterations */
  setIterations(iterations) {
    const step = this.wantedStep;
    this.iterations = iterations;
    this.wanted = this.placeOf(step);
  }

  /**
   * Without a host that can act, there is nothing for controls and tools to do.
   * @param {Stage} stage
   */
  setStage(stage) {
    const fixed = this.root.classList.toggle("mv-fixed", !this.host.act || Boolean(this.opened?.fixed));
    this.stage.setStage(fixed ? { ...stage, controls: [], pen: undefined } : stage);
    this.bar.element.inert = Boolean(stage.still);
  }

  /** Ask for no more frames until the next `open`, since the host is about to change the scene. */
  suspend() {
    this.source.scene = "";
    this.root.dataset.state = "waiting";
  }

  /**
   * @param {Reply} reply
   * @param {{run: string, scene: string}} had
   */
  receive(reply, had) {
    const { stage } = this;
    if (reply.run !== had.run) {
      this.due = performance.now() + (this.introducing ? INTRO.waitMs : 200);
      for (const panel of stage.panels.values()) panel.zoomed &&= !panel.curve;
    }
    if (reply.stage && reply.scene !== had.scene) this.setStage(reply.stage);
    this.setIterations(reply.status.iterations);
    if (reply.curves) stage.setFigures(reply.curves.figures);
    stage.setStatus(reply.status);
    const { stop, latest } = reply.status;
    if (stop && this.wanted > latest && this.wanted === this.opened?.step) {
      this.host.notice?.(`This run ends at step ${this.iterations?.[latest] ?? latest}, before ${this.wanted}.`);
    }
    const named = reply.scene !== had.scene && !this.playing ? this.opened?.step : null;
    if (named && this.wanted === this.placeOf(named) && this.wantedStep !== named) {
      this.host.notice?.(`This recording leaves out step ${named}, and opens at step ${this.wantedStep}.`);
    }
    this.stopAtEnd();
    this.refresh();
    this.tick();
  }

  stopAtEnd() {
    const { stop, latest } = this.source.status;
    if (stop) this.wanted = Math.min(this.wanted, latest);
  }

  /** Show the wanted picture if it is at hand, or else the solver's progress towards it. */
  refresh() {
    const { frames, status, current } = this.source;
    // A picture that looks a step ahead always lags the solver by one.
    const lagging = this.wanted >= status.latest && !status.stop ? frames.get(status.latest - 1) : undefined;
    const frame = current && (frames.get(Math.min(this.wanted, status.latest)) ?? lagging);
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
      if (this.history) this.stage.pen.setHistory(this.history);
      this.history = null;
    }
    const { wanted, playing } = this;
    if (this.introducing && !playing) {
      this.introducing = false;
      if (this.bar.speed === INTRO.speed) this.bar.speed = USUAL_SPEED;
    }
    const waiting = !current || !frames.has(wanted);
    this.bar.update(status, { shown: this.stage.step, wanted, playing, waiting });
    if (waiting || playing) this.root.dataset.state = playing ? "playing" : "waiting";
    else if (!this.stage.settled) this.root.dataset.state = "painted";
    if (waiting) this.source.pump(wanted, playing);
    this.host.place?.(Number.isFinite(wanted) ? this.wantedStep : null, this.phase);
  }

  /** On a timer: hand resting panels to Plotly, and fetch frames ahead. */
  tick() {
    if (!this.root.isConnected) return;
    const now = performance.now();
    const { wanted, playing, source, stage } = this;
    const arrived = !playing && source.current && source.frames.has(wanted);
    /** @param {number} ms */
    const restedFor = (ms) => !this.playing && performance.now() - this.shownAt > ms;
    const curvesDue = arrived || now - this.curvesAt > CURVES_MS;
    if (curvesDue) this.curvesAt = now;
    stage.handOver((panel) => {
      if (!panel.drawn) return true;
      return panel.curve ? curvesDue : restedFor(panel.hovered ? REST_MS : LONG_REST_MS);
    });
    source.pump(wanted, playing || restedFor(REST_MS));
    if (arrived && stage.settled) this.root.dataset.state = "resting";
    this.root.dataset.fetching = String(source.waiting);
    this.followTheme();
  }

  animate() {
    cancelAnimationFrame(this.animation);
    /** @param {number} now */
    const advance = (now) => {
      if (!this.playing) return;
      this.animation = requestAnimationFrame(advance);
      // A small allowance keeps 60 steps a second from missing every other screen refresh.
      if (now < this.due - 4 || !this.source.current || !this.source.frames.has(this.wanted)) return;
      if (this.atEnd()) return this.pause();
      if (!this.source.frames.has(this.wanted + (this.phase === null ? 1 : 0))) return;
      const speed = this.slow ? Math.max(this.bar.speed / SLOW_SPEED, 1) : this.bar.speed;
      this.due = Math.max(this.due + 1000 / speed, now + 500 / speed);
      this.move(1);
    };
    this.animation = requestAnimationFrame(advance);
  }

  get slow() {
    return Boolean(this.stage.stage?.slow);
  }

  atEnd() {
    const { stop, latest } = this.source.status;
    return this.source.current && stop !== null && this.wanted >= latest && this.phase === null;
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
      if (!this.atEnd()) [this.wanted, this.phase] = [step + 1, this.slow ? 0 : null];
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
    if (this.source.current && this.wanted > this.source.status.latest) [this.wanted, this.phase] = [this.stage.step, null];
    this.refresh();
  }

  /** @param {1 | -1} direction */
  nudge(direction) {
    this.playing = false;
    this.move(direction);
  }

  /** @param {number} place */
  seek(place) {
    [this.playing, this.wanted, this.phase] = [false, place, null];
    if (this.source.current) this.stopAtEnd();
    this.refresh();
  }

  /** @param {number} step */
  seekStep(step) {
    this.seek(this.placeOf(step));
  }

  extend() {
    this.extending = true;
    this.host.act?.("continue", null);
  }

  /** @param {View} change */
  changeView(change) {
    if (!this.opened?.fixed) this.host.act?.("view", change);
  }

  /** @param {Gesture} gesture */
  draw(gesture) {
    this.host.act?.("gesture", gesture);
  }

  followTheme() {
    const { dark, scale } = themeOf(this.root);
    const { stage } = this;
    if (dark === stage.dark && scale === stage.look.scale) return;
    [stage.dark, stage.look] = [dark, { ...stage.look, scale }];
    this.root.classList.toggle("mv-dark", dark);
    this.redraw();
  }

  redraw() {
    const { stage } = this;
    if (!stage.stage) return;
    this.setStage(stage.stage);
    stage.setFigures(stage.figures);
    this.picture = null;
    this.refresh();
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (!this.root.isConnected || document.querySelector("dialog[open], [role=dialog][aria-modal=true]")) return;
    if (event.key === "Escape" && this.stage.enlarged) return this.stage.enlarge(null);
    // In a frame, it first gives the keys back to the slides around it.
    if (event.key === "Escape" && window !== parent && this.host.pageKeys) return parent.focus();
    if (this.stage.pen.press(event)) return event.preventDefault();
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    if (!this.bar.element.inert && this.bar.press(event)) event.preventDefault();
    else this.stage.shortcuts[event.key]?.click();
  }

  dispose() {
    this.playing = false;
    clearInterval(this.timer);
    this.listeners.abort();
    this.stage.dispose();
    this.suspend();
    this.root.remove();
  }
}
