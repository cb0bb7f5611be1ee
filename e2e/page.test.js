import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { checkPage, openPage, waitForText } from "./browser.js";
import { python, repoPath, serve } from "./harness.js";

const engine = `--engine=node '${repoPath("e2e/engine.js")}'`;
const { url } = await serve([engine, "--cache-size=0"]);

const button = (page, name) => page.getByRole("button", { name, exact: true });
const type = (page, text) => page.getByLabel("Phrase to translate").fill(text);

async function paste(page, text) {
  await page.getByLabel("Document to translate").fill(text);
  await button(page, "Translate").click();
}

async function download(page) {
  const [file] = await Promise.all([page.waitForEvent("download"), button(page, "Download").click()]);
  return [file.suggestedFilename(), readFileSync(await file.path(), "utf8")];
}

async function openEnglishToGerman(t, options) {
  const page = await openPage(t, url, options);
  await page.getByLabel("From").selectOption("en");
  await page.getByLabel("Into").selectOption("de");
  return page;
}

test("a phrase is translated as it is typed, copied, swapped and cleared, by keyboard", async (t) => {
  const page = await openPage(t, url);
  for (const key of ["Tab", "e", "Tab", "Tab", "g", "Tab"]) await page.keyboard.press(key);
  await page.keyboard.type("Good morning");
  await waitForText(page, "#translation", /^GOOD MORNING$/);

  for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
  await button(page, "Copied").waitFor();
  assert.equal(await page.evaluate("navigator.clipboard.readText()"), "GOOD MORNING");

  await button(page, "Swap languages").press("Enter");
  const values = await Promise.all(["#source", "#target", "#phrase"].map((id) => page.inputValue(id)));
  assert.deepEqual(values, ["de", "en", "GOOD MORNING"]);
  await type(page, "");
  await waitForText(page, "#translation", /^$/);
});

test("right-to-left text runs from the right, and a swap that is not served says so", async (t) => {
  const page = await openEnglishToGerman(t);
  await page.getByLabel("Into").selectOption({ label: "Arabic" });
  await type(page, "Hello");
  await waitForText(page, "#translation:dir(rtl):lang(ar)", "مرحبا");
  await paste(page, "Hello.");
  await waitForText(page, "#paragraphs p:dir(rtl):lang(ar)", "مرحبا");
  await button(page, "Swap languages").click();
  await waitForText(page, "#languages-note", "does not translate Arabic into English");
  await checkPage(page, "right-to-left");
});

test("markup stays text, wherever it comes from", async (t) => {
  const page = await openEnglishToGerman(t);
  const script = "<script>alert(1)</script> and <img src=x onerror=alert(2)>";
  await type(page, `Run ${script}`);
  await waitForText(page, "#translation", "<script>");
  await type(page, "I refuse");
  await waitForText(page, "#phrase-error", "<b>not</b>");
  await paste(page, `Run ${script} now.\n\nI refuse.`);
  await waitForText(page, "#document-note", "1 of 2 paragraphs translated");
  await waitForText(page, "#paragraphs", "<script>");
  await waitForText(page, "#paragraphs small", "<b>not</b>");
  await page.setInputFiles("#file", {
    name: "<img src=x onerror=alert(3)>.exe",
    mimeType: "text/plain",
    buffer: Buffer.from("a"),
  });
  await waitForText(page, "#document-error", "<img src=x onerror=alert(3)>.exe");
  assert.equal(await page.locator("main script, main img, main b").count(), 0);
});

test("a dropped file, as Windows saves it, downloads with its markup", async (t) => {
  const page = await openEnglishToGerman(t);
  const bytes = [...Buffer.from("\uFEFF- Zoë\r\n\r\n```\r\ncode\r\n```\r\n\r\nSee [it](a.md).\r\n", "utf16le")];
  const dataTransfer = await page.evaluateHandle((bytes) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([new Uint8Array(bytes)], "guide.md"));
    return transfer;
  }, bytes);
  await page.dispatchEvent("#pasted", "drop", { dataTransfer });
  await waitForText(page, "#document-note", "2 of 2 paragraphs translated");
  assert.deepEqual(await download(page), ["guide_de.md", "- ZOË\r\n\r\n```\r\ncode\r\n```\r\n\r\nSEE [IT](a.md).\r\n"]);
});

const ZIP_WORD_FILE = `
import sys, zipfile
with zipfile.ZipFile(sys.stdout.buffer, "w") as z:
    z.writestr("_rels/.rels", '<Relationship Type="officeDocument" Target="a.xml"/>')
    z.writestr("a.xml", '<body xmlns="http://purl.oclc.org/ooxml/wordprocessingml/main">' + sys.argv[1] + "</body>")`;
const UNZIP_WORD_FILE = `import sys, zipfile; sys.stdout.buffer.write(zipfile.ZipFile(sys.argv[1]).read("a.xml"))`;

test("a Word file shows its words, and downloads only once it is finished", async (t) => {
  const page = await openEnglishToGerman(t);
  const choose = (body) => {
    const buffer = execFileSync(python, ["-c", ZIP_WORD_FILE, body]);
    return page.setInputFiles("#file", { name: "a.docx", mimeType: "application/zip", buffer });
  };
  await choose('<p><r><t xml:space="preserve">Hello, </t></r><r><rPr><b/></rPr><t>Zoë</t></r></p>');
  await waitForText(page, "#document-note", "1 of 1 paragraph translated");
  await waitForText(page, "#paragraphs", /^HELLO, ZOË$/);
  const [file] = await Promise.all([page.waitForEvent("download"), button(page, "Download").click()]);
  assert.equal(file.suggestedFilename(), "a_de.docx");
  assert.match(execFileSync(python, ["-c", UNZIP_WORD_FILE, await file.path()], { encoding: "utf8" }), /<b\/>.*>ZOË</);

  await choose("<p><r><t>Please hold this.</t></r></p>");
  await waitForText(page, "#document-note", "0 of 1 paragraph");
  await button(page, "Cancel").click();
  await waitForText(page, "#document-note", "only once it is finished");
  assert.equal(await button(page, "Download").count(), 0);
});

test("a phrase passes a document, which others see only as numbers, and which can be cancelled", async (t) => {
  const page = await openEnglishToGerman(t);
  const text = "First secret.\n\nPlease hold this secret.\n\nThe third secret is this one.\n";
  await paste(page, text);
  await waitForText(page, "#document-note", "1 of 3 paragraphs");
  await type(page, "Hello");
  await waitForText(page, "#phrase-note", "ahead of 2 paragraphs");

  const other = await openPage(t, url);
  await waitForText(other, "#waiting-other", /^1$/);
  await waitForText(other, "#workers", "1 of 2 at work");
  assert.doesNotMatch(await other.content(), /secret|hello/i);

  await button(page, "Cancel").click();
  await waitForText(other, "#waiting-other", /^0$/);
  await waitForText(page, "#document-note", "Cancelled: 1 of 3");
  assert.deepEqual(await download(page), ["document_de.txt", text.replace("First secret", "FIRST SECRET")]);
  await button(page, "Back").click();
  assert.equal(await page.inputValue("#pasted"), text);
});

test("a phrase that is cleared is cancelled", async (t) => {
  const page = await openEnglishToGerman(t);
  await type(page, "Please hold");
  await waitForText(page, "#running", /^1$/);
  await page.locator("#translation[aria-busy=true]").waitFor();
  await type(page, "");
  await waitForText(page, "#running", /^0$/);
});

test("with an English browser, English is not passed off as translated", async (t) => {
  const page = await openPage(t, url, { locale: "en-US" });
  await type(
    page,
    "The train to the coast leaves at noon, and all who want to come with us have to be at the station before then.",
  );
  await waitForText(page, "#phrase-note", "in English already");
  await page.getByLabel("From").selectOption("de");
  await button(page, "Try a long sample").click();
  await waitForText(page, "#paragraphs p:lang(ar)", "مرحبا");
});

test("errors are in words, and the page recovers when the server is back", async (t) => {
  const first = await serve([engine, "--max-text-bytes=20"]);
  const page = await openPage(t, first.url, { colorScheme: "dark" });
  await type(page, "This phrase is longer than the limit.");
  await waitForText(page, "#phrase-error", "the limit is 20");
  await button(page, "Translate").click();
  await waitForText(page, "#document-error", "Paste a document first");

  await first.stop();
  await type(page, "Hello");
  await waitForText(page, "#phrase-error", "cannot be reached");
  await waitForText(page, "#server", "cannot be reached");
  await paste(page, "Hello.");
  await waitForText(page, "#document-error", "cannot be reached");
  await checkPage(page, "errors");

  await serve([engine, `--http=${new URL(first.url).host}`]);
  await waitForText(page, "#translation", /HELLO|مرحبا/);
  await waitForText(page, "#server", "Ready");
});

test("the page follows a fleet's languages, and sums up its workers", async (t) => {
  const page = await openEnglishToGerman(t);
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
  const worker = { remote: true, models: ["m"], slots: 2, expressSlots: 0, busySlots: 1 };
  status.workers = Array.from({ length: 64 }, (_, i) => ({ ...worker, name: `w${i}`, live: i > 1 }));
  await waitForText(page, "#workers", "62 of 124 at work, on 62 remote engines; 2 away");
  await waitForText(page, "#server", "Ready");
  await page.locator("#target option[value=fr]").waitFor({ state: "attached" });
  assert.deepEqual([await page.inputValue("#source"), await page.inputValue("#target")], ["en", "de"]);
  assert.equal(await page.getByLabel("API key").isVisible(), false);
  await checkPage(page, "fleet");
});
