import { getElement } from "./dom.js";

const catalog = JSON.parse(getElement("words").textContent);
// {name} or {name:singular|plural}, as in core/text.py.
const PLACEHOLDER = /\{(\w+)(?::([^{}|]*)\|([^{}|]*))?\}/g;

/** @param {string} key */
const getEntry = (key) => key.split(".").reduce((table, name) => table[name], catalog);

/** @param {string} key */
export const hasText = (key) => getEntry(key) !== undefined;

/**
 * Returns the translation of `key`, such as "page.play", with `values` substituted.
 * @param {string} key @param {Values} [values]
 */
export function t(key, values = {}) {
  let message = getEntry(key);
  if (typeof message !== "string") message = (values.count === 1 && message.one) || message.other;
  return String(message).replace(PLACEHOLDER, (_, name, singular, plural) => {
    if (singular === undefined) return values[name];
    return values[name] === 1 ? singular : plural;
  });
}

/** @param {number} value */
export const formatNumber = (value) =>
  String(Number.isInteger(value) ? value : Number(value.toPrecision(3))).replaceAll("-", "−");
