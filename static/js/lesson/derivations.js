import { clamp } from "../lib/dom.js";
import { Signal } from "../lib/signal.js";

/** A derivation was opened, closed or presented, or its visible lines changed. */
export const derivationChanged = new Signal();

export const getDerivations = () =>
  /** @type {HTMLDetailsElement[]} */ ([...document.querySelectorAll(".derivation")]);

/** @param {Element} derivation */
export const countVisibleLines = (derivation) =>
  derivation.querySelectorAll("li:not([hidden])").length;

/** Shows the first `count` lines, and at least one. @param {Element} derivation @param {number} count */
export function setVisibleLines(derivation, count) {
  const lines = [...derivation.querySelectorAll("li")];
  const visibleCount = clamp(count, 1, lines.length);
  for (const [i, line] of lines.entries()) line.hidden = i >= visibleCount;
  for (const button of derivation.querySelectorAll("button")) {
    const limit = Number(button.dataset.by) < 0 ? 1 : lines.length;
    button.ariaDisabled = String(visibleCount === limit);
  }
}

/** @param {Element} derivation */
export function scrollToLastLine(derivation) {
  const lines = derivation.querySelectorAll("li");
  lines[countVisibleLines(derivation) - 1].scrollIntoView({ block: "nearest" });
}

/**
 * Changes the visible line count of `derivation` by `delta`.
 * @param {Element} derivation @param {number} delta
 */
export function stepDerivation(derivation, delta) {
  setVisibleLines(derivation, countVisibleLines(derivation) + delta);
  scrollToLastLine(derivation);
  derivationChanged.emit();
}

/** Returns the index of the derivation that fills the screen in Present, or null. */
export function getPresentedIndex() {
  const index = getDerivations().findIndex((details) => details.matches(".in-view"));
  return index < 0 ? null : index;
}

/** Opens the derivation at `index` for Present, and closes the others. @param {number | null} index */
export function presentDerivation(index) {
  for (const [i, details] of getDerivations().entries()) {
    details.open = details.classList.toggle("in-view", i === index);
  }
  derivationChanged.emit();
}

export function mountDerivations() {
  for (const derivation of getDerivations()) {
    derivation.ontoggle = () => derivationChanged.emit();
    for (const button of derivation.querySelectorAll("button")) {
      button.onclick = () => stepDerivation(derivation, Number(button.dataset.by));
    }
  }
}
