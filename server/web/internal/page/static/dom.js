// Every text reaches the page through textContent or append, so none is ever read as markup.

/**
 * Returns an element of index.html.
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
export function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no ${kind.name} #${id}`);
  return element;
}

/**
 * @param {keyof HTMLElementTagNameMap} tag
 * @param {string} className
 * @param {...(Node | string)} children
 * @returns {HTMLElement}
 */
export function create(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/**
 * Sets an element's text, unless it has that text, which a screen reader would then repeat.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Disables a button, but lets it keep the focus. Its handler must check the state itself.
 * @param {HTMLButtonElement} button
 * @param {boolean} isEnabled
 */
export function setEnabled(button, isEnabled) {
  button.ariaDisabled = `${!isEnabled}`;
}

/**
 * Handles a button's clicks, except the second of a double click, which was meant for the button that stood there before.
 * @param {string} id
 * @param {() => void} handle
 */
export function onSingleClick(id, handle) {
  const button = byId(id, HTMLButtonElement);
  button.onmousedown = (event) => {
    if (event.detail > 1) event.preventDefault(); // That would give it the focus.
  };
  button.onclick = (event) => {
    if (event.detail <= 1) handle();
  };
}
