// DeepL's official clients, unchanged but for the server's URL, against real servers.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { promisify } from "node:util";
import * as deepl from "deepl-node";
import { python, repoPath, serve } from "./harness.js";

const run = promisify(execFile);
const cwd = mkdtempSync(join(tmpdir(), "tarry-"));
after(() => rmSync(cwd, { recursive: true }));
writeFileSync(join(cwd, "keys.yaml"), "- {name: ann, key: secret-a}\n- {name: bob, key: secret-b}");

const engine = `--engine=node '${repoPath("e2e/engine.js")}'`;
const withKeys = [engine, "--api-keys=keys.yaml"];
const servers = {
  "without API keys": { ...(await serve([engine])), key: "any:fx" },
  "with API keys": { ...(await serve(withKeys, { cwd })), key: "secret-a" },
};

/** @param {Record<string, string>} entries */
const entriesOf = (entries) => new deepl.GlossaryEntries({ entries });

/** @param {deepl.DeepLClient} client */
async function checkTexts(client) {
  const results = await client.translateText(["Where is the railway station?", "Wo ist der Bahnhof, bitte?"], null, "en-US");
  assert.deepEqual(
    results.map((r) => [r.text, r.detectedSourceLang, r.billedCharacters]),
    [
      ["Where is the railway station?", "en", 29],
      ["WO IST DER BAHNHOF, BITTE?", "de", 26],
    ],
  );
  const options = { tagHandling: "xml", ignoreTags: ["key", "x"], nonSplittingTags: "p", splitSentences: "off" };
  const xml = await client.translateText("<p>Press <key>Esc</key>. Stop &amp; go</p>", "en", "de", options);
  assert.equal(xml.text, "<p>PRESS <key>Esc</key>. STOP &amp; GO</p>");
  const html = await client.translateText("<p>A <b>small</b> house<br></p>", "en", "de", { tagHandling: "html" });
  assert.equal(html.text, "<p>A <b>SMALL</b> HOUSE<br></p>");
  await assert.rejects(client.translateText("Hello.", "en", "de", { formality: "less" }), /formality=less/);
}

/** @param {deepl.DeepLClient} client */
async function checkAccount(client) {
  const sources = (await client.getSourceLanguages()).map((l) => l.code);
  assert.deepEqual(sources, ["de", "en"]);
  assert.ok((await client.getTargetLanguages()).some((l) => l.code === "en-GB"));
  assert.ok((await client.getGlossaryLanguagePairs()).some((p) => p.sourceLang === "en" && p.targetLang === "de"));
  const { features } = (await client.getLanguageResources()).find((r) => r.name === "translate_text");
  assert.deepEqual(Object.keys(features), ["glossary", "tag_handling"]);
  const [first] = await client.getLanguagesForResource("translate_text");
  assert.deepEqual(Object.keys(first.features), Object.keys(features));
  const usage = await client.getUsage();
  assert.ok(usage.character.count > 0 && !usage.anyLimitReached());
}

/** @param {deepl.DeepLClient} client */
async function checkGlossaryAndDocument(client) {
  const glossary = await client.createGlossary("Shop", "en", "de", entriesOf({ cart: "Körbchen" }));
  assert.deepEqual((await client.getGlossaryEntries(glossary)).entries(), { cart: "Körbchen" });
  assert.ok((await client.listGlossaries()).some((g) => g.glossaryId === glossary.glossaryId));
  const output = join(cwd, `${glossary.glossaryId}.html`);
  await client.translateDocument(Buffer.from("<p>My cart is full.</p>"), output, "en", "de", { filename: "a.html", glossary });
  assert.equal(readFileSync(output, "utf8"), "<p>MY Körbchen IS FULL.</p>");
  await client.deleteGlossary(glossary);
  await assert.rejects(client.getGlossary(glossary.glossaryId), deepl.GlossaryNotFoundError);
}

/** @param {deepl.DeepLClient} client */
async function checkMultilingualGlossary(client) {
  const intoGerman = { sourceLangCode: "en", targetLangCode: "de" };
  const intoEnglish = { sourceLangCode: "de", targetLangCode: "en" };
  const glossary = await client.createMultilingualGlossary("Shop", [
    { ...intoGerman, entries: entriesOf({ cart: "Korb" }) },
    { ...intoEnglish, entries: entriesOf({ Kasse: "till" }) },
  ]);
  await client.updateMultilingualGlossaryDictionaryFromCsv(glossary, "en", "de", "till,Kasse\r\n");
  await client.replaceMultilingualGlossaryDictionary(glossary, { ...intoEnglish, entries: entriesOf({ Korb: "cart" }) });
  assert.equal((await client.updateMultilingualGlossaryName(glossary, "Store")).name, "Store");
  const stored = await client.getMultilingualGlossaryDictionaryEntries(glossary, "en", "de");
  assert.deepEqual(stored.entries.entries(), { cart: "Korb", till: "Kasse" });
  assert.equal((await client.translateText("Mein Korb ist voll.", "de", "en-GB", { glossary })).text, "MEIN cart IST VOLL.");
  await client.deleteMultilingualGlossaryDictionary(glossary, "de", "en");
  assert.equal((await client.getMultilingualGlossary(glossary.glossaryId)).dictionaries.length, 1);
  await client.deleteMultilingualGlossary(glossary);
  assert.ok((await client.listMultilingualGlossaries()).every((g) => g.glossaryId !== glossary.glossaryId));
}

// A client may sleep for 5 seconds before it asks about its document again, so these run together.
describe("DeepL's clients", { concurrency: true }, () => {
  for (const [name, { url, key }] of Object.entries(servers)) {
    test(`Python, ${name}`, () => run(python, [repoPath("e2e/deepl_client.py"), url, key], { timeout: 120_000 }));
    test(`Node, ${name}`, async () => {
      const client = new deepl.DeepLClient(key, { serverUrl: url });
      await checkTexts(client);
      await checkAccount(client);
      await checkGlossaryAndDocument(client);
      await checkMultilingualGlossary(client);
    });
  }

  test("a wrong key is an authorization error", async () => {
    const { url } = servers["with API keys"];
    await assert.rejects(new deepl.DeepLClient("wrong", { serverUrl: url }).getUsage(), deepl.AuthorizationError);
    await assert.rejects(run(python, [repoPath("e2e/deepl_client.py"), url, "wrong"]), /AuthorizationException/);
  });

  test("a glossary outlives its server in --state-dir, and stays its key's own", async () => {
    const flags = [...withKeys, "--state-dir=state"];
    const first = await serve(flags, { cwd });
    const creator = new deepl.DeepLClient("secret-a", { serverUrl: first.url });
    const glossary = await creator.createGlossary("Shop", "en", "de", entriesOf({ cart: "Korb" }));
    await first.stop();
    const { url } = await serve(flags, { cwd });
    const translate = (key) => new deepl.DeepLClient(key, { serverUrl: url }).translateText("My cart.", "en", "de", { glossary });
    assert.equal((await translate("secret-a")).text, "MY Korb.");
    await assert.rejects(translate("secret-b"), /no such glossary/);
  });

  test("the curl examples of the docs print what they show", async () => {
    const { url } = await serve();
    const blocks = [...readFileSync(repoPath("docs/deepl.md"), "utf8").matchAll(/```console\n\$ (.*?[^\\])\n(.*?)```/gs)];
    assert.ok(blocks.length > 0);
    for (const [, command, shown] of blocks) {
      assert.equal((await run("sh", ["-c", command.replaceAll("http://127.0.0.1:5050", url)])).stdout, shown);
    }
  });
});
