// The API key. It is kept for as long as the tab is open, and is never put in a URL.

import { byId, say } from "./dom.js";

const STORED = "tarry.apiKey";

const form = byId("key-form", HTMLFormElement);
const input = byId("key", HTMLInputElement);
const note = byId("key-note", HTMLElement);

/** A browser may deny storage, and the key then lasts until the page is left. */
function storage() {
  try {
    return sessionStorage;
  } catch {
    return undefined;
  }
}

class ApiKey {
  #secret = storage()?.getItem(STORED) ?? "";
  /** What is wrong with the key, as far as is known. */
  fault = "";
  onChange = () => {};

  constructor() {
    input.value = this.#secret;
    form.onsubmit = (event) => {
      event.preventDefault();
      this.#secret = input.value.trim();
      storage()?.setItem(STORED, this.#secret);
      this.#show("Checking the key.", false);
      this.onChange();
    };
  }

  /** The key, with what no header can carry made into something that no key can have. */
  get #sent() {
    return this.#secret.replace(/[^!-~]/g, "? ?");
  }

  /** @returns {Record<string, string>} */
  get headers() {
    return this.#secret ? { Authorization: `Bearer ${this.#sent}` } : {};
  }

  /** A WebSocket's, which take the place of headers. */
  get protocols() {
    const encoded = btoa(this.#sent).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
    return this.#secret ? ["tarry", `bearer.${encoded}`] : [];
  }

  /** @param {string | undefined} name the key's, or nothing if the server has no keys */
  accepted(name) {
    this.#show(`Using the key “${name}”.`, false);
    form.hidden = name === undefined;
  }

  /** @param {number} status that of a request with the key */
  refused(status) {
    this.#show(status === 400 ? "This server needs an API key." : "This API key is not valid.", true);
    form.hidden = false;
  }

  /**
   * @param {string} message
   * @param {boolean} bad
   */
  #show(message, bad) {
    this.fault = bad ? message : "";
    input.ariaInvalid = `${bad && this.#secret !== ""}`;
    note.className = bad ? "note error" : "note";
    say(note, message);
  }
}

export const apiKey = new ApiKey();
