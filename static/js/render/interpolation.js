const INTERPOLATED_KEYS = ["xy", "start", "end", "center", "axes", "abc", "coef", "upto"];

/**
 * Interpolates from `before` to `after` by `fraction`. A layer with no match is returned unchanged.
 * @param {any[]} before @param {any[]} after @param {number} fraction
 * @returns {any[]}
 */
export function interpolateLayers(before, after, fraction) {
  const unused = [...before];
  return after.map((layer) => {
    const index = unused.findIndex((old) => old.kind === layer.kind && old.color === layer.color);
    if (index < 0) return layer;
    const [old] = unused.splice(index, 1);
    // Fields with different class counts cannot be interpolated.
    if (layer.kind === "field" && old.scores.length !== layer.scores.length) return layer;
    const interpolated = { ...layer };
    for (const key of INTERPOLATED_KEYS)
      if (key in layer) interpolated[key] = lerp(old[key], layer[key], fraction);
    if (layer.scores) interpolated.scores = interpolateLayers(old.scores, layer.scores, fraction);
    if (layer.kind === "surface") {
      interpolated.source = { ...layer.source, z: lerp(old.source.z, layer.source.z, fraction) };
    }
    return interpolated;
  });
}

/** @param {any} from @param {any} to @param {number} fraction */
function lerp(from, to, fraction) {
  if (typeof from === "number" && typeof to === "number") return from + fraction * (to - from);
  if (from === to || !from?.length || from.length !== to?.length) return to;
  return /** @type {Numbers} */ (to).map((value, i) =>
    Number.isFinite(from[i]) ? from[i] + fraction * (value - from[i]) : value,
  );
}
