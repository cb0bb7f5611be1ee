// The connection: whether the server answers and accepts the key, and what it last said of itself.

import { get, sleep } from "./api.js";
import { byId, setText } from "./dom.js";
import { asFailure } from "./failure.js";
import { number } from "./format.js";
import { apiKey } from "./key.js";
import { languageName } from "./names.js";
import { Store } from "./store.js";

/** @typedef {{requests: string, sentences: string, seconds: number}} Tally */
/** @typedef {{source: string, target: string}} Pair */
/**
 * @typedef {object} Worker
 * @property {string} name
 * @property {boolean} live
 * @property {boolean} remote
 * @property {string[]} models
 * @property {number} slots
 * @property {number} expressSlots
 * @property {number} reservedSlots
 * @property {number} busySlots
 * @property {string} backend
 * @property {string} kernel
 */
/**
 * The fields of tarry.v1.GetStatusResponse that the page uses.
 * @typedef {object} Status
 * @property {string} started
 * @property {number} waiting
 * @property {number} waitingUrgent
 * @property {number} running
 * @property {boolean} draining
 * @property {Worker[]} workers
 * @property {Pair[]} fetching
 * @property {string} sentencesTranslated
 * @property {string} cacheHits
 * @property {Tally} translatedUrgent
 * @property {Tally} translatedOther
 * @property {boolean} apiKeyRequired
 * @property {{name: string, minPatience: number, rate: number, rateLeft: number, admin: boolean}} [rights]
 */
/**
 * isKeyRequired is what the server last said, so that the key's form stays while it says nothing.
 * @typedef {{isKeyRequired: boolean} & (
 *   | {kind: "connecting"}
 *   | {kind: "offline", failure: import("./failure.js").Failure}
 *   | {kind: "refused", failure: import("./failure.js").Failure}
 *   | {kind: "online", status: Status}
 * )} State
 */

const POLL_MS = 1000;

/** @type {Store<State>} */
export const connection = new Store(/** @type {State} */ ({ kind: "connecting", isKeyRequired: false }));

const tag = byId("server", HTMLElement);
const tagline = byId("tagline", HTMLElement);
const urgentTag = byId("phrase-tag", HTMLElement);
const form = byId("key-form", HTMLFormElement);
const input = byId("key", HTMLInputElement);
const note = byId("key-note", HTMLElement);

export function startConnection() {
  input.value = apiKey.state;
  form.onsubmit = (event) => {
    event.preventDefault();
    apiKey.set(input.value.trim());
  };
  connection.subscribe(render);
  apiKey.subscribe(connect);
  document.addEventListener("visibilitychange", connect);
}

/** Forgets what the server has said, and polls it for as long as the page is visible. */
async function connect() {
  const { signal, set } = connection.begin();
  set({ kind: "connecting", isKeyRequired: connection.state.isKeyRequired });
  while (!signal.aborted && !document.hidden) {
    set(await poll(signal));
    await sleep(POLL_MS);
  }
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<State>}
 */
async function poll(signal) {
  try {
    /** @type {Status} */
    const status = await get("v1/status", signal);
    return { kind: "online", status, isKeyRequired: status.apiKeyRequired };
  } catch (error) {
    const failure = asFailure(error);
    if (failure.isAboutKey) return { kind: "refused", failure, isKeyRequired: true };
    return { kind: "offline", failure, isKeyRequired: connection.state.isKeyRequired };
  }
}

/**
 * Reports whether the server says that one of its own engines is down, or that it has none.
 * @param {State} state
 */
export function lacksEngine(state) {
  if (state.kind !== "online") return false;
  const { workers } = state.status;
  return workers.some((w) => !w.remote && !w.live) || !workers.some((w) => w.live);
}

/**
 * Returns a sentence about what holds up a translation, or nothing if the server knows of nothing.
 * @param {Pair} [pair] whose source may be "auto"
 */
export function describeDelay({ source, target } = { source: "", target: "" }) {
  const { state } = connection;
  if (state.kind === "offline") return state.failure.message;
  if (state.kind !== "online") return "";
  // A pair may go through English.
  const needed = state.status.fetching.find((p) =>
    p.source === "en" ? p.target === target : [p.source, "auto"].includes(source) && [target, "en"].includes(p.target),
  );
  if (needed) return `The server is downloading its model for ${languageName(needed.source)} to ${languageName(needed.target)}.`;
  return state.status.workers.some((w) => w.live) ? "" : "The server is waiting for an engine.";
}

/**
 * Returns a sentence about the API key's rate, or nothing if that allows so many characters now.
 * @param {number} characters
 */
export function describeRate(characters) {
  const { state } = connection;
  const rights = state.kind === "online" ? state.status.rights : undefined;
  if (!rights?.rate || rights.rateLeft >= characters) return "";
  return `This API key may send ${number(rights.rate)} characters a minute, and has ${number(rights.rateLeft)} left.`;
}

/** @param {State} state */
function render(state) {
  const [label, tone] = describeServer(state);
  setText(tag, label);
  tag.className = `tag ${tone}`;

  const mayBeUrgent = state.kind === "online" && (state.status.rights?.minPatience ?? -1) < 0;
  setText(
    tagline,
    mayBeUrgent ? "Start a long document, then type a phrase and watch it go first." : "Translate a phrase or a document.",
  );
  urgentTag.hidden = !mayBeUrgent;

  form.hidden = !state.isKeyRequired;
  input.ariaInvalid = `${state.kind === "refused" && state.failure.code === "key_invalid"}`;
  note.className = state.kind === "refused" ? "note error" : "note";
  setText(note, describeKey(state, mayBeUrgent));
}

/**
 * @param {State} state
 * @returns {[label: string, tone: string]}
 */
function describeServer(state) {
  if (state.kind === "connecting") return ["Connecting", ""];
  if (state.kind === "refused") return ["No access", "bad"];
  if (state.kind === "offline") return [state.failure.message, state.failure.code === "starting" ? "urgent" : "bad"];
  const { draining, workers, fetching } = state.status;
  if (draining) return ["The server is shutting down.", "bad"];
  if (lacksEngine(state)) return [workers.some((w) => !w.remote) ? "An engine is restarting." : "No worker is there.", "urgent"];
  return fetching.length > 0 ? ["Downloading a model", "patient"] : ["Ready", "good"];
}

/**
 * @param {State} state
 * @param {boolean} mayBeUrgent
 */
function describeKey(state, mayBeUrgent) {
  if (!state.isKeyRequired) return "";
  switch (state.kind) {
    case "connecting":
      return "Checking the key…";
    case "offline":
      return "The key cannot be checked until the server answers.";
    case "refused":
      return state.failure.message;
    case "online":
      return `Using the key “${state.status.rights?.name}”.${mayBeUrgent ? "" : " It may not be urgent, so phrases wait their turn."}`;
  }
}
