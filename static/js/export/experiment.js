import { loadStateTable, loadTable, USER_TABLE_SOURCE } from "../lesson/table_store.js";
import { applyStateDefaults } from "../lesson/url_state.js";
import { showNotice } from "../lib/notice.js";
import { downloadFile } from "../lib/output.js";
import { t } from "../lib/text.js";
import { addTable, saveColumns } from "../user_data/catalog.js";
import { pickColumns } from "../user_data/table_state.js";

const FORMAT = 1;

/**
 * Downloads the state, the playhead position and the user's table as a JSON file.
 * @param {Shell["editor"]} editor
 */
export async function saveExperiment(editor) {
  const { state, player } = editor;
  // The stored table has the reader's guesses, which a state's inline copy lacks.
  const stored = state.source === USER_TABLE_SOURCE ? await loadTable(state.options.id) : null;
  const table = stored ?? (await loadStateTable(state));
  const file = { fitscope: "experiment", format: FORMAT, state, at: player.position, table };
  const blob = new Blob([JSON.stringify(file)], { type: "application/json" });
  downloadFile(`${state.lesson}.fitscope.json`, blob);
}

/**
 * Opens a saved experiment on its own lesson's page, and stores its table.
 * Rejects with a message for the user.
 * @param {Shell} shell @param {Blob} file @param {string} name
 */
export async function openExperiment(shell, file, name) {
  const experiment = await file
    .text()
    .then(JSON.parse)
    .catch(() => null);
  const invalidMessage = t("export.not_experiment", { name });
  if (experiment?.fitscope !== "experiment") throw new Error(invalidMessage);
  if (experiment.format !== FORMAT)
    throw new Error(t("export.newer", { format: experiment.format }));
  await loadExperiment(shell, experiment, name).catch((cause) => {
    throw new Error(invalidMessage, { cause });
  });
}

/** @param {Shell} shell @param {{state: LessonState, at: number, table: UserTable | null}} experiment @param {string} fileName */
async function loadExperiment({ editor, player, urlState }, { state, at, table }, fileName) {
  if (!/^[a-z-]+$/.test(state.lesson)) throw new Error(`Invalid lesson slug: ${state.lesson}`);
  const stored = table && (await addTable(table, state.options.name || fileName));
  if (stored) state.options.id = stored.entry.id; // a file written by hand may hold any id
  const position = Number.isSafeInteger(at) && at > 0 ? at : 0;
  if (state.lesson === editor.outline.slug) {
    player.pause();
    editor.open(applyStateDefaults(editor.outline, state), position);
  } else if (!(await urlState.navigateTo(state.lesson, { state, at: position }))) return;
  if (!stored) return;
  const { task } = editor.outline;
  const { entry, persisted } = stored;
  if (!entry.columns[task]) saveColumns(entry.id, task, pickColumns(state.options));
  if (!persisted) showNotice(t("own_data.not_kept"));
}
