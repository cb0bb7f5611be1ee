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
  /** @type {Set<string>} The ids of the submits that have no reply yet. */
  #unanswered = new Set();
  #idleTimer = 0;
  #onReply;
  #onDisconnect;

  /**
   * @param {(reply: Reply) => void} onReply
   * @param {(code: number) => void} onDisconnect is called if the socket closes with submits unanswered
   */
  constructor(onReply, onDisconnect) {
    this.#onReply = onReply;
    this.#onDisconnect = onDisconnect;
  }

  /** @param {{id: string} & Record<string, unknown>} submit a tarry.v1.Submit, with an id of its own */
  submit(submit) {
    clearTimeout(this.#idleTimer);
    this.#unanswered.add(submit.id);
    this.#send({ submit });
  }

  cancelAll() {
    for (const id of this.#unanswered) this.#send({ cancel: { id } });
  }

  /** Drops the socket, with whatever is unanswered. */
  close() {
    if (this.#socket) this.#discard(this.#socket);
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
      if (this.#unanswered.size === 0) this.#idleTimer = setTimeout(() => this.#discard(socket), IDLE_MS);
      this.#onReply(reply);
    };
    socket.onclose = ({ code }) => {
      const broken = this.#unanswered.size > 0;
      this.#discard(socket);
      if (broken) this.#onDisconnect(code);
    };
    return socket;
  }

  /** @param {WebSocket} socket */
  #discard(socket) {
    clearTimeout(this.#idleTimer);
    socket.onclose = null;
    socket.close();
    this.#socket = undefined;
    this.#unsent = [];
    this.#unanswered.clear();
  }
}
