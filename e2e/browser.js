import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { after } from "node:test";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { repoPath } from "./harness.js";

const executablePath = execFileSync("sh", ["-c", `command -v "\${CHROMIUM:-chromium}"`], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
after(() => browser.close());

/** Opens the page for one test, which fails if it throws, opens a dialog or asks another host for anything. */
export async function openPage(t, url, options) {
  const context = await browser.newContext({ locale: "de-DE", viewport: { width: 1200, height: 800 }, ...options });
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const page = await context.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(`${error}`));
  page.on("dialog", (dialog) => {
    errors.push(`dialog: ${dialog.message()}`);
    return dialog.dismiss();
  });
  page.on("console", (message) => message.text().includes("Content Security Policy") && errors.push(message.text()));
  page.on("request", (request) => request.url().includes(url) || errors.push(request.url()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(errors, []);
  });
  await page.goto(url);
  await page.locator("#target:enabled").waitFor();
  return page;
}

/** Waits until a visible element has the text. */
export const waitForText = (page, selector, hasText) => page.locator(selector).filter({ hasText }).first().waitFor();

/** Checks the page against WCAG, and that it fits its window. Saves a picture for people to look at. */
export async function checkPage(page, name) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate("axe.run()");
  assert.deepEqual(
    violations.map((v) => `${v.id}: ${v.nodes.map((n) => n.target)}`),
    [],
  );
  assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "the page scrolls sideways");
  mkdirSync(repoPath(".tools/screenshots"), { recursive: true });
  await page.screenshot({ path: repoPath(`.tools/screenshots/${name}.png`), fullPage: true });
}
