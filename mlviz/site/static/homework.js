// The page Exercises. The work is in this browser's storage, and never in the address.

import { address } from "../../pages/static/address.js";
import { Page, saveFile } from "../../pages/static/page.js";
import { HOME } from "./files.js";
import "./forms.js";
import { Kept } from "./storage.js";

/** @import { Item } from "../../pages/static/elements.js" */
/** @import { Answers } from "./answers.js" */

const NOT_KEPT = "This browser cannot store your work. Save your answer file before you close or reload this page.";
const NO_PYTHON = "The exercises need Python, which is not running. Work that was stored here is kept. Reload the page, or try another browser.";
const LIMIT = { ms: 180_000, message: "That took too long in this browser. Your earlier work is kept." };

export class Homework extends Page {
  /**
   * @param {string} assignment Its id.
   * @param {Answers} answers
   */
  constructor(assignment, answers) {
    super("exercises", HOME.href, answers);
    this.python = answers.python;
    this.work = Kept.named(`homework ${assignment}`);
    this.drafts = Kept.named(`drafts ${assignment}`);
    /** @type {Item[]} Those still to be answered. A second click on one meanwhile costs no try. */
    this.presses = [];
    this.exercise = ""; // the one on screen
    /** @type {Record<string, Item[]>} */
    this.items = { main: [{ type: "text", text: "Loading the exercises…" }] };
    this.work.addEventListener("change", () => this.open && this.refresh());
  }

  /** @returns {Record<string, Item>} What stands in each exercise's blanks. */
  get typed() {
    try {
      return { ...JSON.parse(this.drafts.text || "{}") };
    } catch {
      return {};
    }
  }

  /** @param {Item} action */
  act({ kind, name, value }) {
    const { exercise, typed } = this;
    if (kind === "detail" || kind === "pick") return;
    if (kind === "type" || kind === "set") {
      this.drafts.text = JSON.stringify({ ...typed, [exercise]: { ...typed[exercise], [name]: value } });
      this.drafts.copied = true; // half an answer is not worth a question on leaving
      if (kind === "type") return;
    } else if (kind === "leave") {
      [this.work.text, this.drafts.text, this.presses] = ["", "", []];
    } else if (!this.presses.some(({ action }) => action === kind)) {
      const given = kind === "file" ? { file_name: name, file: value } : kind === "details" && { details: value };
      this.presses.push({ action: kind, ...(exercise && { exercise }), answer: typed[exercise], ...given });
    }
    this.refresh();
  }

  async round() {
    this.due = false;
    const [{ version }, stored, [pressed]] = [address, this.work.text, this.presses];
    const exercise = new URLSearchParams(address.entry.query).get("exercise") ?? "";
    this.slot("main").ariaBusy = "true";
    if (!(await this.python.started())) return this.fail(NO_PYTHON);
    const answer = await this.python.ask("homework", { stored, exercise, answer: this.typed[exercise], ...pressed }, LIMIT);
    if (!answer || stored !== this.work.text) return false; // as when another tab has added to it
    const [problem, text] = answer;
    if (problem) return this.fail(text);
    const reply = JSON.parse(text);
    this.work.text = reply.stored;
    this.presses = this.presses.filter((press) => press !== pressed);
    this.due ||= this.presses.length > 0;
    if (reply.file) {
      saveFile(reply.file.name, new Blob([reply.file.text], { type: "application/json" }));
      this.work.copied = true;
    }
    if (!this.open || version !== address.version) return false;
    if (reply.exercise) address.resolve({ query: String(new URLSearchParams({ exercise: reply.exercise })), notices: [] }, false);
    // A control that was moved meanwhile must not jump back, but a press's message must be seen.
    if (this.due && !pressed) return false;
    if (this.exercise !== (this.exercise = reply.exercise ?? "")) scrollTo(0, 0);
    [this.shown, this.items] = [{ ...this.shown, version }, reply.slots];
    this.trouble = this.work.lasts ? "" : NOT_KEPT;
    this.draw();
    this.slot("main").ariaBusy = "false";
    return true;
  }

  /** @param {string} message */
  fail(message) {
    this.presses = [];
    if (this.shown.version < 0) this.items = {};
    this.trouble = message;
    this.draw();
    this.slot("main").ariaBusy = "false";
    return true;
  }
}
