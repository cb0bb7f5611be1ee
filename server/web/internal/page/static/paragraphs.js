import { byId, create } from "./dom.js";
import { asSentence } from "./format.js";

/**
 * @typedef {object} Outline
 * @property {string} name
 * @property {string} source
 * @property {{before: string, text: string}[]} paragraphs
 * @property {string} after
 * @property {boolean} [needs_file] The paragraphs do not make up the file, so the server sends it after them.
 */
/** @typedef {{index: number, text: string, warnings?: string[], error?: string}} Finished */

/** Paragraphs are grouped, so that the browser need lay out only the groups in view. */
const GROUP = 100;

/** A document on the page, whose paragraphs turn into their translations. */
export class Paragraphs {
  #outline;
  #target;
  /** @type {HTMLElement[]} */
  #elements;
  /** @type {Uint8Array<ArrayBuffer> | undefined} */
  #file;
  done = 0;
  /** How many have a sentence that is left as it was. */
  failed = 0;

  /**
   * @param {Outline} outline
   * @param {string} target
   */
  constructor(outline, target) {
    this.#outline = outline;
    this.#target = target;
    this.#elements = outline.paragraphs.map(({ text }) =>
      Object.assign(create("p", "pending", text), { dir: "auto", lang: outline.source }),
    );
    const view = byId("paragraphs", HTMLElement);
    for (let i = 0; i < this.total; i += GROUP) view.append(create("div", "", ...this.#elements.slice(i, i + GROUP)));
  }

  get total() {
    return this.#elements.length;
  }

  get canDownload() {
    return !this.#outline.needs_file || this.#file !== undefined;
  }

  /** @param {string} base64 */
  setFile(base64) {
    const bytes = atob(base64);
    this.#file = new Uint8Array(bytes.length).map((_, i) => bytes.charCodeAt(i));
  }

  /** @param {Finished} finished */
  fill({ index, text, warnings = [], error }) {
    this.#outline.paragraphs[index].text = text;
    this.done++;
    if (error) this.failed++;

    const notes = error ? [`not wholly translated: ${error}`, ...warnings] : warnings;
    const element = this.#elements[index];
    element.className = error ? "bad" : notes.length > 0 ? "urgent" : "";
    element.lang = this.#target;
    element.replaceChildren(
      text,
      ...notes.map((note) => Object.assign(create("small", "", asSentence(note)), { dir: "ltr", lang: "en" })),
    );
  }

  /** Saves the document, with its layout and markup. Paragraphs that have no translation stay as they were. */
  download() {
    const { name, paragraphs, after } = this.#outline;
    const content = this.#file ?? paragraphs.map(({ before, text }) => before + text).join("") + after;
    const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}
