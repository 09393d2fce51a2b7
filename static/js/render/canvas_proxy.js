import { CELL_SIZE_PX, getMeshSize } from "../draw/mesh.js";
import { createElement } from "../lib/dom.js";
import { Signal } from "../lib/signal.js";
import { encodeCommandDelta } from "./command_delta.js";
import { showOverlayLabels } from "./label_overlay.js";
import { worker } from "./worker_bootstrap.js";

/** @typedef {import("./layer_scheduler.js").RenderCommand} RenderCommand */

/**
 * Sequence numbers of the last submitted and the last rendered command. `advanced` emits
 * `completed`.
 */
export const renderProgress = {
  submitted: 0,
  completed: 0,
  advanced: /** @type {Signal<number>} */ (new Signal()),
};
/** @type {Map<number, CanvasProxy>} */
const proxiesById = new Map();
worker.onmessage = ({ data: { sequence, numericLabels } }) => {
  for (const [id, labels] of numericLabels) proxiesById.get(id)?.showNumericLabels(labels);
  renderProgress.completed = sequence;
  renderProgress.advanced.emit(sequence);
};

/** @type {{sequence: number, resolve: (value: void) => void}[]} */
let waiters = [];
renderProgress.advanced.on((completed) => {
  for (const { sequence, resolve } of waiters) if (sequence <= completed) resolve();
  waiters = waiters.filter(({ sequence }) => sequence > completed);
});

/** Resolves when all submitted commands have been rendered. */
export async function waitForRender() {
  const sequence = renderProgress.submitted;
  if (sequence > renderProgress.completed)
    await new Promise((resolve) => waiters.push({ sequence, resolve }));
}

/** @type {[number, RenderCommand][]} */
let queuedCommands = [];
let nextProxyId = 0;

/** Posts the queued commands in one message, so that all plots update together. */
function flushCommands() {
  worker.postMessage({ sequence: renderProgress.submitted, commands: queuedCommands });
  queuedCommands = [];
}

/** The main thread's proxy for a plot's canvases, which the worker paints. */
export class CanvasProxy {
  canvases = ["tint", "still", "moving"].map((name) => createElement("canvas", { class: name }));
  #overlay = createElement("div", { class: "labels" });
  element = createElement("div", { class: "planes" }, ...this.canvases, this.#overlay);
  /** @type {import("../draw/labels.js").PlacedLabel[]} */
  numericLabels = [];
  #id = nextProxyId++;
  /** @type {RenderCommand} the layers that the worker holds */
  #sent = {};

  constructor() {
    proxiesById.set(this.#id, this);
    this.canvases[0].hidden = true;
    const canvases = this.canvases.map((canvas) => canvas.transferControlToOffscreen());
    worker.postMessage({ createdId: this.#id, canvases }, canvases);
  }

  /** @param {RenderCommand} command */
  submit(command) {
    const [tint] = this.canvases;
    if (command.settings) {
      const [width, height] = getMeshSize(command.settings.view).map(
        (nodeCount) => nodeCount * CELL_SIZE_PX,
      );
      tint.style.cssText = `width:${width}px;height:${height}px;margin:${-CELL_SIZE_PX / 2}px`;
    }
    // Toggling `hidden` forces a layout, so the canvas is never hidden again.
    if (command.tint?.length && tint.hidden) tint.hidden = false;
    renderProgress.submitted++;
    if (queuedCommands.push([this.#id, encodeCommandDelta(command, this.#sent)]) === 1)
      queueMicrotask(flushCommands);
    Object.assign(this.#sent, command);
  }

  /** @param {import("../draw/labels.js").PlacedLabel[]} labels */
  showNumericLabels(labels) {
    this.numericLabels = labels;
    showOverlayLabels(this.#overlay, labels);
  }

  remove() {
    proxiesById.delete(this.#id);
    worker.postMessage({ removedId: this.#id });
  }
}
