// Draws the forms that `homework_page.py` describes. A blank keeps what is typed, whatever a reply says.

import { BUILDERS, Children } from "../../pages/static/elements.js";
import { make, setText } from "../../player/static/dom.js";

/** @import { Item, Page } from "../../pages/static/elements.js" */

/**
 * @param {Item} item
 * @param {Page} page
 * @returns {HTMLElement}
 */
function choices({ name, label, form, options, value, kind }, page) {
  /** @type {[string, Item][]} Each with its typeset words. */
  const offered = options;
  const inputs = offered.map(([option]) => {
    const input = make("input", { type: form === "one" ? "radio" : "checkbox", name, value: option });
    return Object.assign(input, { checked: [value].flat().includes(option) });
  });
  const labels = offered.map(([, words], place) => {
    const view = BUILDERS.typeset(words, page);
    view.update(words);
    return make("label", {}, inputs[place], view.element);
  });
  const short = inputs.map((input) => input.value).join("").length < 24;
  const element = make("fieldset", { class: short ? "mv-short" : "" }, make("legend", {}, label), ...labels);
  element.onchange = () => {
    const chosen = inputs.filter((input) => input.checked).map((input) => input.value);
    page.act({ kind, name, value: form === "one" ? chosen[0] : chosen });
  };
  return element;
}

/**
 * @param {Item} item
 * @param {Page} page
 * @returns {HTMLElement}
 */
function line({ name, label, example, longest, value, kind }, page) {
  // Also for a number: a blank of that type would drop a decimal comma, and read 12,5 as 125.
  const input = make("input", { name, type: "text", maxlength: longest, placeholder: example, autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
  input.value = value ?? "";
  input.oninput = () => page.act({ kind: kind === "set" ? "type" : kind, name, value: input.value });
  input.onchange = () => page.act({ kind, name, value: input.value });
  return make("label", { class: "mv-control" }, label, input);
}

/** @type {typeof BUILDERS} */
const FORM_BUILDERS = {
  blank: (item, page) => ({ element: (["one", "some"].includes(item.form) ? choices : line)(item, page), update() {} }),

  form(item, page) {
    const children = new Children(make("div", { class: "mv-blanks" }), page);
    const button = make("button", { class: "mv-button mv-primary" });
    const element = make("form", { class: "mv-form" }, children.parent, button);
    element.onsubmit = (event) => {
      event.preventDefault();
      page.act({ kind: item.kind, value: Object.fromEntries(new FormData(element)) });
    };
    // Enter in the first of two blanks must not use up an only try.
    children.parent.onkeydown = (event) => void (item.once && event.key === "Enter" && event.target instanceof HTMLInputElement && event.preventDefault());
    return {
      element,
      update(latest) {
        children.show(latest.children);
        setText(button, latest.submit);
        button.disabled = Boolean(latest.disabled);
      },
    };
  },

  file({ label, most }, page) {
    const input = make("input", { type: "file" });
    input.onchange = () => {
      const file = input.files?.[0];
      if (!file) return;
      const reader = new FileReader();
      reader.onloadend = () => {
        page.act({ kind: "file", name: file.name, value: String(reader.result ?? "").split("base64,")[1] ?? "" });
        input.value = ""; // so that the same file can be chosen again
      };
      reader.readAsDataURL(file.slice(0, most + 1));
    };
    return { element: make("label", { class: "mv-control" }, label, input), update() {} };
  },

  status(_, page) {
    const children = new Children(make("div", { role: "status", class: "mv-feedback" }), page);
    return { element: children.parent, update: (item) => children.show(item.children) };
  },
};
Object.assign(BUILDERS, FORM_BUILDERS);
