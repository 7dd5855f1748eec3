// Saves a part of the page as SVG or PNG: its plots, with the titles, legends and captions around.

import { make } from "./dom.js";
import { plotlyLoaded } from "./plotly.js";

/** Sent up from an element whose plots are about to be saved. */
export const SETTLE = "mv-settle";

const SCROLLED = ".mv-list .mv-items"; // only what is in view is saved
const SKIPPED = ".mv-plot, .mv-bar, .mv-tools, .mv-notes, .mv-invitation, .mv-meaning, button:not(.mv-formula *, .mv-item), select, [hidden]";
const PNG_SCALE = 3;
const MARGIN = 6;

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** @param {Element} element */
function boxOf(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x, y, width, height };
}

/**
 * @param {Element} root
 * @param {"png" | "svg"} format
 */
export async function saveImage(root, format) {
  root.dispatchEvent(new Event(SETTLE, { bubbles: true }));
  const svg = await asSvg(root);
  const text = new XMLSerializer().serializeToString(svg);
  const file = format === "svg" ? new Blob([text], { type: "image/svg+xml" }) : await asPng(text);
  const title = root.getAttribute("aria-label")?.toLowerCase().replace(/\W+/g, "-") ?? "figures";
  const link = make("a", { href: URL.createObjectURL(file), download: `mlviz-${title}.${format}` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** @param {Element} root */
async function asSvg(root) {
  const Plotly = await plotlyLoaded;
  const box = boxOf(root);
  const top = root.querySelector(".mv-sentence:not([hidden]), .mv-grid")?.getBoundingClientRect().y ?? box.y;
  const [x, y] = [box.x - MARGIN, top - MARGIN];
  const bottom = (root.querySelector(".mv-grid") ?? root).getBoundingClientRect().bottom; // it may overhang
  const [width, height] = [box.width + 2 * MARGIN, bottom - y + MARGIN].map(Math.ceil);
  const paper = getComputedStyle(root).getPropertyValue("--paper");
  const svg = shape("svg", { width, height, viewBox: `${x} ${y} ${width} ${height}` });
  svg.append(shape("rect", { x, y, width, height, fill: paper }));
  // Words and legends are read at once, since the page may change while the plots are drawn.
  const over = [...words(root), ...marks(root)];
  const plots = [...root.querySelectorAll(".js-plotly-plot")].map(async (plot) => {
    const { x, y, width, height } = boxOf(plot);
    const source = await Plotly.toImage(plot, { format: "svg", width, height, imageDataOnly: true });
    const drawn = new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
    return shape("g", { transform: `translate(${x} ${y})` }, drawn);
  });
  svg.append(...(await Promise.all(plots)), ...over);
  return svg;
}

/**
 * Each line of text, as wide as on the page even where its font is missing.
 * @param {Element} root
 */
function* words(root) {
  const [walker, range] = [document.createTreeWalker(root, NodeFilter.SHOW_TEXT), new Range()];
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const parent = node.parentElement;
    if (!parent || parent.closest(SKIPPED)) continue;
    /** @type {{text: string, left: number, right: number, middle: number}[]} */
    const lines = [];
    for (const { 0: word, index } of (node.textContent ?? "").matchAll(/\s*[^\s-]*(-|[^\s-])/g)) {
      range.setStart(node, index + word.length - word.trimStart().length);
      range.setEnd(node, index + word.length);
      const { left, right, top, height } = range.getBoundingClientRect();
      const line = lines.find(({ middle }) => Math.abs(middle - top - height / 2) < 2);
      if (line) Object.assign(line, { text: line.text + word, right });
      else if (height) lines.push({ text: word.trimStart(), left, right, middle: top + height / 2 });
    }
    const { color, fontSize, fontWeight } = getComputedStyle(parent);
    const room = (parent.closest(`p, section, ${SCROLLED}`) ?? root).getBoundingClientRect();
    for (const { text, left, right, middle } of lines.filter(({ middle }) => room.top < middle && middle < room.bottom)) {
      const font = { fill: color, "font-size": fontSize, "font-weight": fontWeight, "font-family": "sans-serif" };
      const fit = { textLength: Math.max(Math.min(right, room.right) - left, 0), lengthAdjust: "spacingAndGlyphs" };
      yield shape("text", { x: left, y: middle + 0.33 * parseFloat(fontSize), ...font, ...fit }, text);
    }
  }
}

/**
 * The lines, markers and thumbnails of legends.
 * @param {Element} root
 */
function* marks(root) {
  for (const element of root.querySelectorAll(".mv-swatch, .mv-marker, .mv-thumbnail")) {
    if (element.closest(SKIPPED) || !(element instanceof HTMLElement)) continue;
    const [own, room] = [element, element.closest(SCROLLED) ?? element].map((each) => each.getBoundingClientRect());
    if (!own.height || own.top < room.top - 1 || own.bottom > room.bottom + 1) continue;
    const box = boxOf(element);
    const { colour = "", dashes = "" } = element.dataset;
    if (element instanceof HTMLCanvasElement) yield shape("image", { ...box, href: element.toDataURL() });
    else {
      const d = `M${box.x} ${box.y + 1}h${box.width}`;
      yield shape("path", { d, stroke: colour, "stroke-width": 2, "stroke-dasharray": dashes });
    }
  }
}

/**
 * @param {string} svg
 * @returns {Promise<Blob>}
 */
async function asPng(svg) {
  const image = make("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
  await image.decode();
  const canvas = new OffscreenCanvas(PNG_SCALE * image.width, PNG_SCALE * image.height);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

/** For Plotly's bar, on any plot. */
export const IMAGE_BUTTONS = /** @type {const} */ (["png", "svg"]).map((format) => ({
  name: format,
  title: `Save as ${format.toUpperCase()}`,
  icon: {
    svg: `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 20 20"><text y="14" font-size="11" font-weight="700"
      textLength="20" lengthAdjust="spacingAndGlyphs" fill="#7f889b">${format.toUpperCase()}</text></svg>`,
  },
  click: (/** @type {Element} */ plot) => saveImage(plot.closest(".mv-panel") ?? plot, format),
}));

/**
 * Buttons that save a whole player.
 * @param {() => Element | undefined} player
 */
export function imageButtons(player) {
  const buttons = /** @type {const} */ (["png", "svg"]).map((format) => {
    const button = make("button", { type: "button" }, format.toUpperCase());
    button.onclick = () => saveImage(player() ?? button, format);
    return button;
  });
  return make("div", { class: "mv-save" }, ...buttons);
}
