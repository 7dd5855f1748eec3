// Runs mlviz's own Python, in a Web Worker, so that the page never waits for a solver.

import { Gone, HOME, NOT_FETCHED, unpacked } from "./files.js";

/**
 * @typedef {{folder: string, parts: Record<string, string>, bytes: number, module: string}} Settings
 * `module` is the one in `mlviz.site` that answers.
 */

const MAX_TRIES = 5;
/** @param {string} module */
const starting = (module) => `
from mlviz.site import published, stand_ins
stand_ins.install()
published.install()
from mlviz.site import ${module}
${module}.start()
${module}.answer`;

/** @param {Settings} settings */
async function start({ folder, parts, bytes, module }) {
  if (typeof WebAssembly !== "object") throw new Error("WebAssembly is switched off");
  const indexURL = new URL(`${folder}/`, HOME).href;
  let arrived = 0;
  /** @param {string} name */
  const download = async (name) => {
    for (let tries = 1; ; tries++) {
      let own = 0;
      try {
        const count = (/** @type {number} */ more) => ((own += more), postMessage({ share: (arrived += more) / bytes }));
        return await (await unpacked(new URL(parts[name], HOME), count)).arrayBuffer();
      } catch (error) {
        arrived -= own;
        if (tries === MAX_TRIES || error instanceof Gone) throw new Error(NOT_FETCHED);
        await new Promise((resolve) => setTimeout(resolve, 1000 * tries));
      }
    }
  };
  const packages = Promise.all(["packages", "mlviz"].map(download));
  packages.catch(() => {}); // it is awaited below
  const [wasm, stdlib, { loadPyodide }, { default: createPyodideModule }] = await Promise.all([
    download("wasm"),
    download("stdlib"),
    ...["pyodide.js", "pyodide.asm.js"].map((name) => import(indexURL + name).catch(() => Promise.reject(new Error(NOT_FETCHED)))),
  ]);
  // Pyodide would only log this, and wait for ever.
  if (!WebAssembly.validate(wasm)) throw new Error("its WebAssembly is too old");

  // Pyodide fetches its own files, and needs a type for them that not every host gives.
  const fromHost = fetch;
  /** @type {Record<string, ArrayBuffer>} */
  const files = { [`${indexURL}pyodide.asm.wasm`]: wasm, [`${indexURL}python_stdlib.zip`]: stdlib };
  const headers = { "Content-Type": "application/wasm" };
  self.fetch = async (url) => (String(url) in files ? new Response(files[String(url)], { headers }) : fromHost(url));
  const pyodide = await loadPyodide({ indexURL, createPyodideModule, env: { PYTHONDONTWRITEBYTECODE: "1" } });
  self.fetch = fromHost;

  const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
  for (const archive of await packages) pyodide.unpackArchive(archive, "zip", { extractDir });
  Object.assign(self, { pyodide }); // for the console, and the tests
  return pyodide.runPython(starting(module));
}

/** @type {any} */
let answer;

onmessage = async ({ data }) => {
  try {
    if (data.settings) {
      answer = await start(data.settings);
      return postMessage({ ready: true });
    }
    const reply = answer(data.kind, JSON.stringify(data.request));
    postMessage({ reply: reply.toJs() });
    reply.destroy();
  } catch (error) {
    console.warn(error);
    postMessage({ failure: String(/** @type {Error} */ (error).message ?? error).trim().split("\n").at(-1) });
  }
};
