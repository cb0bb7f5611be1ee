// The recurring jobs, and their recent runs.

import { get, isAuthError, poll } from "./api.js";
import { byId, create } from "./dom.js";
import { count, enumLabel } from "./format.js";

/**
 * @typedef {object} Job
 * @property {string} name
 * @property {string[]} targets
 * @property {string} overlap
 * @property {boolean} paused
 * @property {boolean} heldElsewhere
 * @property {string} stateError
 * @property {string} [nextTrigger]
 */
/**
 * @typedef {object} Run
 * @property {string} mode
 * @property {string} state
 * @property {string} reason
 * @property {string} triggered
 * @property {number} files
 * @property {number} filesDone
 * @property {string} sentencesTranslated
 * @property {number} problemCount
 */

const RUNS_SHOWN = 5;

export function watchJobs() {
  const view = byId("jobs", HTMLElement);
  return poll(3000, async () => {
    try {
      /** @type {{jobs: Job[]}} */
      const { jobs } = await get("v1/jobs");
      const cards = [];
      for (const job of jobs) {
        const hasRuns = !job.heldElsewhere && !job.stateError;
        const { runs } = hasRuns ? await get(`v1/jobs/${encodeURIComponent(job.name)}/runs`) : { runs: [] };
        cards.push(jobCard(job, runs.slice(0, RUNS_SHOWN)));
      }
      if (cards.length === 0)
        cards.push(create("p", "hint", "None is configured. A job keeps a translated copy of a folder up to date."));
      // Unchanged cards are not replaced, so that a screen reader keeps its place.
      if (cards.map((card) => card.textContent).join("") !== view.textContent) view.replaceChildren(...cards);
    } catch (error) {
      const why = isAuthError(error) ? "Only an admin’s API key sees the jobs." : "The jobs cannot be listed just now.";
      if (view.textContent !== why) view.replaceChildren(create("p", "hint", why));
    }
  });
}

/** @param {string} time */
const formatTime = (time) =>
  new Date(time).toLocaleString(undefined, { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });

/** @param {Job} job */
function scheduleLabel({ heldElsewhere, paused, nextTrigger }) {
  if (heldElsewhere) return "another server runs it";
  if (paused) return "paused";
  return nextTrigger ? `next ${formatTime(nextTrigger)}` : "not scheduled";
}

/**
 * @param {Job} job
 * @param {Run[]} runs
 */
function jobCard(job, runs) {
  const about = [`into ${job.targets.join(", ")}`, enumLabel(job.overlap, "OVERLAP_"), scheduleLabel(job)].join(" · ");
  const card = create("div", "", create("h3", "", job.name), create("p", "hint", about));
  if (job.stateError) card.append(create("p", "error", `It cannot run: ${job.stateError}.`));
  if (runs.length > 0) {
    const head = create("tr", "", ...["Triggered", "State", "Work"].map((title) => create("th", "", title)));
    card.append(create("table", "", create("thead", "", head), create("tbody", "", ...runs.map(runRow))));
  }
  return card;
}

/** @param {Run} run */
function runRow(run) {
  const state = enumLabel(run.state, "RUN_STATE_");
  const work = [enumLabel(run.mode, "RUN_MODE_"), run.reason];
  if (state === "running") work.push(`${run.filesDone} of ${count(run.files, "file")}`);
  if (state === "completed") work.push(count(Number(run.sentencesTranslated), "sentence"));
  if (run.problemCount > 0) work.push(count(run.problemCount, "problem"));
  const tone = state === "failed" || run.problemCount > 0 ? "bad" : state === "completed" ? "good" : "";
  return create(
    "tr",
    "",
    create("td", "", formatTime(run.triggered)),
    create("td", tone, state),
    create("td", "", work.filter(Boolean).join(", ")),
  );
}
