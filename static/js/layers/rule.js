import { clipSegment } from "../draw/view.js";

/** @param {import("../draw/drawing_context.js").DrawingContext} drawing @param {RuleLayer} layer */
export function drawRule(drawing, layer) {
  const { context, view } = drawing;
  const [a, b, c] = layer.abc;
  const [left, right] = [view.unproject(0, 0), view.unproject(view.width, 0)];
  const [bottom, top] = [view.unproject(view.height, 1), view.unproject(0, 1)];
  const steep = Math.abs(a * (right - left)) > Math.abs(b * (top - bottom));
  const ends = steep
    ? [-(b * bottom + c) / a, bottom, -(b * top + c) / a, top]
    : [left, -(a * left + c) / b, right, -(a * right + c) / b];
  const pixels = [...view.project(ends)];
  const clipped =
    pixels.every(Number.isFinite) && clipSegment(pixels, [0, 0, view.width, view.height]);
  if (!clipped) return;
  const [x0, y0, x1, y1] = clipped;
  context.beginPath();
  context.moveTo(x0, y0);
  context.lineTo(x1, y1);
  drawing.stroke(layer);
  drawing.addLabel(layer, [x0 + 0.93 * (x1 - x0), y0 + 0.93 * (y1 - y0)]);
}
