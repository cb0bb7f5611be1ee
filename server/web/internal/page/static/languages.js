import { get, sleep } from "./api.js";
import { byId, setText } from "./dom.js";

/** @typedef {{code: string, name: string, targets: string[]}} Language */

/** The list of languages has LibreTranslate's codes for these, where replies have Tarry's. */
const LISTED_CODES = new Map([
  ["no", "nb"],
  ["fil", "tl"],
]);

/** @param {string} code */
const listed = (code) => LISTED_CODES.get(code) ?? code;

/** The two pickers, and the button that swaps them. */
export class Languages {
  #source = byId("source", HTMLSelectElement);
  #target = byId("target", HTMLSelectElement);
  #swap = byId("swap", HTMLButtonElement);
  #note = byId("languages-note", HTMLElement);
  /** @type {Language[]} */
  #all = [];
  /** Counts the calls of load, so that all but the latest can stop. */
  #loads = 0;

  /** The language that the phrase was last found to be in. */
  detected = "";
  onChange = () => {};
  /** It is called before the onChange of a swap. */
  onSwap = () => {};

  constructor() {
    this.#source.onchange = this.#target.onchange = () => this.#choose(this.source, [this.target]);
    this.#swap.onclick = () => this.#swapSides();
  }

  get source() {
    return this.#source.value;
  }

  /** The target, or nothing while the languages are not known. */
  get target() {
    return this.#target.value;
  }

  /** @param {string} code */
  name(code) {
    return this.#all.find((l) => l.code === listed(code))?.name ?? code;
  }

  /** Fills the pickers, once the server has a language. What is chosen stays, if it is still served. */
  async load() {
    const load = ++this.#loads;
    /** @type {Language[] | undefined} */
    let all;
    while (!all && load === this.#loads) all = await get("languages").catch(() => sleep(1000));
    all?.sort((a, b) => a.name.localeCompare(b.name));
    if (!all || load !== this.#loads || JSON.stringify(all) === JSON.stringify(this.#all)) return;
    this.#all = all;

    const { source, target } = this;
    const sources = all.filter((l) => l.targets.length > 0);
    this.#source.replaceChildren(new Option("Detect language", "auto"), ...sources.map((l) => new Option(l.name, l.code)));
    this.#source.disabled = this.#target.disabled = this.#swap.disabled = false;
    const preferred = navigator.languages.flatMap((tag) => [tag, listed(tag.replace(/-.*/, ""))]);
    const kept = source === "auto" || sources.some((l) => l.code === source);
    this.#choose(kept ? source : sources.length === 1 ? sources[0].code : "auto", [target, ...preferred]);
  }

  /** Makes English the source, and reports whether it is served. */
  chooseEnglish() {
    const english = this.#all.find((l) => /^en\b/.test(l.code) && l.targets.length > 0);
    if (english) this.#choose(english.code, [this.target]);
    return english !== undefined;
  }

  /** @param {string} source */
  #targetsOf(source) {
    const codes = new Set(this.#all.flatMap((l) => (source === "auto" || l.code === source ? l.targets : [])));
    return this.#all.filter((l) => codes.has(l.code));
  }

  /**
   * @param {string} source
   * @param {string[]} wanted targets, the best first
   */
  #choose(source, wanted) {
    const targets = this.#targetsOf(source);
    this.#source.value = source;
    this.#target.replaceChildren(...targets.map((l) => new Option(l.name, l.code)));
    this.#target.value = wanted.find((code) => targets.some((l) => l.code === code)) ?? targets[0].code;
    setText(this.#note, "");
    this.onChange();
  }

  #swapSides() {
    const source = this.source === "auto" ? listed(this.detected) : this.source;
    if (!source) {
      setText(this.#note, "Choose a language to translate from, or type a phrase, before you swap.");
    } else if (!this.#targetsOf(this.target).some((l) => l.code === source)) {
      setText(this.#note, `This server does not translate ${this.name(this.target)} into ${this.name(source)}.`);
    } else {
      this.onSwap();
      this.#choose(this.target, [source]);
    }
  }
}
