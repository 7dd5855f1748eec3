// The frames at hand, and the requests that fetch more. One request is under way at a time.

/** @import { Frame, Gesture, Reply, Status, View } from "./types.js" */

const MAX_BYTES = 40e6; // of buffered frames
const AHEAD = 80;
const BEHIND = 30;
const SMALL_RUN = { steps: 300, bytes: 8e6 }; // fetched whole, so that scrubbing never waits
const RETRY_MS = 4000;

export class Source {
  /** @param {(request: object) => void} send */
  constructor(send) {
    this.send = send;
    /** @type {Map<number, Frame>} */
    this.frames = new Map();
    this.frameBytes = 1;
    /** The keys by which the server knows what the player has. */
    this.has = { run: "", scene: "", curves: "" };
    /** @type {View} */
    this.view = {};
    /** @type {Status} */
    this.status = { latest: 0, stop: null, meaning: "", canContinue: false, notes: [], test: "" };
    // A reloaded player must not repeat a number that the server has already answered.
    this.serial = Date.now();
    this.sentAt = -Infinity;
    this.waiting = false;
    this.viewChanged = false;
    this.more = false;
    /** @type {Gesture[]} Sent with every request, until the server says that it has them. */
    this.gestures = [];
    this.told = { at: -1, playing: false };
    this.telling = 400; // ms between reports of the step in play; a crowded server asks for fewer
  }

  /**
   * @param {Reply} reply
   * @param {number} bytes
   * @returns {boolean} Whether it belongs to the scene at hand, or opens a new one.
   */
  receive(reply, bytes) {
    if (reply.serial === this.serial) this.waiting = false;
    this.gestures = this.gestures.filter(({ id }) => id > (reply.history?.latest ?? 0));
    if (reply.scene !== this.has.scene) {
      this.waiting = false;
      this.frames.clear();
      if (!reply.stage) {
        this.has.scene = ""; // its stage went missing, as when the page is opened again
        return false;
      }
      if (reply.run !== this.has.run) this.viewChanged = this.more = false;
      Object.assign(this.has, { run: reply.run, scene: reply.scene });
    }
    if (!this.viewChanged && !this.waiting) this.view = reply.view;
    if (reply.curves) this.has.curves = reply.curves.key;
    this.status = reply.status;
    this.telling = reply.telling ?? this.telling;
    for (const frame of reply.frames) this.frames.set(frame.step, frame);
    if (reply.frames.length > 1 || this.frames.size === 1) this.frameBytes = bytes / (reply.frames.length || 1);
    return true;
  }

  /** @param {View} change */
  changeView(change) {
    this.view = { ...this.view, ...change };
    this.viewChanged = true;
  }

  /**
   * Ask for whatever is most needed.
   * @param {{wanted: number, playing: boolean, resting: boolean}} place
   */
  pump({ wanted, playing, resting }) {
    const now = performance.now();
    if (this.waiting && now - this.sentAt < RETRY_MS) return;
    const at = Number.isFinite(wanted) && this.has.scene ? wanted : null;
    const missing = this.mostNeeded(wanted, playing || resting);
    const moved = at !== null && at !== this.told.at && (resting || (playing && now - this.sentAt > this.telling));
    const changed = this.viewChanged || this.more || this.gestures.length > 0;
    const urgent = changed || this.waiting || this.status.test === null;
    if (!missing && !moved && !urgent && playing === this.told.playing) return;

    this.forget(Math.min(wanted, this.status.latest));
    this.told = { at: at ?? -1, playing };
    [this.waiting, this.viewChanged, this.sentAt] = [true, false, now];
    const { view, more, gestures } = this;
    this.send({ serial: ++this.serial, ...this.has, view, at, playing, more, gestures, count: 0, ...missing });
    this.more = false;
  }

  /**
   * @param {number} wanted
   * @param {boolean} prefetch
   * @returns {{first: number | null, count: number} | null}
   */
  mostNeeded(wanted, prefetch) {
    const { latest, stop } = this.status;
    if (!this.has.scene || !Number.isFinite(wanted)) return { first: null, count: 1 };
    if (!this.frames.has(wanted)) return { first: wanted, count: 4 };
    const room = Math.max(MAX_BYTES / this.frameBytes / 4, 2);
    const ahead = Math.min(prefetch ? AHEAD : 10, room);
    const last = stop ? latest : Infinity;
    const spans = [[wanted, Math.min(wanted + ahead, last)]];
    if (prefetch) {
      // At the end, Play starts over.
      if (wanted === last) spans.push([0, Math.min(BEHIND, room, last)]);
      spans.push([Math.max(wanted - Math.floor(Math.min(BEHIND, room)), 0), wanted]);
      if (latest <= SMALL_RUN.steps && latest * this.frameBytes <= SMALL_RUN.bytes) spans.push([0, latest]);
    }
    for (const [from, to] of spans) {
      let first = from;
      while (first <= to && this.frames.has(first)) first++;
      if (first > to) continue;
      let count = 1;
      while (count < AHEAD && first + count <= last && !this.frames.has(first + count)) count++;
      return { first, count };
    }
    return null;
  }

  /**
   * Drop the frames farthest from `step`, if there are too many.
   * @param {number} step
   */
  forget(step) {
    const most = Math.max(MAX_BYTES / this.frameBytes, 60);
    if (this.frames.size <= most) return;
    /** @param {number} other */
    const distance = (other) => Math.min(Math.abs(other - step), other);
    const ranked = [...this.frames.keys()].sort((a, b) => distance(a) - distance(b));
    for (const far of ranked.slice(0.9 * most)) this.frames.delete(far);
  }
}
