// The objective as symbols that explain themselves, each tied to its pairs in the pictures.

import { make, setText } from "./dom.js";

/** @import { Term } from "./types.js" */

const INVITATION = "Point at a symbol, or tap it, to read what it means and to see its pairs.";

export class Formula {
  /** @param {(groups: string[] | null) => void} light */
  constructor(light) {
    this.light = light;
    this.terms = make("div", { class: "mv-terms" });
    this.meaning = make("p", { class: "mv-meaning", "aria-live": "polite" }, INVITATION);
    this.element = make("section", { class: "mv-formula", "aria-label": "Formula", hidden: "" }, this.terms, this.meaning);
    /** @type {Map<HTMLElement, {groups: string[], meaning: string}>} */
    this.symbols = new Map();
    /** @type {Map<string, HTMLElement>} */
    this.values = new Map();
    this.key = "";
  }

  /** @param {Term[]} [terms] */
  setTerms(terms = []) {
    if (this.key === (this.key = JSON.stringify(terms))) return;
    this.element.hidden = !terms.length;
    this.symbols.clear();
    this.values.clear();
    this.terms.replaceChildren(...terms.map((term) => this.term(term)));
    this.leave();
  }

  /** @param {Term} term */
  term({ name, symbols, joint }) {
    const row = make("div", {}, ...symbols.map((symbol) => this.symbol(symbol)));
    const body = make("div", {}, row);
    if (name) {
      const groups = [...new Set(symbols.flatMap((symbol) => symbol.groups))];
      const meaning = groups.length ? "The lit pairs belong to this part." : symbols[0].meaning;
      const value = this.pointable(make("button", { type: "button", class: "mv-term-value" }, name), groups, meaning);
      this.values.set(name, body.appendChild(value));
    }
    return make("div", { class: "mv-term", "data-term": name }, make("span", { class: "mv-sign" }, joint), body);
  }

  /** @param {Term["symbols"][number]} symbol */
  symbol({ text, label, meaning, groups }) {
    const pieces = text.split(/_\{(.*?)\}/).map((piece, i) => (i % 2 ? make("sub", {}, piece) : piece));
    const sign = make("span", { class: "mv-sign" }, ...pieces);
    if (!label) return sign;
    const button = make("button", { type: "button", class: "mv-symbol" }, sign, make("small", {}, label));
    this.symbols.set(button, { groups, meaning });
    return this.pointable(button, groups, meaning);
  }

  /**
   * @param {HTMLButtonElement} button
   * @param {string[]} groups
   * @param {string} meaning
   */
  pointable(button, groups, meaning) {
    button.onpointerenter = button.onfocus = button.onclick = () => {
      this.light(groups.length ? groups : null);
      this.mark((each) => each === button, meaning);
    };
    // A finger leaves as soon as it lifts, so its choice lasts until the next one.
    button.onpointerleave = ({ pointerType }) => pointerType === "touch" || this.leave();
    button.onblur = () => this.leave();
    return button;
  }

  leave() {
    this.light(null);
    this.mark(() => false, INVITATION);
  }

  /**
   * From a line or an arrow to the symbols that stand for its pairs alone.
   * @param {string[] | null} groups
   */
  showGroups(groups) {
    if (!groups) return this.leave();
    const own = [...this.symbols].filter(([, each]) => each.groups.length && each.groups.every((g) => groups.includes(g)));
    const found = own.length ? own : [...this.symbols].filter(([, each]) => each.groups.some((g) => groups.includes(g)));
    this.light(groups);
    this.mark((button) => found.some(([each]) => each === button), found.at(-1)?.[1].meaning ?? INVITATION);
  }

  /**
   * @param {(button: HTMLElement) => boolean} lit
   * @param {string} meaning
   */
  mark(lit, meaning) {
    for (const button of [...this.symbols.keys(), ...this.values.values()]) button.classList.toggle("mv-lit", lit(button));
    setText(this.meaning, meaning);
  }

  /** @param {Record<string, string>} [values] None inside a step, where the objective is not known. */
  show(values = {}) {
    for (const [name, element] of this.values) setText(element, values[name] ?? name);
  }
}
