// The elements of the course: a lesson's card, and the browser's record of the lessons done.

import { make, setText } from "../../player/static/dom.js";

/** @import { Item, Page, View } from "./elements.js" */

// The front page's path. The scripts lie one folder below it on a site, and in the app below player/.
const APP = new URL("../../../", import.meta.url).pathname.replace(/\/player\/$/, "/");
const [WIDTH, HEIGHT] = [240, 130]; // as in thumbnail.py

/** @type {Record<string, string>} Plotly's symbols, around the origin. */
const SHAPES = {
  circle: "m-2.6 0a2.6 2.6 0 1 0 5.2 0a2.6 2.6 0 1 0-5.2 0",
  square: "m-2.3-2.3h4.6v4.6h-4.6z",
  "triangle-up": "m0-3.2l3 5.2h-6z",
  diamond: "m0-3.2l3.2 3.2-3.2 3.2-3.2-3.2z",
  cross: "m-1-3h2v2h2v2h-2v2h-2v-2h-2v-2h2z",
  "triangle-down": "m0 3.2l3-5.2h-6z",
};

/** @param {string} record Whose it is; empty for someone who is not signed in. */
const keyOf = (record) => `mlviz-lessons ${APP} ${record}`;

/**
 * @param {string} record
 * @returns {string[]}
 */
function read(record) {
  try {
    const lessons = JSON.parse(localStorage.getItem(keyOf(record)) ?? "[]");
    return Array.isArray(lessons) ? lessons : [];
  } catch {
    return []; // the browser allows no storage
  }
}

/**
 * @param {string} record
 * @param {string[]} lessons
 */
function write(record, lessons) {
  try {
    if (lessons.length) localStorage.setItem(keyOf(record), JSON.stringify([...new Set(lessons)]));
    else localStorage.removeItem(keyOf(record));
  } catch {
    // The lessons work without a record.
  }
}

/**
 * What was done before signing in becomes that student's, and stays hidden from the next.
 * @param {string} record
 */
function done(record) {
  if (record && read("").length) {
    write(record, [...read(record), ...read("")]);
    write("", []);
  }
  return read(record);
}

// On this channel cookie.js announces a sign-out, as an empty message.
new BroadcastChannel(`${APP}sign-in`).onmessage = ({ data }) => data || write("", []);

/** @param {Element} root */
function tickCards(root) {
  for (const card of root.querySelectorAll("[data-lesson]")) {
    const { lesson = "", record = "" } = /** @type {HTMLElement} */ (card).dataset;
    card.classList.toggle("mv-done", done(record).includes(lesson));
  }
}

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 */
function svg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** @param {Item} picture */
function thumbnail({ dots, curves, rgba, width, square }) {
  if (rgba) {
    const pixels = new ImageData(Uint8ClampedArray.from(atob(rgba), (byte) => byte.charCodeAt(0)), width);
    const canvas = make("canvas", { width, height: String(pixels.height), class: square ? "mv-square" : "" });
    canvas.getContext("2d")?.putImageData(pixels, 0, 0);
    return canvas;
  }
  const plane = svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}` });
  for (const points of curves) {
    const closed = String(points[0]) === String(points.at(-1));
    plane.append(svg(closed ? "polygon" : "polyline", { points: points.join(" ") }));
  }
  /** @type {Map<string, string>} */
  const paths = new Map();
  for (const [x, y, colour, symbol] of dots) paths.set(colour, `${paths.get(colour) ?? ""}M${x} ${y}${SHAPES[symbol]}`);
  for (const [fill, d] of paths) plane.append(svg("path", { fill, d }));
  return plane;
}

/** @type {Record<string, (item: Item, page: Page) => View>} */
export const COURSE_BUILDERS = {
  card(item, page) {
    const picture = make("div", { class: "mv-card-picture", "aria-hidden": "true" });
    const tick = make("small", {}, "✓ Done");
    const words = [make("b", {}, item.title), make("span", {}, item.text)];
    const element = make("a", { class: "mv-card" }, ...(item.lesson ? [picture, ...words, tick] : words));
    return {
      element,
      update({ href, lesson, record, picture: latest }) {
        element.href = page.urlOf(href).href;
        if (!lesson) return;
        Object.assign(element.dataset, { lesson, record });
        element.classList.toggle("mv-done", done(record).includes(lesson));
        if (latest && !picture.firstChild) picture.append(thumbnail(latest));
      },
    };
  },

  tally(item) {
    const count = make("span", { role: "status" });
    const title = "The ticks are kept in this browser only.";
    const clear = make("button", { type: "button", class: "mv-button mv-quiet", title }, "Clear my ticks");
    /** @param {Item} latest */
    const update = (latest) => {
      item = latest;
      const lessons = done(item.record);
      setText(count, `${lessons.filter((id) => item.lessons.includes(id)).length} of ${item.lessons.length} done`);
      clear.hidden = !lessons.length;
    };
    clear.onclick = () => {
      write(item.record, []);
      update(item);
      tickCards(document.body);
    };
    return { element: make("div", { class: "mv-row" }, count, clear), update };
  },

  // Invisible. A new place opens at the top of the page, and a lesson is done once a run is revealed.
  place() {
    const element = make("span", { hidden: "" });
    let shown = "";
    return {
      element,
      update({ lesson, run, record, scene }) {
        if (shown === (shown = `${lesson} ${run} ${scene}`)) return;
        if (run) write(record, [...done(record), lesson]);
        for (let above = element.parentElement; above; above = above.parentElement) above.scrollTop = 0;
      },
    };
  },
};
