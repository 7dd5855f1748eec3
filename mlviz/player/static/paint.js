// Paints the few kinds of Plotly trace that move, fast, and as Plotly would draw them.

/** @import { Trace } from "./types.js" */
/** @import { Axis } from "./plotly.js" */
/** @typedef {CanvasRenderingContext2D} Pen */

/** @type {Record<string, number[]>} */
const DASHES = { dot: [1, 1], dash: [3, 3], dashdot: [3, 1, 1, 1] };
const WIDE = 2 / Math.sqrt(3);
const ARM = [0.4, 0.4, 1.2, 0.4, 1.2, -0.4, 0.4, -0.4, 0.4, -1.2, -0.4, -1.2];
/** @type {Record<string, number[]>} The corners of each marker of radius 1, as x, y, x, y… */
const CORNERS = {
  square: [1, 1, -1, 1, -1, -1, 1, -1],
  diamond: [1.3, 0, 0, 1.3, -1.3, 0, 0, -1.3],
  "triangle-up": [-WIDE, 0.5, WIDE, 0.5, 0, -1],
  "triangle-down": [-WIDE, -0.5, WIDE, -0.5, 0, 1],
  cross: [...ARM, ...ARM.map((value) => -value)],
};

/**
 * A style is one value for all points, or one for each.
 * @param {any} style
 * @param {number} i
 */
const at = (style, i) => (Array.isArray(style) ? style[i] : style);

/**
 * @param {Pen} pen
 * @param {Trace} trace
 * @param {Axis} x
 * @param {Axis} y
 */
export function paint(pen, trace, x, y) {
  pen.save();
  pen.beginPath();
  pen.rect(x.start, y.start, x.length, y.length);
  pen.clip();
  pen.globalAlpha = trace.opacity ?? trace.marker?.opacity ?? 1;
  PAINTERS[trace.mode ?? trace.type](pen, trace, x, y);
  pen.restore();
}

/**
 * @param {Pen} pen
 * @param {{symbol: string, colour: string, size: number, width: number}} style
 * @param {number} x
 * @param {number} y
 */
export function paintMarker(pen, { symbol, colour, size, width }, x, y) {
  const open = symbol.endsWith("-open");
  const corners = CORNERS[open ? symbol.slice(0, -5) : symbol];
  const r = size / 2;
  pen.beginPath();
  if (!corners) pen.arc(x, y, r, 0, 2 * Math.PI);
  else for (let c = 0; c < corners.length; c += 2) pen.lineTo(x + r * corners[c], y + r * corners[c + 1]);
  pen.closePath();
  if (open) {
    pen.strokeStyle = colour;
    pen.lineWidth = width;
    pen.stroke();
  } else {
    pen.fillStyle = colour;
    pen.fill();
  }
}

/** @type {Record<string, (pen: Pen, trace: Trace, x: Axis, y: Axis) => void>} */
const PAINTERS = {
  markers(pen, trace, x, y) {
    const { symbol, color, size, line } = trace.marker;
    for (let i = 0; i < trace.x.length; i++) {
      const style = { symbol: at(symbol, i), colour: at(color, i), size: at(size, i), width: at(line?.width, i) };
      paintMarker(pen, style, x.pixel(trace.x[i]), y.pixel(trace.y[i]));
    }
  },

  lines(pen, trace, x, y) {
    const { color, width, dash } = trace.line;
    pen.beginPath();
    for (let i = 0, lifted = true; i < trace.x.length; i++) {
      const gap = Number.isNaN(trace.x[i]);
      if (!gap) pen[lifted ? "moveTo" : "lineTo"](x.pixel(trace.x[i]), y.pixel(trace.y[i]));
      lifted = gap;
    }
    if (trace.fill) {
      pen.fillStyle = trace.fillcolor;
      pen.fill();
    }
    pen.setLineDash((DASHES[dash] ?? []).map((length) => length * Math.max(width, 3)));
    pen.strokeStyle = color;
    pen.lineWidth = width;
    pen.miterLimit = 2;
    pen.stroke();
  },

  text(pen, trace, x, y) {
    const { size, color } = trace.textfont;
    const beside = trace.textposition === "middle right";
    pen.font = `${size}px "Source Sans", sans-serif`;
    pen.textAlign = beside ? "left" : "center";
    for (let i = 0; i < trace.x.length; i++) {
      const text = trace.text[i].replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
      pen.fillStyle = at(color, i);
      pen.fillText(text, x.pixel(trace.x[i]), y.pixel(trace.y[i]) + size / 4);
    }
  },

  bar(pen, trace, x, y) {
    for (let i = 0; i < trace.x.length; i++) {
      const [left, right] = [-0.5, 0.5].map((side) => x.pixel(trace.x[i] + side * trace.width));
      pen.fillStyle = at(trace.marker.color, i);
      pen.fillRect(left, y.pixel(0), right - left, y.pixel(trace.y[i]) - y.pixel(0));
    }
  },

  heatmap(pen, trace, x, y) {
    const [rows, columns] = [trace.y.length, trace.x.length];
    const image = new ImageData(columns, rows);
    const ramp = colourRamp(trace.colorscale);
    const pixels = new Uint32Array(image.data.buffer);
    const scale = (ramp.length - 1) / (trace.zmax - trace.zmin);
    for (let i = 0; i < rows; i++) {
      for (let j = 0; j < columns; j++) {
        pixels[i * columns + j] = ramp[Math.round((trace.z[i][j] - trace.zmin) * scale)];
      }
    }
    cells.width = columns;
    cells.height = rows;
    cells.getContext("2d")?.putImageData(image, 0, 0);
    // Cells are centred on evenly spaced coordinates.
    const [left, top] = [x.pixel(trace.x[0]), y.pixel(trace.y[0])];
    pen.translate(left, top);
    pen.scale(
      (x.pixel(trace.x[columns - 1]) - left) / (columns - 1),
      (y.pixel(trace.y[rows - 1]) - top) / (rows - 1),
    );
    pen.imageSmoothingEnabled = false;
    pen.drawImage(cells, -0.5, -0.5);
  },
};

const cells = document.createElement("canvas");
/** @type {Map<string, Uint32Array>} */
const ramps = new Map();

/**
 * A colour scale as a table of packed pixels.
 * @param {[number, string][]} stops
 */
function colourRamp(stops) {
  const known = ramps.get(String(stops));
  if (known) return known;
  const bytes = new Uint8ClampedArray(4 * 1025).fill(255);
  /** @type {(hex: string, channel: number) => number} */
  const level = (hex, channel) => parseInt(hex.slice(1 + 2 * channel, 3 + 2 * channel), 16);
  for (let i = 0; i <= 1024; i++) {
    const next = Math.max(stops.findIndex(([place]) => place >= i / 1024), 1);
    const [[from, low], [to, high]] = [stops[next - 1], stops[next]];
    const share = (i / 1024 - from) / (to - from);
    for (const c of [0, 1, 2]) bytes[4 * i + c] = (1 - share) * level(low, c) + share * level(high, c);
  }
  const ramp = new Uint32Array(bytes.buffer);
  ramps.set(String(stops), ramp);
  return ramp;
}

/**
 * A marker by itself, for a legend or a button.
 * @param {string} symbol
 * @param {string} colour
 * @param {number} width Of its outline.
 */
export function markerIcon(symbol, colour, width) {
  const icon = Object.assign(document.createElement("canvas"), { className: "mv-marker", width: 32, height: 32 });
  paintIcon(icon, symbol, colour, width);
  return icon;
}

/**
 * @param {HTMLCanvasElement} icon One that `markerIcon` made.
 * @param {string} symbol
 * @param {string} colour
 * @param {number} width
 */
export function paintIcon(icon, symbol, colour, width) {
  const pen = icon.getContext("2d");
  pen?.clearRect(0, 0, 32, 32);
  if (pen) paintMarker(pen, { symbol, colour, size: 21, width }, 16, 16);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Uint8Array[]} rows Grey levels.
 */
export function paintGreys(canvas, rows) {
  const [width, height] = [rows[0].length, rows.length];
  const picture = new ImageData(width, height);
  const pixels = new Uint32Array(picture.data.buffer);
  rows.forEach((row, i) => row.forEach((grey, j) => (pixels[i * width + j] = 0xff000000 + 0x010101 * grey)));
  Object.assign(canvas, { width, height }).getContext("2d")?.putImageData(picture, 0, 0);
}
