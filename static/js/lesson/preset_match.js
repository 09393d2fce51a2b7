/** JSON with sorted keys, since a link or a room may reorder them. @param {unknown} value */
const toCanonicalJson = (value) =>
  JSON.stringify(value, (_, part) =>
    part?.constructor === Object
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
      : part,
  );

/**
 * The state's preset, or null if the state differs from it in anything that its answer depends on.
 * @param {LessonOutline} outline @param {LessonState} state
 */
export function findMatchingPreset({ presets, controls }, state) {
  const preset = presets.find(({ name }) => name === state.preset);
  if (!preset || state.source !== preset.state.source) return null;
  const viewControls = controls.filter(({ change }) => change === "view").map(({ name }) => name);
  const ignored = new Set([...viewControls, ...preset.independent_of]);
  /** @param {Values} values */
  const omitIgnored = (values) =>
    Object.fromEntries(Object.entries(values).filter(([name]) => !ignored.has(name)));
  /** @param {LessonState} state */
  const serializeRelevant = ({ controls, options, rows, seed, edits }) => {
    const relevantEdits = edits
      .map((edit) => ({
        ...edit,
        controls: omitIgnored(edit.controls),
        moves: ignored.has("moves") ? {} : edit.moves,
      }))
      .filter((edit) => edit.rows.length + Object.keys({ ...edit.controls, ...edit.moves }).length);
    return toCanonicalJson([
      omitIgnored(controls),
      omitIgnored({ seed }),
      options,
      rows,
      relevantEdits,
    ]);
  };
  return serializeRelevant(state) === serializeRelevant(preset.state) ? preset : null;
}
