// Other projects' LibreTranslate clients, and the examples, against real servers.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Translate } from "translate";
import { python, repoPath, serve, start } from "./harness.js";

const { url, address } = await serve();
const run = (program, args, options) => execFileSync(program, args, { encoding: "utf8", timeout: 60_000, ...options });

test("libretranslatepy", () => {
  const script = `
import json, sys
from libretranslatepy import LibreTranslateAPI
api = LibreTranslateAPI(sys.argv[1], api_key="any")
text = "Where is the railway station?"
print(json.dumps([api.translate(text, "en", "de"), api.translate(text, "auto", "de"), api.detect(text), api.languages()]))`;
  const [named, auto, detected, languages] = JSON.parse(run(python, ["-c", script, url]));
  assert.deepEqual([named, auto, detected[0].language], ["Wo ist der Bahnhof?", "Wo ist der Bahnhof?", "en"]);
  assert.deepEqual(
    languages.map((l) => l.name),
    ["German", "English", "French", "Romanian"],
  );
});

test("translate, from npm", async () => {
  const translate = Translate({ engine: "libre", url: `${url}/translate`, key: "any", from: "en" });
  assert.equal(await translate("Where is the railway station?", { to: "de" }), "Wo ist der Bahnhof?");
  await assert.rejects(translate("Good morning.", { to: "ja" }), /nothing translates en to ja/);
});

const examples = { python: [python, repoPath("examples/python/client.py")], node: ["node", repoPath("examples/node/client.js")] };
for (const [name, [program, file]] of Object.entries(examples)) {
  test(`the ${name} example prints what its README shows`, () => {
    const shown = readFileSync(repoPath("examples/README.md"), "utf8").split("```\n")[1];
    assert.equal(run(program, [file, address]).replace(/(?<=to tlh).*/, " ..."), shown);
  });
}

test("the Go example serves its own engine, in under 50 lines", async () => {
  const embed = await start(repoPath(".tools/bin/embed"), ["127.0.0.1:0"], /serving on (?<address>\S+)/);
  assert.equal(
    run(repoPath(".tools/bin/tarry"), ["translate", "--to=de", "--server", embed.address], { input: "Hello.\n" }),
    "HELLO.\n",
  );
  assert.ok(readFileSync(repoPath("examples/embed/main.go"), "utf8").trimEnd().split("\n").length < 50);
});

test("the curl examples of the docs print what they show", () => {
  const blocks = [...readFileSync(repoPath("docs/http.md"), "utf8").matchAll(/```console\n\$ (.*?[^\\])\n(.*?)```/gs)];
  assert.ok(blocks.length > 0);
  for (const [, command, shown] of blocks) {
    assert.equal(run("sh", ["-c", command.replaceAll("http://127.0.0.1:5050", url)], { cwd: repoPath(".") }), shown);
  }
});
