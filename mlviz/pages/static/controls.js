// Sliders, menus and switches. One reports only what its user does, and shows what it is given.

import { make, setText } from "../../player/static/dom.js";

/** @import { Item, View } from "./elements.js" */

let made = 0;

/**
 * A question mark that unfolds its text, for pointer, touch and keyboard alike.
 * @param {string} subject
 */
export function helpFor(subject) {
  const text = make("p", { class: "mv-help", hidden: "" });
  const button = make("button", { type: "button", class: "mv-ask", "aria-expanded": "false" }, "?");
  button.setAttribute("aria-label", `Help on ${subject}`);
  button.onclick = () => button.setAttribute("aria-expanded", String(!(text.hidden = !text.hidden)));
  /** @param {string} help */
  const set = (help = "") => {
    [button.hidden, button.title] = [!help, help];
    setText(text, help);
  };
  return { button, text, set };
}

/**
 * @param {Item} item
 * @param {(item: Item, value: string) => void} change
 * @returns {View}
 */
export function control(item, change) {
  const { form } = item;
  const id = `mv-control-${++made}`;
  const type = { slider: "range", switch: "checkbox" }[/** @type {"slider"} */ (form)] ?? form;
  const input = /** @type {HTMLInputElement} */ (form === "menu" ? make("select", { id }) : make("input", { id, type }));
  const [help, shown] = [helpFor(item.label), make("span", { class: "mv-value" })];
  const head = make("div", {}, make("label", { for: id }, item.label), help.button, shown);
  const element = make("div", { class: `mv-control mv-${form}` }, head, help.text);
  if (form === "switch") head.prepend(input);
  else head.after(input);
  element.classList.toggle("mv-strong", Boolean(item.strong));
  if (form === "text") Object.assign(input, { maxLength: 300, autocapitalize: "off", spellcheck: false });

  const value = () => (form === "switch" ? String(input.checked) : (item.stops?.[input.valueAsNumber] ?? input.value));
  /** @param {string} text */
  const display = (text) => {
    if (form !== "slider") return;
    setText(shown, text);
    input.setAttribute("aria-valuetext", text);
  };
  let [editing, options] = [false, ""];
  input.oninput = () => {
    editing = true;
    display(value());
  };
  input.onchange = () => {
    editing = false;
    change(item, value());
  };
  // A drag that ends where it began changes nothing.
  input.onblur = input.onpointerup = input.onpointercancel = () => (editing = false);

  return {
    element,
    update(latest) {
      if (editing) return; // a drag or half a number is not to be taken from under the hand
      item = latest;
      help.set(item.help);
      if (item.options && options !== (options = JSON.stringify(item.options))) {
        input.replaceChildren(...item.options.map((/** @type {string[]} */ [value, label]) => make("option", { value }, label)));
      }
      if (item.stops) Object.assign(input, { min: 0, max: item.stops.length - 1 });
      else if (item.step) Object.assign(input, { min: item.min, max: item.max, step: item.step });
      const wanted = item.stops ? String(item.stops.indexOf(item.value)) : item.value;
      if (form === "switch") input.checked = item.value === "true";
      else if (input.value !== wanted) input.value = wanted;
      display(item.value);
    },
  };
}
