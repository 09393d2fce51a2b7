import { Projection3D } from "../draw/projection_3d.js";
import { View } from "../draw/view.js";
import { createElement, setText } from "../lib/dom.js";
import { t } from "../lib/text.js";
import { CanvasProxy } from "../render/canvas_proxy.js";
import { reuseEqualLayers } from "../render/layer_diff.js";
import { LayerScheduler } from "../render/layer_scheduler.js";
import { Axes, computeMargins } from "./axes.js";
import { watchPointer } from "./gestures.js";
import { Handles } from "./handles.js";
import { KeyboardCursor } from "./keyboard.js";
import { createLegendItems } from "./legend.js";

/** @param {PlotLayer} layer */
const isNotHandle = (layer) => layer.kind !== "handle";

/** @type {Pair} */
const DEFAULT_ANGLES = [-0.6, 0.5];

/** One plot. From bottom to top: the canvases, Plotly's axes and the handle buttons. */
export class PlotPanel {
  /** False while following a room, where only a deliberate action may change the picked row. */
  static picksOnHover = true;
  canvasProxy = new CanvasProxy();
  scheduler = new LayerScheduler(this.canvasProxy);
  axes = Axes.acquire((ranges) => this.zoomTo(ranges));
  /** @type {PlotLayer[]} */
  frameLayers = [];
  /** Pointer feedback, drawn without waiting for the server. @type {PlotLayer[]} */
  pointerLayers = [];
  /** The pinned run's layers, drawn below `frameLayers`. @type {PlotLayer[]} */
  pinnedLayers = [];
  /** Poll guesses, drawn above `frameLayers`. @type {PlotLayer[]} */
  guessLayers = [];
  /** @type {Pair} the azimuth and elevation of a 3-D view */
  angles = DEFAULT_ANGLES;
  futureHidden = false;
  /** @type {Pair[] | null} */
  #zoom = null;
  #size = [0, 0];
  #headerKey = "";

  /** @param {string} name @param {Plot} plot @param {import("../lesson/editor.js").Editor} editor */
  constructor(name, plot, editor) {
    this.plot = plot;
    this.editor = editor;
    this.view = new View(plot, 1, 1);
    this.handles = new Handles(this);
    this.cursor = new KeyboardCursor(this);
    this.title = createElement("h2");
    this.legend = createElement("ul", { class: "legend" });
    this.resetZoomButton = createElement(
      "button",
      { class: "unzoom", hidden: "" },
      t("page.unzoom"),
    );
    this.resetZoomButton.onclick = () => this.zoomTo(null);
    const parts = [
      this.canvasProxy.element,
      this.axes.element,
      this.handles.element,
      this.resetZoomButton,
    ];
    this.body = createElement("div", { class: "plot" }, ...parts, this.cursor.element);
    const header = createElement("header", {}, this.title, this.legend);
    this.element = createElement(
      "section",
      { class: "panel", "data-panel": name },
      header,
      this.body,
    );
    watchPointer(this);
  }

  /** @param {DOMRectReadOnly} size of its body */
  resize({ width, height }) {
    this.#size = [Math.floor(width), Math.floor(height)];
    this.updateLayout();
    this.paint();
  }

  /** @param {Plot} plot */
  update(plot) {
    const axesChanged = ["x", "y"].some((axis) => {
      const [current, previous] = [plot, this.plot].map((p) => p[/** @type {"x"} */ (axis)]);
      return current.label !== previous.label || current.log !== previous.log;
    });
    if (axesChanged) this.#zoom = null;
    // A drag rebuilds the scene, but most layers are unchanged.
    plot.layers = reuseEqualLayers(plot.layers, this.plot.layers);
    this.plot = plot;
    const { title, legend, y, z, editing } = plot;
    const key = JSON.stringify([title, legend, y.ticks?.length, !z, !editing]);
    if (key !== this.#headerKey) {
      this.#headerKey = key;
      setText(this.title, title);
      this.legend.replaceChildren(...createLegendItems(legend));
      this.cursor.update(plot);
      this.element.style.setProperty("--ticks", String(y.ticks?.length ?? 0));
      this.element.classList.toggle("strip", y.ticks?.length === 0);
      this.element.classList.toggle("editable", Boolean(editing));
    }
    // Freeze the axes during a drag, or the dragged mark would move away from the pointer.
    if (!this.editor.dragging || axesChanged) this.updateLayout();
  }

  /** @param {Pair[] | null} ranges */
  zoomTo(ranges) {
    this.changeViewport({ zoom: ranges });
  }

  /** The zoom and the 3-D rotation; each is null at its default. @returns {PlotViewport} */
  get viewport() {
    return { zoom: this.#zoom, angles: this.angles === DEFAULT_ANGLES ? null : this.angles };
  }

  /** Returns whether the viewport changed. @param {PlotViewport} viewport */
  setViewport({ zoom, angles }) {
    if (JSON.stringify({ zoom, angles }) === JSON.stringify(this.viewport)) return false;
    // Plotly mutates the range arrays that it reports.
    this.#zoom = structuredClone(zoom);
    this.angles = angles ?? DEFAULT_ANGLES;
    this.updateLayout();
    this.paint();
    return true;
  }

  /** Applies a change by the user, and dispatches `viewportchange`. @param {Partial<PlotViewport>} change */
  changeViewport(change) {
    if (!this.setViewport({ ...this.viewport, ...change })) return;
    dispatchEvent(new Event("viewportchange"));
  }

  /** Picks a row, if the plot has a control for it. @param {number} id @param {boolean} deliberate */
  pickRow(id, deliberate) {
    const { hover } = this.plot;
    if (hover && (deliberate || PlotPanel.picksOnHover)) this.editor.selectRow(hover, id);
  }

  /** Fits the view, the canvases and the axes to the plot and its size. */
  updateLayout() {
    const { plot } = this;
    const { l, r, t: top, b } = computeMargins(plot);
    const [width, height] = [this.#size[0] - l - r, this.#size[1] - top - b];
    if (width < 20 || height < 20) return;
    this.view = plot.z
      ? new Projection3D(plot, width, height, this.angles)
      : new View(plot, width, height, this.#zoom);
    const box = `left:${l}px;top:${top}px;width:${width}px;height:${height}px`;
    this.canvasProxy.element.style.cssText = box;
    this.handles.element.style.cssText = box;
    this.body.classList.toggle("space", Boolean(plot.z));
    this.resetZoomButton.hidden = !this.#zoom;
    this.axes.show(plot, this.view);
  }

  /** @param {PlotLayer[]} layers @param {boolean} futureHidden */
  show(layers, futureHidden) {
    this.frameLayers = layers;
    this.futureHidden = futureHidden;
    this.paint();
  }

  /** @param {LayerScheduler} [scheduler] an alternative, to render at another resolution */
  paint(scheduler = this.scheduler) {
    if (this.view.width === 1) return;
    const handles = this.handles.updateLayers([...this.plot.layers, ...this.frameLayers]);
    const dynamicLayers = [
      this.pinnedLayers,
      this.frameLayers.filter(isNotHandle),
      handles,
      this.guessLayers,
      this.pointerLayers,
    ];
    const staticLayers = this.plot.layers.filter(isNotHandle);
    scheduler.paint(
      this.view,
      staticLayers,
      dynamicLayers.flat(),
      this.futureHidden,
      this.editor.dragging,
    );
  }

  /** Paints now, unless a pending frame will repaint the plot. */
  requestPaint() {
    if (!this.editor.player.isFramePending) this.paint();
  }

  restyle() {
    this.scheduler.invalidate();
    this.updateLayout();
    this.paint();
  }

  /** The layers that show rows of the data. */
  get rowLayers() {
    const layers = [...this.plot.layers, ...this.frameLayers];
    return /** @type {PointsLayer[]} */ (layers.filter((l) => l.kind === "points" && l.ids));
  }

  /**
   * Returns the pointer position relative to the drawing area.
   * @param {{clientX: number, clientY: number}} event
   */
  getPointerPixel({ clientX, clientY }) {
    const { left, top } = this.canvasProxy.element.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  /**
   * Converts `pixel`, clamped to the view, to plot coordinates.
   * @param {number[]} pixel @returns {Pair}
   */
  unprojectPixel(pixel) {
    const { view } = this;
    const [x, y] = [view.width, view.height].map((size, axis) => {
      const clamped = Math.min(Math.max(pixel[axis], 0), size);
      const value = view.unproject(clamped, axis);
      // Round to pixel precision: further digits would only lengthen the link.
      const digits = Math.log10(Math.abs(value / (view.unproject(clamped + 1, axis) - value)));
      return Number(value.toPrecision(Math.min(Math.max(Math.ceil(digits) + 1, 1), 17)));
    });
    return [x, y];
  }

  remove() {
    this.axes.remove();
    this.canvasProxy.remove();
    this.element.remove();
  }
}
