// The glossary, typed or from a file. The server reads it, for the chosen pair.

import { post, readJSON, retry, sleep } from "./api.js";
import { byId, onSingleClick, setText } from "./dom.js";
import { asFailure } from "./failure.js";
import { count, fileName } from "./format.js";
import { apiKey } from "./key.js";
import { chosenPair, languages } from "./languages.js";
import { load, save } from "./storage.js";
import { Store } from "./store.js";

/** @typedef {{source: string, target: string, language?: string}} Term */
/**
 * While there is a file, the typed text is hidden and does not count.
 * @typedef {{file?: File} & (
 *   | {kind: "none"}
 *   | {kind: "reading"}
 *   | {kind: "ready", terms: Term[]}
 *   | {kind: "unusable", failure: import("./failure.js").Failure}
 * )} State
 */

/** How long typing must pause before the text is read. A row that is half typed is often malformed. */
const TYPING_PAUSE_MS = 400;

/** @type {Store<State>} */
export const glossary = new Store(/** @type {State} */ ({ kind: "none" }));

const toggle = byId("glossary-toggle", HTMLButtonElement);
const badge = byId("glossary-badge", HTMLElement);
const panel = byId("glossary", HTMLElement);
const typed = byId("terms", HTMLTextAreaElement);
const chooser = byId("glossary-file", HTMLInputElement);
const choose = byId("glossary-choose", HTMLButtonElement);
const remove = byId("glossary-remove", HTMLButtonElement);
const note = byId("glossary-note", HTMLElement);
const error = byId("glossary-error", HTMLElement);

/** The first row that the page last wrote into the empty field. */
let offered = "";

export function startGlossary() {
  typed.value = load("sessionStorage", "glossary");
  typed.oninput = () => read(undefined, TYPING_PAUSE_MS);
  toggle.onclick = () => setOpen(toggle.ariaExpanded !== "true");
  choose.onclick = () => chooser.click();
  chooser.onchange = () => {
    if (chooser.files?.length) void read(chooser.files[0]);
    chooser.value = "";
  };
  onSingleClick("glossary-remove", () => {
    if (!glossary.state.file) typed.value = "";
    offerHeader();
    void read(undefined);
    choose.focus();
  });
  glossary.subscribe(render);
  languages.subscribe(offerHeader);
  languages.subscribe(() => read(glossary.state.file));
  apiKey.subscribe(() => read(glossary.state.file));
}

/** @param {boolean} isOpen */
function setOpen(isOpen) {
  panel.hidden = !isOpen;
  toggle.ariaExpanded = `${isOpen}`;
}

/** Writes the first row for the chosen pair into the field, unless the user has typed there. */
function offerHeader() {
  if (typedText()) return;
  const { source, target } = chosenPair() ?? { source: "en", target: "de" };
  const guess = target === "en" ? "de" : "en";
  offered = `${source === "auto" ? guess : source},${target}\n`;
  typed.value = offered;
}

/** Returns what the user has typed. The first row that the page has offered does not count by itself. */
const typedText = () => ([offered.trim(), ""].includes(typed.value.trim()) ? "" : typed.value);

/**
 * @param {File | undefined} file
 * @param {number} [pause] in milliseconds
 */
async function read(file, pause = 0) {
  const { signal, set } = glossary.begin();
  const pair = chosenPair();
  save("sessionStorage", "glossary", typedText());
  if (!file && !typedText()) {
    if (glossary.state.kind !== "none") set({ kind: "none" });
    return;
  }
  set({ kind: "reading", file });
  if (!pair) return;
  const body = file ?? new Blob([typed.value]);
  await sleep(pause);
  await retry(signal, async () => {
    try {
      const response = await post(`page/glossary?${new URLSearchParams(pair)}`, body, signal);
      set({ kind: "ready", file, terms: await readJSON(response) });
      return true;
    } catch (thrown) {
      const failure = asFailure(thrown);
      set({ kind: "unusable", file, failure });
      return !failure.isTransient;
    }
  });
}

/** @param {State} state */
function render(state) {
  const summary = {
    none: "",
    reading: "…",
    unusable: "not used",
    ready: state.kind === "ready" ? count(state.terms.length, "term") : "",
  };
  setText(badge, summary[state.kind]);
  badge.className = `tag ${state.kind === "unusable" ? "bad" : "patient"}`;
  badge.hidden = state.kind === "none";
  typed.hidden = state.file !== undefined;
  remove.hidden = state.kind === "none";
  setText(note, state.file ? `From the file “${fileName(state.file)}”.` : "Type the terms, or load a CSV or TSV file.");
  setText(error, state.kind === "unusable" ? `The glossary is not used. ${state.failure.message}` : "");
}
