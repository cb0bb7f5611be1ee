/**
 * One piece of asynchronous work for a store.
 * @template S
 * @typedef {object} Task
 * @property {AbortSignal} signal is aborted when the store's next task begins
 * @property {(state: S) => void} set does nothing from then on, so a late answer is never shown
 */

/**
 * Holds a panel's state.
 * @template S
 */
export class Store {
  #state;
  #controller = new AbortController();
  /** @type {Set<(state: S) => void>} */
  #listeners = new Set();

  /** @param {S} initial */
  constructor(initial) {
    this.#state = initial;
  }

  get state() {
    return this.#state;
  }

  /**
   * Replaces the state. Code that has waited for anything must use its task's set instead.
   * @param {S} state
   */
  set(state) {
    this.#state = state;
    for (const listener of this.#listeners) listener(this.#state);
  }

  /**
   * Ends the current task, and returns a new one.
   * @returns {Task<S>}
   */
  begin() {
    this.#controller.abort();
    this.#controller = new AbortController();
    const { signal } = this.#controller;
    return {
      signal,
      set: (state) => {
        if (!signal.aborted) this.set(state);
      },
    };
  }

  /**
   * Calls the listener now, and after each change.
   * @param {(state: S) => void} listener
   */
  subscribe(listener) {
    this.#listeners.add(listener);
    listener(this.#state);
  }

  /**
   * Calls the listener now, and whenever the selected value changes.
   * @template V
   * @param {(state: S) => V} select
   * @param {(value: V) => void} listener
   */
  watch(select, listener) {
    let last = select(this.#state);
    listener(last);
    this.#listeners.add((state) => {
      const value = select(state);
      if (value === last) return;
      last = value;
      listener(value);
    });
  }

  /**
   * Returns the first state that passes the test, which may be the current one.
   * @param {(state: S) => boolean} test
   * @returns {Promise<S>}
   */
  until(test) {
    return new Promise((resolve) => {
      const check = (/** @type {S} */ state) => {
        if (!test(state)) return;
        this.#listeners.delete(check);
        resolve(state);
      };
      this.subscribe(check);
    });
  }
}
