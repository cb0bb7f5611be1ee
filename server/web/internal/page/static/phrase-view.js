// Draws the phrase's panel.

import { describeDelay } from "./connection.js";
import { byId, create, setEnabled, setText } from "./dom.js";
import { count, duration, enumName, sentences } from "./format.js";
import { chosenPair } from "./languages.js";
import { guessNote, languageName } from "./names.js";
import { describeWarnings } from "./warnings.js";

/** @typedef {import("./phrase.js").State} State */
/** @typedef {import("./stream.js").Reply} Reply */

const input = byId("phrase", HTMLTextAreaElement);
const output = byId("translation", HTMLOutputElement);
const note = byId("phrase-note", HTMLElement);
const warnings = byId("phrase-warnings", HTMLElement);
const copy = byId("copy", HTMLButtonElement);
const swap = byId("swap", HTMLButtonElement);
const error = byId("phrase-error", HTMLElement);

export const selectTranslation = () => getSelection()?.selectAllChildren(output);

/**
 * @param {State} state
 * @param {boolean} canSwap
 */
export function render(state, canSwap) {
  const pair = chosenPair();
  const translated = state.kind === "translated" ? state : undefined;
  input.lang = pair && pair.source !== "auto" ? pair.source : "";
  output.lang = pair?.target ?? "";
  output.ariaBusy = `${state.kind === "translating" || state.kind === "waiting"}`;
  setText(output, state.kind === "translating" ? state.draft : (translated?.reply.text ?? ""));

  setText(note, describe(state));
  note.classList.toggle("urgent", translated !== undefined && hasPassed(translated));
  const doubts = translated ? describeWarnings(translated.reply.warnings ?? [], codesOf(translated.reply)) : [];
  if (warnings.textContent !== doubts.join("")) warnings.replaceChildren(...doubts.map((doubt) => create("li", "", doubt)));
  setText(error, describeError(state));

  setText(copy, translated?.copy === "done" ? "Copied" : "Copy");
  setEnabled(copy, translated !== undefined);
  setEnabled(swap, canSwap);
  const whyNot =
    pair?.source === "auto" && !translated ? "The language is not known yet" : "The server cannot translate the other way";
  swap.title = canSwap ? "" : whyNot;
}

const codesOf = (/** @type {Reply} */ reply) => (reply.warningCodes ?? []).map((code) => enumName(code, "WARNING_CODE_"));

/** Reports whether the phrase went ahead of the user's document, because it was urgent. */
const hasPassed = (/** @type {{reply: Reply, passed: number}} */ { reply, passed }) =>
  passed > 0 && Boolean(reply.model) && !codesOf(reply).includes("patience_raised");

/** @param {State} state */
function describe(state) {
  switch (state.kind) {
    case "waiting":
      return chosenPair() ? "Reading the glossary…" : "Waiting for the server’s languages…";
    case "translating":
      return sentences("Translating…", describeDelay(state.query));
    case "translated":
      return describeAnswer(state);
    default:
      return "";
  }
}

/** @param {Extract<State, {kind: "translated"}>} state */
function describeAnswer(state) {
  const { source = "", sourceConfidence = 0, sameLanguage, model, queued, ran } = state.reply;
  const isDetected = state.query.source === "auto";
  const guess = isDetected && guessNote(source, sourceConfidence);
  if (sameLanguage && sourceConfidence > 0) {
    return sentences(`This seems to be in ${languageName(source)} already, so nothing was changed.`, guess);
  }
  if (!model) return "There is nothing to translate in this.";
  const from = isDetected ? ` from ${languageName(source)}` : "";
  const ahead = hasPassed(state) ? `, ahead of ${count(state.passed, "paragraph")} of your document` : "";
  return sentences(`Translated${from} in ${duration(parseFloat(queued) + parseFloat(ran))}${ahead}.`, guess);
}

/** @param {State} state */
function describeError(state) {
  if (state.kind === "failed") {
    return sentences(state.failure.message, state.failure.isTransient && !state.failure.isAboutKey && "Trying again…");
  }
  const isDenied = state.kind === "translated" && state.copy === "denied";
  return isDenied ? "The browser does not let this page copy. The translation is selected, so that you can." : "";
}
