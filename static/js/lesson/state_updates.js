// Each function returns a new state. `at` is the position from which a change applies, or null to
// apply it from the start.

/** @param {LessonState} state @param {number} at @param {(edit: LessonEdit) => Partial<LessonEdit>} change */
function updateEditAt(state, at, change) {
  const edit = state.edits.find((e) => e.at === at) ?? { at, controls: {}, rows: [], moves: {} };
  // The run diverges at `at`, so discard later edits.
  const earlier = state.edits.filter((e) => e.at < at);
  return { ...state, edits: [...earlier, { ...edit, ...change(edit) }] };
}

/** @param {LessonEdit[]} edits */
const dropEmptyEdits = (edits) =>
  edits.filter((e) => e.rows.length + Object.keys({ ...e.controls, ...e.moves }).length);

/** @param {LessonState} state @param {Values} values @param {number | null} at @returns {LessonState} */
export function applyControls(state, values, at) {
  if (at) return updateEditAt(state, at, (edit) => ({ controls: { ...edit.controls, ...values } }));
  const edits = state.edits.map((edit) => {
    const others = Object.entries(edit.controls).filter(([name]) => !(name in values));
    return { ...edit, controls: Object.fromEntries(others) };
  });
  return { ...state, controls: { ...state.controls, ...values }, edits: dropEmptyEdits(edits) };
}

/** Merges `changes` into one entry per row id. @param {RowChange[]} changes */
function mergeRowChanges(changes) {
  /** @type {Map<number, RowChange["values"]>} */
  const rows = new Map();
  for (const { id, values } of changes) rows.set(id, values && { ...rows.get(id), ...values });
  return Array.from(rows, ([id, values]) => ({ id, values }));
}

/** @param {LessonState} state @param {RowChange[]} changes @param {number | null} at @returns {LessonState} */
export function applyRowChanges(state, changes, at) {
  if (at)
    return updateEditAt(state, at, (edit) => ({
      rows: mergeRowChanges([...edit.rows, ...changes]),
    }));
  const ids = new Set(changes.map(({ id }) => id));
  const midRunChanges = state.edits.flatMap((edit) => edit.rows).filter(({ id }) => ids.has(id));
  const edits = state.edits.map((e) => ({ ...e, rows: e.rows.filter(({ id }) => !ids.has(id)) }));
  const rows = mergeRowChanges([...state.rows, ...midRunChanges, ...changes]).filter(
    (r) => r.values || r.id >= 0,
  );
  return { ...state, rows, edits: dropEmptyEdits(edits) };
}

/** @param {LessonState} state @param {string} name @param {Pair} xy @param {number} at @returns {LessonState} */
export const applyMove = (state, name, xy, at) =>
  // Move the latest key to the end: in some lessons two handles set the same parameter.
  updateEditAt(state, at, ({ moves: { [name]: _, ...others } }) => ({
    moves: { ...others, [name]: xy },
  }));

/**
 * Returns `state` with the controls and rows of mid-run edits applied from the start.
 * @param {LessonState} state
 */
export function flattenEdits(state) {
  const controls = getControlsAt(state, Number.POSITIVE_INFINITY);
  const rows = state.edits.flatMap((edit) => edit.rows);
  const flattened = applyRowChanges(applyControls(state, controls, null), rows, null);
  return { ...flattened, edits: flattened.edits.filter((edit) => edit.at === 0) };
}

/** @param {LessonState} state @param {number} position @returns {Values} */
export const getControlsAt = (state, position) =>
  Object.assign({}, state.controls, ...state.edits.map((e) => e.at <= position && e.controls));

/** Returns the next unused negative row id. @param {LessonState} state */
export const getNextRowId = (state) =>
  [state, ...state.edits].flatMap(({ rows }) => rows).reduce((id, row) => Math.min(id, row.id), 0) -
  1;
