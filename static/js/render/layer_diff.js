/** Consecutive unchanged frames after which an expensive layer moves to the `still` canvas. */
const MIN_STABLE_FRAMES = 3;

/**
 * Deep equality. Arrays longer than 24 are shared between frames, so are compared by identity.
 * @param {any} a @param {any} b @returns {boolean}
 */
function isEqual(a, b) {
  if (a === b) return true;
  if (!a || !b || typeof a !== "object" || typeof b !== "object") return false;
  if (a.length !== b.length || a.length > 24) return false;
  if (a.length !== undefined)
    return a.every((/** @type {any} */ v, /** @type {number} */ i) => isEqual(v, b[i]));
  for (const key in a) if (!isEqual(a[key], b[key])) return false;
  return true;
}

/** @param {any} layer */
const isExpensive = (layer) =>
  layer.source || layer.scores || (layer.xy ?? layer.start)?.length > 200;

/** @param {PlotLayer[]} a @param {PlotLayer[]} b */
export const hasSameLayers = (a, b) =>
  a.length === b.length && a.every((layer, i) => layer === b[i]);

/**
 * Returns `layers`, reusing the object in `before` wherever the two are equal.
 * @param {PlotLayer[]} layers @param {PlotLayer[]} before
 */
export const reuseEqualLayers = (layers, before) =>
  layers.map((layer, i) => (isEqual(layer, before[i]) ? before[i] : layer));

/** Tracks which layers are unchanged between frames, to avoid repainting them. */
export class LayerChangeTracker {
  /** @type {PlotLayer[]} */
  #layers = [];
  /** @type {number[]} */
  #ages = [];

  /**
   * Splits `layers` into a stable prefix and the rest. An unchanged layer keeps its object
   * identity.
   * @param {PlotLayer[]} layers
   * @param {boolean} dragging if true, a layer that changed never counts as stable
   */
  splitLayers(layers, dragging) {
    const before = this.#layers;
    this.#layers = reuseEqualLayers(layers, before);
    const initialAge = dragging ? Number.NEGATIVE_INFINITY : 0;
    this.#ages = this.#layers.map((layer, i) =>
      layer === before[i] ? Math.max(this.#ages[i] + 1, initialAge) : initialAge,
    );
    let stableCount = 0;
    for (let i = 0; this.#ages[i] >= MIN_STABLE_FRAMES; i++)
      if (isExpensive(layers[i])) stableCount = i + 1;
    return [this.#layers.slice(0, stableCount), this.#layers.slice(stableCount)];
  }
}
