// Sends a page's requests to the server. Each can be repeated safely, so none is ever given up.

const RETRY_MS = 1000;

/**
 * @typedef {object} Answer
 * @property {Uint8Array} bytes
 * @property {Headers} headers
 * @property {"" | "retry" | "out of date" | "refused"} problem
 * @property {string} message
 *
 * @typedef {object} Carrier Whatever answers a page: the server, or the static site's own Python.
 * @property {(kind: "view" | "frames" | "download", request: any) => Promise<Answer>} send
 * @property {string} waiting What a page says if an answer is slow.
 */

export class Connection {
  /** @param {(refused: string) => void} renew Asks the host for another token. */
  constructor(renew) {
    this.renew = renew;
    this.url = "";
    this.token = "";
    this.waiting = "Waiting for the server…";
  }

  /**
   * One try. If the answer is to retry, it comes after a pause.
   * @param {"view" | "frames" | "download"} kind
   * @param {object} request
   * @returns {Promise<Answer>}
   */
  async send(kind, request) {
    let message = "The server cannot be reached. Your settings are kept, and mlviz keeps trying.";
    try {
      const { token } = this;
      const headers = { "X-Mlviz-Visitor": token };
      const response = await fetch(`${this.url}/${kind}`, { method: "POST", headers, body: JSON.stringify(request) });
      const bytes = new Uint8Array(await response.arrayBuffer());
      const problem = /** @type {any} */ (response.headers.get("X-Mlviz-Problem") ?? "");
      const said = problem ? new TextDecoder().decode(bytes) : "";
      if (problem === "unknown visitor") this.renew(token); // as after a restart
      else if (problem === "retry") message = said;
      else if (response.ok) return { bytes, headers: response.headers, problem, message: said };
    } catch {
      // The network failed, which the message says.
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    return { bytes: new Uint8Array(), headers: new Headers(), problem: "retry", message };
  }
}
