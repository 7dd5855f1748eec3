// A table of a dataset's rows, which `row_table.py` describes.

import { make } from "../../player/static/dom.js";
import { paintGreys } from "../../player/static/paint.js";

/** @import { Item, View } from "./elements.js" */

/**
 * @param {Item} item
 * @returns {View}
 */
export function rowTable({ label }) {
  const element = make("div", { class: "mv-row-table", role: "region", "aria-label": label, tabindex: "0" });
  let shown = "";
  return {
    element,
    update({ header, cells, pictures, caption }) {
      if (shown === (shown = JSON.stringify([header, cells, caption]))) return;
      /** @type {(tag: "th" | "td", parts: (string | Node)[]) => HTMLElement} */
      const line = (tag, parts) => make("tr", {}, ...parts.map((part) => make(tag, {}, part)));
      /** @type {(texts: string[], i: number) => HTMLElement} */
      const row = (texts, i) => line("td", pictures ? [picture(pictures[i], texts[0]), ...texts] : texts);
      const head = make("thead", {}, line("th", pictures ? ["picture", ...header] : header));
      element.replaceChildren(make("table", {}, head, make("tbody", {}, ...cells.map(row))), caption);
    },
  };
}

/**
 * @param {Uint8Array[]} greys
 * @param {string} row
 */
function picture(greys, row) {
  const canvas = make("canvas", { class: "mv-thumbnail", role: "img", "aria-label": `row ${row}` });
  paintGreys(canvas, greys);
  return canvas;
}
