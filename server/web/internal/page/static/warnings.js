import { asSentence } from "./format.js";

/** @type {Record<string, string>} The wording for each code that means only one thing. */
const WORDING = {
  number_changed: "A number may have changed.",
  omission: "Part of it may be missing.",
  low_confidence: "The model was unsure of its words.",
  wrong_language: "The original does not look like the language under From.",
  fragmented: "It was translated in pieces, so it may read badly.",
  missing_characters: "Characters that the model cannot read were left out.",
  cut_short: "The translation ran on, and was cut short.",
};

/**
 * Returns a sentence for each warning that puts a translation in doubt.
 * @param {string[]} messages the server's, which are shown for the other codes
 * @param {string[]} codes
 */
export function describeWarnings(messages, codes) {
  const all = messages.flatMap((message, i) =>
    codes[i] === "patience_raised" ? [] : (WORDING[codes[i]] ?? asSentence(message)),
  );
  return [...new Set(all)];
}
