import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import {
  answerDialog,
  assertInView,
  button,
  checkPage,
  chooseFile,
  download,
  openEnglishToGerman,
  openPage,
  openTab,
  paste,
  phone,
  pick,
  type,
  waitForNoText,
  waitForText,
} from "./browser.js";
import { engineFlag, python, serve, temporaryFolder } from "./harness.js";

const { url } = await serve([engineFlag(), "--cache-size=0"]);

const HELD = "First secret.\n\nPlease hold this secret.\n\nThe third secret is this one.\n";

async function downloadText(page) {
  const { name, content } = await download(page);
  return [name, content.toString()];
}

test("a dropped file, as Windows saves it, downloads with its markup", async (t) => {
  const page = await openEnglishToGerman(t, url);
  const bytes = [...Buffer.from("\uFEFF- Zoë\r\n\r\n```\r\ncode\r\n```\r\n\r\nSee [it](a.md).\r\n", "utf16le")];
  const dataTransfer = await page.evaluateHandle((bytes) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([new Uint8Array(bytes)], "guide.md"));
    return transfer;
  }, bytes);
  await page.dispatchEvent("#pasted", "drop", { dataTransfer });
  await waitForText(page, "#document-note", "2 of 2 paragraphs translated");
  await assertInView(page, "#download");
  assert.deepEqual(await downloadText(page), ["guide_de.md", "- ZOË\r\n\r\n```\r\ncode\r\n```\r\n\r\nSEE [IT](a.md).\r\n"]);
});

const ZIP = `
import json, sys, zipfile
with zipfile.ZipFile(sys.stdout.buffer, "w") as z:
    for name, text in json.loads(sys.argv[1]).items():
        z.writestr(name, text)`;
const UNZIP =
  "import io, sys, zipfile; sys.stdout.buffer.write(zipfile.ZipFile(io.BytesIO(sys.stdin.buffer.read())).read(sys.argv[1]))";
const zip = (files) => execFileSync(python, ["-c", ZIP, JSON.stringify(files)]);
const unzip = (input, name) => execFileSync(python, ["-c", UNZIP, name], { input, encoding: "utf8" });

const wordFile = (body) =>
  zip({
    "_rels/.rels": '<Relationship Type="officeDocument" Target="a.xml"/>',
    "a.xml": `<body xmlns="http://purl.oclc.org/ooxml/wordprocessingml/main">${body}</body>`,
  });
const book = (body) =>
  zip({
    mimetype: "application/epub+zip",
    "META-INF/container.xml":
      '<container><rootfiles><rootfile full-path="a.opf" media-type="application/oebps-package+xml"/></rootfiles></container>',
    "a.opf":
      '<package><manifest><item id="a" href="a.xml" media-type="application/xhtml+xml"/></manifest><spine><itemref idref="a"/></spine></package>',
    "a.xml": `<html xmlns="http://www.w3.org/1999/xhtml"><body>${body}</body></html>`,
  });

test("a Word file and an EPUB show their words, and download only once they are finished", async (t) => {
  const page = await openEnglishToGerman(t, url);
  await waitForText(page, "#formats", /EPUB.*Word|Word.*EPUB/);
  for (const [extension, file] of Object.entries({
    docx: wordFile('<p><r><t xml:space="preserve">Hello, </t></r><r><rPr><b/></rPr><t>Zoë</t></r></p>'),
    epub: book("<p>Hello, <b>Zoë</b></p>"),
  })) {
    await chooseFile(page, `a.${extension}`, file);
    await waitForText(page, "#document-subject", `a.${extension}, English to German`);
    await waitForText(page, "#paragraphs", /^HELLO, ZOË$/);
    const { name, content } = await download(page);
    assert.equal(name, `a_de.${extension}`);
    assert.match(unzip(content, "a.xml"), /<b\/?>.*ZOË</);
  }

  await chooseFile(page, "a.docx", wordFile("<p><r><t>Hi.</t></r></p><p><r><t>Please hold this.</t></r></p>"));
  await waitForText(page, "#document-note", "1 of 2 paragraphs");
  await button(page, "Cancel").click();
  await waitForText(page, "#document-note", "only once it is finished");
  assert.ok(await page.isHidden("#download"));
});

test("a phrase passes a document, which others see only as numbers", async (t) => {
  const page = await openEnglishToGerman(t, url);
  await paste(page, HELD);
  await waitForText(page, "#document-note", "1 of 3 paragraphs");
  await type(page, "Hello");
  await waitForText(page, "#phrase-note", "ahead of 2 paragraphs");

  const other = await openPage(t, url);
  await waitForText(other, "#waiting-other", /^1$/);
  await waitForText(other, "#workers", "1 of 2 at work");
  assert.doesNotMatch(await other.content(), /secret|hello/i);
  await button(page, "Cancel").click();
  await waitForText(other, "#waiting-other", /^0$/);
});

test("a double click on Cancel saves nothing, and a part is named as one", async (t) => {
  for (const options of [{}, phone]) {
    const page = await openEnglishToGerman(t, url, options);
    const saved = [];
    page.on("download", (file) => saved.push(file.suggestedFilename()));
    await paste(page, HELD);
    await waitForText(page, "#document-note", "1 of 3 paragraphs");
    await button(page, "Cancel").dblclick();
    await page.keyboard.press("Enter");
    await waitForText(page, "#document-note", "Cancelled: 1 of 3");

    assert.deepEqual(await downloadText(page), ["document_de.partial.txt", HELD.replace("First secret", "FIRST SECRET")]);
    assert.equal(saved.length, 1);
    await button(page, "New document").click();
    assert.equal(await page.inputValue("#pasted"), HELD);
  }
});

test("a translation that is not downloaded outlasts a refused file, and the page asks before it is lost", async (t) => {
  const page = await openEnglishToGerman(t, url);
  await paste(page, "Keep me.");
  await waitForText(page, "#document-note", "1 of 1 paragraph translated");

  const { message } = await answerDialog(page, "dismiss", () => chooseFile(page, "b.txt", "Another."));
  assert.match(message, /not downloaded the translation of “document.txt”/);
  await answerDialog(page, "dismiss", () => button(page, "New document").click());
  await answerDialog(page, "accept", () => chooseFile(page, "b.pdf", "%PDF-"));
  await waitForText(page, "#document-error", "does not translate that kind of file");
  const reload = await answerDialog(page, "dismiss", () => page.evaluate("setTimeout(() => location.reload())"));
  assert.equal(reload.type, "beforeunload");

  assert.deepEqual(await downloadText(page), ["document_de.txt", "KEEP ME."]);
  await page.reload();
});

test("a file with nothing to translate says so, and offers no download", async (t) => {
  const page = await openPage(t, url);
  const german = "Der Zug an die Küste fährt um zwölf.\n\nWer mitkommen will, muss vorher am Bahnhof sein.";
  for (const [name, content, cause] of [
    ["empty.txt", "", "It has no text to translate."],
    ["code.md", "```\ncode\n```\n", "It has no text to translate."],
    ["german.txt", german, "It seems to be in German already, so nothing would change."],
  ]) {
    await chooseFile(page, name, content);
    await waitForText(page, "#document-error", `“${name}” was not translated. ${cause}`);
    assert.ok(await page.isHidden("#download"));
  }
  await pick(page, "Into", "Arabic");
  await chooseFile(page, "short.txt", "Hotel");
  await waitForText(page, "#document-note", /Finished.*is only a guess/);
});

test("subtitles in windows-1252 get a choice of encoding", async (t) => {
  const page = await openEnglishToGerman(t, url);
  const cue = (text) => `1\r\n00:00:01,000 --> 00:00:02,000\r\n${text}\r\n`;
  await chooseFile(page, "film.srt", Buffer.from(cue("The café."), "latin1"));
  await page.getByLabel("Encoding").selectOption("utf-8");
  await checkPage(page, "encoding");
  await button(page, "Try again").click();
  await page.getByLabel("Encoding").selectOption("windows-1252");
  await button(page, "Try again").click();
  assert.deepEqual(await downloadText(page), ["film_de.srt", cue("THE CAFÉ.")]);
});

test("warnings are counted, and each leads to its sentence", async (t) => {
  const page = await openEnglishToGerman(t, url, { colorScheme: "dark" });
  const filler = "All is well.\n\n".repeat(120);
  await paste(page, `${filler}One. I doubt this. Two. I doubt <i>that</i>.\n\n${filler}First. I refuse. Third.`);
  await waitForText(page, "#document-note", "241 of 242 paragraphs translated");
  await waitForText(page, "#flag-count", "3 sentences to check");

  for (const [name, sentence, note] of [
    ["Next", "I DOUBT THIS.", "Line 241: The model was unsure of its words. The original is I doubt this."],
    ["Next", "I DOUBT <i>THAT</i>.", "Line 241: The model was unsure"],
    ["Next", "I refuse.", "Line 483: The engine could not translate this sentence. I will <b>not</b>."],
    ["Next", "I DOUBT THIS.", "Line 241"],
    ["Previous", "I refuse.", "Line 483"],
  ]) {
    await button(page, name).press("Enter");
    assert.equal(await page.textContent("mark[aria-current]"), sentence);
    assert.ok((await page.textContent("#flag-announcement")).startsWith(`${sentence} ${note}`));
    await page.waitForFunction(() => {
      const [mark, view] = ["mark[aria-current]", "#paragraphs"].map((s) => document.querySelector(s).getBoundingClientRect());
      return mark.top >= view.top && mark.bottom <= view.bottom;
    });
  }
  assert.equal(await page.locator("main i, main b").count(), 0);
  await checkPage(page, "warnings");
  assert.equal((await download(page)).name, "document_de.partial.txt");
});

test("refusals are in plain words, with names, and in view", async (t) => {
  const page = await openPage(t, url);
  const spanish = "El tren hacia la costa sale al mediodía, y todos los que quieran venir tienen que estar en la estación.";
  for (const [name, content, cause] of [
    ["large.txt", Buffer.alloc(8 << 20, "a"), "It is larger than the 8.3 MB that this server takes."],
    ["spanish.txt", spanish, "It seems to be in Spanish, which"],
    ["damaged.docx", "PK", "it is damaged"],
    ["<img src=x onerror=alert(3)>.exe", "a", "This server does not translate that kind of file."],
  ]) {
    await chooseFile(page, name, content);
    await waitForText(page, "#document-error", `“${name}” was not translated.`);
    await waitForText(page, "#document-error", cause);
    await assertInView(page, "#document-error");
  }
  await chooseFile(page, '\u202E"a".exe', "a");
  await waitForText(page, "#document-error", /^“a\.exe” was not/);
  await button(page, "Translate").click();
  await waitForText(page, "#document-error", "Paste a document first");
});

test("an edit ends the pasted text's error, so that Try again cannot send the old text", async (t) => {
  const page = await openPage(t, url);
  await paste(page, "Der Zug an die Küste fährt um zwölf, und wer mitkommen will, muss vorher am Bahnhof sein.");
  await button(page, "Try again").waitFor();
  await page.getByLabel("Document to translate").fill("The train leaves at noon.");
  await waitForNoText(page, "#document-error");
  assert.ok(await page.isHidden("#retry"));
});

test("a dropped folder is called a folder", async (t) => {
  const page = await openPage(t, url);
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files: [temporaryFolder()], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"])
    await session.send("Input.dispatchDragEvent", { type, x: 200, y: 400, data });
  await waitForText(page, "#document-error", "is a folder");
});

test("a sixth tab's document is told of the browser's limit, and all tabs stay connected", async (t) => {
  const first = await openEnglishToGerman(t, url);
  const others = await Promise.all(Array.from({ length: 5 }, () => openTab(first.context(), url)));
  const sixth = others.pop();
  for (const tab of [first, ...others]) await chooseFile(tab, "a.txt", "Please hold.");
  await waitForText(sixth, "#waiting-other", /^4$/);
  await chooseFile(sixth, "a.txt", "Please hold.");
  await waitForText(sixth, "#document-error", "5 other tabs are translating documents");

  await button(first, "Cancel").click();
  await waitForText(sixth, "#waiting-other", /^3$/);
  await button(sixth, "Try again").click();
  await waitForText(first, "#waiting-other", /^4$/);
});

test("Markdown that is pasted as plain text gets a suggestion, and outlasts a reload", async (t) => {
  const page = await openEnglishToGerman(t, url);
  const pasted = page.getByLabel("Document to translate");
  await pasted.fill("Plain words, with 2 * 3 and #1 [sic].");
  assert.ok(await page.isHidden("#suggestion-accept"));
  await pasted.fill("Run it.\n\n```\nmake all\n```\n");
  await checkPage(page, "suggestion");
  await button(page, "Read it as Markdown").click();
  await type(page, "Hello");

  // A reload keeps both texts, and the format.
  await page.reload();
  await waitForText(page, "#translation", "HELLO");
  await button(page, "Translate").click();
  assert.deepEqual(await downloadText(page), ["document_de.md", "RUN IT.\n\n```\nmake all\n```\n"]);
});

test("the sample is translated from English, whatever was chosen", async (t) => {
  const page = await openPage(t, url);
  await pick(page, "From", "German");
  await button(page, "Try a long sample").click();
  await waitForText(page, "#document-subject", "sample.txt, English to German");
});
