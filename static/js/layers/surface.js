import { getRgb } from "../draw/palette.js";
import { Projection3D } from "../draw/projection_3d.js";

const SHADE_COUNT = 40;

/** @param {import("../draw/drawing_context.js").DrawingContext} drawing @param {SurfaceLayer} layer */
export function drawSurface(drawing, { source: { x, y, z, columns }, color, opacity = 1 }) {
  const { context, view } = drawing;
  if (!(view instanceof Projection3D)) return;
  const rows = z.length / columns;
  const points = Array.from(z, (height, node) => {
    const [u, v] = [(node % columns) / (columns - 1), Math.floor(node / columns) / (rows - 1)];
    return view.normalizePoint([x[0] + u * (x[1] - x[0]), y[0] + v * (y[1] - y[0]), height]);
  });
  const projectedPoints = points.map((vertex) => view.projectNormalized(vertex));
  const tiles = [];
  for (let node = 0; node < z.length - columns; node++) {
    if (node % columns === columns - 1) continue;
    const nodes = [node, node + 1, node + columns + 1, node + columns];
    const corners = nodes.map((vertex) => points[vertex]);
    if (corners.every((vertex) => Math.abs(vertex[2]) <= 1)) {
      tiles.push({
        height: corners[0][2],
        projected: nodes.map((vertex) => projectedPoints[vertex]),
      });
      continue;
    }
    const inside = clipPolygon(clipPolygon(corners, 1), -1);
    if (inside.length)
      tiles.push({
        height: inside[0][2],
        projected: inside.map((vertex) => view.projectNormalized(vertex)),
      });
  }
  // Painter's algorithm: draw the farthest tiles first.
  tiles.sort((a, b) => a.projected[0][2] - b.projected[0][2]);
  const [background, foreground] = [getRgb("panel"), getRgb(color)];
  const shades = Array.from({ length: SHADE_COUNT + 1 }, (_, shade) => {
    const depth = 0.5 - (0.4 * shade) / SHADE_COUNT;
    return `rgb(${background.map((channel, i) => Math.round(channel + depth * (foreground[i] - channel))).join()})`;
  });
  drawing.setStroke({ color, width: 0.6 });
  for (const { height, projected } of tiles) {
    context.beginPath();
    for (const vertex of projected) context.lineTo(vertex[0], vertex[1]);
    context.closePath();
    context.fillStyle = shades[Math.round((SHADE_COUNT * (height + 1)) / 2)];
    context.globalAlpha = opacity;
    context.fill();
    context.globalAlpha = 0.45 * opacity;
    context.stroke();
  }
}

/**
 * Clips a polygon at the plane z = `side`, which is 1 (top) or −1 (bottom).
 * @param {number[][]} corners @param {number} side
 */
function clipPolygon(corners, side) {
  return corners.flatMap((from, i) => {
    const to = corners[(i + 1) % corners.length];
    const fraction = (side - from[2]) / (to[2] - from[2]);
    const intersections =
      fraction > 0 && fraction < 1 ? [from.map((v, axis) => v + fraction * (to[axis] - v))] : [];
    return from[2] * side <= 1 ? [from, ...intersections] : intersections;
  });
}
