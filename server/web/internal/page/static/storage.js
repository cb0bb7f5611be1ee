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
    window[area].setItem(`tarry.${name}`, value);
  } catch {}
}
