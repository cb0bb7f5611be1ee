import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { after, test } from "node:test";
import {
  button,
  checkPage,
  chooseFile,
  chosen,
  openEnglishToGerman,
  openPage,
  paste,
  phone,
  pick,
  picker,
  type,
  waitForNoText,
  waitForText,
} from "./browser.js";
import { engineFlag, serve, temporaryFolder } from "./harness.js";

const CODES =
  `ar az bg bn ca cs da de el es et fa fi fr gu he hi hr hu id is it ja kn ko lt lv ml ms mt nb nl pl pt ro ru sk sl sq sv ta te
  th tr uk vi zh zh_hant`.split(/\s+/);

/** Starts a registry of Firefox's models. It answers no request for a model's file, but emits a "file" event with the response. */
async function startRegistry() {
  const entry = (sourceLanguage, targetLanguage) => {
    const file = (name) => ({ path: `${sourceLanguage}-${targetLanguage}/${name}.gz` });
    const model = { ...file("model.bin"), uncompressedSize: 1000, uncompressedHash: "0".repeat(64) };
    const files = { model, lexicalShortlist: file("lex.bin"), vocab: file("vocab.spm") };
    return [
      `${sourceLanguage}-${targetLanguage}`,
      [{ architecture: "tiny", releaseStatus: "Release", sourceLanguage, targetLanguage, files }],
    ];
  };
  const models = Object.fromEntries(CODES.flatMap((code) => [entry("en", code), entry(code, "en")]));
  const registry = new EventEmitter();
  const server = createServer((request, response) => {
    if (request.url === "/db/models.json") response.end(JSON.stringify({ models }));
    else registry.emit("file", response);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  after(() => server.close().closeAllConnections());
  return Object.assign(registry, { url: `http://127.0.0.1:${server.address().port}` });
}

const registry = await startRegistry();
const [firefox, { url }] = await Promise.all([
  serve(["--model=firefox", `--model-registry=${registry.url}`, `--cache-dir=${temporaryFolder()}`]),
  serve([engineFlag()]),
]);

const options = (page) => page.getByRole("listbox").getByRole("option").allTextContents();

test("many languages are searched by name, own name or code, by keyboard", async (t) => {
  const page = await openPage(t, firefox.url);
  const into = picker(page, "Into");
  await into.press("ArrowDown");
  assert.equal((await options(page)).length, CODES.length + 1);
  await checkPage(page, "languages");

  for (const [query, first] of Object.entries({ portu: "Portuguese", francais: "French", 日本: "Japanese", no: "Norwegian" })) {
    await into.fill(query);
    assert.match((await options(page))[0], new RegExp(`^${first}`));
  }
  await into.fill("chinese");
  for (const key of ["ArrowDown", "Enter"]) await into.press(key);
  assert.equal(await into.inputValue(), "Chinese (Traditional)");

  await into.fill("klingon");
  await waitForText(page, "#target-status", "No language matches");
  await into.press("Escape");
  assert.equal(await into.inputValue(), "Chinese (Traditional)");
});

test("on a phone, a language is chosen by touch", async (t) => {
  const page = await openPage(t, firefox.url, { ...phone, colorScheme: "dark" });
  await picker(page, "Into").tap();
  await checkPage(page, "languages-phone");
  await page.getByRole("option", { name: "Greek" }).tap();
  assert.deepEqual(await chosen(page), ["Detect", "Greek"]);
});

test("the languages are remembered across a reload and Back", async (t) => {
  const page = await openPage(t, firefox.url);
  await pick(page, "From", "Polish");
  await pick(page, "Into", "Norwegian");
  await page.reload();
  await page.locator("#target:enabled").waitFor();
  assert.deepEqual(await chosen(page), ["Polish", "Norwegian"]);

  await page.getByRole("link", { name: "OpenAPI description" }).click();
  await page.goBack();
  await page.locator("#target:enabled").waitFor();
  assert.deepEqual(await chosen(page), ["Polish", "Norwegian"]);
});

test("a model's download is shown as such, and so is its failure", async (t) => {
  const page = await openEnglishToGerman(t, firefox.url);
  const [[response]] = await Promise.all([once(registry, "file"), type(page, "Hello")]);
  await paste(page, "Good morning.");
  for (const id of ["#phrase-note", "#document-note"]) await waitForText(page, id, "downloading its model for English to German");
  await waitForText(page, "#server", "Downloading a model");

  const refuse = (each) => each.writeHead(404).end();
  registry.on("file", refuse);
  refuse(response);
  for (const id of ["#phrase-error", "#document-error"]) await waitForText(page, id, "could not download the model");
});

test("a typed glossary holds for the phrase and the document, and its mistakes are shown", async (t) => {
  const page = await openEnglishToGerman(t, url);
  await type(page, "The queue of Tarry");
  await button(page, "Glossary").click();
  const terms = page.getByLabel("Terms");
  for (const [language, header] of Object.entries({ Arabic: "en,ar\n", German: "en,de\n" })) {
    await pick(page, "Into", language);
    assert.equal(await terms.inputValue(), header);
  }
  await terms.fill("en,de\nqueue,Reihe,file");
  await waitForText(page, "#glossary-error", /not used.*line 2/);
  await paste(page, "The queue is full.");
  await waitForText(page, "#document-error", "Mend or remove the glossary first");

  await terms.fill("en,de\nqueue,Reihe\nTarry");
  await waitForText(page, "#document-error", /was not translated\.$/);
  await button(page, "Try again").click();
  await waitForText(page, "#paragraphs", "THE Reihe IS FULL.");
  await waitForText(page, "#translation", "THE Reihe OF Tarry");
  await waitForText(page, "#glossary-badge", "2 terms");
  await checkPage(page, "glossary");

  await pick(page, "Into", "Arabic");
  await waitForText(page, "#glossary-error", "no column for Arabic");
  await button(page, "Remove").click();
  await waitForNoText(page, "#glossary-error");
});

test("a glossary's file, as a spreadsheet saves it, holds for a detected language", async (t) => {
  const page = await openPage(t, url);
  await button(page, "Glossary").click();
  await page.getByLabel("Terms").fill("en,de\ntyped,getippt");
  await chooseFile(page, "terms.tsv", Buffer.from("\uFEFFen\tde\r\nstation\tBahnhöfchen\r\n", "utf16le"), "#glossary-file");
  await waitForText(page, "#glossary-note", "terms.tsv");
  const text = "Where is the station that we are looking for?";
  await type(page, text);
  await paste(page, text);
  for (const id of ["#translation", "#paragraphs"]) await waitForText(page, id, "WHERE IS THE Bahnhöfchen");

  // A double click removes the file, but not the typed terms that it hid.
  await button(page, "Remove").click();
  await button(page, "Remove").dispatchEvent("click", { detail: 2 });
  assert.equal(await page.getByLabel("Terms").inputValue(), "en,de\ntyped,getippt");
});
