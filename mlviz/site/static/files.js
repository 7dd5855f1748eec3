// The site's own files. They are compressed by the builder, since not every host would do it.

export const APP = new URL("../../", import.meta.url);
export const HOME = new URL("../", APP);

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
