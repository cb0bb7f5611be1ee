// Requests to the server. URLs are relative, so the page works under any path of a proxy.

import { Failure } from "./failure.js";
import { keyHeaders } from "./key.js";

/** How long the server may take over a request that waits in no queue. */
const TIMEOUT_MS = 8000;
const FIRST_RETRY_MS = 500;
const MAX_RETRY_MS = 4000;

/** @type {Record<number, string>} What a status means if its body is not Tarry's, as from a proxy. */
const CODE_OF_STATUS = { 413: "too_large", 426: "not_upgraded", 502: "unreachable", 503: "unreachable", 504: "no_answer" };

/**
 * Works like fetch, but sends the API key, and throws a Failure unless the status is 200.
 * @param {string} url
 * @param {RequestInit} options
 */
export async function request(url, options) {
  const response = await fetch(url, { ...options, headers: keyHeaders() });
  if (response.ok) return response;
  const { status } = response;
  const body = await response.json().catch(() => ({ code: CODE_OF_STATUS[status] }));
  throw new Failure(body, `${body.error ?? `the server answered with status ${status}`}`);
}

/**
 * Gets JSON. Each part of the answer restarts the timeout, so that a long one can come over a slow link.
 * @param {string} url
 * @param {AbortSignal} signal
 * @returns {Promise<any>}
 */
export async function get(url, signal) {
  const deadline = new AbortController();
  const expire = () => deadline.abort(new Failure({ code: "no_answer" }));
  let timer = setTimeout(expire, TIMEOUT_MS);
  try {
    const response = await request(url, { signal: AbortSignal.any([signal, deadline.signal]) });
    let body = "";
    for await (const chunk of textChunks(response)) {
      clearTimeout(timer);
      timer = setTimeout(expire, TIMEOUT_MS);
      body += chunk;
    }
    return JSON.parse(body);
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Posts a body, unless the server would refuse it for its size.
 * @param {string} url
 * @param {Blob | FormData} content
 * @param {AbortSignal} signal
 */
export async function post(url, content, signal) {
  const { max_body_bytes: limit } = await get("page/limits.json", signal);
  // Encoding a form here gives its exact size.
  const encoded = await new Response(content).arrayBuffer().catch(() => undefined);
  if (!encoded) throw new Failure({ code: "unreadable" });
  if (encoded.byteLength > limit) throw new Failure({ code: "too_large", limit });
  return request(url, { method: "POST", body: content, signal });
}

/** @param {Response} response */
async function* textChunks(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  for (;;) {
    const chunk = (await reader?.read())?.value;
    if (chunk === undefined) return;
    yield chunk;
  }
}

/**
 * Yields each line of a response, as JSON.
 * @param {Response} response
 * @returns {AsyncGenerator<any, void>}
 */
export async function* jsonLines(response) {
  let start = "";
  for await (const chunk of textChunks(response)) {
    const lines = chunk.split("\n");
    lines[0] = start + lines[0];
    start = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line);
  }
}

/**
 * @param {number} milliseconds
 * @returns {Promise<void>}
 */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * Calls attempt, with growing pauses, until it reports that it is done or the signal is aborted.
 * @param {AbortSignal} signal
 * @param {() => Promise<boolean>} attempt
 */
export async function retry(signal, attempt) {
  for (let pause = FIRST_RETRY_MS; !signal.aborted; pause = Math.min(2 * pause, MAX_RETRY_MS)) {
    if (await attempt()) return;
    await sleep(pause);
  }
}
