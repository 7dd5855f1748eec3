/**
 * Make an element. Strings become text nodes, so nothing is ever read as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} [attributes]
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/**
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent === text) return;
  // Putting in a new node makes the browser test every :has() rule again, in every frame.
  const { firstChild, lastChild } = element;
  if (text && firstChild instanceof Text && firstChild === lastChild) firstChild.data = text;
  else element.textContent = text;
}

/**
 * A button that shows a drawing on a grid of 24 by 24.
 * @param {string} name
 * @param {string} path
 */
export function iconButton(name, path) {
  const icon = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  icon.setAttribute("viewBox", "0 0 24 24");
  icon.setAttribute("aria-hidden", "true");
  icon.appendChild(document.createElementNS(icon.namespaceURI, "path")).setAttribute("d", path);
  return make("button", { type: "button", "aria-label": name, title: name }, icon);
}

/** @type {Record<string, number[]>} Pixels of ink and of gap, in turn. */
const DASHES = { dot: [2, 2], dash: [5, 3], dashdot: [6, 2, 2, 2] };

/**
 * A short line in a curve's colour and dash, for legends.
 * @param {string} colour
 * @param {string} dash
 */
export function swatch(colour, dash) {
  const line = make("i", { class: "mv-swatch" });
  const lengths = DASHES[dash] ?? [1];
  Object.assign(line.dataset, { colour, dashes: DASHES[dash]?.join(" ") ?? "" }); // for saved images
  let at = 0;
  const stops = lengths.map((length, i) => `${i % 2 ? "transparent" : colour} ${at}px ${(at += length)}px`);
  line.style.background = `repeating-linear-gradient(90deg, ${stops}, transparent ${at}px)`;
  return line;
}

/** Let the browser handle input and paint before going on. */
export function yieldToBrowser() {
  return new Promise((resolve) => setTimeout(resolve));
}

/** The same, but until it has painted. A page out of sight never does, so the wait has a limit. */
export function afterPaint() {
  return new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    setTimeout(resolve, 50);
  });
}
