// Languages' names. They come from the browser, since an error may be about a language that is not served.

const english = new Intl.DisplayNames("en", { type: "language", languageDisplay: "standard", fallback: "none" });

/** @type {Map<string, string>} The server's names, for languages that the browser does not know. */
export const serverNames = new Map();

/** @param {string} code */
export function languageName(code) {
  try {
    return english.of(code) ?? serverNames.get(code) ?? code;
  } catch {
    return serverNames.get(code) ?? code; // The browser takes it for no language tag.
  }
}

/**
 * Returns a language's name in itself, or nothing if the browser does not know it.
 * @param {string} code
 */
export function ownName(code) {
  try {
    const isKnown = Intl.DisplayNames.supportedLocalesOf(code).length > 0;
    return (isKnown && new Intl.DisplayNames(code, { type: "language", fallback: "none" }).of(code)) || "";
  } catch {
    return "";
  }
}

/** A detected language is called a guess if its probability is lower than this. */
const SURE = 0.8;

/**
 * Returns a sentence that says that a detected language is a guess, or nothing if it is not.
 * @param {string} code
 * @param {number} confidence
 */
export const guessNote = (code, confidence) =>
  confidence < SURE ? `${languageName(code)} is only a guess. If it is wrong, choose the language under From.` : "";
