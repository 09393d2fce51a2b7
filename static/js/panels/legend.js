import { getColorName } from "../draw/palette.js";
import { getClipPath } from "../draw/shapes.js";
import { createElement } from "../lib/dom.js";

/** @param {Color} color @param {string} [mark] */
export function createSwatch(color, mark = "point") {
  const shape = mark === "point" ? `clip-path:${getClipPath(color)}` : "";
  return createElement("i", {
    class: `swatch ${mark}`,
    style: `color:var(--${getColorName(color)});${shape}`,
  });
}

/** @param {Plot["legend"]} legend */
export const createLegendItems = (legend) =>
  legend.map(({ label, color, mark }) => createElement("li", {}, createSwatch(color, mark), label));
