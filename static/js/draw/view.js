import { clamp } from "../lib/dom.js";

/** Larger pixel coordinates reduce the canvas's precision and speed. */
const MAX_PIXEL_COORDINATE = 2e4;

/** Maps a plot's units to pixels of its drawing area. */
export class View {
  dimensions = 2;

  /**
   * @param {Plot} plot @param {number} width @param {number} height
   * @param {Pair[] | null} [zoom] ranges that replace the plot's, as exponents on a log axis
   */
  constructor(plot, width, height, zoom = null) {
    this.width = width;
    this.height = height;
    this.logAxes = [plot.x.log, plot.y.log];
    const [x, y] =
      zoom ?? [plot.x, plot.y].map(({ log, range }) => (log ? range.map(Math.log10) : range));
    const perPixel = Math.max((x[1] - x[0]) / width, (y[1] - y[0]) / height / plot.aspect);
    /** @type {number[][]} */
    this.ranges = plot.equal
      ? [resizeRange(x, perPixel * width), resizeRange(y, perPixel * height * plot.aspect)]
      : [x, y];
    this.key = [width, height, this.logAxes, this.ranges].join();
  }

  /** @param {number} pixel @param {number} axis */
  unproject(pixel, axis) {
    const [low, high] = this.ranges[axis];
    const value = low + (high - low) * (axis ? 1 - pixel / this.height : pixel / this.width);
    return this.logAxes[axis] ? 10 ** value : value;
  }

  /** @param {ArrayLike<number>} coordinates @returns {Numbers} interleaved x and y */
  project(coordinates) {
    const pixels = new Float64Array(coordinates.length);
    for (const axis of [0, 1]) {
      const [low, high] = this.ranges[axis];
      const origin = axis ? this.height : 0;
      const perUnit = (axis ? -this.height : this.width) / (high - low);
      const log = this.logAxes[axis];
      for (let i = axis; i < pixels.length; i += 2) {
        const value = log ? Math.log10(coordinates[i]) : coordinates[i];
        pixels[i] = clamp(origin + (value - low) * perUnit, -1e12, 1e12);
      }
    }
    return pixels;
  }

  /** @param {number} x @param {number} y */
  containsPixel(x, y) {
    return x >= 0 && x <= this.width && y >= 0 && y <= this.height;
  }
}

/** @param {number[]} range @param {number} length */
function resizeRange([low, high], length) {
  return [(low + high - length) / 2, (low + high + length) / 2];
}

/**
 * The part of a segment inside a rectangle, or null (Liang and Barsky's method).
 * @param {number[]} segment x0, y0, x1, y1 @param {number[]} [box] left, top, right, bottom
 */
export function clipSegment(
  [x0, y0, x1, y1],
  box = [-MAX_PIXEL_COORDINATE, -MAX_PIXEL_COORDINATE, MAX_PIXEL_COORDINATE, MAX_PIXEL_COORDINATE],
) {
  const [dx, dy] = [x1 - x0, y1 - y0];
  let [from, to] = [0, 1];
  for (const [direction, distance] of [
    [-dx, x0 - box[0]],
    [-dy, y0 - box[1]],
    [dx, box[2] - x0],
    [dy, box[3] - y0],
  ]) {
    if (direction < 0) from = Math.max(from, distance / direction);
    else if (direction > 0) to = Math.min(to, distance / direction);
    else if (!(distance >= 0)) return null;
  }
  return from <= to ? [x0 + from * dx, y0 + from * dy, x0 + to * dx, y0 + to * dy] : null;
}

/** @param {number} x @param {number} y */
export const isInSafeRange = (x, y) =>
  Math.abs(x) < MAX_PIXEL_COORDINATE && Math.abs(y) < MAX_PIXEL_COORDINATE;
