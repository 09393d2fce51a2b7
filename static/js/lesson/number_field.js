import { createElement } from "../lib/dom.js";
import { showNotice } from "../lib/notice.js";
import { t } from "../lib/text.js";

/** @typedef {{min?: number | null, max?: number | null, integer?: boolean}} Bounds */

const SIGNIFICANT_DIGITS = 6;

/** @param {number} value */
const formatValue = (value) =>
  String(Number.isInteger(value) ? value : Number(value.toPrecision(SIGNIFICANT_DIGITS)));

/** The key of the error message for `value`, or null if it is valid. @param {number} value @param {Bounds} bounds */
function findErrorKey(value, { min, max, integer }) {
  if (!Number.isFinite(value)) return "not_number";
  if (integer && !Number.isInteger(value)) return "not_integer";
  if (value < (min ?? value)) return "too_small";
  return value > (max ?? value) ? "too_large" : null;
}

/**
 * A field for an exact number. An invalid entry gets a message, and the last value returns.
 * @param {string} label @param {Bounds} bounds @param {(value: number) => void} setValue
 */
export function createNumberField(label, bounds, setValue) {
  const element = createElement("input", { type: "number", step: "any", "aria-label": label });
  let displayedText = "";
  let editing = false;
  /** @param {number} value NaN clears the field */
  const show = (value) => {
    displayedText = Number.isFinite(value) ? formatValue(value) : "";
    if (!editing && element.value !== displayedText) element.value = displayedText;
  };
  const cancelEditing = () => {
    editing = false;
    element.value = displayedText;
  };
  const submit = () => {
    if (!editing) return;
    const value = element.valueAsNumber;
    const errorKey = findErrorKey(value, bounds);
    if (errorKey) showNotice(t(`page.field.${errorKey}`, { label, ...bounds }));
    else {
      show(value);
      setValue(value);
    }
    cancelEditing();
  };
  element.oninput = () => {
    editing = true;
  };
  // Non-numeric text in an empty field fires no change event.
  element.onchange = element.onblur = submit;
  element.onfocus = () => element.select();
  element.onkeydown = (event) => {
    if (event.key === "Enter") submit();
    if (event.key === "Escape") cancelEditing();
  };
  return { element, show };
}
