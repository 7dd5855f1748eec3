// The address bar owns a page's settings, and this is the only code that writes to it.
//
// An action makes its history entry at once, and waits in that entry until the server has said
// which address it leads to. So Back, a reload and a restarted server all find it there.

/**
 * @typedef {{id: string, kind: string, name?: string, value?: any}} Action
 * @typedef {Record<string, string | null>} Keys Of a query; null is absent.
 * @typedef {{before: Keys, after: Keys}} Edit
 * @typedef {{query: string, notices: string[], path?: string | null, edit?: Edit | null}} Outcome
 *
 * @typedef {object} Entry
 * @property {string} path
 * @property {string} query
 * @property {Action[]} pending Still to be applied to `query`, in this order.
 * @property {string[]} notices
 * @property {Edit[]} undo
 * @property {Edit[]} redo
 */

const MAX_EDITS = 100;
const LAST_ENTRY = "mlviz-entry";
const WRITE_MS = 350; // Safari allows only about three writes a second

// Streamlit writes the address of whichever page it last ran, however late that is.
const [pushState, replaceState] = [history.pushState.bind(history), history.replaceState.bind(history)];
history.pushState = history.replaceState = () => {};

/** @param {string} path */
export function samePath(path, other = location.pathname) {
  const ending = /\/(index\.html)?$/;
  return path.replace(ending, "") === other.replace(ending, "");
}

/**
 * @param {{pathname: string, search: string}} url
 * @param {string[]} notices
 * @returns {Entry}
 */
function freshEntry({ pathname, search }, notices = []) {
  return { path: pathname, query: search.slice(1), pending: [], notices, undo: [], redo: [] };
}

/**
 * @param {string} query
 * @param {Keys} keys
 */
function withKeys(query, keys) {
  const parts = new URLSearchParams(query);
  const changes = Object.entries(keys).filter(([key, value]) => parts.get(key) !== value);
  for (const [key, value] of changes) value === null ? parts.delete(key) : parts.set(key, value);
  return changes.length ? String(parts) : query;
}

/**
 * Chromium drops an entry's state if its address changes while a reload is under way. So the page
 * also leaves its last entry in the tab's storage, for the next page alone.
 * @param {Entry} [entry] The one to leave.
 * @returns {Entry | null} The one that was left.
 */
function handOver(entry) {
  try {
    const left = JSON.parse(sessionStorage.getItem(LAST_ENTRY) ?? "null");
    entry ? sessionStorage.setItem(LAST_ENTRY, JSON.stringify(entry)) : sessionStorage.removeItem(LAST_ENTRY);
    return left;
  } catch {
    return null; // the browser allows no storage
  }
}

/** @returns {Entry} */
function firstEntry() {
  const [load] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  const left = handOver();
  const reloaded = load?.type === "reload" && left && samePath(left.path);
  return history.state?.mlviz ?? (reloaded ? left : freshEntry(location));
}

class Address extends EventTarget {
  constructor() {
    super();
    /** @type {Entry} */
    this.entry = firstEntry();
    /** Counts the changes that are not the player's moving along its timeline. */
    this.version = 0;
    /** Counts the arrivals by a link, Back or Forward. */
    this.arrivals = 0;
    this.writing = 0;
    if (this.entry.query !== location.search.slice(1)) this.write();
    addEventListener("pagehide", () => handOver(this.entry));
    addEventListener("popstate", () => {
      clearTimeout(this.writing);
      this.writing = 0;
      this.entry = history.state?.mlviz ?? freshEntry(location);
      this.arrivals++;
      this.changed();
    });
  }

  /**
   * @param {Action} action
   * @param {boolean} inPlace Whether it stays out of the history, as a stroke of a drawing does.
   */
  act(action, inPlace = false) {
    inPlace ||= window !== top; // a frame shares its history with the slides around it
    if (!inPlace) this.write();
    const { pending, notices } = this.entry;
    this.entry = { ...this.entry, pending: [...pending, action], notices: inPlace ? notices : [] };
    this.write(inPlace ? replaceState : pushState);
    this.changed();
  }

  /**
   * Open any address of the app.
   * @param {URL} url
   * @param {string[]} notices
   */
  go(url, notices = [], inPlace = false) {
    if (!inPlace) this.write();
    this.entry = freshEntry(url, notices);
    this.write(inPlace ? replaceState : pushState);
    this.announce();
  }

  /** Streamlit chooses its page on this event. */
  announce() {
    dispatchEvent(new PopStateEvent("popstate", { state: history.state }));
  }

  /**
   * Take the server's word on the address, and on the first pending action if it was sent.
   * @param {Outcome} outcome
   * @param {boolean} acted
   */
  resolve({ query, notices, edit }, acted) {
    const { entry } = this;
    this.entry = {
      ...entry,
      query,
      pending: entry.pending.slice(Number(acted)),
      notices: [...new Set([...entry.notices, ...notices])],
      ...(edit && { undo: [...entry.undo, edit].slice(-MAX_EDITS), redo: [] }),
    };
    if (JSON.stringify(entry) !== JSON.stringify(this.entry)) this.write();
  }

  /**
   * The place of the last edit that can be undone or redone from here, or -1.
   * @param {"undo" | "redo"} stack
   */
  lastEdit(stack) {
    const { query } = this.entry;
    const fits = this.entry[stack].map(({ after }) => withKeys(query, after) === query);
    return fits.lastIndexOf(true);
  }

  /** @param {"undo" | "redo"} stack The kind of the first pending action. */
  revert(stack) {
    const { entry } = this;
    const other = stack === "undo" ? "redo" : "undo";
    const edit = entry[stack][this.lastEdit(stack)];
    this.entry = { ...entry, pending: entry.pending.slice(1) };
    if (edit) {
      const rest = entry[stack].filter((each) => each !== edit);
      const inverse = [...entry[other], { before: edit.after, after: edit.before }];
      const query = withKeys(entry.query, { ...edit.before, step: null, phase: null, point: null });
      Object.assign(this.entry, { query, [stack]: rest, [other]: inverse });
    }
    this.write();
  }

  /**
   * @param {number | null} step
   * @param {number | null} phase
   */
  setPlace(step, phase) {
    const query = withKeys(this.entry.query, { step: step?.toString() ?? null, phase: phase?.toString() ?? null });
    if (query === this.entry.query) return;
    this.entry = { ...this.entry, query };
    this.writing ||= setTimeout(() => this.write(), WRITE_MS);
  }

  write(how = replaceState) {
    clearTimeout(this.writing);
    this.writing = 0;
    const { path, query } = this.entry;
    this.dispatchEvent(new Event("write"));
    try {
      how({ mlviz: this.entry }, "", query ? `${path}?${query}` : path);
    } catch {
      this.writing = setTimeout(() => this.write(), 10 * WRITE_MS); // the browser's limit
    }
  }

  changed() {
    this.version++;
    this.dispatchEvent(new Event("change"));
  }
}

export const address = new Address();
