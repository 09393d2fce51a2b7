import { ContourTracer } from "../draw/contour_tracer.js";
import { sampleField, tintNode } from "../draw/mesh.js";
import { getPackedColor } from "../draw/palette.js";

/**
 * Returns the number of `levels` below each value, or -1 for NaN.
 * @param {Numbers} values @param {Numbers} levels
 */
function computeBands(values, levels) {
  const bands = new Int16Array(values.length);
  // Adjacent nodes are usually in the same band, so each search starts from the previous result.
  for (let node = 0, band = 0; node < values.length; node++) {
    while (band < levels.length && values[node] > levels[band]) band++;
    while (band > 0 && values[node] <= levels[band - 1]) band--;
    bands[node] = Number.isNaN(values[node]) ? -1 : band;
  }
  return bands;
}

/** @param {Int32Array} pixels @param {import("../draw/view.js").View} view @param {ContoursLayer} layer */
export function tintContours(pixels, view, { source, levels, color }) {
  const values = sampleField(source, view);
  const packedColor = getPackedColor(color === "muted" ? "accent" : color);
  const bands = computeBands(values, levels);
  for (let node = 0; node < bands.length; node++) {
    const band = bands[node];
    if (band < 0 || band === levels.length) continue;
    const fraction = band
      ? (values[node] - levels[band - 1]) / (levels[band] - levels[band - 1])
      : 1;
    const depth = 1 - (band + fraction) / levels.length;
    tintNode(pixels, node, packedColor, 0.22 * depth * Math.sqrt(depth));
  }
}

/** @param {import("../draw/drawing_context.js").DrawingContext} drawing @param {ContoursLayer} layer */
export function drawContours(drawing, layer) {
  const values = sampleField(layer.source, drawing.view);
  const bands = computeBands(values, layer.levels);
  const tracer = new ContourTracer(drawing.view);
  tracer.forEachBoundaryCell(bands, (corners) => {
    const cornerBands = corners.map((node) => bands[node]);
    for (let band = Math.min(...cornerBands); band < Math.max(...cornerBands); band++) {
      /** @param {number} from @param {number} to */
      const findCrossing = (from, to) =>
        bands[from] > band === bands[to] > band
          ? Number.NaN
          : (layer.levels[band] - values[from]) / (values[to] - values[from]);
      tracer.addCell(corners, findCrossing, band);
    }
  });
  tracer.draw(drawing, layer);
}
