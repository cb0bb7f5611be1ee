// A list of languages that can be searched, after the combobox of WAI-ARIA's Authoring Practices.

import { byId, create, setText } from "./dom.js";
import { count } from "./format.js";
import { Store } from "./store.js";

/** @typedef {{code: string, name: string, ownName: string}} Choice */
/**
 * The query is absent until something is typed. The active choice is the one that Enter takes.
 * @typedef {{kind: "closed"} | {kind: "open", query?: string, active: string}} State
 */

/** Returns a text without its case and accents. */
const fold = (/** @type {string} */ text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();

/**
 * Returns the choices that match a query, the best first.
 * @param {Choice[]} choices
 * @param {string} query
 */
function search(choices, query) {
  const wanted = fold(query);
  const names = (/** @type {Choice} */ c) => [fold(c.name), fold(c.ownName)];
  const byRank = [
    choices.filter((c) => fold(c.code) === wanted),
    choices.filter((c) => names(c).some((name) => name.startsWith(wanted))),
    choices.filter((c) => names(c).some((name) => name.includes(wanted))),
  ];
  return [...new Set(byRank.flat())];
}

export class Picker {
  #input;
  #list;
  #status;
  #onChoose;
  #store = new Store(/** @type {State} */ ({ kind: "closed" }));
  /** @type {Choice[]} */
  #choices = [];
  #chosen = "";

  /**
   * @param {string} id of the input
   * @param {(code: string) => void} onChoose
   */
  constructor(id, onChoose) {
    this.#input = byId(id, HTMLInputElement);
    this.#list = byId(`${id}-list`, HTMLElement);
    this.#status = byId(`${id}-status`, HTMLElement);
    this.#onChoose = onChoose;
    this.#input.onfocus = () => this.#input.select();
    this.#input.onblur = () => this.#close();
    this.#input.onclick = () => this.#open();
    this.#input.oninput = () => this.#filter(this.#input.value);
    this.#input.onkeydown = (event) => this.#onKey(event);
    this.#list.onmousedown = (event) => event.preventDefault(); // The input keeps the focus.
    this.#store.subscribe((state) => this.#render(state));
  }

  /**
   * @param {Choice[]} choices
   * @param {string} chosen
   */
  show(choices, chosen) {
    this.#choices = choices;
    this.#chosen = chosen;
    this.#render(this.#store.state);
  }

  get #matches() {
    const { state } = this.#store;
    return state.kind === "open" ? search(this.#choices, state.query ?? "") : [];
  }

  #open() {
    if (this.#store.state.kind === "open") return;
    this.#store.set({ kind: "open", active: this.#chosen });
    this.#input.select();
    this.#list.scrollTop += this.#list.scrollTop > 0 ? this.#list.clientHeight / 2 : 0; // This centres the chosen one.
  }

  #close() {
    this.#store.set({ kind: "closed" });
    if (document.activeElement === this.#input) this.#input.select();
  }

  /** @param {string} query */
  #filter(query) {
    this.#store.set({ kind: "open", query, active: query.trim() ? (search(this.#choices, query)[0]?.code ?? "") : this.#chosen });
  }

  /** @param {string} code */
  #choose(code) {
    if (code && code !== this.#chosen) this.#onChoose(code);
    this.#close();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { state } = this.#store;
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 8, PageUp: -8 }[event.key];
    if (event.isComposing) return;
    if (step) event.preventDefault();
    if (state.kind === "closed") {
      if (step || event.key === "Enter") this.#open();
    } else if (step) {
      const codes = this.#matches.map((c) => c.code);
      const index = Math.min(Math.max(codes.indexOf(state.active) + step, 0), codes.length - 1);
      this.#store.set({ ...state, active: codes[index] ?? "" });
    } else if (event.key === "Enter" || event.key === "Tab") {
      this.#choose(state.active);
    } else if (event.key === "Escape") {
      this.#close();
    }
  }

  /** @param {State} state */
  #render(state) {
    const matches = this.#matches;
    const { query, active } = state.kind === "open" ? state : { query: undefined, active: "" };
    const text = query ?? this.#choices.find((c) => c.code === this.#chosen)?.name ?? "";
    if (this.#input.value !== text) this.#input.value = text;
    this.#input.disabled = this.#choices.length === 0;
    this.#input.ariaExpanded = `${matches.length > 0}`;

    this.#list.hidden = matches.length === 0;
    this.#list.replaceChildren(...matches.map((choice) => this.#option(choice, choice.code === active)));
    const activeOption = this.#list.querySelector("[aria-selected=true]");
    if (activeOption) this.#input.setAttribute("aria-activedescendant", activeOption.id);
    else this.#input.removeAttribute("aria-activedescendant");
    activeOption?.scrollIntoView({ block: "nearest" });

    const isEmpty = state.kind === "open" && matches.length === 0;
    this.#status.className = isEmpty ? "popup hint" : "visually-hidden";
    setText(this.#status, isEmpty ? "No language matches." : query ? count(matches.length, "language") : "");
  }

  /**
   * @param {Choice} choice
   * @param {boolean} isActive
   */
  #option({ code, name, ownName }, isActive) {
    const option = create("li", code === this.#chosen ? "chosen" : "", create("span", "", name));
    if (ownName && fold(ownName) !== fold(name))
      option.append(" ", Object.assign(create("bdi", "hint", ownName), { lang: code }));
    const onclick = () => this.#choose(code);
    return Object.assign(option, { id: `${this.#input.id}-${code}`, role: "option", ariaSelected: `${isActive}`, onclick });
  }
}
