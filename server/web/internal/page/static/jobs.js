// The recurring jobs, and their runs.

import { get, sleep } from "./api.js";
import { connection } from "./connection.js";
import { byId, create } from "./dom.js";
import { asSentence, count, dateTime, enumName, sentences } from "./format.js";
import { languageName } from "./names.js";
import { Store } from "./store.js";

/**
 * The fields of tarry.v1.Run and tarry.v1.Job that the page uses.
 * @typedef {object} Run
 * @property {string} id
 * @property {string} job
 * @property {string} mode
 * @property {string} state
 * @property {string} reason
 * @property {string} triggered
 * @property {string} [started]
 * @property {number} files
 * @property {number} filesDone
 * @property {string} sentencesTranslated
 * @property {number} problemCount
 * @property {number} warningCount
 */
/**
 * @typedef {object} Job
 * @property {string} name
 * @property {string[]} targets
 * @property {string} overlap
 * @property {boolean} paused
 * @property {boolean} heldElsewhere
 * @property {string} stateError
 * @property {string} [nextTrigger]
 * @property {Run[]} active
 * @property {Run} [last]
 */
/** @typedef {{kind: "unknown"} | {kind: "denied"} | {kind: "listed", jobs: {job: Job, runs: Run[]}[]}} State */

const POLL_MS = 2000;
/** A job may have dozens of waiting runs. */
const MAX_ACTIVE_SHOWN = 4;

const store = new Store(/** @type {State} */ ({ kind: "unknown" }));
const view = byId("jobs", HTMLElement);

export function startJobs() {
  store.subscribe(render);
  connection.watch(
    (state) => (state.kind !== "online" ? "unknown" : state.status.rights?.admin === false ? "denied" : "allowed"),
    follow,
  );
}

/** @param {string} access */
async function follow(access) {
  const { signal, set } = store.begin();
  set({ kind: access === "denied" ? "denied" : "unknown" });
  while (access === "allowed" && !signal.aborted) {
    set(await list(signal).catch(() => ({ kind: "unknown" })));
    await sleep(POLL_MS);
  }
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<State>}
 */
async function list(signal) {
  /** @type {{jobs: Job[]}} */
  const listed = await get("v1/jobs", signal);
  const jobs = [];
  for (const job of listed.jobs) {
    const hasRuns = !job.heldElsewhere && !job.stateError;
    const { runs } = hasRuns ? await get(`v1/jobs/${encodeURIComponent(job.name)}/runs`, signal) : { runs: [] };
    jobs.push({ job, runs: chooseRuns(job, runs) });
  }
  return { kind: "listed", jobs };
}

/**
 * Returns the active runs, the last that has ended, and the latest that was dropped since. More of those would crowd out the rest.
 * @param {Job} job
 * @param {Run[]} recent the latest first
 */
function chooseRuns({ active, last }, recent) {
  const dropped = recent.find((run) => run.state === "RUN_STATE_DROPPED" && Number(run.id) > Number(last?.id ?? 0));
  const runs = [...active.slice(0, MAX_ACTIVE_SHOWN), last, dropped].filter((run) => run !== undefined);
  return runs.sort((a, b) => Number(b.id) - Number(a.id));
}

/** @param {State} state */
function render(state) {
  const hint = {
    unknown: "–",
    denied: "Only an admin’s API key sees the jobs.",
    listed: "None is configured. A job keeps a translated copy of a folder up to date.",
  }[state.kind];
  const cards = state.kind === "listed" && state.jobs.length > 0 ? state.jobs.map(jobCard) : [create("p", "hint", hint)];
  // Unchanged cards are not replaced, so that a screen reader keeps its place.
  if (cards.map((card) => card.textContent).join("") !== view.textContent) view.replaceChildren(...cards);
}

/** @param {Job} job */
function describeSchedule({ heldElsewhere, paused, nextTrigger }) {
  if (heldElsewhere) return "another server runs it";
  if (paused) return "paused";
  return nextTrigger ? `next ${dateTime(nextTrigger)}` : "not scheduled";
}

/** @param {{job: Job, runs: Run[]}} listed */
function jobCard({ job, runs }) {
  const policy = enumName(job.overlap, "OVERLAP_").replaceAll("_", "-");
  const about = [`into ${job.targets.map(languageName).join(", ")}`, policy, describeSchedule(job)].join(" · ");
  const card = create("div", "", create("h3", "", job.name), create("p", "hint", about));
  if (job.stateError) card.append(create("p", "error", `It cannot run: ${job.stateError}.`));
  if (runs.length > 0) card.append(create("ul", "runs", ...runs.map(runRow)));
  if (job.active.length > MAX_ACTIVE_SHOWN)
    card.append(create("p", "hint", `It has ${count(job.active.length, "active run")} in all.`));
  return card;
}

/** @param {Run} run */
function runRow(run) {
  const state = enumName(run.state, "RUN_STATE_");
  const hasTrouble = state === "failed" || run.problemCount > 0;
  const tone = hasTrouble ? "bad" : ({ completed: "good", running: "patient" }[state] ?? "");
  const work = [enumName(run.mode, "RUN_MODE_")];
  if (state === "running") work.push(`${run.filesDone} of ${count(run.files, "file")}`);
  if (run.started) work.push(count(Number(run.sentencesTranslated), "sentence"));
  if (run.problemCount > 0) work.push(count(run.problemCount, "problem"));
  if (run.warningCount > 0) work.push(count(run.warningCount, "warning"));
  const advice = hasTrouble && `“tarry jobs history ${run.job}” says why.`;
  return create(
    "li",
    "",
    create("span", "", `Run ${run.id} `, create("strong", tone, state)),
    create("span", "hint", dateTime(run.triggered)),
    create("span", "hint", sentences(asSentence(run.reason || work.join(", ")), advice)),
  );
}
