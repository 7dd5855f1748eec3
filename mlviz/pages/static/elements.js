// Draws the elements that `elements.py` describes. What stays is kept, with its focus and its zoom.

import { make, setText } from "../../player/static/dom.js";
import { imageButtons } from "../../player/static/image.js";
import { ReportView } from "../../player/static/report.js";
import { control, helpFor } from "./controls.js";
import { COURSE_BUILDERS } from "./course.js";
import { embed } from "./embed.js";
import { rowTable } from "./row_table.js";

/**
 * @typedef {Record<string, any>} Item
 * @typedef {{element: HTMLElement, update: (item: Item) => void}} View
 *
 * @typedef {object} Page What elements can ask of their page.
 * @property {(action: Item) => void} act
 * @property {(name: string) => void} command
 * @property {(name: string) => Promise<void>} download
 * @property {(name: string) => void} openDialog
 * @property {HTMLElement} playerPlace
 * @property {(href: string) => URL} urlOf
 */

/** The children of one element. */
export class Children {
  /**
   * @param {HTMLElement} parent
   * @param {Page} page
   */
  constructor(parent, page) {
    this.parent = parent;
    this.page = page;
    /** @type {Map<string, View>} */
    this.views = new Map();
  }

  /** @param {Item[]} items */
  show(items) {
    const [earlier, { parent }] = [this.views, this];
    this.views = new Map();
    for (const item of items) {
      let key = keyOf(item);
      while (this.views.has(key)) key += "+";
      const view = earlier.get(key) ?? BUILDERS[item.type](item, this.page);
      this.views.set(key, view);
      view.update(item);
    }
    for (const [key, { element }] of earlier) if (!this.views.has(key) && element.parentNode === parent) element.remove();
    [...this.views.values()].forEach(({ element }, i) => {
      if (parent.children[i] !== element) parent.insertBefore(element, parent.children[i] ?? null);
    });
  }
}

/**
 * An element that may change its words, as Pin does to Unpin, is known by what it does.
 * @param {Item} item
 */
function keyOf({ type, form, label, title, look, action }) {
  if (type === "control") return [form, label, action.kind, action.name].join();
  if (type === "button" && action) return [type, action.kind, action.name].join();
  return [type, type === "box" ? look.split(" ").at(-1) : (title ?? label ?? look)].join();
}

/** @param {string | undefined} look */
function classes(look) {
  return (look ?? "").split(" ").filter(Boolean).map((name) => `mv-${name}`).join(" ");
}

/** @type {Record<string, (item: Item, page: Page) => View>} */
export const BUILDERS = {
  ...COURSE_BUILDERS,
  embed,
  rows: rowTable,

  control: (item, page) => control(item, ({ action }, value) => page.act({ ...action, value })),

  text(item) {
    const words = make(item.look === "title" ? "h3" : "span");
    const help = helpFor(item.text);
    const element = make("div", { class: `mv-text ${classes(item.look)}` }, words, help.button, help.text);
    if (["info", "warning", "error"].includes(item.look)) element.setAttribute("role", "alert");
    let shown = "";
    return {
      element,
      update({ text, look, help: more }) {
        help.set(more);
        if (shown === (shown = text)) return;
        /** @type {string[]} */
        const parts = look === "lead" ? text.split("**") : [text];
        words.replaceChildren(...parts.map((part, i) => (i % 2 ? make("b", {}, part) : part)));
      },
    };
  },

  prose() {
    const element = make("div", { class: "mv-prose", "aria-live": "polite" });
    let shown = "";
    return { element, update: ({ html }) => shown !== (shown = html) && (element.innerHTML = html) };
  },

  button(item, page) {
    const [label, detail] = [make("span"), make("small")];
    const element = make("button", { type: "button" }, label, detail);
    element.onclick = async () => {
      if (item.command) page.command(item.command);
      else if (item.action) {
        element.closest("dialog")?.close();
        page.act(item.action);
      } else if (element.ariaBusy !== "true") {
        element.ariaBusy = "true";
        await page.download(item.download);
        element.ariaBusy = "false";
      }
    };
    return {
      element,
      update(latest) {
        item = latest;
        setText(label, item.label);
        setText(detail, item.detail ? ` ${item.detail}` : "");
        const title = item.help ?? (item.shortcut ? `Key: ${item.shortcut}` : "");
        Object.assign(element, { className: `mv-button ${classes(item.look)}`, disabled: Boolean(item.disabled), title });
        element.ariaPressed = item.pressed === undefined ? null : String(item.pressed);
        if (item.shortcut) element.dataset.shortcut = item.shortcut;
      },
    };
  },

  link(_, page) {
    const element = make("a");
    return {
      element,
      update({ label, href, look }) {
        setText(element, label);
        Object.assign(element, { className: classes(look), href: page.urlOf(href).href });
      },
    };
  },

  box(item, page) {
    const element = make("div", item.label ? { role: "group", "aria-label": item.label } : {});
    const children = new Children(element, page);
    return {
      element,
      update(latest) {
        element.className = classes(latest.look);
        children.show(latest.children);
      },
    };
  },

  fold(item, page) {
    const children = new Children(make("div"), page);
    const element = make("details", { class: "mv-fold" }, make("summary", {}, item.label), children.parent);
    return { element, update: (latest) => children.show(latest.children) };
  },

  // One with a name gets its contents only while it is open.
  dialog(item, page) {
    const children = new Children(make("div", { class: "mv-stack" }), page);
    const opener = make("button", { type: "button", class: "mv-button", "aria-haspopup": "dialog" });
    const closer = make("button", { type: "button", class: "mv-close", "aria-label": "Close" }, "×");
    const body = make("div", {}, make("header", {}, make("h2", {}, item.title), closer), children.parent);
    const dialog = make("dialog", { "aria-label": item.title }, body);
    opener.onclick = () => {
      dialog.showModal();
      if (item.name) page.openDialog(item.name);
    };
    dialog.addEventListener("click", ({ target }) => (target === dialog || target === closer) && dialog.close());
    dialog.onclose = () => item.name && page.openDialog("");
    return {
      element: make("div", { class: `mv-dialog ${classes(item.look)}` }, opener, dialog),
      update(latest) {
        setText(opener, latest.label);
        children.show(latest.children);
      },
    };
  },

  progress() {
    const [words, bar] = [make("span"), make("progress", { "aria-label": "Progress" })];
    return {
      element: make("div", { class: "mv-progress" }, words, bar),
      update({ share, text }) {
        setText(words, text);
        bar.value = share;
      },
    };
  },

  report(_, page) {
    const view = new ReportView((value) => page.act({ kind: "pick", value }));
    return { element: view.root, update: (item) => view.show(/** @type {any} */ (item)) };
  },

  player: (_, page) => ({ element: page.playerPlace, update() {} }),

  images: (_, page) => ({ element: imageButtons(() => page.playerPlace.children[0]), update() {} }),
};
