// The strip of labelled groups of markers and thumbnails.

import { make, swatch } from "./dom.js";
import { markerIcon } from "./paint.js";
import { adapt } from "./wire.js";

/** @import { Group, Item } from "./types.js" */
/** @import { Look } from "./wire.js" */

export class Inspector {
  constructor() {
    this.groups = make("div", { class: "mv-groups" });
    this.controls = make("div", { class: "mv-controls" });
    const attributes = { class: "mv-inspector", "aria-label": "Classes and neighbours" };
    this.element = make("section", attributes, this.groups, this.controls);
    this.shown = "";
  }

  /**
   * @param {Group[]} groups
   * @param {Look} look
   */
  show(groups, look) {
    // An item's title names its row, so the pixels need no comparing.
    const key = look.swaps.size + JSON.stringify(groups, (name, v) => (name === "image" ? 1 : v));
    if (key === this.shown) return;
    this.shown = key;
    this.groups.replaceChildren(...adapt(groups, look).map(group));
  }
}

/** @param {Group} group */
function group({ label, items, remark, hint, colour, dash }) {
  const element = make("div", { class: hint ? "mv-group mv-invitation" : "mv-group" });
  if (colour && dash) element.append(swatch(colour, dash));
  if (label) element.append(make("b", {}, label));
  element.append(...items.map(item));
  if (remark) element.append(make("em", { "data-mark": remark[0] }, remark));
  return element;
}

/** @param {Item} item */
function item({ label, colour, symbol, title, image }) {
  const marker = markerIcon(symbol, colour, 3);
  const element = make("span", { class: "mv-item", title: title ?? label }, marker, label);
  if (image) element.prepend(thumbnail(image, title ?? label));
  return element;
}

/**
 * @param {Uint8Array[]} rows Grey levels.
 * @param {string} name
 */
function thumbnail(rows, name) {
  const [width, height] = [rows[0].length, rows.length];
  const picture = new ImageData(width, height);
  rows.forEach((row, i) =>
    row.forEach((grey, j) => picture.data.set([grey, grey, grey, 255], 4 * (i * width + j))),
  );
  const canvas = make("canvas", { class: "mv-thumbnail", role: "img", "aria-label": name });
  Object.assign(canvas, { width, height }).getContext("2d")?.putImageData(picture, 0, 0);
  return canvas;
}
