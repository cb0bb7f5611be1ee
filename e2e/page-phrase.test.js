import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  assertInView,
  button,
  checkPage,
  chosen,
  openEnglishToGerman,
  openPage,
  paste,
  pick,
  type,
  waitForNoText,
  waitForText,
} from "./browser.js";
import { engineFlag, serve, temporaryFolder } from "./harness.js";
import { linkTo } from "./link.js";

const { url } = await serve([engineFlag(), "--cache-size=0", "--max-text-bytes=200"]);

const clipboard = (page) => page.evaluate("navigator.clipboard.readText()");

test("a phrase is translated as it is typed, copied, swapped and cleared, by keyboard", async (t) => {
  const page = await openPage(t, url);
  for (const key of ["Tab", "e", "n", "Tab", "Tab", "ArrowDown", "g", "e", "Enter", "Tab", "Tab"]) await page.keyboard.press(key);
  await page.keyboard.type("Good morning");
  await waitForText(page, "#translation[aria-busy=false]", /^GOOD MORNING$/);

  for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
  await button(page, "Copied").waitFor();
  assert.equal(await clipboard(page), "GOOD MORNING");

  await button(page, "Swap languages").press("Enter");
  assert.deepEqual([...(await chosen(page)), await page.inputValue("#phrase")], ["German", "English", "GOOD MORNING"]);
  await type(page, "");
  await waitForText(page, "#translation", /^$/);
});

test("after a change, the page says that it is translating, and Copy gives only the current answer", async (t) => {
  const link = await linkTo(t, url);
  const page = await openEnglishToGerman(t, link.url);
  await type(page, "One");
  await waitForText(page, "#phrase-note", "Translated in");

  for (const [change, answer] of [
    [() => type(page, "Two"), "TWO"],
    [() => pick(page, "Into", "Arabic"), "مرحبا"],
  ]) {
    await page.evaluate("navigator.clipboard.writeText('untouched')");
    const resume = link.stall();
    await change();
    assert.doesNotMatch(await page.textContent("#phrase-note"), /Translated/);
    assert.ok(await button(page, "Copy").isDisabled());
    await button(page, "Copy").click({ force: true });
    assert.equal(await clipboard(page), "untouched");

    resume();
    await button(page, "Copy").click();
    await button(page, "Copied").waitFor();
    assert.equal(await clipboard(page), answer);
  }
});

test("over a slow link, typing ends in the answer to the last key", async (t) => {
  const link = await linkTo(t, url);
  const page = await openEnglishToGerman(t, link.url);
  link.delay = 400;
  await page.locator("#phrase").pressSequentially("Good morning");
  await waitForText(page, "#phrase-note", "Translated in");
  assert.equal(await page.textContent("#translation"), "GOOD MORNING");
});

test("a socket that goes silent is replaced, and the answer comes", async (t) => {
  const link = await linkTo(t, url);
  const page = await openEnglishToGerman(t, link.url);
  await type(page, "One");
  await waitForText(page, "#translation", "ONE");
  link.silenceSockets();
  await Promise.all([page.waitForEvent("websocket"), type(page, "Two")]);
  await waitForText(page, "#translation[aria-busy=false]", "TWO");
  await waitForNoText(page, "#phrase-error");
});

test("a slow translation keeps its socket, and is cancelled when the phrase is cleared", async (t) => {
  const page = await openEnglishToGerman(t, url);
  // The page's clock runs only when it is told to, so that a slow machine cannot miss the deadline of a ping.
  await page.clock.install({ time: 0 });
  await page.clock.pauseAt(3_600_000);
  const [socket] = await Promise.all([page.waitForEvent("websocket"), type(page, "Please hold")]);
  for (let i = 0; i < 3; i++) {
    await Promise.all([socket.waitForEvent("framereceived", ({ payload }) => payload.includes("ping")), page.clock.runFor(2000)]);
  }
  assert.match(await page.textContent("#phrase-note"), /^Translating…/);
  await page.clock.resume();
  await waitForText(page, "#running", /^1$/);
  await type(page, "");
  await waitForText(page, "#running", /^0$/);
});

test("a proxy that blocks WebSockets is named as the cause", async (t) => {
  const link = Object.assign(await linkTo(t, url), { blocksSockets: true });
  const page = await openEnglishToGerman(t, link.url);
  await type(page, "One");
  await waitForText(page, "#phrase-error", "A proxy may block WebSockets");
  link.blocksSockets = false;
  await waitForText(page, "#translation", "ONE");
});

test("a phrase is tried again when the engine is back from an outage", async (t) => {
  const down = join(temporaryFolder(), "down");
  const server = await serve([engineFlag(down), "--engine-wait=10ms"]);
  const page = await openEnglishToGerman(t, server.url);
  writeFileSync(down, "");
  await waitForText(page, "#server", "An engine is restarting");
  await type(page, "Hello");
  await waitForText(page, "#phrase-error", /engine is not available.*Trying again/);
  await paste(page, "Good morning.");
  await waitForText(page, "#document-error", "engine is not available");
  rmSync(down);
  await waitForText(page, "#document-error", /was not finished\.$/);
  await waitForText(page, "#translation", "HELLO");
  await waitForNoText(page, "#phrase-error");
});

test("a second swap puts back what was typed, and one that cannot work is disabled", async (t) => {
  const page = await openEnglishToGerman(t, url);
  const swap = button(page, "Swap languages");
  await type(page, "Good morning");
  await waitForText(page, "#phrase-note", "Translated in");
  await swap.dblclick({ delay: 100 });
  assert.deepEqual([...(await chosen(page)), await page.inputValue("#phrase")], ["English", "German", "Good morning"]);

  await pick(page, "Into", "Arabic");
  await waitForText(page, "#translation:dir(rtl):lang(ar)", "مرحبا");
  assert.ok(await swap.isDisabled());
  await swap.click({ force: true });
  assert.deepEqual([...(await chosen(page)), await page.inputValue("#phrase")], ["English", "Arabic", "Good morning"]);
  await paste(page, "Hello.");
  await waitForText(page, "#paragraphs p:dir(rtl):lang(ar)", "مرحبا");
  await checkPage(page, "right-to-left");
});

test("detection says when nothing changed, and when it guesses", async (t) => {
  const page = await openPage(t, url);
  await pick(page, "Into", "Arabic");
  await type(page, "The train to the coast leaves at noon, and all who want to come have to be at the station before then.");
  await waitForText(page, "#phrase-note", /^Translated from English in [^.]*(\.\d s)?\.$/);
  await type(page, "Hotel");
  await waitForText(page, "#phrase-note", "is only a guess");
  await type(page, "12:30");
  await waitForText(page, "#phrase-note", "nothing to translate");

  await pick(page, "Into", "German");
  await type(page, "Der Zug an die Küste fährt um zwölf, und wer mitkommen will, muss vorher am Bahnhof sein.");
  await waitForText(page, "#phrase-note", /^This seems to be in German already, so nothing was changed\.$/);
});

test("a phrase's errors and warnings are in plain words, in view, and never markup", async (t) => {
  const page = await openPage(t, url, { colorScheme: "dark" });
  await type(page, "El tren hacia la costa sale al mediodía, y todos los que quieran venir tienen que estar en la estación.");
  await waitForText(page, "#phrase-error", "It seems to be in Spanish");
  await assertInView(page, "#phrase-error");
  await pick(page, "From", "English");
  await type(page, "word ".repeat(41));
  await waitForText(page, "#phrase-error", /^This is too long for a phrase. Translate it as a document.$/);
  await type(page, "Hello. I refuse. Goodbye.");
  await waitForText(page, "#phrase-error", "Sentence 2 of 3: I will <b>not</b>");
  await type(page, "I doubt <script>alert(1)</script> and <img src=x onerror=alert(2)>");
  await waitForText(page, "#translation", "<script>");
  await waitForText(page, "#phrase-warnings", "The model was unsure");
  assert.equal(await page.locator("main script, main img, main b").count(), 0);
  await checkPage(page, "phrase-warning");
});
