import { getTheme } from "../draw/palette.js";
import { hasSameLayers, LayerChangeTracker } from "./layer_diff.js";

/**
 * The layers of each canvas; an omitted canvas is unchanged. With `settings`, all three are
 * present.
 * @typedef {{view: import("../draw/view.js").View, pixelRatio: number, futureHidden: boolean, theme: string[][]}} RenderSettings
 * @typedef {{settings?: RenderSettings, tint?: PlotLayer[], still?: PlotLayer[], moving?: PlotLayer[]}} RenderCommand
 */

/** Assigns a plot's layers to three canvases, and submits only the canvases that changed. */
export class LayerScheduler {
  #changeTracker = new LayerChangeTracker();
  /** @type {Record<"tint" | "still" | "moving", PlotLayer[]>} */
  #submitted = { tint: [], still: [], moving: [] };
  #key = "";

  /**
   * @param {{submit: (command: RenderCommand) => void}} target
   * @param {number} [pixelRatio] device pixels per CSS pixel; above 2 the cost has no visible benefit
   */
  constructor(target, pixelRatio = Math.min(devicePixelRatio, 2)) {
    this.target = target;
    this.pixelRatio = pixelRatio;
  }

  /** Forces the next `paint` to repaint every canvas. */
  invalidate() {
    this.#key = "";
  }

  /**
   * @param {import("../draw/view.js").View} view @param {PlotLayer[]} staticLayers the panel's own layers
   * @param {PlotLayer[]} frameLayers the current frame's layers
   */
  paint(view, staticLayers, frameLayers, futureHidden = false, dragging = false) {
    const key = `${view.key} ${futureHidden}`;
    const needsFullRepaint = key !== this.#key;
    const [stable, moving] = this.#changeTracker.splitLayers(frameLayers, dragging);
    const still = [...staticLayers, ...stable];
    const tint = [...still, ...moving].filter((layer) => "fill" in layer && layer.fill === true);
    const previous = this.#submitted;
    /** @type {RenderCommand} */
    const command = {};
    if (needsFullRepaint)
      command.settings = {
        view,
        pixelRatio: this.pixelRatio,
        futureHidden,
        theme: getTheme(),
      };
    if (needsFullRepaint || !hasSameLayers(tint, previous.tint)) command.tint = tint;
    if (needsFullRepaint || !hasSameLayers(still, previous.still)) command.still = still;
    // All labels are drawn on the `moving` canvas.
    if (command.still || !hasSameLayers(moving, previous.moving)) command.moving = moving;
    this.#key = key;
    this.#submitted = { tint, still, moving };
    if (command.moving) this.target.submit(command);
  }
}
