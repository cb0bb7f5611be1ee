import { byId, setText } from "./dom.js";
import { asSentence, count, duration } from "./format.js";
import { apiKey } from "./key.js";
import { Stream } from "./stream.js";

const RETRY_MS = 1000;
/** The close code for a message that is too large. */
const TOO_BIG = 1009;
/** A change of more characters than this counts as a new phrase, not as an edit. */
const MAX_EDIT = 100;

/** Translates as the user types: each change is an urgent request, and the server keeps the latest. */
export class PhrasePane {
  #input = byId("phrase", HTMLTextAreaElement);
  #output = byId("translation", HTMLOutputElement);
  #note = byId("phrase-note", HTMLElement);
  #error = byId("phrase-error", HTMLElement);
  #copy = byId("copy", HTMLButtonElement);
  #stream = new Stream(
    (reply) => this.#receive(reply),
    (code) =>
      code === TOO_BIG
        ? this.#fail("This is too long for a phrase. Translate it as a document.", false)
        : this.#fail(apiKey.error || "The server is full or cannot be reached. Trying again.", true),
  );

  /** Versions of the phrase count from 1. */
  #latest = 0;
  #shown = 0;
  #retryTimer = 0;
  #previous = { length: 0, source: "", target: "" };
  #languages;
  #paragraphsLeft;

  /**
   * @param {import("./languages.js").Languages} languages
   * @param {() => number} paragraphsLeft how much of the user's document is still to be translated
   */
  constructor(languages, paragraphsLeft) {
    this.#languages = languages;
    this.#paragraphsLeft = paragraphsLeft;
    this.#input.oninput = () => this.translate();
    this.#copy.onclick = () => this.#copyTranslation();
  }

  translate() {
    clearTimeout(this.#retryTimer);
    const { source, target } = this.#languages;
    const text = this.#input.value.toWellFormed();
    const id = ++this.#latest;
    this.#input.lang = source === "auto" ? "" : source;

    // Keep-latest lets the running version finish, which is of no use if this is another phrase.
    const previous = this.#previous;
    const edited =
      Math.abs(text.length - previous.length) <= MAX_EDIT && source === previous.source && target === previous.target;
    if (!edited || !text.trim()) this.#stream.cancelAll();
    this.#previous = { length: text.length, source, target };

    if (text.trim() && target) {
      this.#output.ariaBusy = "true";
      this.#stream.submit({ id: `${id}`, text, source, target, patience: -1, key: "phrase", overlap: "OVERLAP_KEEP_LATEST" });
    } else {
      this.#shown = id;
      this.#languages.detected = "";
      this.#show("", "", "");
    }
  }

  /** Opens a new socket, since a socket keeps the API key that it was opened with. */
  reconnect() {
    this.#stream.close();
    this.translate();
  }

  /** Makes the translation the phrase, unless that would lose what was typed since. */
  swapSides() {
    if (this.#output.value && this.#shown === this.#latest) this.#input.value = this.#output.value;
  }

  /** @param {import("./stream.js").Reply} reply */
  #receive(reply) {
    const id = Number(reply.id);
    if (id <= this.#shown || (reply.error && id < this.#latest)) return;
    this.#shown = id;
    if (reply.error) {
      const { reason, message, retryAfter } = reply.error;
      this.#fail(asSentence(message), retryAfter !== undefined || reason === "ERROR_REASON_SHUTTING_DOWN");
      return;
    }

    const passed = this.#paragraphsLeft();
    const detected = this.#languages.source === "auto" ? `from ${this.#languages.name(reply.source ?? "")} ` : "";
    const took = `Translated ${detected}in ${duration(parseFloat(reply.queued) + parseFloat(reply.ran))}`;
    let note = passed ? `${took}, ahead of ${count(passed, "paragraph")} of your document` : took;
    if (reply.source === reply.target) note = `This seems to be in ${this.#languages.name(reply.source ?? "")} already`;
    this.#languages.detected = reply.source ?? "";
    this.#output.lang = reply.target ?? "";
    this.#show(reply.text ?? "", [note, ...(reply.warnings ?? [])].map(asSentence).join(" "), "");
    this.#note.classList.toggle("urgent", passed > 0);
  }

  /**
   * @param {string} message
   * @param {boolean} isTransient whether the same request may yet succeed
   */
  #fail(message, isTransient) {
    if (!this.#input.value.trim()) return;
    this.#show("", "", message);
    if (isTransient) this.#retryTimer = setTimeout(() => this.translate(), RETRY_MS);
  }

  /**
   * @param {string} translation
   * @param {string} note
   * @param {string} error
   */
  #show(translation, note, error) {
    this.#output.ariaBusy = `${!error && this.#shown < this.#latest}`;
    setText(this.#output, translation);
    setText(this.#note, note);
    setText(this.#error, error);
    setText(this.#copy, "Copy");
    this.#copy.disabled = !translation;
  }

  async #copyTranslation() {
    try {
      await navigator.clipboard.writeText(this.#output.value);
      setText(this.#copy, "Copied");
    } catch {
      getSelection()?.selectAllChildren(this.#output);
      setText(this.#error, "The browser does not let this page copy. The translation is selected, so that you can.");
    }
  }
}
