/** @param {number} vertexCount @param {number[]} radii cycled over the vertices @param {number} [rotation] */
const makePolygon = (vertexCount, radii, rotation = 0) =>
  Array.from({ length: vertexCount }, (_, i) => {
    const angle = 2 * Math.PI * (i / vertexCount + rotation);
    const radius = radii[i % radii.length];
    return [radius * Math.sin(angle), -radius * Math.cos(angle)];
  });

/** Polygon vertices, scaled to equal visual weight. @type {Record<string, number[][]>} */
const OUTLINES = {
  triangle: makePolygon(3, [1.4]),
  square: makePolygon(4, [1.25], 1 / 8),
  diamond: makePolygon(4, [1.3]),
  down: makePolygon(3, [1.4], 1 / 2),
  plus: makePolygon(12, [1.3, 0.6, 1.3], 1 / 18),
  cross: makePolygon(12, [1.3, 0.6, 1.3], 1 / 18 + 1 / 8),
  star: makePolygon(10, [1.5, 0.68]),
};
const SHAPES = ["circle", ...Object.keys(OUTLINES)];

/** The width of a hollow marker's line. */
export const HOLLOW_STROKE_WIDTH = 1.8;

/** Returns the marker shape of a class, so that color is not the only cue. @param {Color} color */
export function getShape(color) {
  if (typeof color === "string" || color < 0) return "circle";
  // Colors repeat after eight classes; offset the shapes so that each pair is unique.
  return SHAPES[(color + Math.floor(color / SHAPES.length)) % SHAPES.length];
}

/**
 * Adds a marker to the current path.
 * @param {CanvasPath} path @param {string} shape
 * @param {number} x @param {number} y @param {number} radius
 */
export function traceMarker(path, shape, x, y, radius) {
  const outline = OUTLINES[shape];
  if (!outline) {
    path.moveTo(x + radius, y);
    path.arc(x, y, radius, 0, 2 * Math.PI);
    return;
  }
  path.moveTo(x + radius * outline[0][0], y + radius * outline[0][1]);
  for (const [dx, dy] of outline) path.lineTo(x + radius * dx, y + radius * dy);
  path.closePath();
}

/** Returns the marker as a CSS clip-path, for legends and buttons. @param {Color} color */
export function getClipPath(color) {
  const outline = OUTLINES[getShape(color)];
  const corners = outline?.map((corner) => corner.map((v) => `${50 + v * 35}%`).join(" "));
  return corners ? `polygon(${corners.join(",")})` : "circle(37%)";
}
