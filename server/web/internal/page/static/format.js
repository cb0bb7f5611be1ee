// Formats numbers, durations and messages for people to read.

/** @param {number} n */
export const number = (n) => Math.round(n).toLocaleString("en");

/**
 * @param {number} n
 * @param {string} noun
 */
export const count = (n, noun) => `${number(n)} ${noun}${Math.round(n) === 1 ? "" : "s"}`;

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 1) return `${Math.max(1, Math.round(seconds * 1000))} ms`;
  if (seconds < 120) return `${Number(seconds.toFixed(seconds < 10 ? 1 : 0))} s`;
  return `${number(seconds / 60)} min`;
}

/**
 * Makes a sentence of one of the server's messages.
 * @param {string} message
 */
export const asSentence = (message) =>
  message.replace(/^\p{Ll}(?=\p{Ll}*[ ,])/u, (first) => first.toUpperCase()).replace(/\.?$/, ".");

/**
 * Turns OVERLAP_PREFER_OLD, with the prefix OVERLAP_, into prefer-old.
 * @param {string} value
 * @param {string} prefix
 */
export const enumLabel = (value, prefix) => value.slice(prefix.length).toLowerCase().replaceAll("_", "-");
