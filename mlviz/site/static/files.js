// The site's own files. They are compressed by the builder, since not every host would do it.

export const APP = new URL("../../", import.meta.url);
export const HOME = new URL("../", APP);

/** What the builder wrote into the page. A worker has no page. */
export const SETTINGS = JSON.parse(self.document?.body.dataset.settings ?? "null");

export const NOT_FETCHED = "Python could not be fetched. Reload the page to try again.";

/** The host has no such file, as after the site was published anew. */
export class Gone extends Error {}

/**
 * @param {URL} url
 * @param {(bytes: number) => void} [arrived] Is told of each piece, as it was sent.
 * @returns {Promise<Response>}
 */
export async function unpacked(url, arrived) {
  const { body, ok, status } = await fetch(url);
  if (!ok || !body) throw new (status === 404 ? Gone : Error)(`the host answered ${status}`);
  const counter = new TransformStream({
    transform(piece, onward) {
      arrived?.(piece.length);
      onward.enqueue(piece);
    },
  });
  return new Response(body.pipeThrough(counter).pipeThrough(new DecompressionStream("gzip")));
}

/** @type {Map<string, Promise<unknown>>} */
const scripts = new Map();

/**
 * Once, unless it fails.
 * @param {string} name Of a script that is no module.
 */
export function loadScript(name) {
  if (!scripts.has(name)) {
    const script = Object.assign(document.createElement("script"), { src: new URL(name, APP).href });
    const loaded = new Promise((onload, onerror) => Object.assign(script, { onload, onerror }));
    loaded.catch(() => scripts.delete(name));
    scripts.set(name, loaded);
    document.head.append(script);
  }
  return /** @type {Promise<unknown>} */ (scripts.get(name));
}
