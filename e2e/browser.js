// Opens the page in Chromium, and does to it what the tests share.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { after } from "node:test";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { repoPath } from "./harness.js";

/** Only a test that fails waits this long. */
const TIMEOUT_MS = Number(process.env.E2E_TIMEOUT_MS ?? 90_000);

const executablePath = execFileSync("sh", ["-c", `command -v "\${CHROMIUM:-chromium}"`], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
after(() => browser.close());

export const phone = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true, deviceScaleFactor: 2 };
/** What a 1366×768 screen leaves for a page. */
export const laptop = { viewport: { width: 1366, height: 625 } };

/** Opens the page for one test, which fails if it throws, opens a dialog that is not awaited, or asks another host for anything. */
export async function openPage(t, url, options) {
  const context = await browser.newContext({ locale: "de-DE", ...laptop, ...options });
  context.setDefaultTimeout(TIMEOUT_MS);
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const errors = [];
  context.on("weberror", (error) => errors.push(`${error.error().stack}`));
  context.on("dialog", (dialog) => {
    if (dialog.page().listenerCount("dialog") > 0) return;
    errors.push(`dialog: ${dialog.message()}`);
    return dialog.dismiss();
  });
  context.on("console", (message) => message.text().includes("Content Security Policy") && errors.push(message.text()));
  context.on("request", (request) => request.url().includes(url) || errors.push(request.url()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(errors, []);
  });
  return openTab(context, url);
}

export async function openTab(context, url) {
  const page = await context.newPage();
  await page.goto(url);
  await page.locator("#target:enabled").waitFor();
  return page;
}

export async function openEnglishToGerman(t, url, options) {
  const page = await openPage(t, url, options);
  await pick(page, "From", "English");
  assert.equal(await picker(page, "Into").inputValue(), "German");
  return page;
}

/** Waits until a visible element has the text. A failure says what it had instead. */
export async function waitForText(page, selector, hasText) {
  try {
    await page.locator(selector).filter({ hasText }).first().waitFor();
  } catch {
    assert.fail(`${selector} never had ${hasText}, but has ${JSON.stringify(await page.locator(selector).allTextContents())}`);
  }
}

/** Waits until an element, which may be hidden, has no text. */
export const waitForNoText = (page, selector) => page.locator(`${selector}:empty`).waitFor({ state: "attached" });

export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const picker = (page, name) => page.getByRole("combobox", { name, exact: true });
export const type = (page, text) => page.getByLabel("Phrase to translate").fill(text);
export const chosen = (page) => Promise.all(["From", "Into"].map((name) => picker(page, name).inputValue()));

export async function pick(page, name, language) {
  await picker(page, name).fill(language);
  await page.keyboard.press("Enter");
}

export async function enterKey(page, key) {
  await page.getByLabel("API key").fill(key);
  await page.keyboard.press("Enter");
}

export async function paste(page, text) {
  await page.getByLabel("Document to translate").fill(text);
  await button(page, "Translate").click();
}

export const chooseFile = (page, name, content, input = "#file") =>
  page.setInputFiles(input, { name, mimeType: "application/octet-stream", buffer: Buffer.from(content) });

/** Returns the name and the bytes of the translation. */
export async function download(page) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
  return { name: file.suggestedFilename(), content: readFileSync(await file.path()) };
}

/** Does something that opens a dialog, answers that with accept or dismiss, and returns its type and its message. */
export async function answerDialog(page, answer, action) {
  let asked;
  const listener = (dialog) => {
    asked = { type: dialog.type(), message: dialog.message() };
    return dialog[answer]();
  };
  page.on("dialog", listener);
  await Promise.all([page.waitForEvent("dialog"), action()]);
  page.off("dialog", listener);
  return asked;
}

export async function assertInView(page, selector) {
  const { y, height } = await page.locator(selector).boundingBox();
  assert.ok(y >= 0 && y + height <= page.viewportSize().height, `${selector} lies from ${y} to ${y + height}`);
}

/** Checks the page against WCAG, and that it fits its window. Saves a picture for people to look at. */
export async function checkPage(page, name) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate("axe.run()");
  assert.deepEqual(
    violations.map((v) => `${v.id}: ${v.nodes.map((n) => n.target)}`),
    [],
  );
  // A phone widens its window to fit the page, so innerWidth would not show it.
  assert.ok((await page.evaluate("document.documentElement.scrollWidth")) <= page.viewportSize().width, "the page is too wide");
  mkdirSync(repoPath(".tools/screenshots"), { recursive: true });
  await page.screenshot({ path: repoPath(`.tools/screenshots/${name}.png`), fullPage: true });
}
