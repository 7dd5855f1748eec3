// Joins our pages to Streamlit, which supplies the frame, forms and typeset prose.

import { address, samePath } from "../../pages/static/address.js";
import { Connection } from "../../pages/static/connection.js";
import { Page } from "../../pages/static/page.js";
import { inLesson, showNavigation } from "./navigation.js";
import { showTop } from "./phone.js";

/** @import { Entry } from "./navigation.js" */

/**
 * @typedef {object} Settings
 * @property {string} path Of the page that Streamlit is running.
 * @property {string} base The front page's path.
 * @property {Entry[]} entries Of the navigation.
 * @property {string[]} paths Of all pages.
 * @property {string} token
 * @property {string} run On a page with forms it differs in every run, which may change the slots.
 * @property {{id: string, url: string} | null} go Where the script last sent us.
 */

const STEP_REPORT_MS = 800; // between reports that differ only by the player's step
const PAINT_MS = 50; // left to the browser to paint a new picture
const LOST_MS = 2000; // for which Streamlit may run another page than the address names
const PRESS_MS = 5000; // that the run of a pressed button may take to begin
const GAP_MS = 400; // after a run, within which that of a press may still follow

/** @type {Page | null} */
let page = null;
/** @type {Settings | null} */
let settings = null;
/** @type {(name: string, value: unknown) => void} */
let tell = () => {};
let reported = { key: "", settings: "", at: 0 };
let [announcedAt, connected] = [0, true];
let pressSafeAt = 0; // when the run of the last press is taken to be over
let refusedToken = "";

const connection = new Connection((token) => (refusedToken = token));

/**
 * @param {string} path
 * @param {string} base
 */
function pageAt(path, base) {
  if (page?.path === path) return page;
  page?.close();
  return (page = new Page(path, location.origin + base, connection));
}

/** @param {{data: Settings, setStateValue: typeof tell}} component */
export function mount({ data, setStateValue }) {
  const [earlier, before] = [settings, page];
  [settings, tell] = [data, setStateValue];
  Object.assign(connection, { url: `${data.base}page`, token: data.token });
  if (data.run !== earlier?.run) pressSafeAt = Math.min(pressSafeAt, performance.now() + GAP_MS);
  const current = pageAt(data.path, data.base);
  showNavigation(data.entries, data.base, data.path);
  // Streamlit shows the front page for an address that it does not know.
  if (!isOurs(location)) address.go(new URL(data.base + location.search, location.href), [], true);
  if (data.go && data.go.id !== earlier?.go?.id) address.go(new URL(data.go.url, current.home));
  if (current !== before || data.token !== earlier?.token || data.run !== earlier.run) current.refresh();
}

/** @param {{parentElement: HTMLElement, data: {name: string, path: string, base: string}}} component */
export function mountSlot({ parentElement, data }) {
  if (!parentElement.isConnected) return;
  const before = page;
  const current = pageAt(data.path, data.base);
  const slot = current.slot(data.name);
  if (slot.parentNode !== parentElement) parentElement.replaceChildren(slot);
  if (current !== before && settings) current.refresh();
}

/** @param {{origin: string, pathname: string}} url */
function isOurs({ origin, pathname }) {
  return origin === location.origin && settings?.paths.some((path) => samePath(settings?.base + path, pathname));
}

address.addEventListener("change", () => {
  announcedAt = performance.now();
  if (page?.open) page.refresh();
  else page?.player?.suspend();
});

// Every link within the app goes through the address.
document.addEventListener(
  "click",
  (event) => {
    const link = /** @type {Element} */ (event.target).closest?.("a[href]:not([download], .mv-embed a, [href^='#'])");
    const modified = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
    if (!(link instanceof HTMLAnchorElement) || modified || !isOurs(link)) return;
    event.preventDefault();
    // A bare link to the open page would lead back here, except from a lesson to their index.
    if (link.search || !samePath(link.pathname) || inLesson()) address.go(new URL(link.href));
    showTop(link);
  },
  true,
);

/**
 * @param {Event} event
 * @param {string} within
 */
function notePress({ target }, within) {
  if (/** @type {Element} */ (target).closest?.(within)) pressSafeAt = performance.now() + PRESS_MS;
}

document.addEventListener("click", (event) => notePress(event, ".stButton, .stFormSubmitButton"), true);
document.addEventListener("keydown", (event) => event.key === "Enter" && notePress(event, ".stForm input"), true);

/** Whatever we tell Streamlit cuts its run short, and loses the press of a button that began it. */
function mayInterrupt() {
  if (!settings?.run) return true;
  const now = performance.now();
  if (!document.querySelector("[data-test-script-state=running]")) return now >= pressSafeAt;
  if (now < pressSafeAt) pressSafeAt = Math.max(pressSafeAt, now + GAP_MS);
  return false;
}

function formulaInView() {
  const formula = page?.path === "" && document.querySelector("[data-testid=stMarkdown] .katex-display");
  return formula && formula.getBoundingClientRect().top < innerHeight;
}

/** Tell Streamlit the address on screen, for the prose that goes with it. */
function report() {
  const now = performance.now();
  // After a restart its script must run once, or the first press finds no handler.
  const online = document.querySelector("[data-test-connection-state=CONNECTED]") !== null;
  if (online && !connected) [reported.key, announcedAt] = ["", 0];
  connected = online;
  if (!page || !settings || !online) return;
  if (!page.open && now - announcedAt > LOST_MS) address.announce();
  if (!mayInterrupt()) return;
  if (refusedToken === settings.token) {
    refusedToken = "";
    return tell("wake", Date.now()); // the run brings a new token
  }
  // Typesetting is slow to load, so it waits until the first picture is up.
  if (!page.settled || (page.player?.source.scene && !(page.player.source.current && page.player.picture))) return;
  if (page.player && !page.player.playing && now - page.player.shownAt < PAINT_MS) return;
  const { query } = address.entry;
  const [key, own] = [query, query.replace(/&?\b(step|phase)=\d+/g, "")].map((q) => `${settings?.token} ${page?.path}?${q}`);
  if (key === reported.key) return;
  if (own === reported.settings) {
    // Each report runs the page's script, and of all its words only the formula follows the step.
    const needless = page.player?.playing && !formulaInView();
    if (needless || now - reported.at < STEP_REPORT_MS) return;
  }
  reported = { key, settings: own, at: now };
  tell("address", { path: page.path, query, at: Date.now() });
}

setInterval(report, 40);
