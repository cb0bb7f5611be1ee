import { apiKey } from "./key.js";

/**
 * The fields of tarry.v1.TranslateResponse that the page uses.
 * @typedef {object} Reply
 * @property {string} id
 * @property {string} [text]
 * @property {string} [source]
 * @property {string} [target]
 * @property {string[]} [warnings]
 * @property {string} queued
 * @property {string} ran
 * @property {{reason: string, message: string, retryAfter?: string}} [error]
 */

/** An idle stream is closed after this long, since the server bounds how many are open. */
const IDLE_MS = 60_000;

/** The Translate stream, over a WebSocket that is opened whenever it is needed. */
export class Stream {
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {string[]} */
  #unsent = [];
  /** @type {Set<string>} Their ids. */
  #unanswered = new Set();
  #idle = 0;
  #onReply;
  #onBreak;

  /**
   * @param {(reply: Reply) => void} onReply
   * @param {(code: number) => void} onBreak is told if the socket closes with submits unanswered
   */
  constructor(onReply, onBreak) {
    this.#onReply = onReply;
    this.#onBreak = onBreak;
  }

  /** @param {{id: string} & Record<string, unknown>} submit a tarry.v1.Submit, with an id of its own */
  submit(submit) {
    clearTimeout(this.#idle);
    this.#unanswered.add(submit.id);
    this.#send({ submit });
  }

  cancelAll() {
    for (const id of this.#unanswered) this.#send({ cancel: { id } });
  }

  /** Drops the socket, with whatever is unanswered. */
  close() {
    if (this.#socket) this.#forget(this.#socket);
  }

  /** @param {object} request a tarry.v1.TranslateRequest */
  #send(request) {
    this.#socket ??= this.#open();
    const message = JSON.stringify(request);
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(message);
    else this.#unsent.push(message);
  }

  #open() {
    const socket = new WebSocket(new URL("v1/translate", location.href).href.replace(/^http/, "ws"), apiKey.protocols);
    socket.onopen = () => {
      for (const message of this.#unsent.splice(0)) socket.send(message);
    };
    socket.onmessage = ({ data }) => {
      const reply = JSON.parse(data);
      this.#unanswered.delete(reply.id);
      if (this.#unanswered.size === 0) this.#idle = setTimeout(() => this.#forget(socket), IDLE_MS);
      this.#onReply(reply);
    };
    socket.onclose = ({ code }) => {
      const broken = this.#unanswered.size > 0;
      this.#forget(socket);
      if (broken) this.#onBreak(code);
    };
    return socket;
  }

  /** @param {WebSocket} socket */
  #forget(socket) {
    clearTimeout(this.#idle);
    socket.onclose = null;
    socket.close();
    this.#socket = undefined;
    this.#unsent = [];
    this.#unanswered.clear();
  }
}
