import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

/** Returns the path of a file of the repository. "make test-e2e" builds those under .tools. */
export const repoPath = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

export const python = repoPath(".tools/e2e-venv/bin/python");

/** Runs a server until stop or the end of the tests, and returns the match of the line that says where it is. */
export async function start(program, args, pattern, options) {
  const child = spawn(program, args, { stdio: ["ignore", "inherit", "pipe"], ...options });
  const exited = once(child, "exit");
  const stop = () => {
    child.kill();
    return exited;
  };
  after(stop);
  let log = "";
  for await (const line of createInterface(child.stderr)) {
    const match = line.match(pattern);
    if (match) {
      setImmediate(() => child.stderr.resume());
      return { ...match.groups, stop };
    }
    log += `${line}\n`;
  }
  throw new Error(`${program} did not start:\n${log}`);
}

/** Returns the gRPC address and the url of a new tarry serve. */
export const serve = (args = [], options = {}) =>
  start(
    repoPath(".tools/bin/tarry"),
    ["serve", "--listen=127.0.0.1:0", "--http=127.0.0.1:0", ...args],
    /"address":"(?<address>[^"]+)","http":"(?<url>[^"]+)"/,
    options,
  );
