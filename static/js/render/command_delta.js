// postMessage clones its data, so a layer that the worker already has is sent as null.

/** @typedef {import("./layer_scheduler.js").RenderCommand} RenderCommand */

const CANVAS_NAMES = /** @type {const} */ (["tint", "still", "moving"]);

/**
 * @param {RenderCommand} command @param {RenderCommand} previous
 * @param {(layer: PlotLayer, old: PlotLayer | undefined) => any} mapLayer also receives the previous layer at that index
 * @returns {RenderCommand}
 */
function mapLayers(command, previous, mapLayer) {
  const mapped = { ...command };
  for (const canvasName of CANVAS_NAMES) {
    mapped[canvasName] &&= mapped[canvasName].map((layer, i) =>
      mapLayer(layer, previous[canvasName]?.[i]),
    );
  }
  return mapped;
}

/** @param {RenderCommand} command @param {RenderCommand} sent */
export const encodeCommandDelta = (command, sent) =>
  mapLayers(command, sent, (layer, old) => (layer === old ? null : layer));

/** @param {RenderCommand} delta @param {RenderCommand} received */
export const applyCommandDelta = (delta, received) =>
  mapLayers(delta, received, (layer, old) => layer ?? old);
