import { clamp } from "../lib/dom.js";

/** Pixels between the nodes at which fields and contours are evaluated. */
export const CELL_SIZE_PX = 6;

/** @typedef {import("./view.js").View} View */

/** @param {View} view @returns {Pair} node counts along x and y */
export const getMeshSize = (view) => [
  Math.ceil(view.width / CELL_SIZE_PX) + 1,
  Math.ceil(view.height / CELL_SIZE_PX) + 1,
];

/** @type {WeakMap<View, Numbers[]>} */
const meshes = new WeakMap();

/**
 * Returns the x of each node column and the y of each node row, cached by view.
 * @param {View} view
 */
function getMesh(view) {
  const mesh =
    meshes.get(view) ??
    getMeshSize(view).map((count, axis) =>
      new Float64Array(count).map((_, i) => view.unproject(i * CELL_SIZE_PX, axis)),
    );
  meshes.set(view, mesh);
  return mesh;
}

/** @type {{source: ScalarField, key: string, values: Numbers}[]} */
const sampleCache = [];

/**
 * Returns the value of `source` at each mesh node, in row-major order; NaN where undefined.
 * @param {ScalarField} source @param {View} view
 */
export function sampleField(source, view) {
  // Cached, because a layer's fill and its contour lines sample the same source.
  const cached = sampleCache.find((entry) => entry.source === source && entry.key === view.key);
  if (cached) return cached.values;
  const [xs, ys] = getMesh(view);
  const values =
    "powers" in source ? evaluatePolynomial(source, xs, ys) : interpolateGrid(source, xs, ys);
  if (sampleCache.push({ source, key: view.key, values }) > 16) sampleCache.shift();
  return values;
}

/** @param {Polynomial} polynomial @param {Numbers} xs @param {Numbers} ys */
function evaluatePolynomial({ powers, coef, center, scale }, xs, ys) {
  const columnCount = xs.length;
  const values = new Float64Array(columnCount * ys.length);
  const us = xs.map((x) => (x - center[0]) / scale[0]);
  const coefInU = new Float64Array(Math.max(...powers) + 1);
  for (let row = 0; row < ys.length; row++) {
    const v = (ys[row] - center[1]) / scale[1];
    coefInU.fill(0);
    for (let t = 0; t < coef.length; t++)
      coefInU[powers[2 * t]] += coef[t] * v ** powers[2 * t + 1];
    evaluateHorner(coefInU, us, values, row * columnCount);
  }
  return values;
}

// The inner loops are separate functions, which the JIT optimizes earlier and does not discard.

/** @param {Numbers} coef in ascending order of power @param {Numbers} us @param {Numbers} values @param {number} offset */
function evaluateHorner(coef, us, values, offset) {
  for (let i = 0; i < us.length; i++) {
    let sum = 0;
    for (let power = coef.length - 1; power >= 0; power--) sum = sum * us[i] + coef[power];
    values[offset + i] = sum;
  }
}

/** @param {Numbers} rowValues @param {Int32Array} cells @param {Numbers} fractions @param {Numbers} values @param {number} offset */
function interpolateRow(rowValues, cells, fractions, values, offset) {
  for (let i = 0; i < cells.length; i++) {
    const left = rowValues[cells[i]];
    values[offset + i] = left + fractions[i] * (rowValues[cells[i] + 1] - left);
  }
}

/**
 * Returns the grid cell index and the fractional offset of each coordinate. The offset is NaN if
 * the coordinate is more than one cell outside `range`.
 * @param {Numbers} coordinates @param {ArrayLike<number>} range @param {number} count
 */
function locateCells(coordinates, range, count) {
  const cells = new Int32Array(coordinates.length);
  const fractions = coordinates.map((coordinate, i) => {
    const index = ((coordinate - range[0]) / (range[1] - range[0])) * (count - 1);
    cells[i] = clamp(Math.floor(index), 0, count - 2);
    return index < -1 || index > count ? Number.NaN : index - cells[i];
  });
  return { cells, fractions };
}

/** @param {Grid} grid @param {Numbers} xs @param {Numbers} ys */
function interpolateGrid({ x, y, z, columns }, xs, ys) {
  const values = new Float64Array(xs.length * ys.length);
  const { cells, fractions } = locateCells(xs, x, columns);
  const vertical = locateCells(ys, y, z.length / columns);
  const rowValues = new Float64Array(columns);
  for (let row = 0; row < ys.length; row++) {
    const fraction = vertical.fractions[row];
    for (let i = 0, index = vertical.cells[row] * columns; i < columns; i++, index++) {
      rowValues[i] = z[index] + fraction * (z[index + columns] - z[index]);
    }
    interpolateRow(rowValues, cells, fractions, values, row * xs.length);
  }
  return values;
}

/**
 * Alpha-blends `color` over `pixels[node]`. Red is the lowest byte and alpha the highest, as in
 * `getPackedColor`.
 * @param {Int32Array} pixels @param {number} node @param {number} color @param {number} alpha
 */
export function tintNode(pixels, node, color, alpha) {
  const background = pixels[node];
  pixels[node] = background
    ? blendPixel(background, color, alpha)
    : color | ((255 * alpha + 0.5) << 24);
}

/** @param {number} background @param {number} color @param {number} alpha */
function blendPixel(background, color, alpha) {
  const total = alpha + ((background >>> 24) / 255) * (1 - alpha);
  let blended = (255 * total + 0.5) << 24;
  for (let shift = 0; shift < 24; shift += 8) {
    const channel = (background >> shift) & 255;
    blended |= (channel + (alpha / total) * (((color >> shift) & 255) - channel)) << shift;
  }
  return blended;
}
