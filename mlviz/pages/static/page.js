// Keeps one page showing what the address says: resolves its actions, and draws the reply.

import { make } from "../../player/static/dom.js";
import { createPlayer } from "../../player/static/player.js";
import { decode } from "../../player/static/wire.js";
import { address, samePath } from "./address.js";
import { Children } from "./elements.js";

/** @import { Carrier } from "./connection.js" */
/** @import { Item } from "./elements.js" */
/** @import { Player } from "../../player/static/player.js" */

const SLOW_MS = 1500; // after which the page says that it is waiting
const ROOT_LOOKS = ["presenting", "uncovered", "with-text", "figure"]; // of boxes that restyle the whole page

/**
 * @param {string} name
 * @param {Blob} contents
 */
export function saveFile(name, contents) {
  const href = URL.createObjectURL(contents);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export class Page {
  /**
   * @param {string} path The page's own, as the server names it.
   * @param {string} home The front page's address.
   * @param {Carrier} connection
   */
  constructor(path, home, connection) {
    this.path = path;
    this.home = home;
    this.connection = connection;
    /** @type {Map<string, Children>} */
    this.slots = new Map();
    /** @type {Record<string, Item[]>} */
    this.items = {};
    /** @type {{name: string, query: string}[]} Each is for the address at which it was given. */
    this.commands = [];
    /** @type {object | null} What the player last opened, which stays if a request is refused. */
    this.opening = null;
    this.dialog = "";
    this.trouble = "";
    /** The state of the address that is on screen. */
    this.shown = { version: -1, arrivals: -1, query: "" };
    this.gestures = { latest: 0, refusal: "" };
    this.seeks = false;
    this.due = false;
    this.busy = false;
    this.closed = false;
    this.timer = 0;
    this.playerPlace = make("div", { class: "mv-player-place" });
    /** @type {Promise<Player> | null} */
    this.playerLoading = null;
    /** @type {Player | null} */
    this.player = null;
  }

  get open() {
    return !this.closed && samePath(new URL(this.path, this.home).pathname);
  }

  /** @param {string} href Relative to the front page. */
  urlOf(href) {
    return new URL(href, this.home);
  }

  get settled() {
    return this.open && this.shown.version === address.version;
  }

  /**
   * The element that holds one of the page's places. The host puts it where it belongs.
   * @param {string} name
   */
  slot(name) {
    let slot = this.slots.get(name);
    if (!slot) this.slots.set(name, (slot = new Children(make("div", { class: "mv-slot", "data-slot": name }), this)));
    this.draw(name);
    return slot.parent;
  }

  /** @param {string} [only] */
  draw(only) {
    const notices = [...address.entry.notices, this.trouble].filter(Boolean);
    for (const [name, slot] of this.slots) {
      if (only && name !== only) continue;
      const above = name === "main" ? notices.map((text) => ({ type: "text", look: "warning", text })) : [];
      slot.show([...above, ...(this.items[name] ?? [])]);
    }
    this.markRoot();
  }

  /** A :has() rule on the root would do the same, but slows every frame of the player. */
  markRoot() {
    for (const look of ROOT_LOOKS) {
      const shown = !this.closed && [...this.slots.values()].some(({ parent }) => parent.querySelector(`.mv-${look}`));
      document.documentElement.classList.toggle(`mv-page-${look}`, shown);
    }
  }

  /** @param {Item} action */
  act(action, inPlace = false) {
    if (this.open) address.act({ kind: "", ...action, id: Math.random().toString(36) }, inPlace);
  }

  /** @param {string} name */
  command(name) {
    this.commands.push({ name, query: this.shown.query });
    this.refresh();
  }

  /** @param {string} name */
  openDialog(name) {
    if (name) this.player?.pause();
    this.dialog = name;
    this.refresh();
  }

  /** @param {string} file */
  async download(file) {
    const request = { path: this.path, query: address.entry.query, file };
    let answer;
    do answer = await this.connection.send("download", request);
    while (answer.problem === "retry" && this.open);
    this.complain(answer.message);
    if (answer.problem) return document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
    const type = answer.headers.get("Content-Type") ?? "";
    saveFile(decodeURIComponent(answer.headers.get("X-Mlviz-File") ?? ""), new Blob([/** @type {BlobPart} */ (answer.bytes)], { type }));
  }

  /** @param {string} trouble */
  complain(trouble) {
    if (this.trouble !== (this.trouble = trouble)) this.draw("main");
  }

  /** Bring the page up to date. Calls that come meanwhile are served by one more round. */
  async refresh() {
    this.due = true;
    if (!this.settled) this.player?.suspend();
    if (this.busy) return;
    this.busy = true;
    clearTimeout(this.timer);
    const slow = setTimeout(() => this.settled || this.complain(this.trouble || this.connection.waiting), SLOW_MS);
    try {
      while (this.due && this.open) {
        const done = await this.round();
        if (!done) this.due = true;
      }
    } finally {
      this.busy = false;
      clearTimeout(slow);
    }
  }

  /** @returns {Promise<boolean>} Whether the page now shows the address. */
  async round() {
    this.due = false;
    const { version, entry } = address;
    const [action] = entry.pending;
    if (action?.kind === "undo" || action?.kind === "redo") {
      address.revert(action.kind);
      return false;
    }
    if (this.commands.length) return this.sendCommand();
    const more = entry.pending.length > 1;
    const request = { path: this.path, query: entry.query, action, more, dialog: this.dialog };
    const { bytes, problem, message } = await this.connection.send("view", request);
    if (problem === "retry") this.complain(message);
    // The entry that was asked about may be left behind by now. Its actions wait in it.
    const wanted = action ? address.entry.pending[0]?.id === action.id : version === address.version;
    if (problem === "retry" || !wanted || !this.open) return false;
    const reply = problem ? { query: entry.query, notices: [message], slots: this.items, player: this.opening } : decode(bytes);
    if (typeof reply.path === "string") {
      address.go(this.urlOf(`./${reply.path}?${reply.query}`), reply.notices, true);
      return false;
    }
    address.resolve(reply, Boolean(action));
    if (action?.kind === "gesture") this.gestures.refusal = reply.refusal;
    this.seeks ||= Boolean(reply.seeks); // until it is shown, which further actions may delay
    if (!reply.slots || address.entry.pending.length) return false;
    return this.show(reply);
  }

  /** The next round draws what it did. */
  async sendCommand() {
    const [{ name, query }] = this.commands;
    const { problem } = await this.connection.send("view", { path: this.path, query, commands: [name] });
    if (problem !== "retry") this.commands.shift();
    return false;
  }

  /** @param {any} reply */
  async show({ slots, player, refresh, query }) {
    const { version, arrivals } = address;
    if (player) this.player = await (this.playerLoading ??= this.newPlayer());
    if (version !== address.version || this.closed) return false;
    const arrived = arrivals !== this.shown.arrivals;
    [this.shown, this.items, this.trouble] = [{ version, arrivals, query }, slots, ""];
    this.opening = player && { ...player, play: false };
    this.draw();
    if (player) {
      const keys = new URLSearchParams(query);
      const [step, phase] = ["step", "phase"].map((key) => (keys.has(key) ? Number(keys.get(key)) : null));
      const history = { ...this.gestures, undo: address.lastEdit("undo") >= 0, redo: address.lastEdit("redo") >= 0 };
      this.player?.open({ ...player, still: player.still || this.seeks, step, phase, history }, arrived);
    } else {
      this.player?.suspend();
      this.player?.pause();
    }
    this.seeks = false;
    if (refresh) this.timer = setTimeout(() => this.refresh(), 1000 * refresh);
    return true;
  }

  async newPlayer() {
    const player = await createPlayer({
      pageKeys: true,
      request: (scene, frames) => this.frames(scene, frames),
      act: (kind, value) => this.fromPlayer(kind, value),
      place: (step, phase) => this.settled && player.source.scene && address.setPlace(step, phase),
      notice: (text) => {
        address.resolve({ query: address.entry.query, notices: [text] }, false);
        this.draw("main");
      },
    });
    this.playerPlace.append(player.root);
    return player;
  }

  /**
   * Only a change of a setting makes a history entry. A drawing's strokes have their own Undo.
   * @param {string} kind
   * @param {any} value
   */
  fromPlayer(kind, value) {
    if (kind !== "gesture") return this.act({ kind, value }, kind === "view");
    this.gestures = { latest: value.id, refusal: "" };
    const reverts = value.tool === "undo" || value.tool === "redo";
    this.act({ kind: reverts ? value.tool : kind, value }, value.live || !value.tool.endsWith("handle"));
  }

  /**
   * @param {string} scene
   * @param {object} frames
   */
  async frames(scene, frames) {
    const request = { path: this.path, query: this.shown.query, scene, frames };
    const slow = setTimeout(() => this.player?.source.current || this.complain(this.trouble || this.connection.waiting), SLOW_MS);
    const { bytes, problem, message } = await this.connection.send("frames", request);
    clearTimeout(slow);
    if (scene !== this.player?.source.scene) return null;
    if (problem === "refused" || problem === "out of date") this.player.suspend();
    if (problem === "out of date") this.refresh();
    this.complain(message);
    return problem ? null : bytes;
  }

  close() {
    this.closed = true;
    clearTimeout(this.timer);
    this.playerLoading?.then((player) => player.dispose());
    for (const slot of this.slots.values()) slot.parent.remove();
    this.markRoot();
  }
}

// A button's shortcut works anywhere on the page.
document.addEventListener("keydown", (event) => {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  const typing = /** @type {Element} */ (target).matches?.("select, textarea, [type=text], [type=number]");
  const button = document.querySelector(`.mv-button[data-shortcut="${CSS.escape(key ?? "")}"]`);
  if (!(button instanceof HTMLElement) || ctrlKey || metaKey || altKey || (typing && key.length === 1)) return;
  event.preventDefault();
  button.click();
}, true);
