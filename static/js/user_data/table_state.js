// Column selection for a table, and the resulting lesson state.

import { flattenEdits } from "../lesson/state_updates.js";
import { loadTable, USER_TABLE_SOURCE } from "../lesson/table_store.js";
import { catalogReady, formatLabel, getActiveId, getEntry } from "./catalog.js";
import { decodeRows, encodePoints } from "./row_coding.js";
import { getSavedState } from "./saved_states.js";

const MAX_INLINE_CHARACTERS = 10_000; // a table up to this size is inlined in links and rooms

/** @typedef {TableEntry["columns"]} TaskColumns */

/**
 * The server's guess, with numbers first since the first features go on the axes.
 * @param {Task} task @param {UserTable} table @returns {Columns}
 */
export function guessColumns(task, table) {
  const { columns, guesses } = table;
  const text = new Set(columns.filter(({ type }) => type === "text").map(({ name }) => name));
  // A table from a link has no guesses.
  const numbers = columns.map(({ name }) => name).filter((name) => !text.has(name));
  const { features, target } = guesses?.[task] ?? { features: numbers, target: null };
  // A weakly guessed target may well be a feature.
  const likely = new Set(isGuessWeak(task, table) ? [...features, target] : features);
  const names = columns.map(({ name }) => name).filter((name) => likely.has(name));
  const sorted = names.toSorted((a, b) => Number(text.has(a)) - Number(text.has(b)));
  return { features: sorted, target };
}

/** Whether the user must choose the target. @param {Task} task @param {UserTable} table */
export const isGuessWeak = (task, { guesses }) =>
  task !== "clustering" && (!guesses?.[task] || guesses[task].confident === false);

/** The chosen features, then the other likely ones. @param {Task} task @param {UserTable} table @param {Columns} chosen */
export function appendLikelyFeatures(task, table, { features, target }) {
  const likely = guessColumns(task, table).features.filter((name) => name !== target);
  return [...new Set([...features, ...likely])];
}

/**
 * The likely features for `target`. A lesson about a curve in one variable starts with one.
 * @param {LessonOutline} outline @param {UserTable} table @param {string | null} target
 */
export function getDefaultFeatures(outline, table, target) {
  const features = appendLikelyFeatures(outline.task, table, { features: [], target });
  const isCurveFit = outline.task === "regression" && outline.features === 1;
  if (!isCurveFit || !features.length) return features;
  return [features.find((name) => hasManyValues(table, name)) ?? features[0]];
}

/**
 * Returns the saved columns for the task if the table has them, else the guess. The target is null
 * if the guess is weak.
 * @param {LessonOutline} outline @param {UserTable} table @param {TaskColumns} taskColumns @returns {Columns}
 */
export function getInitialColumns(outline, table, taskColumns) {
  const { task } = outline;
  const before = taskColumns[task];
  const names = new Set(table.columns.map(({ name }) => name));
  const hasColumn = (/** @type {string | null} */ name) => name === null || names.has(name);
  if (before && [before.target ?? null, ...before.features].every(hasColumn)) {
    return {
      ...pickColumns(before),
      target: before.target ?? null,
      categories: before.categories?.filter(hasColumn),
    };
  }
  const target = isGuessWeak(task, table) ? null : guessColumns(task, table).target;
  const features = getDefaultFeatures(outline, table, target);
  // The column that the user classifies by would reveal the clusters.
  const label = task === "clustering" ? taskColumns.classification?.target : null;
  const unlabeled = features.filter((name) => name !== label);
  return { features: unlabeled.length ? unlabeled : features, target };
}

/**
 * Whether a column has more than 12 distinct values, enough to fit a curve.
 * @param {UserTable} table @param {string} name
 */
function hasManyValues({ columns, rows }, name) {
  const index = columns.findIndex((column) => column.name === name && column.type === "number");
  return new Set(rows.slice(0, 1000).map((row) => row[index])).size > 12;
}

/** @param {LessonOutline} outline @param {Columns} columns */
const isComplete = ({ task }, { features, target }) =>
  features.length > 0 && (task === "clustering" || target !== null);

/** The fields of `Columns` in a state's options. @param {Values} options @returns {Columns} */
export function pickColumns({ features, target, categories, positive, against_rest }) {
  return { features, target, categories, positive, against_rest };
}

/**
 * @param {{id: string, name: string}} about @param {UserTable} table @param {Columns} columns
 * @returns {TableChoice}
 */
export function makeTableChoice({ id, name }, table, columns) {
  const choice = { id, name, ...pickColumns(columns) };
  const inlineTable = { format: 1, columns: table.columns, rows: table.rows };
  const isInline =
    table.rows.length < MAX_INLINE_CHARACTERS / 4 &&
    JSON.stringify(inlineTable).length <= MAX_INLINE_CHARACTERS;
  return isInline ? { ...choice, table: inlineTable } : choice;
}

/** The points changed in a state on `table`, including mid-run. @param {LessonOutline} outline @param {UserTable} table @param {LessonState} state */
export const listPoints = (outline, table, state) =>
  decodeRows(outline, table, pickColumns(state.options), flattenEdits(state).rows);

/**
 * Returns a state on `table` with the settings of `base`. If `base` uses a built-in source, the
 * defaults apply instead, since its settings and handles are in other units.
 * @param {LessonOutline} outline @param {LessonState} base @param {UserTable} table
 * @param {TableChoice} choice @param {PointChange[]} points @returns {LessonState}
 */
export function makeTableState(outline, base, table, choice, points) {
  const { rows, inactiveCount, inactiveColumns } = encodePoints(outline, table, choice, points);
  const inactive = inactiveCount ? { count: inactiveCount, columns: inactiveColumns } : undefined;
  const options = inactive ? { ...choice, inactive } : choice;
  if (base.source !== USER_TABLE_SOURCE) {
    return {
      ...outline.presets[0].state,
      preset: null,
      source: USER_TABLE_SOURCE,
      options,
      rows,
      edits: [],
    };
  }
  const start = flattenEdits(base);
  // A dragged start is in the units of its columns.
  const [before, after] = [base.options, choice].map(({ features, target, categories = [] }) =>
    JSON.stringify([features, target ?? null, categories]),
  );
  return { ...start, preset: null, options, rows, edits: before === after ? start.edits : [] };
}

/**
 * The state in which this lesson left a stored table, or else a new one with the settings of
 * `current`. Null if columns must be chosen first.
 * @param {LessonOutline} outline @param {TableEntry} entry @param {LessonState} current
 */
export async function restoreTableState(outline, entry, current) {
  const table = await loadTable(entry.id);
  if (!table) return null;
  const saved = getSavedState(outline.slug, entry.id);
  const taskColumns = entry.columns[outline.task];
  if (saved && JSON.stringify(saved.taskColumns) === JSON.stringify(taskColumns))
    return saved.state;
  const columns = getInitialColumns(outline, table, entry.columns);
  if (columns.features.length === 1 && outline.features > 1) {
    columns.features = appendLikelyFeatures(outline.task, table, columns);
  }
  if (!isComplete(outline, columns)) return null;
  const choice = makeTableChoice({ id: entry.id, name: formatLabel(entry) }, table, columns);
  const points = saved ? listPoints(outline, table, saved.state) : [];
  return makeTableState(outline, saved?.state ?? dropEdits(current), table, choice, points);
}

/** The settings of a state, for use on an unrelated table. @param {LessonState} state */
export const dropEdits = (state) => ({ ...flattenEdits(state), edits: [] });

/** The table that `getInitialState` could not open, because the user must select its target. */
export const pendingTarget = { entry: /** @type {TableEntry | null} */ (null) };

/** Returns the state to open when the URL has no fragment. @param {LessonOutline} outline */
export async function getInitialState(outline) {
  const { state } = outline.presets[0];
  const id = outline.sources.length ? getActiveId() : null;
  if (id === null) return state;
  await catalogReady;
  const entry = getEntry(id);
  if (!entry) return state;
  const restored = await restoreTableState(outline, entry, state);
  const table = restored ? null : await loadTable(id);
  // A table with no possible target does not suit the task, so there is nothing to ask.
  if (table && (!table.guesses || table.guesses[outline.task]?.target)) pendingTarget.entry = entry;
  return restored ?? state;
}

/** Opens a state on a table, keeping the playhead of a sweep. @param {import("../lesson/editor.js").Editor} editor @param {LessonState} state */
export function openTableState(editor, state) {
  const { player, outline } = editor;
  const position = player.client.scene?.timeline.editable ? 0 : player.position;
  editor.open(state, editor.state.source === USER_TABLE_SOURCE ? position : outline.presets[0].at);
}
