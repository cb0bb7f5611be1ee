// Draws the document's panel.

import { describeDelay, describeRate } from "./connection.js";
import { byId, setText } from "./dom.js";
import { count, duration, number, sentences } from "./format.js";
import { guessNote, languageName } from "./names.js";
import { renderParagraphs, visitFlagged } from "./paragraphs.js";

/** @typedef {import("./document.js").State} State */
/** @typedef {import("./translation.js").Translation} Translation */

const panel = byId("document", HTMLElement);
const subject = byId("document-subject", HTMLElement);
const compose = byId("compose", HTMLElement);
const watch = byId("watch", HTMLElement);
const progress = byId("progress", HTMLProgressElement);
const note = byId("document-note", HTMLElement);
const announcement = byId("document-announcement", HTMLElement);
const problemBox = byId("problem", HTMLElement);
const error = byId("document-error", HTMLElement);
const encoding = byId("encoding", HTMLSelectElement);
const retry = byId("retry", HTMLButtonElement);
const flags = byId("flags", HTMLElement);
const flagCount = byId("flag-count", HTMLElement);
const cancel = byId("cancel", HTMLButtonElement);
const back = byId("back", HTMLButtonElement);
const download = byId("download", HTMLButtonElement);

const flagAnnouncement = byId("flag-announcement", HTMLElement);
byId("flag-next", HTMLButtonElement).onclick = () => setText(flagAnnouncement, visitFlagged(1));
byId("flag-previous", HTMLButtonElement).onclick = () => setText(flagAnnouncement, visitFlagged(-1));

export const chosenEncoding = () => encoding.value;

/** @param {State} state */
export function render(state) {
  const focused = document.activeElement;
  const translation = "translation" in state ? state.translation : undefined;
  const isBusy = state.kind === "sending" || state.kind === "running";
  compose.hidden = state.kind !== "composing";
  watch.hidden = state.kind === "composing";
  setText(subject, translation ? describeSubject(translation) : "");

  renderParagraphs(translation);
  if (translation) progress.value = translation.finished.length / translation.total;
  else progress.removeAttribute("value");
  flags.hidden = !translation?.flagged;
  setText(flagCount, translation?.flagged ? `${count(translation.flagged, "sentence")} to check` : "");

  setText(note, describe(state));
  // A count that changes with every paragraph is not announced.
  setText(announcement, isBusy ? `Translating ${state.upload.name}` : sentences(describe(state), flagCount.textContent));
  cancel.hidden = !isBusy;
  back.hidden = state.kind !== "ended";
  download.hidden = state.kind !== "ended" || !state.translation.canDownload;
  setText(download, translation?.isPartial ? "Download the part" : "Download");

  renderProblem(state.problem);
  // The focus goes to no button, so that a second Enter does nothing.
  if (focused instanceof HTMLElement && panel.contains(focused) && focused.closest("[hidden]")) {
    byId(state.kind === "composing" ? "pasted" : "paragraphs", HTMLElement).focus({ preventScroll: true });
  }
}

/** @type {State["problem"]} */
let shownProblem;

/** @param {State["problem"]} problem */
function renderProblem(problem) {
  setText(error, problem ? sentences(problem.message, problem.failure?.message) : "");
  problemBox.className = problem ? "problem" : "visually-hidden";
  encoding.hidden = problem?.failure?.code !== "bad_encoding";
  retry.hidden = !problem?.upload;
  if (problem && problem.message !== shownProblem?.message) problemBox.scrollIntoView({ block: "nearest" });
  shownProblem = problem;
}

/**
 * Names a translation's own languages, since those that are chosen may have changed.
 * @param {Translation} translation
 */
const describeSubject = ({ name, outline, pair }) => `${name}, ${languageName(outline.source)} to ${languageName(pair.target)}`;

/** @param {State} state */
function describe(state) {
  if (state.kind === "composing") return "";
  if (state.kind === "sending") return sentences(`Sending ${state.upload.name}…`, describeDelay());
  const { finished, failed, total, outline, pair, canDownload, charactersLeft } = state.translation;
  const guess = pair.source === "auto" && guessNote(outline.source, outline.source_confidence ?? 0);
  if (state.kind === "running") {
    const delay = describeDelay({ source: outline.source, target: pair.target });
    return sentences(`${number(finished.length)} of ${count(total, "paragraph")}.`, delay || describeRate(charactersLeft), guess);
  }
  const how = { finished: `Finished in ${duration(state.seconds)}`, cancelled: "Cancelled", stopped: "Stopped" }[state.outcome];
  const translated = finished.length - failed;
  let rest = translated < total ? "The rest stays as it was." : "";
  if (!canDownload) rest = outline.needs_file ? "This kind of file can be saved only once it is finished." : "";
  return sentences(`${how}: ${number(translated)} of ${count(total, "paragraph")} translated.`, rest, guess);
}
