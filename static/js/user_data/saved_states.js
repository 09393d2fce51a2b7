// The state in which each lesson left each data source in this tab, so that the points changed by
// hand are there again when the user returns to that source.

import { flattenEdits } from "../lesson/state_updates.js";
import { USER_TABLE_SOURCE } from "../lesson/table_store.js";
import { JsonStorage } from "../lib/web_storage.js";
import { getEntry } from "./catalog.js";

/** @typedef {import("../lesson/editor.js").Editor} Editor */
/**
 * @typedef {object} SavedState
 * @property {LessonState} state
 * @property {Columns} [taskColumns] the table's stored choice for the task when `state` was saved
 */

const storage = new JsonStorage("sessionStorage", "fitscope.source.1.");

/** @param {string} lesson @param {string} sourceId a source's name or a table's id @returns {SavedState | null} */
export const getSavedState = (lesson, sourceId) => storage.read(`${lesson}.${sourceId}`);

/** @param {LessonState} state */
const getKey = ({ lesson, source, options }) =>
  `${lesson}.${source === USER_TABLE_SOURCE ? options.id : source}`;

/** Whether a state has row changes other than a preset's. @param {LessonOutline} outline @param {LessonState} state */
export function hasUserPoints({ presets }, state) {
  const listRows = (/** @type {LessonState} */ { rows, edits }) =>
    [rows, ...edits.map((edit) => edit.rows)].flat();
  const rows = listRows(state);
  if (!rows.length) return false;
  return !presets.some(({ state: preset }) => {
    if (preset.source !== state.source) return false;
    const variants = [preset, flattenEdits(preset)].map(listRows);
    return variants.some(
      (v) => v.length === rows.length && JSON.stringify(v) === JSON.stringify(rows),
    );
  });
}

/** Saves a state whenever the page leaves its source. @param {Editor} editor */
export function trackSourceStates(editor) {
  /** @type {{outline: LessonOutline, state: LessonState} | null} */
  let previous = null;
  const savePrevious = () => {
    if (!previous) return;
    const { outline, state } = previous;
    const isTable = state.source === USER_TABLE_SOURCE;
    const taskColumns = isTable ? getEntry(state.options.id)?.columns[outline.task] : undefined;
    const isNeeded = isTable || hasUserPoints(outline, state);
    storage.write(getKey(state), isNeeded ? { state, taskColumns } : null);
  };
  editor.changed.on(() => {
    const { outline, state } = editor;
    if (previous && getKey(previous.state) !== getKey(state)) savePrevious();
    previous = { outline, state };
  });
  editor.player.client.requestFailed.on(({ code }) => {
    if (!code.startsWith("server.")) previous = null; // an invalid state must not be restored
  });
  addEventListener("pagehide", savePrevious);
}
