import { drawBars } from "./bars.js";
import { drawContours, tintContours } from "./contours.js";
import { drawEllipse } from "./ellipse.js";
import { drawField, tintField } from "./field.js";
import { drawHandle } from "./handle.js";
import { drawLabel } from "./label.js";
import { drawLine } from "./line.js";
import { drawPoints } from "./points.js";
import { drawRule } from "./rule.js";
import { drawSegments } from "./segments.js";
import { drawSurface } from "./surface.js";

/** @typedef {import("../draw/drawing_context.js").DrawingContext} DrawingContext */

/** @type {Record<PlotLayer["kind"], (drawing: DrawingContext, layer: any) => void>} */
const DRAW_FUNCTIONS = {
  bars: drawBars,
  contours: drawContours,
  ellipse: drawEllipse,
  field: drawField,
  handle: drawHandle,
  label: drawLabel,
  line: drawLine,
  points: drawPoints,
  rule: drawRule,
  segments: drawSegments,
  surface: drawSurface,
};

/** @param {DrawingContext} drawing @param {PlotLayer} layer */
export const drawLayer = (drawing, layer) => DRAW_FUNCTIONS[layer.kind](drawing, layer);

/** @param {Int32Array} pixels @param {DrawingContext["view"]} view @param {PlotLayer} layer */
export function tintLayer(pixels, view, layer) {
  if (layer.kind === "field") tintField(pixels, view, layer);
  if (layer.kind === "contours") tintContours(pixels, view, layer);
}
