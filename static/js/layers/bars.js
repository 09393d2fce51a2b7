import { groupRowsByColor } from "../draw/drawing_context.js";
import { clamp } from "../lib/dom.js";

/** @param {import("../draw/drawing_context.js").DrawingContext} drawing @param {BarsLayer} layer */
export function drawBars(drawing, layer) {
  const { context, view } = drawing;
  const [starts, ends] = [layer.start, layer.end].map((corners) =>
    view.project(corners).map((pixel) => clamp(pixel, -1e4, 1e4)),
  );
  for (const [color, rows] of groupRowsByColor(layer, starts.length / 2)) {
    context.beginPath();
    for (const row of rows) {
      const [x, y] = [starts[2 * row], starts[2 * row + 1]];
      const [deltaX, height] = [ends[2 * row] - x, ends[2 * row + 1] - y];
      const width = layer.square ? (deltaX < 0 ? -1 : 1) * Math.abs(height) : deltaX;
      // Use one winding direction, or overlapping rectangles would cancel.
      const [left, top] = [Math.min(x, x + width), Math.min(y, y + height)];
      context.rect(left, top, Math.abs(width), Math.abs(height));
    }
    drawing.fill(color, layer.fill);
    drawing.stroke({ color, width: 1, opacity: Math.min(1, 0.3 + 1.5 * layer.fill) });
  }
}
