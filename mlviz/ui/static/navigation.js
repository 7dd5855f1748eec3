// The navigation in Streamlit's header: five entries, and the pages of the open one.
// Streamlit's own would hide those pages in a menu, and on a phone all of it in the sidebar.

import { address } from "../../pages/static/address.js";
import { make, setText } from "../../player/static/dom.js";

/** @typedef {{title: string, pages: {title: string, path: string}[]}} Entry */

const nav = make("nav", { class: "mv-nav", "aria-label": "Pages" });
const [top, siblings] = [make("div", { class: "mv-entries" }), make("div", { class: "mv-siblings", role: "group" })];
nav.append(top, siblings);

/**
 * @param {Entry[]} entries
 * @param {string} base The front page's path.
 * @param {string} path Of the page on screen.
 */
export function showNavigation(entries, base, path) {
  const open = entries.find(({ pages }) => pages.some((page) => page.path === path));
  const pages = open && open.pages.length > 1 ? open.pages : [];
  const own = pages.length ? "true" : "page";
  fill(top, entries.map((entry) => [entry.title, base + entry.pages[0].path, entry === open ? own : null]));
  fill(siblings, pages.map((page) => [page.title, base + page.path, page.path === path ? "page" : null]));
  Object.assign(siblings, { ariaLabel: open?.title, hidden: !pages.length });
  markLesson();
  const header = document.querySelector("[data-testid=stHeader]");
  if (nav.parentNode !== header) header?.append(nav);
}

export function inLesson() {
  return new URLSearchParams(address.entry.query).has("lesson");
}

function markLesson() {
  nav.classList.toggle("mv-in-lesson", inLesson());
}

for (const event of ["write", "change"]) address.addEventListener(event, markLesson);

/**
 * Links are kept from page to page, so that the one just pressed keeps the keyboard's focus.
 * @param {HTMLElement} row
 * @param {[string, string, string | null][]} links Each one's title, address and `aria-current`.
 */
function fill(row, links) {
  while (row.children.length > links.length) row.lastChild?.remove();
  links.forEach(([title, href, ariaCurrent], i) => {
    const link = row.children[i] ?? row.appendChild(make("a"));
    setText(link, title);
    Object.assign(link, { href, ariaCurrent });
  });
}
