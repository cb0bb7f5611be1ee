// An engine for the page's tests. It answers in upper case, or for Arabic with one fixed word. Words in a sentence change that:
// it refuses one with "refuse", doubts one with "doubt", takes 100 ms over one with "slow", and holds one with "hold" until that
// is cancelled. If it is given a path, it is down for as long as there is a file there.

import { existsSync } from "node:fs";
import { createInterface } from "node:readline";

const downPath = process.argv[2];
if (downPath) {
  const exitIfDown = () => existsSync(downPath) && process.exit(1);
  exitIfDown();
  setInterval(exitIfDown, 20).unref();
}

const send = (message) => console.log(JSON.stringify(message));
const pairs = ["en de", "de en", "en ar"].map((pair) => ({ source: pair.slice(0, 2), target: pair.slice(3) }));
send({ ready: { slots: 1, expressSlots: 1, batchSentences: 1, models: [{ name: "m", pairs }] } });

const held = new Set();
for await (const line of createInterface(process.stdin)) {
  const { batch, cancel } = JSON.parse(line);
  if (cancel && held.delete(cancel.batch)) send({ result: { batch: cancel.batch, error: "cancelled" } });
  if (!batch) continue;
  const [{ text, target }] = batch.items;
  const result = { batch: batch.id, text: target === "ar" ? "مرحبا" : text.toUpperCase() };
  if (text.includes("doubt")) Object.assign(result, { warnings: ["unsure"], warningCodes: ["low_confidence"] });

  if (text.includes("hold")) held.add(batch.id);
  else if (text.includes("refuse")) send({ result: { batch: batch.id, error: "I will <b>not</b>" } });
  else if (text.includes("slow")) setTimeout(send, 100, { result });
  else send({ result });
}
