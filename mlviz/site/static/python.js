// The page's side of `worker.js`: starts it, says how far it is, and carries requests to it.

/** @import { Settings } from "./worker.js" */

const PATIENCE_MS = 120_000; // without a sign of life while it starts
const ANSWER_MS = 20_000; // a solver cannot be interrupted within a step, but its worker can
const TOO_SLOW = "One step of this run takes too long in a browser. Go back and use fewer points or features, or install mlviz.";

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
    /** @type {((reply: [string, string] | null) => void)[]} It answers in order. */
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
      this.waiting.shift()?.(reply);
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
      for (const resolve of this.waiting.splice(0)) resolve(null);
    }
    this.dispatchEvent(new Event("change"));
  }

  /** Times the request that the worker is at. */
  watch() {
    if (!this.waiting.length) return;
    this.watchdog = setTimeout(() => {
      this.worker?.terminate();
      this.waiting.splice(0).forEach((resolve, place) => resolve(place ? null : ["refused", TOO_SLOW]));
      [this.state, this.awaited] = ["idle", false];
      this.start();
    }, ANSWER_MS);
  }

  /**
   * @param {"address" | "view" | "frames" | "formula"} kind
   * @param {object} request
   * @returns {Promise<[string, string] | null>} A problem and a text, or null unless it is ready.
   */
  async ask(kind, request) {
    if (this.state === "ready") {
      this.worker?.postMessage({ kind, request });
      return new Promise((resolve) => this.waiting.push(resolve) === 1 && this.watch());
    }
    this.awaited = true;
    this.start();
    this.dispatchEvent(new Event("change"));
    return null;
  }
}
