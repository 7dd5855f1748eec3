// The static site's host: shows the page that the address names, and starts Python behind it.

import { address, samePath } from "../../pages/static/address.js";
import { Page } from "../../pages/static/page.js";
import { make } from "../../player/static/dom.js";
import { plotlyLoaded } from "../../player/static/plotly.js";
import { Answers } from "./answers.js";
import "./editor.js";
import { HOME, SETTINGS } from "./files.js";
import { Homework } from "./homework.js";
import { Python } from "./python.js";
import { showStatus } from "./status.js";
import { typesetFormula } from "./words.js";

// Mail and social sites add these to a link, which would then match no recording.
const TRACKING = /^(utm_\w+|mc_[ce]id|\w+clid|igshid)=/;
const TICK_MS = 100;
const FIRST_PICTURE_MS = 5000; // after which Python loads even without one

/** @type {Record<string, string>} By path, in the order of the navigation. */
const TITLES = {
  start: "Start", "": "Playground", lessons: "Lessons", ...(SETTINGS.assignment && { exercises: "Exercises" }),
  code: "Code", reference: "Reference", figure: "Figure",
};
const python = new Python({ ...SETTINGS.python, module: "worker" });
const answers = new Answers(python);
const [main, nav, status] = ["main", "nav", "#python"].map((name) => /** @type {HTMLElement} */ (document.querySelector(name)));

/** @param {{origin: string, pathname: string}} url */
function pathOf({ origin, pathname }) {
  return origin === HOME.origin ? Object.keys(TITLES).find((path) => samePath(HOME.pathname + path, pathname)) : undefined;
}

/**
 * A page is a folder. Without its slash, some hosts would drop the query as they redirect.
 * @param {string} href
 */
function urlOf(href) {
  const url = new URL(href, HOME);
  const path = pathOf(url);
  if (path) url.pathname = `${HOME.pathname}${path}/`;
  if (path === "") url.search ||= SETTINGS.playground;
  return url;
}

const links = new Map(Object.entries(TITLES).slice(0, -1).map(([path, title]) => [path, make("a", { href: urlOf(`./${path}`).href }, title)]));
nav.append(...links.values());
document.querySelector("footer a")?.setAttribute("href", new URL("licences.txt", HOME).href); // the path changes

/**
 * @param {Page} page
 * @returns {HTMLElement[]}
 */
function layout(page) {
  if (page.path === "") {
    const summary = make("summary", {}, "Data and method");
    const sidebar = make("details", { class: "mv-sidebar" }, summary, page.slot("sidebar"));
    const wide = matchMedia("(min-width: 901px)");
    (wide.onchange = () => (sidebar.open = wide.matches))();
    return [sidebar, make("div", { class: "mv-beside" }, page.slot("main"), page.slot("words"))];
  }
  if (page.path === "exercises") return [page.slot("main"), page.slot("sidebar")];
  if (page.path !== "lessons") return [page.slot("main")];
  // `lessons.css` arranges Streamlit's containers, so ours take their names.
  const [top, turn, controls, figure] = ["top", "turn", "controls", "main"].map((name) => make("div", { class: `st-key-slot-lessons-${name}` }, page.slot(name)));
  page.slot("words").classList.add("stVerticalBlock", "st-key-words");
  return [make("div", { class: "stVerticalBlock st-key-lesson" }, top, turn, page.slot("words"), controls, figure)];
}

/** @type {Page | null} */
let page = null;

function follow() {
  const path = pathOf(location) ?? "";
  const own = address.entry.query.split("&").filter((part) => !TRACKING.test(part)).join("&");
  if (own !== address.entry.query) return address.go(new URL(`?${own}`, location.href), [], true);
  if (path === "" && !address.entry.query) return address.go(urlOf("./start"), [], true);
  if (page?.path !== path) {
    page?.close();
    page = Object.assign(path === "exercises" ? new Homework(SETTINGS.assignment, answers) : new Page(path, HOME.href, answers), { urlOf });
    document.title = `${TITLES[path]} · mlviz`;
    main.dataset.page = document.body.dataset.page = path;
    main.replaceChildren(...layout(page));
    for (const [own, link] of links) link.ariaCurrent = own === path ? "page" : null;
    scrollTo(0, 0);
  }
  page.refresh();
}

address.addEventListener("change", follow);
// The navigation leads back to where the visitor was in the Playground.
address.addEventListener("write", () => {
  if (page?.path === "" && page.open && samePath(address.entry.path)) links.get("")?.setAttribute("href", urlOf(`./?${address.entry.query}`).href);
});
python.addEventListener("change", () => python.state === "failed" && page?.refresh());

document.addEventListener("click", (event) => {
  const link = /** @type {Element} */ (event.target).closest?.("a[href]:not([download], [target])");
  const modified = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (!(link instanceof HTMLAnchorElement) || modified || pathOf(link) === undefined) return;
  event.preventDefault();
  if (link.href !== location.href) address.go(new URL(link.href));
});

let formula = { element: /** @type {Element | null} */ (null), key: "", asking: false };

/** The objective's formula follows the player's step, while it is on screen. */
async function showObjective() {
  const [element, scene] = [document.getElementById("objective"), page?.player?.source.has.scene];
  if (!element || !scene || !page?.settled || !page.player?.source.current || formula.asking) return;
  const key = `${scene} ${address.entry.query} ${page.player.stage.step}`;
  if ((element === formula.element && key === formula.key) || element.getBoundingClientRect().top > innerHeight) return;
  formula = { element, key, asking: true };
  typesetFormula(element, await answers.formula({ path: page.path, query: address.entry.query }, scene).catch(() => ""));
  formula.asking = false;
}

setInterval(() => {
  if (page?.path === "code") return; // it has a Python of its own
  // Python would take the first picture's bandwidth.
  if ((page?.settled && (!page.playerLoading || page.player?.stage.visible[0]?.drawn)) || performance.now() > FIRST_PICTURE_MS) python.start();
  showObjective();
}, TICK_MS);

plotlyLoaded.catch(() => main.before(make("p", { role: "alert" }, "The plots could not be fetched. Reload the page.")));
showStatus(status, python);
follow();
