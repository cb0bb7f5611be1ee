import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

/** Returns the path of a file of the repository. "make test-e2e" builds those under .tools. */
export const repoPath = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** E2E_TARRY may name another build. */
export const tarry = process.env.E2E_TARRY ?? repoPath(".tools/bin/tarry");
export const python = repoPath(".tools/e2e-venv/bin/python");

/** Runs a server until stop or the end of the tests, and returns the match of the line that says where it is. */
export async function start(program, args, pattern, options) {
  const child = spawn(program, args, { stdio: ["ignore", "inherit", "pipe"], ...options });
  const exited = once(child, "exit");
  const stop = (signal = "SIGTERM") => {
    child.kill(signal);
    return exited;
  };
  after(() => stop());
  let log = "";
  for await (const line of createInterface(child.stderr)) {
    const match = line.match(pattern);
    if (match) {
      setImmediate(() => child.stderr.resume());
      return { ...match.groups, stop, child };
    }
    log += `${line}\n`;
  }
  throw new Error(`${program} did not start:\n${log}`);
}

/** Returns the gRPC address and the url of a new tarry serve. */
export const serve = (args = [], options = {}) =>
  start(
    tarry,
    ["serve", "--listen=127.0.0.1:0", "--http=127.0.0.1:0", ...args],
    /"address":"(?<address>[^"]+)","http":"(?<url>[^"]+)"/,
    options,
  );

/** Returns the flag for the engine in engine.js, with its arguments. */
export const engineFlag = (...args) => `--engine=node '${[repoPath("e2e/engine.js"), ...args].join("' '")}'`;

/** Returns a new folder, which is removed when the process ends, and so after the servers that use it. */
export function temporaryFolder() {
  const path = mkdtempSync(join(tmpdir(), "tarry-"));
  process.on("exit", () => rmSync(path, { recursive: true }));
  return path;
}
