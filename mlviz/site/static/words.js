// Draws the elements that `words.py` describes. KaTeX is fetched when a formula first needs it.

import { BUILDERS, Children } from "../../pages/static/elements.js";
import { make } from "../../player/static/dom.js";
import { APP, loadScript } from "./files.js";

/** @import { Item, Page, View } from "../../pages/static/elements.js" */

const styles = make("link", { rel: "stylesheet", href: new URL("katex/katex.min.css", APP).href });
/** @type {Map<string, number>} The choice that was predicted, by lesson. */
const guesses = new Map();

async function loadKatex() {
  if (!styles.isConnected) document.head.append(styles);
  await loadScript("katex/katex.min.js");
  return /** @type {any} */ (window).katex;
}

/**
 * If KaTeX cannot be fetched, the LaTeX itself is shown.
 * @param {Element} element
 * @param {string} latex
 * @param {boolean} displayMode
 */
export function typesetFormula(element, latex, displayMode = true) {
  if (displayMode) element.setAttribute("tabindex", "0"); // it may scroll
  loadKatex().then(
    (loaded) => loaded.render(latex, element, { displayMode, throwOnError: false, strict: false }),
    () => (element.textContent = latex),
  );
}

// Formulas further down would only delay the first picture.
const nearScreen = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    nearScreen.unobserve(target);
    for (const math of target.querySelectorAll(".math:not(:has(.katex))")) typesetFormula(math, math.textContent ?? "", math.matches("div"));
  }
}, { rootMargin: "40px" });

/**
 * @param {Item} item
 * @param {Page} page
 * @returns {View}
 */
function typeset({ look }, page) {
  const element = make("div", { class: `mv-typeset ${look && `mv-${look}`}` });
  let shown = "";
  return {
    element,
    update({ html }) {
      if (shown === (shown = html)) return;
      element.innerHTML = html;
      for (const link of element.querySelectorAll("a")) {
        const href = link.getAttribute("href") ?? "";
        if (URL.canParse(href, APP)) link.href = page.urlOf(href).href;
      }
      for (const table of element.querySelectorAll("table")) table.tabIndex = 0;
      nearScreen.unobserve(element);
      nearScreen.observe(element);
    },
  };
}

/** @type {typeof BUILDERS} */
const WORD_BUILDERS = {
  typeset,

  // `lessons.css` arranges Streamlit's containers, so ours take their names.
  section({ look }, page) {
    const children = new Children(make("div", { class: `stVerticalBlock st-key-${look}` }), page);
    return { element: children.parent, update: (item) => children.show(item.children) };
  },

  formula() {
    const element = make("div", { class: "math" });
    let shown = "";
    return { element, update: ({ latex }) => shown !== (shown = latex) && typesetFormula(element, latex) };
  },

  // The site fills it as the player moves.
  objective: () => ({ element: make("div", { class: "math", id: "objective" }), update() {} }),

  prediction({ title: lesson, choices }, page) {
    const labels = choices.map((/** @type {Item} */ choice, /** @type {number} */ place) => {
      const [input, words] = [make("input", { type: "radio", name: "prediction" }), typeset(choice, page)];
      Object.assign(input, { checked: guesses.get(lesson) === place, onchange: () => guesses.set(lesson, place) });
      words.update(choice);
      return make("label", {}, input, words.element);
    });
    return { element: make("fieldset", {}, make("legend", {}, "Your prediction"), ...labels), update() {} };
  },

  // The first answer is for someone who made no prediction.
  verdict({ title: lesson }, page) {
    const { element, update } = typeset({ look: "" }, page);
    return { element, update: ({ answers }) => update(answers[(guesses.get(lesson) ?? -1) + 1]) };
  },
};
Object.assign(BUILDERS, WORD_BUILDERS);
