// Requests to the server. URLs are relative, so the page works under any path of a proxy.

import { apiKey } from "./key.js";
import { sentence } from "./words.js";

export const UNREACHABLE = "The server cannot be reached.";

/**
 * Returns what to tell the user about an error.
 * @param {unknown} error
 */
export const explain = (error) => (error instanceof Refusal ? error.message : UNREACHABLE);

/** A Refusal is an error that the server has put into words. */
export class Refusal extends Error {
  status = 0;
}

/**
 * Reports whether an error is about the API key, if it comes from a route that takes no fields.
 * @param {unknown} error
 * @returns {error is Refusal}
 */
export const isDenial = (error) => error instanceof Refusal && [400, 403].includes(error.status);

/**
 * Is fetch, but sends the API key, and fails unless the status is 200.
 * @param {string} url
 * @param {RequestInit} [options]
 */
export async function request(url, options) {
  const response = await fetch(url, { ...options, headers: apiKey.headers });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  const message = sentence(String(body.error ?? `the server answered with status ${response.status}`));
  throw Object.assign(new Refusal(apiKey.fault || message), { status: response.status });
}

/**
 * @param {string} url
 * @returns {Promise<any>}
 */
export const get = async (url) => (await request(url, { signal: AbortSignal.timeout(10_000) })).json();

/**
 * Yields each line of a response, as JSON.
 * @param {Response} response
 * @returns {AsyncGenerator<any>}
 */
export async function* jsonLines(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let start = "";
  for (;;) {
    const chunk = (await reader?.read())?.value;
    if (chunk === undefined) return;
    const lines = chunk.split("\n");
    lines[0] = start + lines[0];
    start = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line);
  }
}

/**
 * @param {number} milliseconds
 * @returns {Promise<undefined>}
 */
export const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

/**
 * Calls look again and again, but not while the page is hidden.
 * @param {number} milliseconds
 * @param {() => Promise<void>} look
 */
export async function poll(milliseconds, look) {
  for (;;) {
    if (!document.hidden) await look();
    await sleep(milliseconds);
  }
}
