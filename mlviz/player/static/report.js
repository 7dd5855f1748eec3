// A finding with its charts and tables. Charts are updated in place, so they keep their zoom.

import { yieldToBrowser, make, setText, swatch } from "./dom.js";
import { IMAGE_BUTTONS } from "./image.js";
import { plotlyLoaded, unhoverAfterPress } from "./plotly.js";
import { PLOT_CONFIG, themeOf } from "./theme.js";
import { adapt, decode } from "./wire.js";

/** @import { Layout, Trace } from "./types.js" */

/**
 * @typedef {{label: string, colour: string, dash: string, glyph: string}} Key
 * @typedef {{key: number, title: string, caption: string, legend: Key[], traces: Trace[], layout: Layout}} Chart
 * @typedef {{title: string, caption: string, header: string[], rows: string[][], actions: string[][][]}} Table
 *
 * @typedef {object} Report
 * @property {string} subject Changes with the settings, and then resets the zoom.
 * @property {string} finding
 * @property {Chart[]} charts
 * @property {Table[]} tables
 * @property {number} columns
 * @property {number} height
 * @property {boolean} tables_first
 * @property {Record<string, string>} dark
 */

// Under a finger a chart does not zoom, so that a swipe scrolls the page.
const TOUCH = matchMedia("(pointer: coarse)");
const TOUCH_CONFIG = { ...PLOT_CONFIG, displayModeBar: true, modeBarButtons: [IMAGE_BUTTONS] };

/** @type {WeakMap<HTMLElement, ReportView>} */
const views = new WeakMap();

/**
 * For a report that Streamlit places.
 * @param {{parentElement: HTMLElement, data: Uint8Array}} component
 */
export function mount({ parentElement: parent, data }) {
  let view = views.get(parent);
  if (view?.root.parentNode !== parent) views.set(parent, (view = new ReportView(() => {})));
  if (!view.root.parentNode) parent.append(view.root);
  view.show(decode(data));
}

class Card {
  constructor() {
    this.title = make("h2");
    this.legend = make("div", { class: "mv-keys" });
    this.plot = make("div", { class: "mv-plot" });
    this.area = make("div", { class: "mv-area" }, this.plot);
    this.caption = make("p", { class: "mv-note" });
    this.element = make("section", { class: "mv-panel" }, this.title, this.legend, this.area, this.caption);
    this.drawn = "";
  }
}

export class ReportView {
  /** @param {(pick: string) => void} send Gets what a clicked button or point stands for. */
  constructor(send) {
    /** @type {any} */
    this.Plotly = null;
    this.finding = make("p", { class: "mv-finding" });
    this.grid = make("div", { class: "mv-cards" });
    this.tables = make("div", { class: "mv-tables" });
    this.root = make("div", { class: "mv-report" }, this.finding, this.grid, this.tables);
    /** @type {Card[]} */
    this.cards = [];
    /** @type {Report | null} */
    this.report = null;
    /** @param {string | undefined} pick */
    this.pick = (pick) => pick && send(pick);
    this.tables.onclick = ({ target }) => this.pick(/** @type {HTMLElement} */ (target).dataset.pick);
    this.drawing = false;
    this.turn = -1;
    this.timer = 0;
  }

  /** @param {Report} report */
  show(report) {
    this.report = report;
    this.root.dataset.state = "drawing";
    setText(this.finding, report.finding);
    this.root.style.setProperty("--columns", String(report.columns));
    this.root.style.setProperty("--height", `${report.height / 13}em`);
    while (this.cards.length < report.charts.length) this.cards.push(new Card());
    for (const card of this.cards.splice(report.charts.length)) this.remove(card);
    this.cards.forEach((card, i) => {
      if (!card.element.parentNode) this.grid.append(card.element);
      setText(card.title, report.charts[i].title);
      setText(card.caption, report.charts[i].caption);
      card.element.setAttribute("aria-label", report.charts[i].title);
    });
    if (report.tables_first && this.finding.nextSibling !== this.tables) this.finding.after(this.tables);
    patch(this.tables, make("div", { class: "mv-tables" }, ...report.tables.filter(({ rows }) => rows.length).map(table)));
    // The timer also notices a new theme or width.
    this.timer ||= setInterval(() => this.draw(), 250);
    setTimeout(() => this.draw());
  }

  /** Draws the charts that have changed, one at a time, so that clicks get through. */
  async draw() {
    if (!this.root.isConnected) return this.release();
    if (this.drawing) return;
    this.drawing = true;
    try {
      this.Plotly = await plotlyLoaded;
      while (this.drawNext()) await yieldToBrowser();
      this.root.dataset.state = "resting";
    } finally {
      this.drawing = false;
    }
  }

  drawNext() {
    const { report } = this;
    if (!report) return false;
    const { dark, scale } = themeOf(this.root);
    this.root.classList.toggle("mv-dark", dark);
    // Taking turns keeps a slow browser from redrawing only the first chart.
    for (let tried = 0; tried < this.cards.length; tried++) {
      const i = (this.turn = (this.turn + 1) % this.cards.length);
      const [card, chart] = [this.cards[i], report.charts[i]];
      const [width, height] = [card.area.clientWidth, card.area.clientHeight];
      const key = [chart.key, report.subject, dark, scale, width, height, TOUCH.matches].join();
      if (key === card.drawn || width < 60) continue;
      const look = { swaps: new Map(dark ? Object.entries(report.dark) : []), scale };
      const layout = { ...adapt(chart.layout, look), width, height, uirevision: report.subject };
      if (TOUCH.matches) Object.assign(layout, { dragmode: false });
      const fresh = !card.drawn;
      card.drawn = key;
      card.legend.replaceChildren(...adapt(chart.legend, look).map(legendEntry));
      this.Plotly.react(card.plot, adapt(chart.traces, look), layout, TOUCH.matches ? TOUCH_CONFIG : PLOT_CONFIG);
      card.element.style.setProperty("--above", `${card.area.offsetTop - card.title.offsetTop}px`);
      if (fresh) this.listen(card.plot);
      return true;
    }
    return false;
  }

  /** @param {any} plot A point's `customdata` is what a click on it sends. */
  listen(plot) {
    /** @type {(event: any) => string | undefined} */
    const action = (event) => event.points[0]?.customdata;
    plot.on("plotly_click", (/** @type {any} */ event) => this.pick(action(event)));
    plot.on("plotly_hover", (/** @type {any} */ event) => plot.classList.toggle("mv-pickable", !!action(event)));
    plot.on("plotly_unhover", () => plot.classList.remove("mv-pickable"));
    unhoverAfterPress(plot);
  }

  /** @param {Card} card */
  remove(card) {
    this.Plotly?.purge(card.plot);
    card.element.remove();
  }

  /** Off the page, it holds no charts and no timer. `show` brings both back. */
  release() {
    clearInterval(this.timer);
    this.timer = 0;
    for (const card of this.cards.splice(0)) this.remove(card);
  }
}

/** @param {Key} key */
function legendEntry({ label, colour, dash, glyph }) {
  const marker = make("b", {}, glyph);
  marker.style.color = colour;
  return make("span", {}, glyph ? marker : swatch(colour, dash), label);
}

/**
 * Make `old` like `wanted`, replacing as little as possible: a button keeps its focus and its click.
 * @param {Node} old
 * @param {Node} wanted
 */
function patch(old, wanted) {
  const [olds, news] = [[...old.childNodes], [...wanted.childNodes]];
  for (const child of olds.slice(news.length)) child.remove();
  news.forEach((child, i) => {
    if (!olds[i]) old.appendChild(child);
    else if (olds[i].cloneNode().isEqualNode(child.cloneNode())) patch(olds[i], child);
    else olds[i].replaceWith(child);
  });
}

/**
 * @param {string} text
 * @param {string} label Its column's, which a phone shows beside it.
 */
function cell(text, label) {
  return make("td", { "data-label": label, ...(text === "–" && { "data-absent": "" }) }, text);
}

/** @param {Table} table */
function table({ title, caption, header, rows, actions }) {
  const head = make("thead", {}, make("tr", {}, ...header.map((text) => make(text ? "th" : "td", {}, text))));
  const lines = rows.map((cells) => make("tr", {}, ...cells.map((text, i) => cell(text, header[i]))));
  actions.forEach((buttons, i) => {
    const made = buttons.map(([label, pick]) => make("button", { "data-pick": pick, "aria-label": `${label} ${rows[i][0]}` }, label));
    lines[i].append(make("td", { class: "mv-actions" }, ...made));
  });
  const grid = make("table", actions.length ? { class: "mv-with-actions" } : {}, head, make("tbody", {}, ...lines));
  // A wide table scrolls sideways, which the keyboard can do only where it has the focus.
  const scroller = make("div", { class: "mv-scroller", tabindex: "0", role: "group", "aria-label": title || "Table" }, grid);
  const parts = [scroller, make("p", { class: "mv-note" }, caption)];
  return make("section", { class: "mv-panel" }, ...(title ? [make("h2", {}, title)] : []), ...parts);
}
