/** @param {import("../draw/drawing_context.js").DrawingContext} drawing @param {LabelLayer} layer */
export function drawLabel(drawing, layer) {
  const [x, y] = drawing.view.project(layer.xy);
  if (!layer.centered) drawing.addLabel(layer, [x, y]);
  else if (layer.label && drawing.view.containsPixel(x, y)) {
    drawing.labels.push({ x, y, text: layer.label, color: layer.color, centered: true });
  }
}
