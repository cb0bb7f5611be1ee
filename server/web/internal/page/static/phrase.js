// Translates as the user types: each change is an urgent request, and the server keeps the latest.

import { retry } from "./api.js";
import { connection } from "./connection.js";
import { paragraphsLeft } from "./document.js";
import { byId } from "./dom.js";
import { asFailure } from "./failure.js";
import { glossary } from "./glossary.js";
import { apiKey } from "./key.js";
import { choose, chosenPair, isServed, languages } from "./languages.js";
import { render, selectTranslation } from "./phrase-view.js";
import { keepValue } from "./storage.js";
import { Store } from "./store.js";
import { failureOf, Stream } from "./stream.js";

/** @typedef {import("./connection.js").Pair} Pair */
/** @typedef {Pair & {text: string}} Query */
/**
 * A draft is the translation of the same phrase as it was a few keys ago. It is shown dimmed, and cannot be copied.
 * @typedef {{kind: "empty"}
 *   | {kind: "waiting"}
 *   | {kind: "translating", query: Query, draft: string}
 *   | {kind: "translated", query: Query, reply: import("./stream.js").Reply, passed: number, copy?: "done" | "denied"}
 *   | {kind: "failed", failure: import("./failure.js").Failure}
 * } State
 */

/** A change of more characters than this counts as a new phrase, not as an edit. */
const MAX_EDIT = 100;
/** An error stays for this long into the next attempt, so that it does not flicker if that fails too. */
const ERROR_LINGER_MS = 1000;

const phrase = new Store(/** @type {State} */ ({ kind: "empty" }));
const input = byId("phrase", HTMLTextAreaElement);
const stream = new Stream();

/** @type {{typed: string, pair: Pair} | undefined} What a swap has replaced, until the phrase or the pair changes again. */
let beforeSwap;

export function startPhrase() {
  keepValue(input);
  input.oninput = () => {
    beforeSwap = undefined;
    void translate();
  };
  byId("copy", HTMLButtonElement).onclick = copy;
  byId("swap", HTMLButtonElement).onclick = swap;

  phrase.subscribe(redraw);
  connection.subscribe(redraw);
  languages.subscribe(() => {
    beforeSwap = undefined;
  });
  apiKey.subscribe(() => stream.close()); // A socket keeps the key that it was opened with.
  for (const store of [apiKey, languages, glossary]) store.subscribe(translate);
}

const redraw = () => render(phrase.state, swappedPair() !== undefined);

async function translate() {
  const previous = phrase.state;
  const task = phrase.begin();
  const pair = chosenPair();
  const text = input.value.toWellFormed();
  if (!text.trim() || !pair || glossary.state.kind === "reading") {
    stream.cancelAll();
    return task.set({ kind: text.trim() ? "waiting" : "empty" });
  }

  // Keep-latest lets the running version finish, which is of no use if this is another phrase.
  const query = { ...pair, text };
  const draft = draftFor(query, previous);
  if (draft === undefined) stream.cancelAll();
  task.set({ kind: "translating", query, draft: draft ?? "" });
  await retry(task.signal, () => attempt(query, task));
}

/**
 * Returns what may be shown until a query is answered, or nothing if the query is not an edit of the previous one.
 * @param {Query} query
 * @param {State} previous
 */
function draftFor({ text, source, target }, previous) {
  if (previous.kind !== "translating" && previous.kind !== "translated") return undefined;
  const old = previous.query;
  if (Math.abs(text.length - old.text.length) > MAX_EDIT || source !== old.source || target !== old.target) return undefined;
  return previous.kind === "translating" ? previous.draft : (previous.reply.text ?? "");
}

/**
 * Sends the query once, and reports whether that has settled it.
 * @param {Query} query
 * @param {import("./store.js").Task<State>} task
 */
async function attempt(query, { set }) {
  const showDraft = (/** @type {string} */ draft) => set({ kind: "translating", query, draft });
  const linger = phrase.state.kind === "failed" ? setTimeout(showDraft, ERROR_LINGER_MS, "") : 0;
  const terms = glossary.state.kind === "ready" ? glossary.state.terms : [];
  try {
    const submit = { ...query, terms, patience: -1, key: "phrase", overlap: "OVERLAP_KEEP_LATEST" };
    const reply = await stream.translate(submit, showDraft);
    if (reply.error) throw failureOf(reply);
    set({ kind: "translated", query, reply, passed: paragraphsLeft() });
    return true;
  } catch (error) {
    const failure = asFailure(error);
    set({ kind: "failed", failure });
    return !failure.isTransient;
  } finally {
    clearTimeout(linger);
  }
}

async function copy() {
  const { state } = phrase;
  if (state.kind !== "translated") return;
  let isCopied = true;
  try {
    await navigator.clipboard.writeText(state.reply.text ?? "");
  } catch {
    isCopied = false;
    selectTranslation();
  }
  if (phrase.state === state) phrase.set({ ...state, copy: isCopied ? "done" : "denied" });
}

/** Returns the pair that a swap would choose, or nothing if there is none that is served. */
function swappedPair() {
  if (beforeSwap) return beforeSwap.pair;
  const { state } = phrase;
  const pair = chosenPair();
  const detected = state.kind === "translated" && state.reply.model ? state.reply.source : undefined;
  const source = pair?.source === "auto" ? detected : pair?.source;
  const swapped = pair && source ? { source: pair.target, target: source } : undefined;
  return swapped && isServed(swapped) ? swapped : undefined;
}

/** Swaps the languages, and makes the translation the phrase. A second swap puts back what was typed. */
function swap() {
  const { state } = phrase;
  const pair = chosenPair();
  const swapped = swappedPair();
  if (!pair || !swapped) return;
  const undo = beforeSwap ? undefined : { typed: input.value, pair };
  input.value = beforeSwap?.typed ?? (state.kind === "translated" ? (state.reply.text ?? "") : input.value);
  choose(swapped);
  beforeSwap = undo;
  redraw();
}
