// The document's state, from its choice to its download.

import { startCompose } from "./compose.js";
import { connection, lacksEngine } from "./connection.js";
import { chosenEncoding, render } from "./document-view.js";
import { onSingleClick } from "./dom.js";
import { asFailure, Failure } from "./failure.js";
import { fileName } from "./format.js";
import { glossary } from "./glossary.js";
import { apiKey } from "./key.js";
import { chooseEnglish, chosenPair } from "./languages.js";
import { Store } from "./store.js";
import { announce } from "./tabs.js";
import { send } from "./upload.js";

/** @typedef {import("./translation.js").Translation} Translation */
/** @typedef {import("./upload.js").Upload} Upload */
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
  startCompose((file) => offer({ name: fileName(file), file }), report, dropProblem);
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
  dropOldCauses();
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

/** Drops the problem with its offer to try again, which after an edit would send the old text. */
const dropProblem = () => store.set({ ...store.state, problem: undefined });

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

/** Takes the cause out of a problem once it may no longer be true. The offer to try again stays. */
function dropOldCauses() {
  /** @param {(failure: Failure) => boolean} isOver */
  const drop = (isOver) => {
    const { problem } = store.state;
    if (problem?.failure && isOver(problem.failure)) store.set({ ...store.state, problem: { ...problem, failure: undefined } });
  };
  connection.watch(
    ({ kind }) => kind,
    (kind) => drop((failure) => failure.isAboutConnection && ["connecting", "online"].includes(kind)),
  );
  connection.watch(lacksEngine, (lacks) =>
    drop((failure) => failure.isAboutEngine && !lacks && connection.state.kind === "online"),
  );
  glossary.subscribe(() => drop(({ code }) => code === "bad_glossary"));
  apiKey.subscribe(() => store.state.problem?.upload || dropProblem()); // A refusal may have been for the old key's rate.
}
