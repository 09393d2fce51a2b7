import { DrawingContext } from "../draw/drawing_context.js";
import { drawLabels, placeLabels } from "../draw/labels.js";
import { CELL_SIZE_PX, getMeshSize } from "../draw/mesh.js";
import { Projection3D } from "../draw/projection_3d.js";
import { drawLayer, tintLayer } from "../layers/index.js";

/** @typedef {import("./layer_scheduler.js").RenderSettings} RenderSettings */

/** Three stacked canvases: `tint` (low-resolution fill), `still` layers and `moving` layers. */
export class CanvasStack {
  /** @type {RenderSettings | undefined} */
  #settings;
  /** @type {import("../draw/labels.js").Label[]} */
  #stillLabels = [];
  #image = new ImageData(1, 1);

  /**
   * @param {(labels: import("../draw/labels.js").PlacedLabel[]) => void} onNumericLabels receives the
   *   labels that contain a digit, which are not drawn: see label_overlay.js
   * @param {OffscreenCanvas[]} canvases
   */
  constructor(onNumericLabels, canvases = [0, 1, 2].map(() => new OffscreenCanvas(1, 1))) {
    this.onNumericLabels = onNumericLabels;
    const [tint, still, moving] = canvases.map(
      (canvas) => /** @type {CanvasContext} */ (canvas.getContext("2d")),
    );
    this.tint = tint;
    this.still = still;
    this.moving = moving;
  }

  /** @param {import("./layer_scheduler.js").RenderCommand} order */
  submit({ settings = this.#settings, tint, still, moving }) {
    this.#settings = settings;
    if (!settings) return;
    const { view } = settings;
    if (tint) this.#paintTint(view, tint);
    if (still) {
      const drawing = beginDrawing(this.still, settings);
      if (view instanceof Projection3D) view.drawBox(drawing);
      for (const layer of still) drawLayer(drawing, layer);
      this.#stillLabels = drawing.labels;
    }
    if (moving) {
      const drawing = beginDrawing(this.moving, settings);
      for (const layer of moving) drawLayer(drawing, layer);
      const labels = placeLabels(this.moving, [...this.#stillLabels, ...drawing.labels], view);
      const { numeric = [], other = [] } = Object.groupBy(labels, ({ text }) =>
        /\d/.test(text) ? "numeric" : "other",
      );
      drawLabels(this.moving, other);
      this.onNumericLabels(numeric);
    }
  }

  /**
   * Composites the three canvases onto `target`.
   * @param {CanvasRenderingContext2D} target @param {{width: number, height: number}} size
   */
  copyTo(target, { width, height }) {
    const tint = this.tint.canvas;
    target.drawImage(
      tint,
      -CELL_SIZE_PX / 2,
      -CELL_SIZE_PX / 2,
      tint.width * CELL_SIZE_PX,
      tint.height * CELL_SIZE_PX,
    );
    for (const { canvas } of [this.still, this.moving]) {
      target.drawImage(canvas, 0, 0, width, height);
    }
  }

  /**
   * Paints one pixel per mesh node; CSS scales the canvas up.
   * @param {RenderSettings["view"]} view @param {PlotLayer[]} layers
   */
  #paintTint(view, layers) {
    const [columnCount, rowCount] = getMeshSize(view);
    if (this.#image.width !== columnCount || this.#image.height !== rowCount) {
      this.#image = new ImageData(columnCount, rowCount);
    }
    resizeCanvas(this.tint.canvas, columnCount, rowCount);
    const pixels = new Int32Array(this.#image.data.buffer).fill(0);
    for (const layer of layers) tintLayer(pixels, view, layer);
    this.tint.putImageData(this.#image, 0, 0);
  }
}

/** @param {CanvasContext} context @param {RenderSettings} setting */
function beginDrawing(context, { view, pixelRatio, futureHidden }) {
  resizeCanvas(
    context.canvas,
    Math.round(view.width * pixelRatio),
    Math.round(view.height * pixelRatio),
  );
  context.setTransform(pixelRatio, 0, 0, pixelRatio, 0, 0);
  context.clearRect(0, 0, view.width + 1, view.height + 1);
  return new DrawingContext(context, view, futureHidden);
}

/** @param {OffscreenCanvas} canvas @param {number} width @param {number} height */
function resizeCanvas(canvas, width, height) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
}
