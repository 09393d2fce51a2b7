import { getColorName } from "../draw/palette.js";
import { createElement, setText } from "../lib/dom.js";

/**
 * Shows labels as DOM elements. An offscreen canvas updates independently of the DOM, so a number
 * drawn on it could belong to a different step than the narration.
 * @param {HTMLElement} overlay @param {import("../draw/labels.js").PlacedLabel[]} labels
 */
export function showOverlayLabels(overlay, labels) {
  while (overlay.children.length > labels.length) overlay.lastChild?.remove();
  labels.forEach(({ x, y, text, color, weight = 600, scale }, index) => {
    const span = overlay.children[index] ?? overlay.appendChild(createElement("span"));
    const position = `left:${Math.round(x)}px;top:${Math.round(y)}px`;
    const style = `${position};color:var(--${getColorName(color)});font-weight:${weight};scale:${scale}`;
    if (span.getAttribute("style") !== style) span.setAttribute("style", style);
    setText(span, text);
  });
}
