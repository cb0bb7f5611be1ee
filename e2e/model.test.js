// The page, with the real model and a job.

import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { checkPage, openPage, phone, waitForText } from "./browser.js";
import { repoPath, serve, tarry, temporaryFolder } from "./harness.js";

const cwd = temporaryFolder();
for (const name of ["weekly.yaml", "docs/en"]) cpSync(repoPath(`examples/${name}`), join(cwd, name), { recursive: true });
const { url, address } = await serve(["--config=weekly.yaml", "--slots=1"], { cwd });
execFileSync(tarry, ["jobs", "run", "docs", "--server", address]);

for (const [name, options] of Object.entries({ light: {}, dark: { colorScheme: "dark" }, phone })) {
  test(`a newcomer sees a phrase pass the sample: ${name}`, async (t) => {
    const page = await openPage(t, url, options);
    await waitForText(page, "#jobs li", "completed");

    await page.getByRole("button", { name: "Try a long sample" }).click();
    await waitForText(page, "#paragraphs p:lang(de)", /\w/);
    await page.getByLabel("Phrase to translate").pressSequentially("Where is the railway station?", { delay: 80 });
    await waitForText(page, "#translation", "Wo ist der Bahnhof?");
    await waitForText(page, "#phrase-note", /ahead of \d+ paragraphs/);
    await waitForText(page, "#latency-urgent", /\d/);
    await waitForText(page, "#throughput", /^[1-9]/);
    await checkPage(page, name);
  });
}
