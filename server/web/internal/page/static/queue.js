// The live view of the queue. The server gives running totals, and the page keeps their history.

import { errorMessage, get, isAuthError, poll } from "./api.js";
import { draw, linear, logarithmic, SPAN } from "./chart.js";
import { byId, create, setText } from "./dom.js";
import { count, duration, number } from "./format.js";
import { apiKey } from "./key.js";

/** @typedef {{requests: string, sentences: string, seconds: number}} Tally */
/** @typedef {{name: string, live: boolean, remote: boolean, models: string[], slots: number, expressSlots: number, reservedSlots?: number, busySlots: number, backend?: string, kernel?: string}} Worker */
/**
 * @typedef {object} Status
 * @property {number} waiting
 * @property {number} waitingUrgent
 * @property {number} running
 * @property {boolean} draining
 * @property {Worker[]} workers
 * @property {Tally} translatedUrgent
 * @property {Tally} translatedOther
 * @property {boolean} apiKeyRequired
 * @property {{name: string}} [rights]
 */
/** @typedef {{time: number, urgent: Tally, other: Tally}} Sample Its time is in seconds. */

const MAX_SLOTS_DRAWN = 64;
/** Throughput is taken over this many samples, since sentences finish in bursts. */
const SMOOTHING = 3;

/** @param {string} id */
const field = (id) => byId(id, HTMLElement);

/** @param {() => void} onWorkers is called when the workers change, since the languages may then change too */
export function watchQueue(onWorkers) {
  let known = "";
  /** @type {Sample[]} */
  let history = [];
  return poll(1000, async () => {
    try {
      /** @type {Status} */
      const status = await get("v1/status");
      apiKey.accepted(status);
      const workers = JSON.stringify(status.workers.map((w) => [w.name, w.live, w.models]));
      if (workers !== known) onWorkers();
      known = workers;

      const sample = { time: performance.now() / 1000, urgent: status.translatedUrgent, other: status.translatedOther };
      // Samples with higher totals are dropped, since they are from before the server restarted.
      history = [...history.filter((old) => sample.time - old.time <= SPAN && sentences(old) <= sentences(sample)), sample];
      showStatus(status);
      showThroughput(history);
      showLatency(history);
    } catch (error) {
      if (isAuthError(error)) apiKey.refused(error.status);
      showServer(isAuthError(error) ? "No access" : errorMessage(error), "bad");
      for (const id of ["waiting-urgent", "waiting-other", "running"]) setText(field(id), "–");
      field("workers").replaceChildren();
    }
  });
}

/**
 * @param {string} state
 * @param {string} tone
 */
function showServer(state, tone) {
  setText(field("server"), state);
  field("server").className = `tag ${tone}`;
}

/** @param {Status} status */
function showStatus({ waiting, waitingUrgent, running, draining, workers }) {
  const [local, remote] = [false, true].map((kind) => workers.filter((w) => w.remote === kind));
  if (draining) showServer("The server is shutting down.", "bad");
  else if (local.some((w) => !w.live)) showServer("An engine is restarting.", "urgent");
  else if (!workers.some((w) => w.live)) showServer("No worker is there.", "urgent");
  else showServer("Ready", "good");
  setText(field("waiting-urgent"), number(waitingUrgent));
  setText(field("waiting-other"), number(waiting - waitingUrgent));
  setText(field("running"), number(running));
  field("workers").replaceChildren(...local.map(localRow), ...(remote.length ? [fleetRow(remote)] : []));
}

/**
 * Draws slots. If there are too many, each box stands for several.
 * @param {number} busy
 * @param {number} all
 * @param {string} label
 */
function slotsRow(busy, all, label) {
  const length = Math.min(all, MAX_SLOTS_DRAWN);
  const boxes = Array.from({ length }, (_, i) => create("span", i * all < busy * length ? "slot busy" : "slot"));
  return create("li", "", ...boxes, create("span", "hint", label));
}

/** @param {Worker} worker */
function localRow({ name, live, slots, expressSlots, reservedSlots = 0, busySlots, backend, kernel }) {
  const all = slots + expressSlots + reservedSlots;
  const express = expressSlots ? `; ${expressSlots} for urgent work only` : "";
  const reserved = reservedSlots ? `; ${reservedSlots} for patience 0 or less` : "";
  const row = slotsRow(busySlots, all, live ? `${busySlots} of ${all} at work${express}${reserved}` : "restarting");
  row.title = [name, backend, kernel].filter(Boolean).join(", ");
  return row;
}

/** @param {Worker[]} workers the fleet's workers, which share one row however many they are */
function fleetRow(workers) {
  const live = workers.filter((w) => w.live);
  const busy = live.reduce((sum, w) => sum + w.busySlots, 0);
  const all = live.reduce((sum, w) => sum + w.slots + w.expressSlots + (w.reservedSlots ?? 0), 0);
  const away = workers.length > live.length ? `; ${workers.length - live.length} away` : "";
  return slotsRow(busy, all, `${busy} of ${all} at work, on ${count(live.length, "remote engine")}${away}`);
}

/** @param {Sample} sample */
const sentences = ({ urgent, other }) => Number(urgent.sentences) + Number(other.sentences);

/** @param {Sample[]} history */
function showThroughput(history) {
  const now = history[history.length - 1].time;
  const points = history.slice(1).map((sample, i) => {
    const before = history[Math.max(0, i + 1 - SMOOTHING)];
    return { age: now - sample.time, value: (sentences(sample) - sentences(before)) / (sample.time - before.time) };
  });
  setText(field("throughput"), `${count(points.at(-1)?.value ?? 0, "sentence")} a second`);
  const axis = linear(
    points.map((p) => p.value),
    number,
  );
  draw(byId("throughput-chart", SVGSVGElement), axis, [{ tone: "patient", points }]);
}

/** @param {Sample[]} history */
function showLatency(history) {
  const urgent = latencies(history, "urgent");
  const other = latencies(history, "other");
  const latest = (/** @type {import("./chart.js").Point[]} */ points) =>
    points.length ? duration(points[points.length - 1].value) : "–";
  setText(field("latency-urgent"), `urgent ${latest(urgent)}`);
  setText(field("latency-other"), `others ${latest(other)}`);
  const axis = logarithmic(
    [...urgent, ...other].map((p) => p.value),
    duration,
  );
  draw(byId("latency-chart", SVGSVGElement), axis, [
    { tone: "patient", points: other },
    { tone: "urgent", points: urgent },
  ]);
}

/**
 * Returns the mean latency between each two samples, if anything was translated then.
 * @param {Sample[]} history
 * @param {"urgent" | "other"} kind
 */
function latencies(history, kind) {
  const now = history[history.length - 1].time;
  return history.slice(1).flatMap((sample, i) => {
    const requests = Number(sample[kind].requests) - Number(history[i][kind].requests);
    return requests > 0 ? [{ age: now - sample.time, value: (sample[kind].seconds - history[i][kind].seconds) / requests }] : [];
  });
}
