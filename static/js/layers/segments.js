import { groupRowsByColor } from "../draw/drawing_context.js";
import { clipSegment, isInSafeRange } from "../draw/view.js";

/** @param {import("../draw/drawing_context.js").DrawingContext} drawing @param {SegmentsLayer} layer */
export function drawSegments(drawing, layer) {
  const { context, view } = drawing;
  const [starts, ends] = [view.project(layer.start), view.project(layer.end)];
  const headSize = layer.arrow ? (6 + 2.2 * layer.width) * drawing.scale : 0;
  for (const [color, rows] of groupRowsByColor(layer, starts.length / 2)) {
    const heads = [];
    context.beginPath();
    for (const row of rows) {
      const segment = [starts[2 * row], starts[2 * row + 1], ends[2 * row], ends[2 * row + 1]];
      const clipped =
        isInSafeRange(segment[0], segment[1]) && isInSafeRange(segment[2], segment[3])
          ? segment
          : clipSegment(segment);
      const [x0, y0, x1, y1] = clipped ?? [];
      const length = Math.hypot(x1 - x0, y1 - y0);
      if (!(length > 0.3)) continue;
      const [dx, dy] = [x1 - x0, y1 - y0].map((d) => d * Math.min(headSize / length, 1));
      context.moveTo(x0, y0);
      context.lineTo(x1 - 0.9 * dx, y1 - 0.9 * dy);
      if (headSize) heads.push([x1, y1, dx, dy]);
    }
    drawing.stroke({ ...layer, color });
    context.beginPath();
    for (const [x, y, dx, dy] of heads) {
      context.moveTo(x, y);
      context.lineTo(x - dx + 0.45 * dy, y - dy - 0.45 * dx);
      context.lineTo(x - dx - 0.45 * dy, y - dy + 0.45 * dx);
    }
    if (heads.length) drawing.fill(color, layer.opacity);
  }
  drawing.addLabel(
    layer,
    layer.arrow ? ends : [(starts[0] + ends[0]) / 2, (starts[1] + ends[1]) / 2],
  );
}
