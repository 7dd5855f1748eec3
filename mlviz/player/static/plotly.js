// Loads Plotly from this server. Also the only place that reads Plotly's private state.

/** @type {Promise<any>} */
export const plotlyLoaded = new Promise((resolve, reject) => {
  const { embeddedPlotly, Plotly } = /** @type {any} */ (window); // the first, in an exported animation
  const early = document.querySelector("script#mlviz-plotly"); // where the page itself asks for it
  if (embeddedPlotly || (early && Plotly)) return resolve(embeddedPlotly ?? Plotly);
  const script = /** @type {HTMLScriptElement} */ (early ?? document.createElement("script"));
  // Streamlit's own charts overwrite window.Plotly, so keep this copy.
  script.onload = () => resolve(/** @type {any} */ (window).Plotly);
  script.onerror = () => reject(new Error("Plotly could not be loaded."));
  if (!early) document.head.append(Object.assign(script, { src: new URL("plotly.min.js", import.meta.url).href }));
});

/**
 * Plotly covers the page during a press, and so misses a pointer that leaves meanwhile. It would
 * then show the old hover label after every drawing. This sends it the event that it missed.
 * @param {HTMLElement} plot
 */
export function unhoverAfterPress(plot) {
  const once = { once: true, capture: true };
  plot.addEventListener("mousedown", ({ target }) => {
    /** @param {MouseEvent} over */
    const entered = (over) => {
      if (!target || !plot.isConnected || over.composedPath().includes(target)) return;
      target.dispatchEvent(new MouseEvent("mouseout"));
    };
    window.addEventListener("mouseup", () => window.addEventListener("mouseover", entered, once), once);
  });
}

/**
 * @typedef {object} Axis
 * @property {(value: number) => number} pixel From data to pixels within the plot's element.
 * @property {(pixel: number) => number} value And back.
 * @property {number} start
 * @property {number} length
 */

/**
 * A linear axis as it is now drawn, zoom included; null before the first drawing.
 * @param {HTMLElement} plot
 * @param {string} id Such as "x" or "y2".
 * @returns {Axis | null}
 */
export function drawnAxis(plot, id) {
  const axis = /** @type {any} */ (plot)._fullLayout?.[`${id[0]}axis${id.slice(1)}`];
  if (!axis?._length) return null;
  const zero = axis._offset + axis._b;
  const slope = axis._m;
  return {
    pixel: (value) => zero + slope * value,
    value: (pixel) => (pixel - zero) / slope,
    start: axis._offset,
    length: axis._length,
  };
}
