// An engine for the page's tests. It answers in upper case, or for Arabic with one fixed word.
// It refuses a sentence with "refuse", and holds one with "hold" until that is cancelled.

import { createInterface } from "node:readline";

const send = (message) => console.log(JSON.stringify(message));
const pairs = ["en de", "de en", "en ar"].map((pair) => ({ source: pair.slice(0, 2), target: pair.slice(3) }));
send({ ready: { slots: 1, expressSlots: 1, batchSentences: 1, models: [{ name: "m", pairs }] } });

let held;
for await (const line of createInterface(process.stdin)) {
  const { batch, cancel } = JSON.parse(line);
  if (cancel && held === cancel.batch) send({ result: { batch: cancel.batch, error: "cancelled" } });
  if (!batch) continue;
  const [{ text, target }] = batch.items;
  if (text.includes("hold")) held = batch.id;
  else if (text.includes("refuse")) send({ result: { batch: batch.id, error: "I will <b>not</b>" } });
  else send({ result: { batch: batch.id, text: target === "ar" ? "مرحبا" : text.toUpperCase() } });
}
