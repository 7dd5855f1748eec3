// The frames at hand, and the requests that fetch more. One request is under way at a time.

import { decode } from "./wire.js";

/** @import { Frame, Host, Reply, Status } from "./types.js" */

const MAX_BYTES = 40e6; // of buffered frames
const AHEAD = 80;
const BEHIND = 30;
const SMALL_RUN = { steps: 300, bytes: 8e6 }; // fetched whole, so that scrubbing never waits

export class Source {
  /**
   * @param {Host} host
   * @param {(reply: Reply, had: {run: string, scene: string}) => void} received
   */
  constructor(host, received) {
    this.host = host;
    this.received = received;
    /** @type {Map<number, Frame>} */
    this.frames = new Map();
    this.frameBytes = 1;
    /** The keys by which the host knows what the player has. */
    this.has = { run: "", scene: "", curves: "" };
    /** The key of the scene to show; empty while the host is deciding on another. */
    this.scene = "";
    /** @type {Status} */
    this.status = { latest: 0, stop: null, meaning: "", notes: [], test: "" };
    this.waiting = false;
  }

  /** Whether the frames at hand are those of the scene to show. */
  get current() {
    return this.scene !== "" && this.scene === this.has.scene;
  }

  /**
   * Ask for whatever is most needed.
   * @param {number} wanted
   * @param {boolean} prefetch
   */
  async pump(wanted, prefetch) {
    const { scene } = this;
    if (this.waiting || !scene) return;
    const missing = this.mostNeeded(wanted, prefetch);
    if (!missing && this.status.test !== null) return;
    this.forget(Math.min(wanted, this.status.latest));
    this.waiting = true;
    const bytes = await this.host.request(scene, { ...this.has, count: 0, ...missing });
    this.waiting = false;
    if (!bytes || scene !== this.scene) return;
    /** @type {Reply} */
    const reply = decode(bytes);
    const had = this.has;
    if (reply.scene !== had.scene) this.frames.clear();
    this.has = { run: reply.run, scene: reply.scene, curves: reply.curves?.key ?? had.curves };
    this.status = reply.status;
    for (const frame of reply.frames) this.frames.set(frame.step, frame);
    if (reply.frames.length > 1 || this.frames.size === 1) this.frameBytes = bytes.length / (reply.frames.length || 1);
    this.received(reply, had);
  }

  /**
   * @param {number} wanted
   * @param {boolean} prefetch
   * @returns {{first: number | null, count: number} | null}
   */
  mostNeeded(wanted, prefetch) {
    const { latest, stop } = this.status;
    if (!Number.isFinite(wanted)) return { first: null, count: 1 };
    if (!this.current || !this.frames.has(wanted)) return { first: wanted, count: 4 };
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
