// The languages that the server has, and the pair that is chosen.

import { get, retry } from "./api.js";
import { connection } from "./connection.js";
import { languageName, ownName, serverNames } from "./names.js";
import { Picker } from "./picker.js";
import { load, save } from "./storage.js";
import { Store } from "./store.js";

/** @typedef {import("./connection.js").Pair} Pair */
/** @typedef {import("./picker.js").Choice & {targets: string[]}} Language */
/**
 * The pair differs from the wanted one while that is not served.
 * @typedef {{wanted: Pair} & ({kind: "loading"} | {kind: "ready", all: Language[], pair: Pair})} State
 */

/** @type {Record<string, string>} The list has LibreTranslate's codes for these, where everything else has Tarry's. */
const TARRY_CODES = { nb: "no", tl: "fil" };
const tarryCode = (/** @type {string} */ code) => TARRY_CODES[code] ?? code;

const DETECT = { code: "auto", name: "Detect", ownName: "" };

const remembered = { source: load("localStorage", "source"), target: load("localStorage", "target") };

/** @type {Store<State>} */
export const languages = new Store(/** @type {State} */ ({ kind: "loading", wanted: remembered }));

export function startLanguages() {
  const sourcePicker = new Picker("source", chooseSource);
  const targetPicker = new Picker("target", (target) => choose({ source: chosenPair()?.source ?? "", target }));
  languages.subscribe((state) => {
    if (state.kind !== "ready") return;
    sourcePicker.show([DETECT, ...sourcesOf(state.all)], state.pair.source);
    targetPicker.show(targetsOf(state.all, state.pair.source), state.pair.target);
  });
  // The languages can change only with the server or its models. Without a key, the page sees neither.
  connection.watch(
    (state) =>
      state.kind === "online" ? JSON.stringify([state.status.started, state.status.workers.map((w) => w.models)]) : state.kind,
    () => ["online", "refused"].includes(connection.state.kind) && void refresh(),
  );
}

/** Returns the chosen pair, or nothing until the server has listed its languages. */
export const chosenPair = () => (languages.state.kind === "ready" ? languages.state.pair : undefined);

/** @param {Pair} pair */
export function isServed({ source, target }) {
  const { state } = languages;
  return state.kind === "ready" && targetsOf(state.all, source).some((l) => l.code === target);
}

/**
 * Chooses a pair, or the nearest that is served, and remembers that.
 * @param {Pair} wanted
 */
export function choose(wanted) {
  const { state } = languages;
  if (state.kind !== "ready") return;
  const pair = nearest(state.all, wanted);
  save("localStorage", "source", pair.source);
  save("localStorage", "target", pair.target);
  languages.set({ ...state, pair, wanted: pair });
}

/** Makes English the source, and reports whether it is served. */
export function chooseEnglish() {
  const { state } = languages;
  const english = state.kind === "ready" ? sourcesOf(state.all).find((l) => /^en\b/.test(l.code)) : undefined;
  if (english && english.code !== chosenPair()?.source) chooseSource(english.code);
  return english !== undefined;
}

/**
 * If the new source is the target, the old source takes its place.
 * @param {string} source
 */
function chooseSource(source) {
  const old = chosenPair();
  if (old) choose({ source, target: source === old.target ? old.source : old.target });
}

function refresh() {
  const { signal, set } = languages.begin();
  return retry(signal, async () => {
    const listed = await get("languages", signal).catch(() => undefined); // The connection's tag says why.
    if (!listed) return false;
    const { state } = languages;
    const all = fromList(listed);
    const isKnown = state.kind === "ready" && JSON.stringify(all) === JSON.stringify(state.all);
    if (!isKnown) set({ kind: "ready", all, wanted: state.wanted, pair: nearest(all, state.wanted) });
    return true;
  });
}

/**
 * @param {{code: string, name: string, targets: string[]}[]} listed
 * @returns {Language[]}
 */
function fromList(listed) {
  const all = listed.map((l) => {
    const code = tarryCode(l.code);
    serverNames.set(code, l.name);
    return { code, name: languageName(code), ownName: ownName(code), targets: l.targets.map(tarryCode) };
  });
  return all.sort((a, b) => a.name.localeCompare(b.name, "en"));
}

const sourcesOf = (/** @type {Language[]} */ all) => all.filter((l) => l.targets.length > 0);

/**
 * @param {Language[]} all
 * @param {string} source
 */
function targetsOf(all, source) {
  const codes = new Set(all.flatMap((l) => (source === "auto" || l.code === source ? l.targets : [])));
  return all.filter((l) => codes.has(l.code));
}

/**
 * Returns the served pair that is nearest to a wanted one. A target that is not served gives way to the browser's language.
 * @param {Language[]} all
 * @param {Pair} wanted
 * @returns {Pair}
 */
function nearest(all, wanted) {
  const sources = sourcesOf(all).map((l) => l.code);
  const fallback = sources.length === 1 ? sources[0] : "auto";
  const source = [...sources, "auto"].includes(wanted.source) ? wanted.source : fallback;
  const targets = targetsOf(all, source).map((l) => l.code);
  const browsers = navigator.languages.flatMap((tag) => [tag, tarryCode(tag.replace(/-.*/, ""))]);
  return { source, target: [wanted.target, ...browsers, "en"].find((code) => targets.includes(code)) ?? targets[0] };
}
