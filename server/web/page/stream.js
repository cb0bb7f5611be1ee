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
  #unanswered = 0;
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

  /** @param {object} submit a tarry.v1.Submit */
  submit(submit) {
    clearTimeout(this.#idle);
    this.#socket ??= this.#open();
    this.#unanswered++;
    const message = JSON.stringify({ submit });
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(message);
    else this.#unsent.push(message);
  }

  #open() {
    const socket = new WebSocket(new URL("v1/translate", location.href).href.replace(/^http/, "ws"));
    socket.onopen = () => {
      for (const message of this.#unsent.splice(0)) socket.send(message);
    };
    socket.onmessage = ({ data }) => {
      if (--this.#unanswered === 0) this.#idle = setTimeout(() => this.#forget(socket), IDLE_MS);
      this.#onReply(JSON.parse(data));
    };
    socket.onclose = ({ code }) => {
      const broken = this.#unanswered > 0;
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
    this.#unanswered = 0;
  }
}
