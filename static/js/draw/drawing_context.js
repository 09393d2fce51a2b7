import { getCssColor, getMarkScale } from "./palette.js";
import { traceMarker } from "./shapes.js";
import { clipSegment, isInSafeRange } from "./view.js";

const TOLERANCE_PX = 0.6; // pixels
const SUBPATH_VERTEX_COUNT = 4;

/** Drawing primitives for layers. Widths and sizes are multiplied by `scale`. */
export class DrawingContext {
  /** @type {import("./labels.js").Label[]} */
  labels = [];
  scale = getMarkScale();

  /**
   * @param {CanvasContext} context @param {import("./view.js").View} view
   * @param {boolean} futureHidden whether a path's future is hidden, while a question waits for a guess
   */
  constructor(context, view, futureHidden) {
    this.futureHidden = futureHidden;
    this.context = context;
    this.view = view;
  }

  /** @param {LayerStyle} style */
  stroke(style) {
    this.setStroke(style);
    this.context.stroke();
  }

  /** @param {LayerStyle} style */
  setStroke({ color, width, dash, opacity = 1 }) {
    const { context, scale } = this;
    context.strokeStyle = getCssColor(color);
    context.lineWidth = width * scale;
    context.lineJoin = "bevel";
    context.globalAlpha = opacity;
    context.setLineDash(dash ? [7 * scale, 5 * scale] : []);
  }

  /** @param {Color} color @param {number} [opacity] */
  fill(color, opacity = 1) {
    this.context.fillStyle = getCssColor(color);
    this.context.globalAlpha = opacity;
    this.context.fill();
  }

  /**
   * Draws a marker with an outline in the panel color.
   * @param {string} shape @param {number[]} at @param {number} radius @param {Color} color
   */
  drawMarker(shape, [x, y], radius, color, opacity = 1) {
    if (!isInSafeRange(x, y)) return;
    this.context.beginPath();
    traceMarker(this.context, shape, x, y, radius * this.scale);
    this.stroke({ color: "panel", width: 3.5, opacity });
    this.fill(color, opacity);
  }

  /**
   * Strokes a solid, opaque line in short subpaths, which is twice as fast if it self-intersects.
   * @param {Numbers} pixels @param {number} to the last point @param {LayerStyle} style
   */
  strokeSolidLine(pixels, to, style) {
    const { context } = this;
    this.setStroke(style);
    context.lineCap = "square"; // so that the subpaths overlap
    this.tracePolyline(pixels, 0, to, SUBPATH_VERTEX_COUNT);
    context.stroke();
    context.lineCap = "butt";
  }

  /**
   * Starts a path through points `from` to `to` of `pixels`.
   * @param {ArrayLike<number>} pixels @param {number} [maxVertices] vertices per stroked subpath
   */
  tracePolyline(
    pixels,
    from = 0,
    to = pixels.length / 2 - 1,
    maxVertices = Number.POSITIVE_INFINITY,
  ) {
    const { context } = this;
    context.beginPath();
    let vertexCount = 0;
    let [lastX, lastY] = [Number.NaN, Number.NaN];
    for (let i = from; i <= to; i++) {
      const onScreen =
        isInSafeRange(pixels[2 * i], pixels[2 * i + 1]) && isInSafeRange(lastX, lastY);
      if (onScreen) i = findCollinearEnd(pixels, i, to, lastX, lastY);
      const x = pixels[2 * i];
      const y = pixels[2 * i + 1];
      if (onScreen) context.lineTo(x, y);
      else {
        const clipped = Number.isNaN(lastX + lastY + x + y)
          ? null
          : clipSegment([lastX, lastY, x, y]);
        if (clipped) {
          context.lineTo(clipped[0], clipped[1]);
          context.lineTo(clipped[2], clipped[3]);
        } else if (isInSafeRange(x, y)) context.moveTo(x, y);
      }
      if (onScreen && ++vertexCount % maxVertices === 0) {
        context.stroke();
        context.beginPath();
        context.moveTo(x, y);
      }
      lastX = x;
      lastY = y;
    }
  }

  /**
   * Queues the layer's label beside the pixel `anchor`, if that is inside the view.
   * @param {LayerStyle} layer @param {ArrayLike<number>} anchor
   */
  addLabel({ label, color }, anchor, gap = 7) {
    if (!label || !this.view.containsPixel(anchor[0], anchor[1])) return;
    this.labels.push({ x: anchor[0], y: anchor[1], text: label, color, gap: gap * this.scale });
  }
}

/**
 * Returns the index of the last point within TOLERANCE_PX of the line from (x, y) through point
 * `i`. Stroke cost is proportional to the vertex count, and smooth paths have many redundant
 * vertices.
 * @param {ArrayLike<number>} pixels @param {number} i @param {number} to
 * @param {number} x @param {number} y
 */
function findCollinearEnd(pixels, i, to, x, y) {
  let [end, dx, dy, maxProjection] = [i, 0, 0, 0];
  for (let next = i; next <= to && isInSafeRange(pixels[2 * next], pixels[2 * next + 1]); next++) {
    const offsetX = pixels[2 * next] - x;
    const offsetY = pixels[2 * next + 1] - y;
    if (maxProjection) {
      const projection = offsetX * dx + offsetY * dy;
      if (projection < maxProjection || Math.abs(offsetX * dy - offsetY * dx) > TOLERANCE_PX) break;
      maxProjection = projection;
    } else if (Math.abs(offsetX) + Math.abs(offsetY) > 2 * TOLERANCE_PX) {
      maxProjection = Math.sqrt(offsetX * offsetX + offsetY * offsetY);
      dx = offsetX / maxProjection;
      dy = offsetY / maxProjection;
    }
    end = next;
  }
  return end;
}

/**
 * Groups row indexes by color, so that each color needs one draw call.
 * @param {{color: Color, groups: Numbers | null}} layer @param {number} count
 */
export function groupRowsByColor({ color, groups }, count) {
  /** @type {Map<Color, number[]>} */
  const rows = new Map();
  for (let i = 0; i < count; i++) {
    const key = groups ? groups[i] : color;
    if (!rows.get(key)?.push(i)) rows.set(key, [i]);
  }
  return rows;
}
