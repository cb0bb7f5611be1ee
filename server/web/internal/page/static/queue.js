// The live view of the queue.

import { draw, linear, logarithmic } from "./chart.js";
import { connection } from "./connection.js";
import { byId, create, setText } from "./dom.js";
import { count, duration, number } from "./format.js";
import { between, latency, recent, sum, throughput, unbroken } from "./history.js";
import { Store } from "./store.js";

/** @typedef {import("./connection.js").Worker} Worker */
/** @typedef {import("./history.js").Interval} Interval */
/**
 * The intervals outlast an outage, so that the charts show it as a gap. No figure does.
 * @typedef {{time: number, intervals: Interval[]} & (
 *   | {kind: "unknown"}
 *   | {kind: "live", status: import("./connection.js").Status}
 * )} State
 */

const MAX_SLOTS_DRAWN = 64;
const UNKNOWN = "–";

const field = (/** @type {string} */ id) => byId(id, HTMLElement);

export function startQueue() {
  const queue = new Store(/** @type {State} */ ({ kind: "unknown", time: 0, intervals: [] }));
  queue.subscribe(render);
  connection.subscribe((state) => queue.set(next(queue.state, state, performance.now() / 1000)));
}

/**
 * @param {State} old
 * @param {import("./connection.js").State} connected
 * @param {number} time
 * @returns {State}
 */
function next(old, connected, time) {
  const intervals = recent(old.intervals, time);
  if (connected.kind !== "online") return { kind: "unknown", time, intervals };
  const { status } = connected;
  const latest = old.kind === "live" ? between(old, { time, status }) : undefined;
  return { kind: "live", time, status, intervals: latest ? [...intervals, latest] : intervals };
}

/** @param {State} state */
function render(state) {
  const status = state.kind === "live" ? state.status : undefined;
  setText(field("waiting-urgent"), status ? number(status.waitingUrgent) : UNKNOWN);
  setText(field("waiting-other"), status ? number(status.waiting - status.waitingUrgent) : UNKNOWN);
  setText(field("running"), status ? number(status.running) : UNKNOWN);
  const [local, remote] = [false, true].map((kind) => status?.workers.filter((w) => w.remote === kind) ?? []);
  const rows = [...local.map((w) => localRow(w, local.length > 1)), ...(remote.length > 0 ? [fleetRow(remote)] : [])];
  field("workers").replaceChildren(...(rows.length > 0 ? rows : [create("li", "hint", UNKNOWN)]));

  // The figures are only of the time since the last gap.
  const runs = unbroken(state.intervals);
  const current = runs.find((run) => status && run[run.length - 1].end === state.time);
  renderThroughput(runs, current, state.time);
  renderLatency(state.intervals, current ?? [], state.time);
}

/**
 * @param {Interval[][]} runs
 * @param {Interval[] | undefined} current
 * @param {number} now
 */
function renderThroughput(runs, current, now) {
  const rate = current && throughput(current).at(-1)?.value;
  setText(field("throughput"), rate === undefined ? UNKNOWN : `${count(rate, "sentence")} a second`);
  const hits = current && number(sum(current, (each) => each.hits));
  setText(field("cache-hits"), current ? `${hits} in the last ${number(now - current[0].start)} s` : UNKNOWN);
  const lines = runs.map(throughput);
  const values = lines.flat().map((point) => point.value);
  draw(byId("throughput-chart", SVGSVGElement), linear(values, number), [{ tone: "patient", lines }], now);
}

/**
 * @param {Interval[]} intervals
 * @param {Interval[]} current
 * @param {number} now
 */
function renderLatency(intervals, current, now) {
  const mean = (/** @type {"urgent" | "other"} */ kind) => {
    const requests = sum(current, (each) => each[kind].requests);
    return requests > 0 ? duration(sum(current, (each) => each[kind].seconds) / requests) : UNKNOWN;
  };
  setText(field("latency-urgent"), `urgent ${mean("urgent")}`);
  setText(field("latency-other"), `others ${mean("other")}`);
  const series = [
    { tone: "patient", lines: latency(intervals, "other") },
    { tone: "urgent", lines: latency(intervals, "urgent") },
  ];
  const values = series.flatMap(({ lines }) => lines.flat().map((point) => point.value));
  draw(byId("latency-chart", SVGSVGElement), logarithmic(values, duration), series, now);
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

/**
 * @param {Worker} worker
 * @param {boolean} isNamed whether the row must say which of several engines it is about
 */
function localRow({ name, live, slots, expressSlots, reservedSlots, busySlots, backend, kernel }, isNamed) {
  const all = slots + expressSlots + reservedSlots;
  const express = expressSlots ? `; ${expressSlots} for urgent work only` : "";
  const reserved = reservedSlots ? `; ${reservedSlots} kept from bulk work` : "";
  const work = live ? `${busySlots} of ${all} at work${express}${reserved}` : "restarting";
  const row = slotsRow(busySlots, all, isNamed ? `${backend || name}: ${work}` : work);
  row.title = [name, backend, kernel].filter(Boolean).join(", ");
  return row;
}

/** @param {Worker[]} workers the fleet's workers, which share one row however many they are */
function fleetRow(workers) {
  const live = workers.filter((w) => w.live);
  const busy = live.reduce((sum, w) => sum + w.busySlots, 0);
  const all = live.reduce((sum, w) => sum + w.slots + w.expressSlots + w.reservedSlots, 0);
  const away = workers.length > live.length ? `; ${workers.length - live.length} away` : "";
  return slotsRow(busy, all, `${busy} of ${all} at work, on ${count(live.length, "remote engine")}${away}`);
}
