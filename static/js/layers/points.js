import { groupRowsByColor } from "../draw/drawing_context.js";
import { getShape, HOLLOW_STROKE_WIDTH, traceMarker } from "../draw/shapes.js";
import { drawPointSprites } from "../draw/sprites.js";
import { clamp } from "../lib/dom.js";

const SPRITE_COST_THRESHOLD = 120;

/** @param {import("../draw/drawing_context.js").DrawingContext} drawing @param {PointsLayer} layer */
export function drawPoints(drawing, layer) {
  const { context, view } = drawing;
  const count = layer.xy.length / view.dimensions;
  const { size, opacity = 1 } = layer;
  const defaultRadius = clamp(Math.sqrt((view.width * view.height) / count) / 7.5, 1.8, 5.5);
  /** @param {number} row */
  const getRadius = (row) =>
    drawing.scale * (size instanceof Float64Array ? size[row] : (size ?? defaultRadius));
  if (layer.label) drawing.addLabel(layer, view.project(layer.xy), getRadius(0) + 4);
  // A hollow marker costs three times as much to draw as a filled one.
  const cost = layer.hollow ? 3 * count : count;
  if (cost >= SPRITE_COST_THRESHOLD) return drawPointSprites(drawing, layer, getRadius);
  const pixels = view.project(layer.xy);
  for (const [color, rows] of groupRowsByColor(layer, count)) {
    context.beginPath();
    for (const row of rows) {
      const [x, y] = [pixels[2 * row], pixels[2 * row + 1]];
      const inside = Math.abs(x - view.width / 2) < view.width && Math.abs(y) < 2 * view.height;
      if (inside) traceMarker(context, layer.shape ?? getShape(color), x, y, getRadius(row));
    }
    if (layer.hollow) drawing.stroke({ color, width: HOLLOW_STROKE_WIDTH, opacity });
    else drawing.fill(color, 0.9 * opacity);
  }
}
