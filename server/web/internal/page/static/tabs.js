// Counts the documents that run in other tabs. Over HTTP/1, a browser opens at most six connections to a server for all
// its tabs, and each document holds one. If documents took them all, no tab could reach the server.

export const MAX_DOCUMENTS = 5;

/** @typedef {{kind: "ask"} | {kind: "tell", tab: number, isRunning: boolean}} Message */

const channel = new BroadcastChannel("tarry.documents");
const tab = Math.random();
/** @type {Set<number>} */
const others = new Set();
let isRunning = false;

const send = (/** @type {Message} */ message) => channel.postMessage(message);

channel.onmessage = (/** @type {MessageEvent<Message>} */ { data }) => {
  if (data.kind === "ask") send({ kind: "tell", tab, isRunning });
  else if (data.isRunning) others.add(data.tab);
  else others.delete(data.tab);
};
addEventListener("pagehide", () => announce(false));
send({ kind: "ask" });

/**
 * Tells the other tabs whether this one runs a document.
 * @param {boolean} running
 */
export function announce(running) {
  isRunning = running;
  send({ kind: "tell", tab, isRunning });
}

/** Reports whether another document can run in this browser. */
export function hasFreeConnection() {
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (others.size < MAX_DOCUMENTS || ["h2", "h3"].includes(navigation?.nextHopProtocol)) return true;
  // A tab that has crashed did not say so. The next check counts only those that answer.
  others.clear();
  send({ kind: "ask" });
  return false;
}
