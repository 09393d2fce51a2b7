import { getHandlePixel } from "../layers/handle.js";
import { createElement } from "../lib/dom.js";
import { consumeArrowKey, startDrag } from "./drag.js";

// Moving a button triggers recompositing, which is too slow to do on every frame.
const BUTTON_INTERVAL_MS = 200;

/** A transparent button over each drawn handle, for pointer and keyboard input. */
export class Handles {
  element = createElement("div", { class: "handles" });
  /** @type {Map<string, {button: HTMLButtonElement, layer: HandleLayer, transform: string}>} */
  #buttons = new Map();
  /** @type {HandleLayer[]} */
  #drawn = [];
  /**
   * The dragged handle's optimistic position, until the server's scene arrives.
   * @type {{name: string, xy: Numbers} | null}
   */
  #optimistic = null;
  #placedCount = 0;
  #movedAt = 0;

  /** @param {import("./plot.js").PlotPanel} panel */
  constructor(panel) {
    this.panel = panel;
  }

  /**
   * Returns the handles in `layers`, with the optimistic position applied.
   * @param {PlotLayer[]} layers
   */
  updateLayers(layers) {
    const { editor } = this.panel;
    if (editor.isSettled) this.#optimistic = null;
    this.#drawn = layers
      .filter((layer) => layer.kind === "handle")
      .map((layer) =>
        layer.name === this.#optimistic?.name ? { ...layer, xy: this.#optimistic.xy } : layer,
      );
    const throttled = editor.player.playing || editor.dragging;
    if (!throttled || performance.now() > this.#movedAt + BUTTON_INTERVAL_MS) this.moveButtons();
    return this.#drawn;
  }

  /** Aligns the buttons with the drawn handles. */
  moveButtons() {
    this.#movedAt = performance.now();
    for (const [name, { button }] of this.#buttons) {
      if (this.#drawn.some((layer) => layer.name === name)) continue;
      button.remove();
      this.#buttons.delete(name);
    }
    for (const layer of this.#drawn) {
      const entry = this.#buttons.get(layer.name) ?? this.#addButton(layer);
      const [x, y] = getHandlePixel(this.panel.view, layer).map(Math.round);
      const transform = `translate(${x}px,${y}px)`;
      if (transform !== entry.transform) entry.button.style.transform = transform;
      Object.assign(entry, { layer, transform });
    }
  }

  /** Moves the next model handle, in round-robin order, to `pixel`. @param {number[]} pixel */
  placeNextHandle(pixel) {
    const modelHandles = [...this.#buttons.values()].filter(({ layer }) => !layer.sets);
    if (modelHandles.length)
      this.#moveHandle(modelHandles[this.#placedCount++ % modelHandles.length].layer, pixel);
  }

  /** @param {HandleLayer} layer */
  #addButton(layer) {
    const { panel } = this;
    const button = createElement("button", {
      class: "handle",
      "aria-label": layer.title,
      title: layer.title,
    });
    const entry = { button, layer, transform: "" };
    button.onpointerdown = (event) => {
      this.moveButtons();
      const [from, startPixel] = [
        getHandlePixel(panel.view, entry.layer),
        panel.getPointerPixel(event),
      ];
      panel.editor.beginDrag();
      /** @param {PointerEvent} next */
      const handleMove = (next) =>
        this.#moveHandle(
          entry.layer,
          panel.getPointerPixel(next).map((at, i) => at + from[i] - startPixel[i]),
        );
      startDrag(event, handleMove, () => panel.editor.endDrag());
    };
    button.onkeydown = (event) => {
      const offset = consumeArrowKey(event);
      const from = getHandlePixel(panel.view, entry.layer);
      if (offset) this.#moveHandle(entry.layer, [from[0] + offset[0], from[1] + offset[1]]);
    };
    this.element.append(button);
    this.#buttons.set(layer.name, entry);
    return entry;
  }

  /** @param {HandleLayer} layer @param {number[]} pixel */
  #moveHandle({ name, sets, xy: before }, pixel) {
    const { editor } = this.panel;
    const to = this.panel.unprojectPixel(pixel);
    if (sets) editor.setAxisControls(sets, to);
    else editor.moveModel(name, to);
    const xy = Float64Array.from(to, (value, axis) => (sets && !sets[axis] ? before[axis] : value));
    this.#optimistic = { name, xy };
    this.panel.requestPaint();
  }
}
