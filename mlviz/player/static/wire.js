// Turns the server's bytes into objects, and adapts their colours and sizes to the page.

/**
 * @param {Uint8Array} bytes
 * @returns {any}
 */
export function decode(bytes) {
  return unpack(JSON.parse(new TextDecoder().decode(bytes)));
}

/**
 * Replace packed arrays, in place, by typed ones; a table becomes a list of rows.
 * @param {any} value
 * @returns {any}
 */
function unpack(value) {
  if (value === null || typeof value !== "object") return value;
  if (typeof value.bdata !== "string") {
    for (const key in value) value[key] = unpack(value[key]);
    return value;
  }
  const text = atob(value.bdata);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const flat = value.dtype === "u1" ? bytes : new Float32Array(bytes.buffer);
  const [rows, columns] = value.shape.split(",").map(Number);
  if (columns === undefined) return flat;
  return Array.from({ length: rows }, (_, i) => flat.subarray(i * columns, (i + 1) * columns));
}

/** @typedef {{swaps: Map<string, string>, scale: number}} Look */

const WORDS = new Set(["text", "hovertext", "ticktext", "labelalias", "label"]);
const LENGTHS = new Set(["size", "l", "r", "t", "b"]);

/**
 * A copy with colours swapped, and with text, markers and margins scaled.
 * Typed arrays are shared, and users' words are left alone.
 * @template T
 * @param {T} value
 * @param {Look} look
 * @returns {T}
 */
export function adapt(value, { swaps, scale }) {
  /** @type {(length: any) => any} */
  const scaled = (length) => (Array.isArray(length) ? length.map(scaled) : scale * length);
  /** @type {(part: any) => any} */
  const copy = (part) => {
    if (typeof part === "string") return swaps.get(part) ?? part;
    if (part === null || typeof part !== "object" || ArrayBuffer.isView(part)) return part;
    if (Array.isArray(part)) return part.map(copy);
    /** @type {Record<string, any>} */
    const result = {};
    for (const key in part) {
      if (LENGTHS.has(key)) result[key] = scaled(part[key]);
      else result[key] = WORDS.has(key) ? part[key] : copy(part[key]);
    }
    return result;
  };
  return copy(value);
}
