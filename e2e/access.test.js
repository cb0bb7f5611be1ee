import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Translate } from "translate";
import { checkPage, download, enterKey, openEnglishToGerman, waitForText } from "./browser.js";
import { engineFlag, python, serve, temporaryFolder } from "./harness.js";

const cwd = temporaryFolder();
const run = (program, ...args) => execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" }).trim();

const secret = "s3+cr/e?t>~=";
writeFileSync(
  join(cwd, "keys.yaml"),
  `- {name: ann, key: "${secret}", min_patience: -1}\n- {name: root, key: root-secret, admin: true}`,
);
const flags = [engineFlag(), "--api-keys=keys.yaml"];

test("over HTTPS, the page asks for a key, uses it everywhere, and puts it in no URL", async (t) => {
  const generator = join(run("go", "env", "GOROOT"), "src/crypto/tls/generate_cert.go");
  run("go", "run", generator, "--host=127.0.0.1", "--ecdsa-curve=P256");
  const { url } = await serve([...flags, "--tls-cert=cert.pem", "--tls-key=key.pem"], { cwd });
  const page = await openEnglishToGerman(t, url, { ignoreHTTPSErrors: true });
  const urls = [];
  page.on("request", (request) => urls.push(request.url()));
  page.on("websocket", (socket) => urls.push(socket.url()));

  await waitForText(page, "#key-note", "needs an API key");
  await page.getByLabel("Phrase to translate").fill("Hello");
  await waitForText(page, "#phrase-error", "needs an API key");
  await checkPage(page, "key-needed");
  await enterKey(page, "falsch – ü");
  await waitForText(page, "#key-note", "not valid");

  await enterKey(page, secret);
  await waitForText(page, "#translation", /^HELLO$/);
  await waitForText(page, "#key-note", "Using the key “ann”");
  await waitForText(page, "#jobs", "admin");
  await page.getByLabel("Document to translate").fill("Good morning.");
  await page.getByRole("button", { name: "Translate", exact: true }).click();
  await waitForText(page, "#paragraphs", "GOOD MORNING.");
  await download(page);

  await enterKey(page, "root-secret");
  await waitForText(page, "#key-note", "It may not be urgent");
  await waitForText(page, "#jobs", "None is configured");
  await page.reload();
  await waitForText(page, "#key-note", "“root”");
  assert.ok(urls.includes(`${url.replace("https", "wss")}/v1/translate`));
  assert.doesNotMatch(urls.join(" "), /\?|secret/);
});

test("LibreTranslate's clients send their keys", async () => {
  const { url } = await serve(flags, { cwd });
  const script = `
import sys
from libretranslatepy import LibreTranslateAPI
api = LibreTranslateAPI(sys.argv[1], api_key=sys.argv[2])
print(api.translate("Hello", "en", "de"), len(api.detect("Hello")), len(api.languages()))`;
  assert.equal(run(python, "-c", script, url, secret), "HELLO 1 3");

  const translate = (key) => Translate({ engine: "libre", url: `${url}/translate`, key, from: "en" })(`With ${key}`, "de");
  assert.equal(await translate("root-secret"), "WITH ROOT-SECRET");
  await assert.rejects(translate("other"), /not valid/);
});
