// Requests to the server. URLs are relative, so the page works under any path of a proxy.

import { Failure } from "./failure.js";
import { keyHeaders } from "./key.js";

/** How long the server may be silent in a request that waits in no queue. */
const ANSWER_SECONDS = 8;
/** How long it may be silent in a stream of lines. It sends a space every 10 seconds. */
const LINE_SECONDS = 35;
/** How long it gets to parse a body. A page cannot see how much is sent, so it adds the time that the slowest link would need. */
const POST_SECONDS = 60;
const MIN_BYTES_PER_SECOND = 20_000;
const FIRST_RETRY_MS = 500;
const MAX_RETRY_MS = 4000;

/** @type {Record<number, string>} What a status means if its body is not Tarry's, as from a proxy. */
const CODE_OF_STATUS = { 413: "too_large", 426: "not_upgraded", 502: "unreachable", 503: "unreachable", 504: "no_answer" };

/**
 * Works like fetch, but sends the API key, and throws a Failure unless the status is 200.
 * @param {string} url
 * @param {RequestInit} options
 * @param {number} seconds how long the response may take to begin
 */
async function request(url, options, seconds) {
  const own = new AbortController();
  const signal = AbortSignal.any([own.signal, options.signal ?? own.signal]);
  const response = await within(seconds, fetch(url, { ...options, signal, headers: keyHeaders() })).catch((error) => {
    own.abort(); // This frees the connection after a timeout.
    throw error;
  });
  if (response.ok) return response;
  const { status } = response;
  const body = await readJSON(response).catch(() => ({ code: CODE_OF_STATUS[status] }));
  throw new Failure(body, `${body.error ?? `the server answered with status ${status}`}`);
}

/**
 * Returns a promise's value, or throws a Failure after so many seconds. It counts the ticks of a timer, so time in which
 * the page does not run, as behind a dialog, does not count against the server.
 * @template T
 * @param {number} seconds
 * @param {Promise<T>} promise
 * @returns {Promise<T>}
 */
function within(seconds, promise) {
  return new Promise((resolve, reject) => {
    let ticks = 0;
    const timer = setInterval(() => {
      ticks++;
      if (ticks < seconds) return;
      clearInterval(timer);
      reject(new Failure({ code: "no_answer" }));
    }, 1000);
    promise.then(resolve, reject).finally(() => clearInterval(timer));
  });
}

/**
 * @param {string} url
 * @param {AbortSignal} [signal]
 */
export const get = async (url, signal) => readJSON(await request(url, { signal }, ANSWER_SECONDS));

/**
 * @param {string} url
 * @param {AbortSignal} signal
 */
export const getText = async (url, signal) => readText(await request(url, { signal }, ANSWER_SECONDS));

/**
 * Posts a body, unless the server would refuse it for its size or its API key.
 * @param {string} url
 * @param {Blob | FormData} body
 * @param {AbortSignal} signal
 */
export async function post(url, body, signal) {
  const { max_body_bytes: limit } = await get("page/limits.json", signal);
  // Only encoding a form gives its exact size. That reads its files, so the size of its values is checked first.
  const values = new Blob(body instanceof Blob ? [body] : [...body.values()]);
  if (values.size > limit || (await encodedBytes(body)) > limit) throw new Failure({ code: "too_large", limit });
  return request(url, { method: "POST", body, signal }, POST_SECONDS + values.size / MIN_BYTES_PER_SECOND).catch(rethrow);
}

/**
 * Throws an error again, as a lost connection unless the server gave it. The server was reached just before, and may be well.
 * @param {unknown} error
 * @returns {never}
 */
function rethrow(error) {
  throw error instanceof Failure && error.code !== "no_answer" ? error : new Failure({ code: "disconnected" });
}

/** @param {Blob | FormData} body */
async function encodedBytes(body) {
  try {
    return (await new Response(body).arrayBuffer()).byteLength;
  } catch {
    throw new Failure({ code: "unreadable" });
  }
}

/**
 * @param {Response} response
 * @param {number} seconds how long each chunk may take
 */
async function* textChunks(response, seconds) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  try {
    while (reader) {
      const { value } = await within(seconds, reader.read());
      if (value === undefined) return;
      yield value;
    }
  } finally {
    reader?.cancel().catch(() => {}); // This frees the connection after a timeout. It fails if that is broken already.
  }
}

/**
 * Reads a body. Only silence is bounded, so that a long one can come over a slow link.
 * @param {Response} response
 */
async function readText(response) {
  let body = "";
  for await (const chunk of textChunks(response, ANSWER_SECONDS)) body += chunk;
  return body;
}

/**
 * @param {Response} response
 * @returns {Promise<any>}
 */
export const readJSON = async (response) => JSON.parse(await readText(response));

/**
 * Yields each line of a response, as JSON.
 * @param {Response} response
 * @returns {AsyncGenerator<any, void>}
 */
export async function* jsonLines(response) {
  let start = "";
  try {
    for await (const chunk of textChunks(response, LINE_SECONDS)) {
      const lines = chunk.split("\n");
      lines[0] = start + lines[0];
      start = lines.pop() ?? "";
      for (const line of lines) yield JSON.parse(line);
    }
  } catch (error) {
    rethrow(error);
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
