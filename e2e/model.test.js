// The page, with the real model and a job.

import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { inspect, open, sees } from "./browser.js";
import { at, serve } from "./harness.js";

const cwd = mkdtempSync(join(tmpdir(), "tarry-"));
for (const name of ["weekly.yaml", "docs/en"]) cpSync(at(`examples/${name}`), join(cwd, name), { recursive: true });
const { url, address } = await serve(["--config=weekly.yaml", "--slots=1"], { cwd });
after(() => rmSync(cwd, { recursive: true }));
execFileSync(at(".tools/bin/tarry"), ["jobs", "run", "docs", "--server", address]);

const phone = { viewport: { width: 360, height: 740 }, isMobile: true, deviceScaleFactor: 2 };
for (const [name, options] of Object.entries({ light: {}, dark: { colorScheme: "dark" }, phone })) {
  test(`a newcomer sees a phrase pass the sample: ${name}`, async (t) => {
    const page = await open(t, url, options);
    await sees(page, "#jobs td", "completed");
    await inspect(page, `${name}-empty`);

    await page.getByRole("button", { name: "Try a long sample" }).click();
    await sees(page, "#paragraphs p:lang(de)", /\w/);
    await page.getByLabel("Phrase to translate").pressSequentially("Where is the railway station?", { delay: 80 });
    await sees(page, "#translation", "Wo ist der Bahnhof?");
    await sees(page, "#phrase-note", /ahead of \d+ paragraphs/);
    await sees(page, "#latency-urgent", /\d/);
    await sees(page, "#throughput", /^[1-9]/);
    await inspect(page, name);
  });
}
