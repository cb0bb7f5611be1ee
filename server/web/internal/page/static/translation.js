// A document's translation, as the lines of /v1/document build it up.

/**
 * @typedef {object} Outline
 * @property {string} name of the translated file
 * @property {string} source
 * @property {number} [source_confidence]
 * @property {boolean} [same_language]
 * @property {{before: string, text: string}[]} paragraphs
 * @property {string} after
 * @property {boolean} [needs_file] The paragraphs do not make up the file, so the server sends it after them.
 */
/** @typedef {{where: string, source: string, text: string, warnings?: string[], warning_codes?: string[], error?: string}} Flagged */
/** @typedef {{index: number, text: string, flagged?: Flagged[], flagged_count?: number, error?: string}} Finished */

/** How long the browser gets to start a download. */
const DOWNLOAD_MS = 60_000;

export class Translation {
  /** @type {Finished[]} The paragraphs, in the order in which they were finished. */
  finished = [];
  /** How many of those have a sentence that is left as it was. */
  failed = 0;
  /** How many sentences have failed or have a warning. */
  flagged = 0;
  /** @type {Uint8Array<ArrayBuffer> | undefined} */
  #file;

  /**
   * @param {string} name of the original file
   * @param {import("./connection.js").Pair} pair as it was chosen
   * @param {Outline} outline
   */
  constructor(name, pair, outline) {
    this.name = name;
    this.pair = pair;
    this.outline = outline;
    /** The length of the paragraphs that are not finished. */
    this.charactersLeft = outline.paragraphs.reduce((sum, { text }) => sum + text.length, 0);
  }

  get total() {
    return this.outline.paragraphs.length;
  }

  get left() {
    return this.total - this.finished.length;
  }

  /** Whether some sentence is still as it was, because it has failed or is not finished. */
  get isPartial() {
    return this.left > 0 || this.failed > 0;
  }

  /** Whether some paragraph is finished, and the file can be put together. */
  get canDownload() {
    return this.finished.length > 0 && (!this.outline.needs_file || this.#file !== undefined);
  }

  /** @param {{paragraph?: Finished, file?: string}} line */
  add({ paragraph, file }) {
    if (paragraph) {
      this.finished.push(paragraph);
      this.charactersLeft -= this.outline.paragraphs[paragraph.index].text.length;
      this.failed += paragraph.error ? 1 : 0;
      this.flagged += paragraph.flagged_count ?? 0;
    }
    if (file) {
      const bytes = atob(file);
      this.#file = new Uint8Array(bytes.length).map((_, i) => bytes.charCodeAt(i));
    }
  }

  /** Saves the document, with its layout and markup. If it is partial, its name says so. */
  download() {
    const { name, paragraphs, after } = this.outline;
    const texts = new Map(this.finished.map(({ index, text }) => [index, text]));
    const content = this.#file ?? paragraphs.map(({ before, text }, i) => before + (texts.get(i) ?? text)).join("") + after;
    const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
    const download = this.isPartial ? name.replace(/\.[^.]*$/, ".partial$&") : name;
    Object.assign(document.createElement("a"), { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
  }
}
