// Texts that last in this browser. Where it cannot store them, they last as long as the page.

import { HOME } from "./files.js";

/** @type {Map<string, Kept>} */
const all = new Map();

export class Kept extends EventTarget {
  /**
   * The same one on every visit to a page, in case the browser stores nothing.
   * @param {string} name
   */
  static named(name) {
    if (!all.has(name)) all.set(name, new Kept(name));
    return /** @type {Kept} */ (all.get(name));
  }

  /** @param {string} name It is this site's alone, although sites on one host share their storage. */
  constructor(name) {
    super();
    this.key = `mlviz-${name} ${HOME.pathname}`;
    /** @type {string | null} A text that the browser refused. */
    this.unsaved = null;
    /** @type {string | null} What was stored before that. */
    this.before = null;
    addEventListener("storage", ({ key }) => (key ?? this.key) === this.key && this.dispatchEvent(new Event("change")));
    addEventListener("beforeunload", (event) => this.unsaved && !this.copied && event.preventDefault());
    /** Whether the visitor has saved the text as a file since it last changed. */
    this.copied = false;
  }

  get text() {
    try {
      return this.unsaved ?? localStorage.getItem(this.key) ?? "";
    } catch {
      return "";
    }
  }

  set text(text) {
    if (text === this.text) return;
    this.copied = false;
    try {
      const stored = localStorage.getItem(this.key);
      if (this.unsaved === null) this.before = stored;
      else if (text && stored !== this.before) throw new Error("Another tab has stored its own since.");
      text ? localStorage.setItem(this.key, text) : localStorage.removeItem(this.key);
      this.unsaved = null;
    } catch {
      this.unsaved = text;
    }
  }

  /** False if storage is switched off or full. */
  get lasts() {
    try {
      localStorage.setItem("mlviz-probe", "1");
      localStorage.removeItem("mlviz-probe");
      return this.unsaved === null;
    } catch {
      return false;
    }
  }
}
