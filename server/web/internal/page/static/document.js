// Sends a document, and follows its translation.

import { jsonLines, post, request } from "./api.js";
import { startCompose } from "./compose.js";
import { connection } from "./connection.js";
import { chosenEncoding, render } from "./document-view.js";
import { onSingleClick } from "./dom.js";
import { asFailure, Failure } from "./failure.js";
import { glossary } from "./glossary.js";
import { chooseEnglish, chosenPair } from "./languages.js";
import { guessNote } from "./names.js";
import { Store } from "./store.js";
import { announce, hasFreeConnection, MAX_DOCUMENTS } from "./tabs.js";
import { Translation } from "./translation.js";

/** @typedef {{name: string, file?: File, encoding?: string}} Upload Without a file, it is the server's sample. */
/** @typedef {{message: string, failure?: Failure, upload?: Upload}} Problem With an upload, that can be tried again. */
/** @typedef {"finished" | "cancelled" | "stopped"} Outcome */
/**
 * @typedef {{kind: "composing", problem?: Problem}
 *   | {kind: "ended", translation: Translation, outcome: Outcome, seconds: number, isSaved: boolean, problem?: Problem}
 * } Idle
 */
/**
 * The previous state comes back if the server does not take the new document.
 * @typedef {Idle
 *   | {kind: "sending", upload: Upload, previous: Idle, problem?: Problem}
 *   | {kind: "running", upload: Upload, translation: Translation, start: number, problem?: Problem}
 * } State
 */

const store = new Store(/** @type {State} */ ({ kind: "composing" }));

export function startDocument() {
  startCompose((file) => offer({ name: file.name, file }), report);
  onSingleClick("sample", () => {
    if (chooseEnglish() || !chosenPair()) offer({ name: "sample.txt" });
    else report("The sample is in English, which this server does not translate from.");
  });
  onSingleClick("retry", tryAgain);
  onSingleClick("cancel", () => end("cancelled"));
  onSingleClick("back", () => mayDiscard() && store.set({ kind: "composing" }));
  onSingleClick("download", download);
  addEventListener("beforeunload", (event) => hasUnsavedWork(store.state) && event.preventDefault());

  store.subscribe(render);
  store.watch(isBusy, announce);
  connection.subscribe(() => render(store.state));
  connection.watch(({ kind }) => kind, dropOldFailure);
  stopAtRestart();
}

/** Returns how much of the user's document is still to be translated. */
export const paragraphsLeft = () => (store.state.kind === "running" ? store.state.translation.left : 0);

const isBusy = (/** @type {State} */ { kind }) => kind === "sending" || kind === "running";

/**
 * @param {State} state
 * @returns {boolean}
 */
function hasUnsavedWork(state) {
  if (state.kind === "sending") return hasUnsavedWork(state.previous);
  if (state.kind === "running") return state.upload.file !== undefined;
  return state.kind === "ended" && !state.isSaved && state.translation.canDownload;
}

function mayDiscard() {
  const { state } = store;
  if (state.kind !== "ended" || !hasUnsavedWork(state)) return true;
  return confirm(`You have not downloaded the translation of “${state.translation.name}”. Discard it?`);
}

const report = (/** @type {string} */ message) => store.set({ ...store.state, problem: { message } });

/** @param {Upload} upload */
function offer(upload) {
  if (isBusy(store.state)) report("Cancel this document before you start another.");
  else if (mayDiscard()) void translate(upload);
}

function tryAgain() {
  const { upload, failure } = store.state.problem ?? {};
  if (upload) void translate(failure?.code === "bad_encoding" ? { ...upload, encoding: chosenEncoding() } : upload);
}

function download() {
  const { state } = store;
  if (state.kind !== "ended") return;
  state.translation.download();
  store.set({ ...state, isSaved: true });
}

/** @param {Upload} upload */
async function translate(upload) {
  const { state } = store;
  if (state.kind === "sending" || state.kind === "running") return;
  const { signal, set } = store.begin();
  const start = performance.now();
  set({ kind: "sending", upload, previous: { ...state, problem: undefined } });
  try {
    const { translation, lines } = await send(upload, signal);
    set({ kind: "running", upload, translation, start });
    for await (const line of lines) {
      if (line.error) throw new Failure(line, line.error);
      translation.add(line);
      set(store.state);
    }
    if (translation.left > 0 || !translation.canDownload) throw new Failure({ code: "disconnected" });
    if (!signal.aborted) end("finished");
  } catch (error) {
    if (!signal.aborted) end("stopped", asFailure(error));
  }
}

/**
 * Returns the translation before its first paragraph, and the lines that follow. It throws if there is nothing to translate.
 * @param {Upload} upload
 * @param {AbortSignal} signal
 */
async function send({ name, file, encoding = "" }, signal) {
  if (!chosenPair()) throw new Failure({ code: "no_languages" });
  if (!hasFreeConnection()) throw new Failure({ code: "too_many_tabs", limit: MAX_DOCUMENTS });
  const terms = await readyTerms();
  const pair = /** @type {import("./connection.js").Pair} */ (chosenPair()); // It may have changed, along with the terms.

  const body = new FormData();
  body.set("file", file ?? (await (await request("page/sample.txt", { signal })).blob()), name);
  // The sample bypasses the cache, or it would finish before a phrase could pass it.
  const fields = { ...pair, encoding, terms: JSON.stringify(terms), no_cache: `${!file}` };
  for (const [field, value] of Object.entries(fields)) body.set(field, value);
  const lines = jsonLines(await post("v1/document", body, signal));

  /** @type {import("./translation.js").Outline | undefined} */
  const outline = (await lines.next()).value?.outline;
  if (!outline) throw new Failure({ code: "disconnected" });
  if (outline.paragraphs.length === 0) throw new Failure({ code: "no_text" });
  if (outline.same_language) {
    throw new Failure(
      { code: "same_language", language: outline.source },
      guessNote(outline.source, outline.source_confidence ?? 0),
    );
  }
  return { translation: new Translation(name, pair, outline), lines };
}

/** Returns the glossary's terms once it has been read. A glossary that is only for other languages is no obstacle. */
async function readyTerms() {
  const state = await glossary.until(({ kind }) => kind !== "reading");
  if (state.kind === "unusable" && state.failure.code !== "no_column") {
    throw state.failure.isTransient ? state.failure : new Failure({ code: "bad_glossary" });
  }
  return state.kind === "ready" ? state.terms : [];
}

/**
 * Ends the request, if there is one.
 * @param {Outcome} outcome
 * @param {Failure} [failure]
 */
function end(outcome, failure) {
  const { state } = store;
  if (state.kind !== "sending" && state.kind !== "running") return;
  const { set } = store.begin();
  const { upload } = state;
  const headline = `“${upload.name}” was not ${state.kind === "sending" ? "translated" : "finished"}.`;
  const problem = failure && { message: headline, failure, upload: failure.isCurable ? upload : undefined };
  if (state.kind === "sending") return set({ ...state.previous, problem });
  const seconds = (performance.now() - state.start) / 1000;
  set({ kind: "ended", translation: state.translation, outcome, seconds, isSaved: !upload.file, problem });
}

/** Takes the cause out of a problem once the key has changed or the server is back, since it may no longer be true. */
function dropOldFailure() {
  const { state } = store;
  const isOver = ["connecting", "online"].includes(connection.state.kind);
  if (isOver && state.problem?.failure?.isAboutConnection)
    store.set({ ...state, problem: { ...state.problem, failure: undefined } });
}

/** Stops a document whose server has been replaced. If the old one's machine vanished, nothing would ever close the request. */
function stopAtRestart() {
  /** @type {{started: string, translation?: Translation} | undefined} */
  let last;
  connection.subscribe((state) => {
    if (state.kind !== "online") return;
    const translation = store.state.kind === "running" ? store.state.translation : undefined;
    const isOrphaned = translation && translation === last?.translation && last.started !== state.status.started;
    last = { started: state.status.started, translation };
    if (isOrphaned) end("stopped", new Failure({ code: "restarted" }));
  });
}
