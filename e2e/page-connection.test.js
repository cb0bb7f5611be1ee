import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  button,
  checkPage,
  chooseFile,
  chosen,
  download,
  enterKey,
  openEnglishToGerman,
  paste,
  phone,
  type,
  waitForNoText,
  waitForText,
} from "./browser.js";
import { engineFlag, serve, temporaryFolder } from "./harness.js";
import { linkTo } from "./link.js";

const LONG_NAME = "n".repeat(64);

/** Starts a server with API keys, and returns it with the path of their file. */
async function serveWithKeys() {
  const path = join(temporaryFolder(), "keys.yaml");
  const keys = [
    "{name: ann, key: ann-secret, min_patience: -1}",
    `{name: ${LONG_NAME}, key: calm-secret}`,
    "{name: slow, key: slow-secret, rate: 20}",
  ];
  writeFileSync(path, `[${keys.join(", ")}]`);
  return { ...(await serve([engineFlag(), `--api-keys=${path}`])), path };
}

const { url } = await serveWithKeys();

/** Waits until every figure of the queue, and the list of jobs, is a dash. */
async function waitForDashes(page) {
  await waitForText(page, "#running", "–");
  const figures = await page.locator(".counts dd, #workers, #throughput, #cache-hits, .key, #jobs").allTextContents();
  assert.match(figures.join(" "), /^(–|urgent|others| )+$/);
}

async function waitForGap(page) {
  await page.locator("#throughput-chart polyline").nth(1).waitFor({ state: "attached" });
  assert.doesNotMatch(await page.innerHTML("main"), /NaN|Infinity/);
}

test("a wrong key is named as the cause, and a good one after it shows only its own state, also on a slow link", async (t) => {
  const link = await linkTo(t, url);
  const page = await openEnglishToGerman(t, link.url);
  await waitForText(page, "#key-note", "needs an API key");
  await enterKey(page, "wrong");
  await type(page, "Hello");
  await paste(page, "Good morning.");
  for (const id of ["#key-note", "#phrase-error", "#document-error"]) await waitForText(page, id, "This API key is not valid.");

  // The refusals of a second wrong key are still on their way when the good one is entered.
  const resume = link.stall();
  await Promise.all([page.waitForRequest("**/v1/status"), enterKey(page, "wrong again")]);
  await enterKey(page, "ann-secret");
  const shown = await page.evaluateHandle(() => {
    const texts = [document.body.textContent];
    new MutationObserver(() => texts.push(document.body.textContent)).observe(document.body, { subtree: true, childList: true });
    return texts;
  });
  link.delay = 300;
  resume();
  await waitForText(page, "#key-note", "Using the key “ann”.");
  await waitForText(page, "#translation", "HELLO");
  await button(page, "Try again").click();
  await waitForText(page, "#paragraphs", "GOOD MORNING.");
  assert.doesNotMatch((await shown.jsonValue()).join(), /not valid|No access/);
  await waitForText(page, "#tagline", "watch it go first");
});

test("a key that may not be urgent gets no promise, and long names fit a phone", async (t) => {
  const page = await openEnglishToGerman(t, url, phone);
  await enterKey(page, "calm-secret");
  await waitForText(page, "#key-note", "It may not be urgent");
  await chooseFile(page, `${"long".repeat(50)}.txt`, "One.\n\nPlease hold.");
  await waitForText(page, "#document-note", "1 of 2");
  await type(page, "Hello");
  await waitForText(page, "#phrase-note", "Translating…");
  await button(page, "Cancel").click();
  await waitForText(page, "#phrase-note", /^Translated in [^,]*$/);
  assert.doesNotMatch(await page.innerText("body"), /go first/);
  assert.ok(await page.isHidden("#phrase-tag"));

  await download(page);
  await chooseFile(page, `${"long".repeat(50)}.pdf`, "%PDF-");
  await waitForText(page, "#document-error", "longlong");
  await checkPage(page, "long-names");
});

test("a document that waits for its key's rate says so", async (t) => {
  const page = await openEnglishToGerman(t, url);
  await enterKey(page, "slow-secret");
  await paste(page, "This takes more than a minute.");
  await waitForText(page, "#document-error", "rate is 20 a minute");
  await enterKey(page, "ann-secret");
  await waitForNoText(page, "#document-error");

  await enterKey(page, "slow-secret");
  await paste(page, "This takes a minute.\n\n".repeat(10));
  await waitForText(page, "#document-note", /of 10 paragraphs. This API key may send 20 characters a minute, and has \d+ left/);
});

test("when a key is revoked, its figures become dashes", async (t) => {
  const server = await serveWithKeys();
  const page = await openEnglishToGerman(t, server.url);
  await enterKey(page, "ann-secret");
  await waitForText(page, "#throughput", /\d/);
  writeFileSync(server.path, "- {name: bob, key: bob-secret}");
  server.child.kill("SIGHUP");
  await waitForText(page, "#key-note", "not valid");
  await waitForDashes(page);
  await checkPage(page, "revoked");
});

test("when the server dies and returns, the figures are dashes, the chart has a gap, and the work goes on", async (t) => {
  const first = await serve([engineFlag()]);
  const link = await linkTo(t, first.url);
  const page = await openEnglishToGerman(t, link.url, { colorScheme: "dark" });
  await paste(page, "One.\n\nPlease hold.");
  await waitForText(page, "#document-note", "1 of 2");
  await waitForText(page, "#throughput", /\d/);

  await first.stop("SIGKILL");
  await waitForText(page, "#document-note", "Stopped: 1 of 2");
  await type(page, "Hello");
  for (const id of ["#server", "#phrase-error"]) await waitForText(page, id, "cannot be reached");
  await waitForDashes(page);
  await checkPage(page, "server-gone");

  link.target = (await serve([engineFlag()])).url;
  await waitForText(page, "#translation", "HELLO");
  await waitForText(page, "#throughput", /\d/);
  await waitForGap(page);
  await waitForNoText(page, "#phrase-error");
  assert.doesNotMatch(await page.innerText("body"), /cannot be reached/);
  assert.deepEqual(await chosen(page), ["English", "German"]);
  await button(page, "Try again").click();
  await waitForText(page, "#document-note", /^1 of 2/);
});

test("a restart between two polls breaks the chart", async (t) => {
  const [first, second] = await Promise.all([serve([engineFlag()]), serve([engineFlag()])]);
  const page = await openEnglishToGerman(t, first.url);
  await type(page, "One. Two.");
  await waitForText(page, "#translation", "ONE. TWO.");
  await waitForText(page, "#throughput", /\d/);
  const json = await (await fetch(`${second.url}/v1/status`)).json();
  await page.route("**/v1/status", (route) => route.fulfill({ json }));
  await waitForGap(page);
});

/** Runs the page's clock ahead until an element has the text. */
async function hurryUntil(page, selector, text) {
  const MAX_SECONDS = 120;
  for (let i = 0; i < MAX_SECONDS && !(await page.textContent(selector)).includes(text); i += 2) await page.clock.runFor(2000);
  await waitForText(page, selector, text);
}

test("a server that stops answering is not called ready, and its document does not wait for good", async (t) => {
  const link = await linkTo(t, url);
  const page = await openEnglishToGerman(t, link.url);
  await page.clock.install();
  await enterKey(page, "ann-secret");
  await paste(page, "One.\n\nPlease hold.");
  await waitForText(page, "#document-note", "1 of 2");

  const resume = link.stall();
  await hurryUntil(page, "#server", "The server does not answer.");
  await waitForDashes(page);
  await hurryUntil(page, "#document-error", "was not finished. The connection to the server was lost.");
  resume();
  await waitForText(page, "#server", "Ready");
  await waitForText(page, "#running", /^0$/);
});

test("an upload that is cut off, or never answered, ends and can be tried again", async (t) => {
  const lost = "“document.txt” was not translated. The connection to the server was lost.";
  const page = await openEnglishToGerman(t, url);
  await page.clock.install();
  await enterKey(page, "ann-secret");
  await page.route("**/v1/document", (route) => route.abort(), { times: 1 });
  await paste(page, "One.");
  await waitForText(page, "#document-error", lost);

  await page.route("**/v1/document", () => {});
  await Promise.all([page.waitForRequest("**/v1/document"), button(page, "Try again").click()]);
  await waitForText(page, "#document-note", "Sending document.txt…");
  await page.clock.runFor(61_000);
  await waitForText(page, "#document-error", lost);

  await page.unroute("**/v1/document");
  await button(page, "Try again").click();
  await waitForText(page, "#paragraphs", "ONE.");
});
