// What the browser keeps for the page. It may deny storage or have none left, and a value then lasts until the page is left.

/** @typedef {"localStorage" | "sessionStorage"} Area */

/**
 * @param {Area} area
 * @param {string} name
 */
export function load(area, name) {
  try {
    return window[area].getItem(`tarry.${name}`) ?? "";
  } catch {
    return "";
  }
}

/**
 * @param {Area} area
 * @param {string} name
 * @param {string} value
 */
export function save(area, name, value) {
  try {
    window[area].removeItem(`tarry.${name}`); // If the new value does not fit, the old one must not stand for it.
    window[area].setItem(`tarry.${name}`, value);
  } catch {}
}

/**
 * Makes a field keep its value across a reload, for as long as the tab is open. Its autocomplete must be off,
 * or the browser would restore a value too, with no event.
 * @param {HTMLTextAreaElement | HTMLSelectElement} field
 */
export function keepValue(field) {
  field.value = load("sessionStorage", field.id) || field.value;
  addEventListener("pagehide", () => save("sessionStorage", field.id, field.value));
}
