// Sends while it reads, cancels a request, and handles the errors of single requests.

import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

// The stub is made from the proto as it loads. "npm run generate" writes its types.
const includeDirs = [fileURLToPath(new URL("../../proto", import.meta.url))];
const definition = loadSync("tarry/v1/translation.proto", { includeDirs, enums: String, defaults: true });
const { tarry } = /** @type {import("./generated/translation.js").ProtoGrpcType} */ (
  /** @type {unknown} */ (grpc.loadPackageDefinition(definition))
);

const client = new tarry.v1.TranslationService(process.argv[2] ?? "127.0.0.1:50051", grpc.credentials.createInsecure());
const stream = client.Translate();

/**
 * @param {string} id
 * @param {string} text
 * @param {string} target
 * @param {number} patience
 */
function submit(id, text, target, patience) {
  stream.write({ submit: { id, text, source: "en", target, patience } });
}

const long = Array.from({ length: 2000 }, (_, n) => `This is sentence ${n} of a long report.`).join(" ");
submit("report", long, "de", 1_000_000);
submit("klingon", "Good morning.", "tlh", 0);
submit("phrase", "Where is the railway station?", "de", -1);

try {
  for await (const { id, text, error } of stream) {
    // A request's error does not end the stream.
    console.log(error ? `${id}: ${error.reason}: ${error.message}` : `${id}: ${text.slice(0, 80)}`);
    if (id === "phrase") {
      // It has passed the report, which we no longer need.
      stream.write({ cancel: { id: "report" } });
      stream.end();
    }
  }
} catch (error) {
  console.error(`the stream has failed: ${error}`);
  process.exitCode = 1;
} finally {
  client.close();
}
