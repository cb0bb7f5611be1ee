// The API key. It is kept for as long as the tab is open, and is never put in a URL.

import { byId, setText } from "./dom.js";

const STORAGE_KEY = "tarry.apiKey";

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
  #secret = storage()?.getItem(STORAGE_KEY) ?? "";
  /** What is wrong with the key, as far as is known. */
  error = "";
  onChange = () => {};

  constructor() {
    input.value = this.#secret;
    form.onsubmit = (event) => {
      event.preventDefault();
      this.#secret = input.value.trim();
      storage()?.setItem(STORAGE_KEY, this.#secret);
      this.#show("Checking the key.", false);
      this.onChange();
    };
  }

  /** The key as it is sent. A character that a header cannot carry is replaced, in a way that makes the key invalid. */
  get #headerSafe() {
    return this.#secret.replace(/[^!-~]/g, "? ?");
  }

  /** @returns {Record<string, string>} */
  get headers() {
    return this.#secret ? { Authorization: `Bearer ${this.#headerSafe}` } : {};
  }

  /** The subprotocols that carry the key on a WebSocket, which cannot have headers. */
  get protocols() {
    const encoded = btoa(this.#headerSafe).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
    return this.#secret ? ["tarry", `bearer.${encoded}`] : [];
  }

  /** @param {{apiKeyRequired: boolean, rights?: {name: string}}} status the server's answer to a request with the key */
  accepted({ apiKeyRequired, rights }) {
    this.#show(`Using the key “${rights?.name}”.`, false);
    form.hidden = !apiKeyRequired;
  }

  /** @param {number} status the HTTP status of a request with the key */
  refused(status) {
    this.#show(status === 400 ? "This server needs an API key." : "This API key is not valid.", true);
    form.hidden = false;
  }

  /**
   * @param {string} message
   * @param {boolean} isError
   */
  #show(message, isError) {
    this.error = isError ? message : "";
    input.ariaInvalid = `${isError && this.#secret !== ""}`;
    note.className = isError ? "note error" : "note";
    setText(note, message);
  }
}

export const apiKey = new ApiKey();
