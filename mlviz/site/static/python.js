// The page's side of `worker.js`: starts it, says how far it is, and carries requests to it.

/** @import { Settings } from "./worker.js" */

/** @typedef {{ms: number, message: string}} Limit The time for one request, and what is said after it. */

const PATIENCE_MS = 120_000; // without a sign of life while it starts
/** @type {Limit} A solver cannot be interrupted within a step, but its worker can. */
const USUAL_LIMIT = {
  ms: 20_000,
  message: "One step of this run takes too long in a browser. Go back and use fewer points or features, or install mlviz.",
};

export class Python extends EventTarget {
  /** @param {Settings} settings */
  constructor(settings) {
    super();
    this.settings = settings;
    /** @type {"idle" | "loading" | "ready" | "failed"} */
    this.state = "idle";
    this.share = 0; // of the download
    this.failure = "";
    /** Whether the visitor has asked for something that needs it. */
    this.awaited = false;
    /** @type {Worker | null} */
    this.worker = null;
    /** @type {{resolve: (reply: [string, string] | null) => void, limit: Limit}[]} It answers in order. */
    this.waiting = [];
    this.watchdog = 0;
  }

  start() {
    if (this.state !== "idle") return;
    this.state = "loading";
    try {
      this.worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
      this.worker.onmessage = ({ data }) => this.receive(data);
      this.worker.onerror = () => this.receive({ failure: "its worker could not start" });
      this.worker.postMessage({ settings: this.settings });
      this.receive({ share: 0 });
    } catch {
      this.receive({ failure: "it has no Web Workers" });
    }
  }

  /** @param {{share?: number, ready?: boolean, failure?: string, reply?: [string, string]}} message */
  receive({ share, ready, failure, reply }) {
    clearTimeout(this.watchdog);
    if (reply) {
      this.waiting.shift()?.resolve(reply);
      return this.watch();
    }
    if (share !== undefined) {
      this.share = share;
      this.watchdog = setTimeout(() => this.receive({ failure: "it took too long to start" }), PATIENCE_MS);
    } else if (ready) {
      this.state = "ready";
    } else {
      [this.state, this.failure] = ["failed", failure ?? ""];
      this.worker?.terminate();
      for (const { resolve } of this.waiting.splice(0)) resolve(null);
    }
    this.dispatchEvent(new Event("change"));
  }

  /** Times the request that the worker is at. */
  watch() {
    const limit = this.waiting[0]?.limit;
    if (limit) this.watchdog = setTimeout(() => this.restart(limit.message), limit.ms);
  }

  /** @param {string} message The answer to the request that the worker is at. */
  restart(message) {
    clearTimeout(this.watchdog);
    this.worker?.terminate();
    this.waiting.splice(0).forEach(({ resolve }, place) => resolve(place ? null : ["refused", message]));
    [this.state, this.awaited] = ["idle", false];
    this.start();
  }

  /** @returns {Promise<boolean>} Whether it is ready, once it is or has failed. */
  async started() {
    if (this.state !== "ready") this.announceWait();
    while (this.state === "loading") await new Promise((resolve) => this.addEventListener("change", resolve, { once: true }));
    return this.state === "ready";
  }

  announceWait() {
    this.awaited = true;
    this.start();
    this.dispatchEvent(new Event("change"));
  }

  /**
   * @param {"address" | "view" | "frames" | "formula" | "homework" | "check" | "watch"} kind
   * @param {object} request
   * @returns {Promise<[string, string] | null>} A problem and a text, or null unless it is ready.
   */
  async ask(kind, request, limit = USUAL_LIMIT) {
    if (this.state === "ready") {
      this.worker?.postMessage({ kind, request });
      return new Promise((resolve) => this.waiting.push({ resolve, limit }) === 1 && this.watch());
    }
    this.announceWait();
    return null;
  }
}
