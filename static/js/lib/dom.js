/**
 * Creates an element. String children become text nodes, never markup.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Values} [attributes] null and false are left out
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function createElement(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== null && value !== false) element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

/**
 * Returns the element with `id`, which the template must contain.
 * @param {string} id @returns {any}
 */
export const getElement = (id) => document.getElementById(id);

/**
 * Sets the text only if it differs, and reuses the text node, to avoid a layout.
 * @param {Node} node @param {string} text
 */
export function setText(node, text) {
  const child = node.firstChild;
  if (text && child instanceof Text && !child.nextSibling) {
    if (child.data !== text) child.data = text;
  } else if (node.textContent !== text) node.textContent = text;
}

/**
 * Sets only the properties that differ, to avoid a style recalculation.
 * @template {Element} E @param {E} element @param {Partial<E>} properties
 */
export function updateProperties(element, properties) {
  for (const name in properties) {
    if (element[name] !== properties[name]) Object.assign(element, { [name]: properties[name] });
  }
}

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** The server's root URL, including any path prefix. */
export const ROOT_URL = new URL("../../../", import.meta.url);
