// The transport bar: buttons, the slider, the speed, and why the run stopped.

import { iconButton, make, setText } from "./dom.js";

/** @import { Status } from "./types.js" */

/**
 * @typedef {object} Actions
 * @property {() => void} play
 * @property {() => void} pause
 * @property {(direction: 1 | -1) => void} nudge
 * @property {(step: number) => void} seek Infinity is the end of the run.
 * @property {() => void} extend
 */

export const USUAL_SPEED = 10;
const SPEEDS = [1, 3, 10, 30, 60];
const ICONS = {
  start: "M5 5h2v14H5zM19 5v14L8 12z",
  back: "M15.5 5L8 12l7.5 7 1.5-1.5L11 12l6-5.5z",
  play: "M7 4v16l13-8z",
  pause: "M6 5h4v14H6zM14 5h4v14h-4z",
  forward: "M8.5 5L16 12l-7.5 7L7 17.5l6-5.5-6-5.5z",
  end: "M17 5h2v14h-2zM5 5v14l11-7z",
};

/**
 * @param {string} name
 * @param {string} key
 * @param {string} path
 * @param {() => void} action
 */
function button(name, key, path, action) {
  return Object.assign(iconButton(name, path), { title: `${name} (${key})`, onclick: action });
}

export class Bar {
  /** @param {Actions} actions */
  constructor(actions) {
    this.actions = actions;
    this.running = false;
    this.play = button("Play", "space", ICONS.play, () => this.toggle());
    this.play.classList.add("mv-play");
    this.playWord = this.play.appendChild(make("span", {}, "Play"));
    this.slider = make("input", { type: "range", min: "0", max: "0", "aria-label": "Iteration" });
    this.slider.oninput = () => actions.seek(this.slider.valueAsNumber);
    this.counter = make("span", { class: "mv-counter" });
    this.state = make("span", { class: "mv-state" });
    this.more = make("button", { type: "button", class: "mv-more", title: "Double the iteration limit" }, "Continue");
    this.more.onclick = () => actions.extend();
    this.more.hidden = true;
    this.speeds = make("select", { "aria-label": "Speed", title: "Steps per second (+ and −)" });
    this.speeds.append(...SPEEDS.map((s) => make("option", { value: `${s}` }, `${s} step${s > 1 ? "s" : ""}/s`)));
    this.speed = USUAL_SPEED;
    this.controls = make("div", { class: "mv-controls" });
    this.element = make(
      "div",
      { class: "mv-bar", role: "group", "aria-label": "Timeline" },
      button("Go to the start", "Home", ICONS.start, () => actions.seek(0)),
      button("Step back", "←", ICONS.back, () => actions.nudge(-1)),
      this.play,
      button("Step forward", "→", ICONS.forward, () => actions.nudge(1)),
      button("Go to the end", "End", ICONS.end, () => actions.seek(Infinity)),
      this.slider,
      this.counter,
      this.state,
      this.more,
      this.speeds,
      this.controls,
    );
  }

  get speed() {
    return Number(this.speeds.value);
  }

  set speed(steps) {
    this.speeds.value = String(steps);
  }

  toggle() {
    if (this.running) this.actions.pause();
    else this.actions.play();
  }

  /**
   * @param {Status} status
   * @param {{shown: number, wanted: number, playing: boolean, waiting: boolean}} place
   */
  update({ latest, stop, meaning, canContinue, iterations }, { shown, wanted, playing, waiting }) {
    this.running = playing || (waiting && wanted > latest);
    const name = this.running ? "Pause" : "Play";
    if (this.play.ariaLabel !== name) {
      Object.assign(this.play, { ariaLabel: name, title: `${name} (space)` });
      this.play.querySelector("path")?.setAttribute("d", this.running ? ICONS.pause : ICONS.play);
      setText(this.playWord, name);
    }
    this.slider.max = String(latest);
    this.slider.value = String(Math.min(wanted, latest));
    const last = iterations?.[latest] ?? latest;
    setText(this.counter, `${iterations?.[shown] ?? shown} / ${last}${stop ? "" : "+"}`);
    const idle = this.running ? "solving…" : "not finished";
    setText(this.state, stop ? `${stop} at ${last}` : idle);
    this.state.title = meaning || "The solver goes on as frames are needed.";
    this.state.dataset.stop = stop ?? "";
    this.more.hidden = !canContinue;
    this.element.classList.toggle("mv-midway", stop !== null && wanted < latest);
  }

  /**
   * Act on a key, unless the focused element has its own use for it.
   * @param {KeyboardEvent} event
   * @returns {boolean} Whether it was used.
   */
  press({ key, target }) {
    const { actions, speeds } = this;
    const focus = /** @type {Element} */ (target);
    const typing = "input, select, textarea, [role=slider], [role=option], [role=tab], [role=menu]";
    if (focus !== this.slider && focus.closest?.(typing)) return false;
    if (key === " " && focus !== this.play && focus.closest?.("button, a, summary")) return false;
    /** @param {number} by */
    const shift = (by) => {
      speeds.selectedIndex = Math.min(Math.max(speeds.selectedIndex + by, 0), SPEEDS.length - 1);
    };
    /** @type {Record<string, (() => void) | undefined>} */
    const keys = {
      " ": () => this.toggle(),
      ArrowLeft: () => actions.nudge(-1),
      ArrowRight: () => actions.nudge(1),
      Home: () => actions.seek(0),
      End: () => actions.seek(Infinity),
      "+": () => shift(1),
      "=": () => shift(1),
      "-": () => shift(-1),
    };
    keys[key]?.();
    return key in keys;
  }
}
