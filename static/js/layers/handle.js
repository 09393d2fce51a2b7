import { getShape, traceMarker } from "../draw/shapes.js";
import { clamp } from "../lib/dom.js";

/**
 * Returns the handle's pixel position, clamped to the view so that it stays draggable.
 * @param {import("../draw/view.js").View} view @param {HandleLayer} layer
 */
export function getHandlePixel(view, layer) {
  const [x, y] = view.project(layer.xy);
  return [clamp(x, 0, view.width), clamp(y, 0, view.height)];
}

/** @param {import("../draw/drawing_context.js").DrawingContext} drawing @param {HandleLayer} layer */
export function drawHandle(drawing, layer) {
  const { context, scale, view } = drawing;
  const [x, y] = getHandlePixel(view, layer);
  const [trueX, trueY] = view.project(layer.xy);
  const isInView = view.containsPixel(trueX, trueY);
  context.beginPath();
  traceMarker(context, "circle", x, y, 13 * scale);
  if (isInView) drawing.fill("panel", 0.75);
  drawing.stroke({ color: isInView ? "ink" : "muted", width: 1.5, dash: !isInView });
  if (!isInView) return;
  drawing.drawMarker(layer.shape ?? getShape(layer.color), [x, y], 7, layer.color);
  drawing.addLabel(layer, [x, y], 16);
}
