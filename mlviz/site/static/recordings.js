// Answers a page from what `recordings.py` recorded. Each method gives null for anything else.

import { APP, HOME, unpacked } from "./files.js";

/** @import { Action } from "../../pages/static/address.js" */

const TIMELINE = ["step", "phase"];
const MAX_KEPT = 24; // files

/** @type {Map<string, Promise<string>>} */
const kept = new Map();

/**
 * @param {string} name
 * @returns {Promise<string>}
 */
function read(name, folder = new URL("recordings/", HOME)) {
  const text = kept.get(name) ?? unpacked(new URL(name, folder)).then((file) => file.text());
  text.catch(() => kept.delete(name));
  kept.delete(name);
  kept.set(name, text);
  if (kept.size > MAX_KEPT) kept.delete([...kept.keys()][0]);
  return text;
}

/** @type {{views: Map<string, string>, scenes: Map<string, string>} | null} */
let index = null;

async function readIndex() {
  if (index) return index;
  const { views, scenes } = JSON.parse(await read("index.bin", APP));
  const keys = Object.entries(views).map(([address, file]) => [keyOf(.../** @type {[string, string]} */ (address.split("?"))), file]);
  return (index = { views: new Map(/** @type {any} */ (keys)), scenes: new Map(Object.entries(scenes)) });
}

/**
 * A place on the timeline that is no number stays in the key, so that Python says what is wrong.
 * @param {string} path
 * @param {string} query
 */
function keyOf(path, query) {
  const pairs = [...new URLSearchParams(query)].filter(([key, value]) => !(TIMELINE.includes(key) && /^\d{1,7}$/.test(value)));
  return JSON.stringify([path, pairs.sort()]);
}

/**
 * `query` at the place on the timeline that `other` names, if it names one.
 * @param {string} query
 * @param {string} other
 */
function atPlaceOf(query, other) {
  const [keys, place] = [new URLSearchParams(query), new URLSearchParams(other)];
  if (!place.has("step")) return query;
  for (const key of TIMELINE) place.has(key) ? keys.set(key, place.get(key) ?? "") : keys.delete(key);
  return String(keys);
}

/**
 * @param {string} path
 * @param {string} query
 */
export async function view(path, query) {
  const file = (await readIndex()).views.get(keyOf(path, query));
  if (!file) return null;
  const reply = JSON.parse(await read(file));
  reply.query = atPlaceOf(reply.query, query);
  if (!reply.player) return reply;
  reply.player.play &&= !new URLSearchParams(query).has("step");
  // The first frame can travel while Plotly starts.
  const first = Number(new URLSearchParams(reply.query).get("step") ?? Infinity);
  frames(reply.player.scene, { scene: "", first }).catch(() => {});
  return reply;
}

/**
 * @param {{outcomes?: any[]}} view
 * @param {Omit<Action, "id">} action
 */
export function outcomeIn(view, { kind, name, value }) {
  return view.outcomes?.find(({ action }) => action.kind === kind && action.name === name && action.value === value);
}

/**
 * @param {string} path
 * @param {string} query
 * @param {Action} action
 */
export async function outcome(path, query, action) {
  const found = outcomeIn((await view(path, query)) ?? {}, action);
  if (!found) return null;
  return { ...found, query: found.keepsStep ? atPlaceOf(found.query, query) : found.query };
}

/**
 * @param {string} key
 * @returns {Promise<{reply: any, chunks: {last: number, file: string}[], formulas: string[]} | null>}
 */
async function scene(key) {
  const file = (await readIndex()).scenes.get(key);
  return file ? JSON.parse(await read(file)) : null;
}

/**
 * @param {{latest: number, iterations?: number[]}} status
 * @param {number} step
 */
function placeOf({ latest, iterations }, step) {
  const place = iterations?.findIndex((each) => each >= step) ?? step;
  return place < 0 ? latest : Math.min(place, latest);
}

/**
 * @param {string} key
 * @param {{scene: string, first?: number | null}} wanted
 */
export async function frames(key, wanted) {
  const recorded = await scene(key);
  if (!recorded) return null;
  const { stage, curves, frames: _, ...reply } = recorded.reply;
  const [isNew, first] = [wanted.scene !== key, wanted.first ?? Infinity];
  // Until it has the scene, a player counts in steps, and not in places.
  const place = isNew ? placeOf(reply.status, first) : Math.min(first, reply.status.latest);
  const chunk = recorded.chunks.find(({ last }) => last >= place) ?? recorded.chunks[0];
  return `${JSON.stringify(isNew ? { ...reply, stage, curves } : reply).slice(0, -1)},"frames":${await read(chunk.file)}}`;
}

/**
 * @param {string} key
 * @param {number} step
 */
export async function formula(key, step) {
  const recorded = await scene(key);
  return recorded && recorded.formulas[placeOf(recorded.reply.status, step)];
}
