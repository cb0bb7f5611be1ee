// Formats numbers, times and messages for people to read.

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

/** @param {number} bytes */
export function size(bytes) {
  const [unit, scale] = bytes < 1e6 ? ["kB", 1e3] : ["MB", 1e6];
  return `${(bytes / scale).toLocaleString("en", { maximumFractionDigits: 1, roundingMode: "floor" })} ${unit}`;
}

/**
 * Formats a timestamp in local time, with its year unless that is the current one.
 * @param {string} timestamp
 */
export function dateTime(timestamp) {
  const date = new Date(timestamp);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return date
    .toLocaleString("en-GB", { year, month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" })
    .replaceAll(" ", "\u00A0");
}

/**
 * Returns a file's name without controls of direction, which would turn the words after it around, and without double quotes,
 * which a form would send as %22.
 * @param {File} file
 */
export const fileName = (file) => file.name.replace(/[\p{Bidi_Control}"]/gu, "");

/**
 * Makes a sentence of one of the server's messages.
 * @param {string} message
 */
export const asSentence = (message) =>
  message.replace(/^\p{Ll}(?=\p{Ll}*[ ,])/u, (first) => first.toUpperCase()).replace(/\.?$/, ".");

/**
 * Joins the sentences that are there.
 * @param {...(string | false | undefined)} all
 */
export const sentences = (...all) => all.filter(Boolean).join(" ");

/**
 * Turns OVERLAP_PREFER_OLD, with the prefix OVERLAP_, into prefer_old.
 * @param {string} value
 * @param {string} prefix
 */
export const enumName = (value, prefix) => value.slice(prefix.length).toLowerCase();
