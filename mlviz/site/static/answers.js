// Answers a page in the server's place: from a recording if there is one, and else by Python.

import { Gone } from "./files.js";
import * as recordings from "./recordings.js";

/** @import { Answer } from "../../pages/static/connection.js" */
/** @import { Item } from "../../pages/static/elements.js" */
/** @import { Python } from "./python.js" */

const RETRY_MS = { python: 60, network: 1000 };
const OFFLINE = "The site cannot be reached. Your settings are kept, and mlviz keeps trying.";
const REBUILT = "This site has changed since you opened it. Reload the page: your settings are kept.";
const NOT_RECORDED = "That is not among the recordings, so it needs Python.";

class Problem extends Error {
  /**
   * @param {Answer["problem"]} kind
   * @param {string} message
   */
  constructor(kind, message = "") {
    super(message);
    this.kind = kind;
  }
}

export class Answers {
  /** @param {Python} python */
  constructor(python) {
    this.python = python;
    this.waiting = ""; // Python's own progress is on screen
  }

  /**
   * @param {"view" | "frames" | "download"} kind
   * @param {any} request
   * @returns {Promise<Answer>}
   */
  async send(kind, request) {
    const empty = { bytes: new Uint8Array(), headers: new Headers() };
    try {
      const text = kind === "frames" ? await this.frames(request) : JSON.stringify(await this.view(request));
      return { ...empty, bytes: new TextEncoder().encode(text), problem: "", message: "" };
    } catch (error) {
      const own = error instanceof Problem;
      const { kind: problem, message } = own ? error : new Problem("retry", error instanceof Gone ? REBUILT : OFFLINE);
      if (problem === "retry") await new Promise((resolve) => setTimeout(resolve, own ? RETRY_MS.python : RETRY_MS.network));
      return { ...empty, problem, message };
    }
  }

  /**
   * @param {Parameters<Python["ask"]>[0]} kind
   * @param {object} request
   */
  async ask(kind, request) {
    const [problem, text] = (await this.python.ask(kind, request)) ?? ["retry", ""];
    if (problem) throw new Problem(/** @type {any} */ (problem), text);
    return text;
  }

  get failed() {
    return this.python.state === "failed";
  }

  /** @param {any} request */
  async frames(request) {
    const recorded = await recordings.frames(request.scene, request.frames);
    if (!recorded && this.failed) throw new Problem("out of date");
    return recorded ?? this.ask("frames", request);
  }

  /**
   * The objective in LaTeX, at the step that the address names.
   * @param {{path: string, query: string}} address
   * @param {string} scene
   * @returns {Promise<string>}
   */
  async formula({ path, query }, scene) {
    const step = Number(new URLSearchParams(query).get("step") ?? Infinity);
    return (await recordings.formula(scene, step)) ?? JSON.parse(await this.ask("formula", { path, query }));
  }

  /** @param {{path: string, query: string, action?: any, more?: boolean, dialog?: string}} request */
  async view({ path, query, action, more, dialog }) {
    let outcome = { query, notices: /** @type {string[]} */ ([]), path: null };
    if (action) {
      const recorded = await recordings.outcome(path, query, action);
      if (!recorded && this.failed) outcome.notices = [NOT_RECORDED];
      else outcome = recorded ?? JSON.parse(await this.ask("view", { path, query, action, more: true }));
      if (more || outcome.path !== null) return outcome;
    }
    const view = await this.draw(path, outcome.query, dialog);
    return { ...outcome, ...view, notices: [...outcome.notices, ...view.notices] };
  }

  /**
   * @param {string} path
   * @param {string} query
   * @param {string} [dialog]
   */
  async draw(path, query, dialog) {
    const recorded = await recordings.view(path, query);
    if (this.failed) return recorded ? withoutPython(recorded) : notShown(query, NOT_RECORDED);
    if (recorded && !dialog) return recorded;
    if (!recorded) {
      const spelled = JSON.parse(await this.ask("address", { path, query }));
      const same = await recordings.view(path, spelled.query);
      if (same && !dialog) return { ...same, notices: spelled.notices };
    }
    try {
      return JSON.parse(await this.ask("view", { path, query, dialog }));
    } catch (error) {
      if (error instanceof Problem && error.kind === "refused") return notShown(query, error.message);
      throw error;
    }
  }
}

/**
 * The view with only those controls that lead to other recordings.
 * @param {any} view
 */
function withoutPython(view) {
  /** @type {(items: Item[]) => Item[]} */
  const working = (items) =>
    items
      .filter(({ action, options }) => !action || recordings.outcomeIn(view, options ? { ...action, value: options[0][0] } : action))
      .map((item) => (item.children ? { ...item, children: working(item.children) } : item));
  const slots = Object.fromEntries(Object.entries(view.slots).map(([name, items]) => [name, working(items)]));
  if (slots.sidebar) slots.sidebar = [RECORDINGS];
  return { ...view, slots, player: view.player && { ...view.player, fixed: true } };
}

const RECORDINGS = { type: "link", label: "Choose a method's recording", href: "./reference" };

/**
 * @param {string} query
 * @param {string} text Why.
 */
function notShown(query, text) {
  return { query, notices: [], slots: { main: [{ type: "text", look: "info", text }, RECORDINGS] } };
}
