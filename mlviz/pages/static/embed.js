// Writes the iframe of a figure, from the panels on screen and the knobs that the user ticks.

import { make, setText } from "../../player/static/dom.js";

/** @import { Item, Page, View } from "./elements.js" */

const MAX_PANELS = 4;

/**
 * @param {string} legend
 * @param {string[][]} choices Each has a name and a label.
 * @param {number} ticked How many, from the first.
 */
function ticks(legend, choices, ticked) {
  const boxes = choices.map(([value], at) => Object.assign(make("input", { type: "checkbox", value }), { checked: at < ticked }));
  const labels = boxes.map((box, at) => make("label", {}, box, ` ${choices[at][1]}`));
  const chosen = () => boxes.filter((box) => box.checked).map((box) => box.value);
  return { element: make("fieldset", {}, make("legend", {}, legend), ...labels), boxes, chosen };
}

/**
 * @param {Item} item
 * @param {Page} page
 * @returns {View}
 */
export function embed(item, page) {
  const shown = /** @type {NodeListOf<HTMLElement>} */ (page.playerPlace.querySelectorAll(".mv-panel:not([data-panel^=pinned])"));
  const panels = ticks(`Panels (up to ${MAX_PANELS})`, [...shown].map((panel) => [panel.dataset.panel ?? "", panel.ariaLabel ?? ""]), 2);
  const knobs = ticks("Knobs", item.knobs, 0);
  const code = make("textarea", { readonly: "", rows: "5", "aria-label": "The iframe's HTML" });
  const [copy, said] = [make("button", { type: "button", class: "mv-button mv-primary" }, "Copy"), make("span", { role: "status" })];
  const preview = make("a", { target: "_blank" }, "Preview");
  const note = make("p", { class: "mv-help" }, "The figure is live, so its readers must be able to reach this address.");

  const write = () => {
    const url = page.urlOf(item.href);
    for (const [key, names] of Object.entries({ panels: panels.chosen(), controls: knobs.chosen() })) {
      if (names.length) url.search += `&${key}=${names}`;
    }
    const count = panels.chosen().length;
    for (const box of panels.boxes) box.disabled = box.checked ? count === 1 : count === MAX_PANELS;
    const frame = { src: url.href, title: "Metric learning with mlviz", width: "100%", height: "480", style: "border: 0" };
    // In a template, the frame loads nothing.
    const template = make("template");
    template.content.append(make("iframe", frame));
    [code.value, preview.href] = [template.innerHTML, url.href];
    setText(said, "");
  };
  copy.onclick = async () => {
    code.select();
    try {
      await navigator.clipboard.writeText(code.value);
      setText(said, "Copied.");
    } catch {
      setText(said, "The browser allows no copying here. Copy the selected text yourself.");
    }
  };
  const row = make("div", { class: "mv-row" }, copy, preview, said);
  const element = make("div", { class: "mv-embed mv-stack" }, panels.element, knobs.element, code, row, note);
  element.addEventListener("change", write);
  return {
    element,
    update(latest) {
      item = latest;
      write();
    },
  };
}
