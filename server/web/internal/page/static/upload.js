// Sends a document, with the languages and the glossary as they are chosen.

import { getText, jsonLines, post } from "./api.js";
import { Failure } from "./failure.js";
import { glossary } from "./glossary.js";
import { chosenPair } from "./languages.js";
import { guessNote } from "./names.js";
import { hasFreeConnection, MAX_DOCUMENTS } from "./tabs.js";
import { Translation } from "./translation.js";

/** @typedef {{name: string, file?: File, encoding?: string}} Upload Without a file, it is the server's sample. */

/**
 * Returns the translation before its first paragraph, and the lines that follow. It throws if there is nothing to translate.
 * @param {Upload} upload
 * @param {AbortSignal} signal
 */
export async function send({ name, file, encoding = "" }, signal) {
  if (!chosenPair()) throw new Failure({ code: "no_languages" });
  if (!hasFreeConnection()) throw new Failure({ code: "too_many_tabs", limit: MAX_DOCUMENTS });
  const terms = await readyTerms();
  const pair = /** @type {import("./connection.js").Pair} */ (chosenPair()); // It may have changed, along with the terms.

  const body = new FormData();
  body.set("file", file ?? new Blob([await getText("page/sample.txt", signal)]), name);
  // The sample bypasses the cache, or it would finish before a phrase could pass it.
  const fields = { ...pair, encoding, terms: JSON.stringify(terms), no_cache: `${!file}` };
  for (const [field, value] of Object.entries(fields)) body.set(field, value);
  const lines = jsonLines(await post("v1/document", body, signal));

  /** @type {import("./translation.js").Outline | undefined} */
  const outline = (await lines.next()).value?.outline;
  if (!outline) throw new Failure({ code: "disconnected" });
  if (outline.paragraphs.length === 0) throw new Failure({ code: "no_text" });
  const { source, source_confidence = 0, same_language } = outline;
  if (same_language) throw new Failure({ code: "same_language", language: source }, guessNote(source, source_confidence));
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
