// The page, with the real model and a job.

import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { button, checkPage, openPage, phone, type, waitForText } from "./browser.js";
import { repoPath, serve, tarry, temporaryFolder } from "./harness.js";

const cwd = temporaryFolder();
for (const name of ["weekly.yaml", "docs/en"]) cpSync(repoPath(`examples/${name}`), join(cwd, name), { recursive: true });
const { url, address } = await serve(["--config=weekly.yaml", "--slots=1"], { cwd });
execFileSync(tarry, ["jobs", "run", "docs", "--server", address]);

test("a newcomer sees a phrase pass the sample", async (t) => {
  const page = await openPage(t, url);
  await waitForText(page, "#jobs li", "completed");

  await button(page, "Try a long sample").click();
  await waitForText(page, "#paragraphs p:lang(de)", /\w/);
  await type(page, "Where is the railway station?");
  await waitForText(page, "#translation", "Wo ist der Bahnhof?");
  await waitForText(page, "#phrase-note", /ahead of \d+ paragraphs/);
  await waitForText(page, "#throughput", /^[1-9]/);
  await waitForText(page, "#latency-urgent", /\d/);
  await checkPage(page, "light");
  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize(phone.viewport);
  await checkPage(page, "dark-phone");
});
