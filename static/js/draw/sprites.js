import { groupRowsByColor } from "./drawing_context.js";
import { getCssColor } from "./palette.js";
import { getShape, HOLLOW_STROKE_WIDTH, traceMarker } from "./shapes.js";

// Path filling handles a few hundred markers per frame. Larger layers are blitted as sprites.

/** @typedef {import("./drawing_context.js").DrawingContext} DrawingContext */

/**
 * A marker's non-transparent pixels, with their offsets in a square of `side` pixels.
 * @typedef {{side: number, pixels: Uint32Array, xOffsets: Int32Array, yOffsets: Int32Array}} Sprite
 */

/** @type {Map<string, Sprite>} */
const spriteCache = new Map();
/**
 * A canvas-sized pixel buffer, an offscreen context to transfer it, and the layer that it holds.
 * @typedef {{image: ImageData, transferContext: CanvasContext, box: number[], layer?: PlotLayer, view?: object}} SpriteBuffer
 */
/** @type {WeakMap<object, SpriteBuffer>} */
const buffersByCanvas = new WeakMap();

/** @param {number} width @param {number} height */
function createContext(width, height) {
  const canvas = new OffscreenCanvas(width, height);
  return /** @type {CanvasContext} */ (canvas.getContext("2d", { willReadFrequently: true }));
}

/** @param {OffscreenCanvas} canvas */
function getBuffer(canvas) {
  const { width, height } = canvas;
  let buffer = buffersByCanvas.get(canvas);
  if (buffer?.image.width !== width || buffer.image.height !== height) {
    buffer = {
      image: new ImageData(width, height),
      transferContext: createContext(width, height),
      box: [],
    };
    buffersByCanvas.set(canvas, buffer);
  }
  return buffer;
}

/**
 * @param {Color} color @param {string} shape @param {number} radius in device pixels
 * @param {{strokeWidth: number, opacity: number}} style `strokeWidth` is 0 for a filled marker
 */
function getSprite(color, shape, radius, { strokeWidth, opacity }) {
  const key = `${getCssColor(color)} ${shape} ${radius} ${strokeWidth} ${opacity}`;
  let sprite = spriteCache.get(key);
  if (!sprite) {
    const side = 2 * Math.ceil(radius * 1.5 + strokeWidth / 2) + 1;
    const context = createContext(side, side);
    traceMarker(context, shape, side / 2, side / 2, radius);
    context.fillStyle = context.strokeStyle = getCssColor(color);
    Object.assign(context, { lineWidth: strokeWidth, lineJoin: "bevel", globalAlpha: opacity });
    if (strokeWidth) context.stroke();
    else context.fill();
    const square = new Uint32Array(context.getImageData(0, 0, side, side).data.buffer);
    const indexes = Int32Array.from(square.keys()).filter((index) => square[index]);
    const [xOffsets, yOffsets] = [
      indexes.map((index) => index % side),
      indexes.map((index) => index / side),
    ];
    sprite = { side, pixels: square.filter(Boolean), xOffsets, yOffsets };
    spriteCache.set(key, sprite);
  }
  return sprite;
}

/** @param {DrawingContext} drawing @param {PointsLayer} layer @param {(row: number) => number} radius */
export function drawPointSprites(drawing, layer, radius) {
  const { context, view } = drawing;
  const buffer = getBuffer(context.canvas);
  // Reuse the buffer: a points layer is often unchanged while other layers move.
  if (buffer.layer !== layer || buffer.view !== view) {
    Object.assign(buffer, { layer, view, box: blitPoints(drawing, layer, radius, buffer) });
  }
  const [left, top, width, height] = buffer.box;
  if (width <= 0 || height <= 0) return;
  context.save();
  context.resetTransform();
  context.globalAlpha = 1;
  context.drawImage(
    buffer.transferContext.canvas,
    left,
    top,
    width,
    height,
    left,
    top,
    width,
    height,
  );
  context.restore();
}

/**
 * Blits all points, and returns their bounding box as left, top, width and height.
 * @param {DrawingContext} pen @param {PointsLayer} layer @param {(row: number) => number} radius @param {SpriteBuffer} scratch
 */
function blitPoints({ context, scale, view }, layer, radius, { image, transferContext }) {
  const { width, height } = image;
  const ratio = context.getTransform().a;
  const strokeWidth = layer.hollow ? HOLLOW_STROKE_WIDTH * scale * ratio : 0;
  // Quantize the opacity, to bound the sprite cache during a fade.
  const style = { strokeWidth, opacity: Math.round(17 * (layer.opacity ?? 1)) / 20 };
  const pixels = view.project(layer.xy);
  const target = new Uint32Array(image.data.buffer).fill(0);
  let [x0, y0, x1, y1] = [width, height, 0, 0];
  for (const [color, rows] of groupRowsByColor(layer, pixels.length / 2)) {
    const shape = layer.shape ?? getShape(color);
    let [size, sprite] = [0, getSprite(color, shape, 1, style)];
    for (const row of rows) {
      const rowRadius = Math.round(2 * radius(row) * ratio) / 2;
      if (rowRadius !== size)
        [size, sprite] = [rowRadius, getSprite(color, shape, rowRadius, style)];
      const left = Math.floor(pixels[2 * row] * ratio) - (sprite.side >> 1);
      const top = Math.floor(pixels[2 * row + 1] * ratio) - (sprite.side >> 1);
      blitSprite(sprite, target, left, top, width, height);
      if (left < x0) x0 = Math.max(left, 0);
      if (top < y0) y0 = Math.max(top, 0);
      if (left + sprite.side > x1) x1 = Math.min(left + sprite.side, width);
      if (top + sprite.side > y1) y1 = Math.min(top + sprite.side, height);
    }
  }
  if (x1 > x0 && y1 > y0) transferContext.putImageData(image, 0, 0, x0, y0, x1 - x0, y1 - y0);
  return [x0, y0, x1 - x0, y1 - y0];
}

/**
 * @param {Sprite} stamp @param {Uint32Array} target
 * @param {number} left @param {number} top @param {number} width @param {number} height
 */
function blitSprite({ side, pixels, xOffsets, yOffsets }, target, left, top, width, height) {
  if (!(left > -side && top > -side && left < width && top < height)) return;
  for (let i = 0; i < pixels.length; i++) {
    const x = (left | 0) + xOffsets[i];
    const y = (top | 0) + yOffsets[i];
    if (x < 0 || y < 0 || x >= width || y >= height) continue;
    // Alpha is the top byte: keep the more opaque pixel.
    if (pixels[i] >>> 24 >= target[y * width + x] >>> 24) target[y * width + x] = pixels[i];
  }
}
