// The last minute of the server's totals. The server gives only running totals, so the page keeps their differences.

import { SPAN } from "./chart.js";

/** @typedef {import("./connection.js").Status} Status */
/** @typedef {{requests: number, seconds: number}} Work */
/** @typedef {{time: number, status: Status}} Sample Times are in seconds. */
/** @typedef {{start: number, end: number, sentences: number, hits: number, urgent: Work, other: Work}} Interval */

/** Throughput is taken over up to this many intervals, since sentences finish in bursts. */
const SMOOTHING = 3;

/**
 * Returns what the server did between two samples, or nothing if it was restarted in between.
 * @param {Sample} before
 * @param {Sample} after
 * @returns {Interval | undefined}
 */
export function between({ time: start, status: old }, { time: end, status }) {
  if (old.started !== status.started || end <= start) return undefined;
  const work = (/** @type {"translatedUrgent" | "translatedOther"} */ kind) => ({
    requests: Number(status[kind].requests) - Number(old[kind].requests),
    seconds: status[kind].seconds - old[kind].seconds,
  });
  const sentences = Number(status.sentencesTranslated) - Number(old.sentencesTranslated);
  const hits = Number(status.cacheHits) - Number(old.cacheHits);
  return { start, end, sentences, hits, urgent: work("translatedUrgent"), other: work("translatedOther") };
}

/**
 * @param {Interval[]} intervals
 * @param {number} now
 */
export const recent = (intervals, now) => intervals.filter(({ end }) => now - end <= SPAN);

/**
 * @param {Interval[]} intervals
 * @param {(interval: Interval) => number} value
 */
export const sum = (intervals, value) => intervals.reduce((total, interval) => total + value(interval), 0);

/**
 * Splits intervals into runs that have no gap.
 * @param {Interval[]} intervals
 */
export function unbroken(intervals) {
  /** @type {Interval[][]} */
  const runs = [];
  for (const [i, interval] of intervals.entries()) {
    if (interval.start !== intervals[i - 1]?.end) runs.push([]);
    runs[runs.length - 1].push(interval);
  }
  return runs;
}

/**
 * Returns the sentences a second at the end of each interval of a run.
 * @param {Interval[]} run
 * @returns {import("./chart.js").Point[]}
 */
export const throughput = (run) =>
  run.map(({ end }, i) => {
    const window = run.slice(Math.max(0, i + 1 - SMOOTHING), i + 1);
    return { time: end, value: sum(window, (each) => each.sentences) / (end - window[0].start) };
  });

/**
 * Returns the mean latency of each interval in which requests were translated, as lines that have no gap.
 * @param {Interval[]} intervals
 * @param {"urgent" | "other"} kind
 * @returns {import("./chart.js").Point[][]}
 */
export const latency = (intervals, kind) =>
  unbroken(intervals.filter((each) => each[kind].requests > 0)).map((run) =>
    run.map((each) => ({ time: each.end, value: each[kind].seconds / each[kind].requests })),
  );
