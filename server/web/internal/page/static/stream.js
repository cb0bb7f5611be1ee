// The Translate stream, over a WebSocket that is opened whenever it is needed.

import { get } from "./api.js";
import { asFailure, Failure } from "./failure.js";
import { keyProtocols } from "./key.js";

/**
 * The fields of tarry.v1.TranslateResponse that the page uses.
 * @typedef {object} Reply
 * @property {string} id
 * @property {string} [text]
 * @property {string} [source]
 * @property {string} [target]
 * @property {string} [model]
 * @property {number} [sourceConfidence]
 * @property {boolean} [sameLanguage]
 * @property {string[]} [warnings]
 * @property {string[]} [warningCodes]
 * @property {string} queued
 * @property {string} ran
 * @property {{reason: string, message: string, textSpecific?: boolean, noWorker?: boolean, notFetched?: boolean}} [error]
 */
/**
 * The latest submit, until it has its reply.
 * @typedef {{id: string, resolve: (reply: Reply) => void, reject: (failure: Failure) => void, onEarlier: (text: string) => void}} Pending
 */

/** An idle stream is closed after this long, since the server bounds how many are open. */
const IDLE_MS = 60_000;
/** A socket that is silent for this long, while a reply is due, gets a ping. A slow translation does not delay the answer to that. */
const PING_MS = 2000;
/** How long a ping may go unanswered. It doubles each time, since a slow link may still be sending the submit. */
const FIRST_DEADLINE_MS = 3000;
const MAX_DEADLINE_MS = 48_000;

/** @type {Record<number, string>} */
const CODE_OF_CLOSE = { 1001: "shutting_down", 1008: "key_invalid", 1009: "phrase_too_long", 1013: "overloaded" };

export class Stream {
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {string[]} */
  #unsent = [];
  /** @type {Set<string>} The ids of the submits that are neither answered nor cancelled. */
  #unanswered = new Set();
  /** @type {Pending | undefined} */
  #pending;
  #submits = 0;
  /** The one timer that runs: for the ping, for its answer, or for an idle socket. */
  #timer = 0;
  #deadline = FIRST_DEADLINE_MS;

  /**
   * Returns the reply to a submit, or throws a Failure if the socket fails. It does neither if another submit follows first.
   * @param {object} submit a tarry.v1.Submit without an id
   * @param {(text: string) => void} onEarlier gets the translations of earlier submits that arrive meanwhile
   * @returns {Promise<Reply>}
   */
  translate(submit, onEarlier) {
    const id = `${++this.#submits}`;
    if (!this.#pending) this.#awaitMessage(); // Typing must not put off the deadline.
    this.#unanswered.add(id);
    this.#send({ submit: { ...submit, id } });
    return new Promise((resolve, reject) => {
      this.#pending = { id, resolve, reject, onEarlier };
    });
  }

  cancelAll() {
    for (const id of this.#unanswered) this.#send({ cancel: { id } });
    this.#unanswered.clear();
    this.#pending = undefined;
    this.#startTimer(IDLE_MS, () => this.close());
  }

  /** Drops the socket, with whatever is unanswered. */
  close() {
    clearTimeout(this.#timer);
    if (this.#socket) Object.assign(this.#socket, { onopen: null, onmessage: null, onclose: null }).close();
    this.#socket = undefined;
    this.#pending = undefined;
    this.#unsent = [];
    this.#unanswered.clear();
  }

  /** @param {object} request a tarry.v1.TranslateRequest */
  #send(request) {
    this.#socket ??= this.#open();
    const message = JSON.stringify(request);
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(message);
    else this.#unsent.push(message);
  }

  #open() {
    const socket = new WebSocket(new URL("v1/translate", location.href).href.replace(/^http/, "ws"), keyProtocols());
    socket.onclose = () => this.#fail(whyRefused());
    socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    socket.onopen = () => {
      socket.onclose = ({ code }) => this.#fail(new Failure({ code: CODE_OF_CLOSE[code] ?? "disconnected" }));
      for (const message of this.#unsent.splice(0)) socket.send(message);
    };
    return socket;
  }

  /** @param {Reply} reply */
  #receive(reply) {
    const pending = this.#pending;
    const isWanted = this.#unanswered.delete(reply.id);
    if (!pending) return;
    if (reply.id === pending.id) {
      this.#deadline = FIRST_DEADLINE_MS;
      this.cancelAll();
      pending.resolve(reply);
      return;
    }
    this.#awaitMessage();
    if (isWanted && reply.text) pending.onEarlier(reply.text);
  }

  /** Gives up the socket unless some message comes. A browser cannot send a ping frame, so the ping is a submit with no text. */
  #awaitMessage() {
    this.#startTimer(PING_MS, () => {
      this.#send({ submit: { id: "ping", source: "en", target: "en" } });
      this.#startTimer(this.#deadline, () => {
        this.#deadline = Math.min(2 * this.#deadline, MAX_DEADLINE_MS);
        this.#fail(new Failure({ code: "disconnected" }));
      });
    });
  }

  /**
   * @param {number} milliseconds
   * @param {() => void} callback
   */
  #startTimer(milliseconds, callback) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(callback, milliseconds);
  }

  /** @param {Failure | Promise<Failure>} failure */
  async #fail(failure) {
    const pending = this.#pending;
    this.close();
    pending?.reject(await failure);
  }
}

/** Repeats a failed handshake as a plain request, since a browser does not show the answer to a handshake. */
async function whyRefused() {
  const failure = await get("v1/translate").then(() => undefined, asFailure);
  return failure && failure.code !== "not_upgraded" ? failure : new Failure({ code: "socket_blocked" });
}

/** @type {Record<string, string>} */
const CODE_OF_REASON = {
  ERROR_REASON_UNSUPPORTED_LANGUAGE: "unsupported_language",
  ERROR_REASON_TOO_LARGE: "phrase_too_long",
  ERROR_REASON_OVERLOADED: "overloaded",
  ERROR_REASON_RATE_LIMITED: "rate_limited",
  ERROR_REASON_SHUTTING_DOWN: "shutting_down",
};

/**
 * Returns a reply's error as a failure, if it has one.
 * @param {Reply} reply
 */
export function failureOf({ error, source }) {
  if (!error) return undefined;
  let code = CODE_OF_REASON[error.reason];
  if (error.reason === "ERROR_REASON_ENGINE_FAILED") code = error.textSpecific ? "engine_failed" : "engine_down";
  if (error.notFetched) code = "not_fetched";
  if (error.noWorker) code = "no_worker";
  return new Failure({ code, language: source }, error.message);
}
