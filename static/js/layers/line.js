import { getShape } from "../draw/shapes.js";

/** @param {import("../draw/drawing_context.js").DrawingContext} drawing @param {LineLayer} layer */
export function drawLine(drawing, layer) {
  const pixels = drawing.view.project(layer.xy);
  const lastIndex = pixels.length / 2 - 1;
  if (lastIndex < 0) return;
  const upto = Math.min(layer.upto ?? lastIndex, lastIndex);
  if (upto < lastIndex && !drawing.futureHidden) {
    drawing.tracePolyline(pixels, Math.floor(upto));
    drawing.stroke({ ...layer, width: 1, opacity: 0.45 * (layer.opacity ?? 1) });
  }
  const endIndex = Math.ceil(upto);
  // For a fractional `upto`, interpolate the last point.
  for (const i of endIndex > upto ? [2 * endIndex, 2 * endIndex + 1] : []) {
    pixels[i] += (endIndex - upto) * (pixels[i - 2] - pixels[i]);
  }
  if (layer.width > 1 && layer.opacity === 1 && !layer.dash && !layer.fill) {
    drawing.strokeSolidLine(pixels, endIndex, layer);
  } else {
    drawing.tracePolyline(pixels, 0, endIndex);
    if (layer.fill) {
      drawing.context.closePath();
      drawing.fill(layer.color, layer.fill);
    }
    if (layer.width) drawing.stroke(layer);
  }
  if (layer.upto !== null) {
    const endPixel = [pixels[2 * endIndex], pixels[2 * endIndex + 1]];
    drawing.drawMarker(getShape(layer.color), endPixel, 5, layer.color, layer.opacity);
  }
  let labelIndex = endIndex;
  while (
    labelIndex > 0 &&
    !drawing.view.containsPixel(pixels[2 * labelIndex], pixels[2 * labelIndex + 1])
  )
    labelIndex--;
  drawing.addLabel(layer, pixels.subarray(2 * labelIndex));
}
