// The strip of labelled groups of markers, thumbnails and texts.

import { make, setText, swatch } from "./dom.js";
import { markerIcon, paintGreys, paintIcon } from "./paint.js";
import { adapt } from "./wire.js";

/** @import { Group, Item, View } from "./types.js" */
/** @import { Look } from "./wire.js" */

export class Inspector {
  /** @param {(change: View) => void} change Called when a listed row is pressed. */
  constructor(change) {
    this.change = change;
    this.groups = make("div", { class: "mv-groups" });
    this.controls = make("div", { class: "mv-controls" });
    const attributes = { class: "mv-inspector", "aria-label": "Classes and neighbours" };
    this.element = make("section", attributes, this.groups, this.controls);
    /** @type {GroupView[]} */
    this.views = [];
    this.shown = "";
    this.shape = "";
  }

  /**
   * Other rows go into the elements that are there, since new ones would slow playback.
   * @param {Group[]} given
   * @param {Look} look
   */
  show(given, look) {
    // An item's title names its row, so the pixels need no comparing.
    const key = look.swaps.size + JSON.stringify(given, (name, v) => (name === "image" ? 1 : v));
    if (key === this.shown) return;
    this.shown = key;
    const groups = adapt(given, look);
    if (this.shape !== (this.shape = JSON.stringify(groups.map(shapeOf)))) {
      this.views = groups.map((group) => new GroupView(group, this.change));
      this.groups.replaceChildren(...this.views.map((view) => view.element));
      this.groups.classList.toggle("mv-lists", groups.some((group) => group.room));
    }
    groups.forEach((group, i) => this.views[i].show(group));
  }
}

/**
 * What decides a group's elements.
 * @param {Group} group
 */
function shapeOf({ label, items, remark, hint, colour, dash, room, choices }) {
  return [Boolean(label), Boolean(room || remark), hint, colour, dash, choices, room ?? -items.length];
}

class GroupView {
  /**
   * @param {Group} group
   * @param {(change: View) => void} change
   */
  constructor({ label, items, remark, hint, colour, dash, room, choices }, change) {
    this.element = make("div", { class: `mv-group${hint ? " mv-invitation" : ""}${room ? " mv-list" : ""}` });
    this.label = make("b");
    this.remark = make("em");
    this.items = Array.from({ length: room ?? items.length }, () => new ItemView(choices ? change : null));
    const list = make("div", { class: choices ? "mv-items mv-choices" : "mv-items" }, ...this.items.map((item) => item.element));
    if (room && !choices) list.tabIndex = 0; // so that the keys can scroll it
    if (colour && dash) this.element.append(swatch(colour, dash));
    if (label) this.element.append(this.label);
    this.element.append(...(room ? [this.remark, list] : remark ? [list, this.remark] : [list]));
  }

  /** @param {Group} group */
  show({ label, items, remark = "" }) {
    setText(this.label, label);
    setText(this.remark, remark);
    this.remark.title = remark;
    this.remark.dataset.mark = remark.slice(0, 1);
    this.items.forEach((view, i) => view.show(items[i]));
  }
}

class ItemView {
  /** @param {((change: View) => void) | null} change If it is a button. */
  constructor(change) {
    this.picture = make("canvas", { class: "mv-thumbnail", role: "img" });
    this.marker = markerIcon("circle", "", 3);
    this.label = make("span", { class: "mv-name" }, " ");
    this.text = make("span", { class: "mv-words" }, " ");
    /** @type {HTMLElement} */
    this.element = change ? make("button", { class: "mv-item", type: "button" }) : make("span", { class: "mv-item" });
    this.element.append(this.picture, this.marker, this.label, this.text);
    /** @type {Item | undefined} */
    this.item = undefined;
    if (change) this.element.onclick = () => change(this.item?.change ?? {});
  }

  /** @param {Item | undefined} item */
  show(item) {
    this.item = item;
    this.element.hidden = !item;
    if (!item) return;
    const { label, colour, symbol, title = label, text, image } = item;
    this.element.title = text ? `${title}\n${text}` : title;
    this.element.classList.toggle("mv-worded", text !== undefined);
    paintIcon(this.marker, symbol, colour, 3);
    [this.picture.hidden, this.label.hidden, this.text.hidden] = [!image, !label, !text];
    if (label) setText(this.label, label);
    if (text) setText(this.text, text);
    if (!image) return;
    this.picture.ariaLabel = title;
    paintGreys(this.picture, image);
  }
}
