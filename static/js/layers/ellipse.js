import { drawLine } from "./line.js";

const VERTEX_COUNT = 72;

/** @param {import("../draw/drawing_context.js").DrawingContext} drawing @param {EllipseLayer} layer */
export function drawEllipse(drawing, layer) {
  const { center, axes } = layer;
  const xy = Float64Array.from({ length: 2 * (VERTEX_COUNT + 1) }, (_, i) => {
    const [angle, axis] = [(2 * Math.PI * (i >> 1)) / VERTEX_COUNT, i & 1];
    return center[axis] + Math.cos(angle) * axes[axis] + Math.sin(angle) * axes[2 + axis];
  });
  drawLine(drawing, { ...layer, kind: "line", xy, upto: null });
}
