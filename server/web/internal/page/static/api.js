// Requests to the server. URLs are relative, so the page works under any path of a proxy.

import { asSentence } from "./format.js";
import { apiKey } from "./key.js";

export const UNREACHABLE = "The server cannot be reached.";

/**
 * Returns what to tell the user about an error.
 * @param {unknown} error
 */
export const errorMessage = (error) => (error instanceof ServerError ? error.message : UNREACHABLE);

/** A ServerError is a failure that the server has reported, with its message. */
export class ServerError extends Error {
  status = 0;
}

/**
 * Reports whether an error is about the API key. It applies only to routes that take no fields, where 400 has no other cause.
 * @param {unknown} error
 * @returns {error is ServerError}
 */
export const isAuthError = (error) => error instanceof ServerError && [400, 403].includes(error.status);

/**
 * Works like fetch, but sends the API key, and fails unless the status is 200.
 * @param {string} url
 * @param {RequestInit} [options]
 */
export async function request(url, options) {
  const response = await fetch(url, { ...options, headers: apiKey.headers });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  const message = asSentence(String(body.error ?? `the server answered with status ${response.status}`));
  throw Object.assign(new ServerError(apiKey.error || message), { status: response.status });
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
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * Calls refresh at intervals, except while the page is hidden.
 * @param {number} milliseconds
 * @param {() => Promise<void>} refresh
 */
export async function poll(milliseconds, refresh) {
  for (;;) {
    if (!document.hidden) await refresh();
    await sleep(milliseconds);
  }
}
