// The panels of the queue and of the jobs.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { checkPage, chosen, openEnglishToGerman, openPage, picker, waitForText } from "./browser.js";
import { engineFlag, serve, tarry, temporaryFolder } from "./harness.js";

const { url } = await serve([engineFlag()]);

const translate = (q, signal) =>
  fetch(`${url}/translate`, { method: "POST", body: new URLSearchParams({ q, source: "en", target: "de" }), signal });

test("sentences count as they finish, before their text does, and cache hits count apart", async (t) => {
  await translate("Hello.");
  const page = await openPage(t, url);
  await waitForText(page, "#throughput", /^0 sentences/);
  await translate("Hello. ".repeat(2000));
  await waitForText(page, "#cache-hits", /^2,000 in the last/);
  assert.match(await page.textContent("#throughput"), /^0 sentences/);

  // The last sentence is held, so the text never finishes. The engine does at most 10 of the others a second.
  const abort = new AbortController();
  const text = Array.from({ length: 150 }, (_, i) => `This is slow sentence ${i}.`).join(" ");
  const request = translate(`${text} Please hold.`, abort.signal).catch(() => {});
  await waitForText(page, "#throughput", /^([1-9]|1\d) sentences? a second/);
  abort.abort();
  await request;
});

test("the page follows a fleet's languages, and sums up its workers", async (t) => {
  const page = await openEnglishToGerman(t, url);
  const [status, languages] = await Promise.all(
    ["v1/status", "languages"].map(async (path) => (await fetch(`${url}/${path}`)).json()),
  );
  await page.route("**/v1/status", (route) => route.fulfill({ json: status }));
  status.workers = [];
  await waitForText(page, "#server", "No worker is there");

  languages.find((l) => l.code === "en").targets.push("fr");
  await page.route("**/languages", (route) =>
    route.fulfill({ json: [...languages, { code: "fr", name: "French", targets: [] }] }),
  );
  const worker = { remote: true, models: ["m"], slots: 2, expressSlots: 0, reservedSlots: 0, busySlots: 1 };
  status.workers = Array.from({ length: 64 }, (_, i) => ({ ...worker, name: `w${i}`, live: i > 1 }));
  await waitForText(page, "#workers", "62 of 124 at work, on 62 remote engines; 2 away");
  await waitForText(page, "#server", "Ready");
  await picker(page, "Into").click();
  await waitForText(page, "#target-list", "French");
  assert.deepEqual(await chosen(page), ["English", "German"]);
  assert.equal(await page.getByLabel("API key").isVisible(), false);
});

test("jobs show the running run, the last outcome, run numbers, a hint for a failure, and a far trigger's year", async (t) => {
  const cwd = temporaryFolder();
  mkdirSync(join(cwd, "in"));
  writeFileSync(join(cwd, "in/a.txt"), "Hello.");
  const job = (name, target, schedule) =>
    `- {name: ${name}, input: in, output: "${name}/{target}", source: en, targets: [${target}], overlap: prefer-old, schedules: [{mode: incremental, ${schedule}}]}`;
  const jobs = [job("busy", "de", "every: 1s"), job("broken", "ja", "every: 8800h")];
  writeFileSync(join(cwd, "jobs.yaml"), `jobs:\n${jobs.join("\n")}\n`);
  const server = await serve([engineFlag(), "--config=jobs.yaml", "--drain-timeout=1s"], { cwd });
  assert.throws(() => execFileSync(tarry, ["jobs", "run", "broken", "--server", server.address], { stdio: "pipe" }));
  const page = await openPage(t, server.url);
  const [busy, broken] = ["#jobs > :first-child", "#jobs > :last-child"];

  await waitForText(page, `${broken} li`, /Run \d+ failed.*“tarry jobs history broken” says why/);
  await waitForText(page, broken, /into Japanese · prefer-old · next \d+\s\w+\s20\d\d/);

  await waitForText(page, `${busy} li`, /Run \d+ completed/);
  writeFileSync(join(cwd, "in/b.txt"), "Please hold.");
  await waitForText(page, `${busy} li`, /Run \d+ running.*[01] of 2 files/);
  await waitForText(page, busy, /Run \d+ dropped.*Run (\d+) was still running.*Run \1 running.*Run \d+ completed/);
  assert.equal(await page.locator(`${busy} li`).count(), 3);
  await checkPage(page, "jobs");
});
