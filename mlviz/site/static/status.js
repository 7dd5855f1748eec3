// Says how far Python has loaded, or why it cannot run.

import { make, setText } from "../../player/static/dom.js";
import { NOT_FETCHED } from "./files.js";

/** @import { Python } from "./python.js" */

/**
 * @param {HTMLElement} element
 * @param {Python} python
 */
export function showStatus(element, python) {
  const [words, bar] = [make("span", { role: "status" }), make("progress", { "aria-label": "Loading Python" })];
  const close = make("button", { type: "button", class: "mv-close", "aria-label": "Close" }, "×");
  close.onclick = () => (element.hidden = true);
  element.append(words, bar, close);
  python.addEventListener("change", () => {
    const { state, share, awaited, failure } = python;
    const failed = state === "failed";
    document.documentElement.dataset.python = state;
    [element.hidden, bar.hidden, close.hidden] = [state === "ready", failed, !failed];
    element.classList.toggle("mv-urgent", awaited || failed);
    if (share < 1) bar.value = share;
    else bar.removeAttribute("value");
    const loading = `${share < 1 ? "Loading" : "Starting"} Python${awaited ? ". What you asked for comes next." : " for the knobs"}`;
    const why = failure === NOT_FETCHED ? failure : `Python cannot run in this browser (${failure}).`;
    setText(words, failed ? `${why} The recordings still play, but no setting can be changed.` : loading);
  });
}
