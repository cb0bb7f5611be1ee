// Failures, and their wording. It follows from the code that the server gives, never from its message.

import { asSentence, number, size } from "./format.js";
import { languageName } from "./names.js";

/**
 * The cause that the server gives with an error. The page adds codes for what only it can see.
 * @typedef {{code?: string, limit?: number, language?: string, where?: string}} Cause
 */

/** @type {Record<string, (cause: Cause, detail: string) => string>} */
const WORDING = {
  unreachable: () => "The server cannot be reached.",
  no_answer: () => "The server does not answer.",
  disconnected: () => "The connection to the server was lost.",
  socket_blocked: () => "The server answers, but the connection for phrases does not get through. A proxy may block WebSockets.",
  key_required: () => "This server needs an API key.",
  key_invalid: () => "This API key is not valid.",
  origin_refused: () => "The server does not accept requests from this page’s address.",
  starting: () => "The server is starting.",
  shutting_down: () => "The server is shutting down.",
  no_worker: () => "The server has no engine until a worker joins it.",
  overloaded: () => "The server is too busy.",
  rate_limited: () => "This API key has used its allowance for the minute.",
  engine_down: (_, detail) => `The translation engine is not available. ${asSentence(detail)}`,
  engine_failed: (_, detail) => `The engine could not translate this. ${asSentence(detail)}`,
  not_fetched: () => "The server could not download the model for these languages. Its log says why.",
  too_slow: () => "It took too long to reach the server.",
  too_large: ({ limit }) =>
    limit ? `It is larger than the ${size(limit)} that this server takes.` : "It is too large for this server.",
  phrase_too_long: () => "This is too long for a phrase. Translate it as a document.",
  no_languages: () => "The server has not said yet which languages it has.",
  too_many_tabs: ({ limit }) =>
    `${limit} other tabs are translating documents, and the browser allows no more connections to one server.`,
  bad_glossary: () => "Mend or remove the glossary first.",
  no_text: () => "It has no text to translate.",
  same_language: ({ language = "" }, detail) =>
    `It seems to be in ${languageName(language)} already, so nothing would change. ${detail}`.trim(),
  unreadable: () => "The browser cannot read it. If it has changed, choose it again.",
  unknown_format: () => "This server does not translate that kind of file.",
  bad_encoding: () => "Some of its characters cannot be read. Choose the encoding that it was saved in.",
  too_many_sentences: ({ limit = 0 }) => `It has more than ${number(limit)} sentences. Split it into several files.`,
  sentence_too_long: ({ where }) => `The sentence at ${where} is too long for this server.`,
  unsupported_language: ({ language }) =>
    language
      ? `It seems to be in ${languageName(language)}, which this server cannot translate into the chosen language.`
      : "The server does not translate between these languages.",
  no_column: ({ language = "" }) => `It has no column for ${languageName(language)}, which is headed ${language}.`,
  too_many_terms: ({ limit = 0 }) => `It is too large for this page, which takes up to ${number(limit)} short terms.`,
};

const KEY_CODES = ["key_required", "key_invalid"];
const CONNECTION_CODES = [...KEY_CODES, "unreachable", "no_answer", "starting", "shutting_down", "no_languages"];
const TRANSIENT_CODES = [
  ...CONNECTION_CODES,
  "disconnected",
  "socket_blocked",
  "no_worker",
  "overloaded",
  "rate_limited",
  "engine_down",
  "not_fetched",
  "too_slow",
];
const CURABLE_CODES = [
  ...TRANSIENT_CODES,
  "too_many_tabs",
  "bad_glossary",
  "bad_encoding",
  "same_language",
  "unsupported_language",
];

/** A Failure's message is for the user. */
export class Failure extends Error {
  /**
   * @param {Cause} cause
   * @param {string} [detail] the server's message, which is shown if the page has no words of its own for the code
   */
  constructor(cause, detail = "") {
    const code = cause.code ?? "";
    super(WORDING[code]?.(cause, detail) ?? asSentence(detail));
    this.code = code;
  }

  /** Whether the same request may succeed later. */
  get isTransient() {
    return TRANSIENT_CODES.includes(this.code);
  }

  /** Whether the same file may succeed later, or with other choices. */
  get isCurable() {
    return CURABLE_CODES.includes(this.code);
  }

  /** Whether it is over once the server answers again and accepts the key. */
  get isAboutConnection() {
    return CONNECTION_CODES.includes(this.code);
  }

  get isAboutEngine() {
    return ["no_worker", "engine_down"].includes(this.code);
  }

  get isAboutKey() {
    return KEY_CODES.includes(this.code);
  }
}

/**
 * Returns what was thrown as a failure. Anything else comes from fetch, which gives no cause.
 * @param {unknown} error
 */
export const asFailure = (error) => (error instanceof Failure ? error : new Failure({ code: "unreachable" }));
