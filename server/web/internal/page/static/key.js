// The API key. It is kept for as long as the tab is open, and is never put in a URL.

import { load, save } from "./storage.js";
import { Store } from "./store.js";

export const apiKey = new Store(load("sessionStorage", "apiKey"));
apiKey.subscribe((secret) => save("sessionStorage", "apiKey", secret));

/** Returns the key as it is sent. A character that a header cannot carry is replaced, in a way that makes the key invalid. */
const headerSafe = () => apiKey.state.replace(/[^!-~]/g, "? ?");

/** @returns {Record<string, string>} */
export const keyHeaders = () => (apiKey.state ? { Authorization: `Bearer ${headerSafe()}` } : {});

/** Returns the subprotocols that carry the key on a WebSocket, which cannot have headers. */
export function keyProtocols() {
  const encoded = btoa(headerSafe()).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return apiKey.state ? ["tarry", `bearer.${encoded}`] : [];
}
