import { IMAGE_BUTTONS } from "./image.js";

/**
 * The page's theme and text size, as an element inherits them.
 * @param {Element} element
 */
export function themeOf(element) {
  const { color, fontSize } = getComputedStyle(element);
  const [red = 0, green = 0, blue = 0] = color.match(/\d+/g)?.map(Number) ?? [];
  return {
    dark: red + green + blue > 384, // light text means a dark page
    scale: Math.round(parseFloat(fontSize) / 1.3) / 10, // figures are made for 13 px text
  };
}

export const PLOT_CONFIG = {
  displaylogo: false,
  doubleClick: "reset",
  showTips: false,
  modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", ...IMAGE_BUTTONS]],
};
