// The import flow: read a file, pasted cells or a sheet, select columns, and open the lesson state.

import { openExperiment } from "../export/experiment.js";
import {
  computeTableId,
  loadStateTable,
  loadTable,
  USER_TABLE_SOURCE,
} from "../lesson/table_store.js";
import { createElement } from "../lib/dom.js";
import { showNotice } from "../lib/notice.js";
import { t } from "../lib/text.js";
import {
  addTable,
  catalogReady,
  formatLabel,
  getEntry,
  removeTable,
  saveColumns,
  setActiveId,
} from "./catalog.js";
import { showColumns } from "./columns_step.js";
import { closeDialog, createButton, showStep } from "./dialog.js";
import { ACCEPTED_FILE_TYPES, isExperiment } from "./file_type.js";
import { createReadOptionControls, readTable } from "./reader.js";
import { getSavedState } from "./saved_states.js";
import { discardDraft, showSheet } from "./sheet.js";
import { mapSheetEdits } from "./sheet_mapping.js";
import { makeTableList } from "./table_list.js";
import {
  dropEdits,
  getInitialColumns,
  listPoints,
  makeTableChoice,
  makeTableState,
  openTableState,
  pickColumns,
} from "./table_state.js";

/** @typedef {import("../lesson/editor.js").Editor} Editor */
/** @typedef {import("./reader.js").ReadOptions} Reading */
/**
 * A table in the dialog, with the user's column choices and edited points.
 * @typedef {object} Candidate
 * @property {string} id
 * @property {string} name without a copy number
 * @property {UserTable} table
 * @property {TableEntry["columns"]} columns
 * @property {PointChange[]} points
 * @property {LessonState | null} state that this lesson has, or had, on the table
 * @property {boolean} edited whether the cells were typed or edited in the sheet
 * @property {Candidate} [original] what the sheet started from
 */

const HEAD_BYTES = 1000;

/** @param {Editor} editor @param {string} name @param {UserTable} table @param {string} [id] @returns {Candidate} */
function makeCandidate({ outline, state: current }, name, table, id = computeTableId(table)) {
  const entry = getEntry(id);
  const isDisplayed = current.source === USER_TABLE_SOURCE && current.options.id === id;
  const state = isDisplayed ? current : (getSavedState(outline.slug, id)?.state ?? null);
  const displayedColumns = isDisplayed ? { [outline.task]: pickColumns(current.options) } : {};
  return {
    id,
    name,
    table,
    columns: { ...entry?.columns, ...displayedColumns },
    points: state ? listPoints(outline, table, state) : [],
    state,
    edited: Boolean(entry?.edited),
  };
}

/**
 * Opens the columns step for the displayed table, or the start step if there is none.
 * @param {Shell} shell
 */
export async function openTable(shell) {
  const { editor } = shell;
  await catalogReady;
  const { state } = editor;
  const table = await loadStateTable(state);
  if (!table) return showStart(shell);
  const { id, name } = state.options;
  const complete = (await loadTable(id)) ?? table; // a state's copy has no notes or guesses
  showCandidate(shell, makeCandidate(editor, getEntry(id)?.name ?? name, complete, id));
}

/** Shows the columns of a stored table. @param {Shell} shell @param {TableEntry} entry */
export async function openEntry(shell, entry) {
  const { editor } = shell;
  const table = await loadTable(entry.id);
  if (table) showCandidate(shell, makeCandidate(editor, entry.name, table, entry.id));
  else
    showStart(shell, [
      createErrorMessage(t("own_data.stored.unreadable", { name: formatLabel(entry) })),
    ]);
}

/**
 * Removes a stored table. If it is displayed, opens the first preset.
 * @param {Editor} editor @param {string} id
 */
function removeEntry(editor, id) {
  const { state, outline } = editor;
  const [first] = outline.presets;
  if (state.source === USER_TABLE_SOURCE && state.options.id === id)
    editor.open(first.state, first.at);
  return removeTable(id);
}

/** @param {Shell} shell @param {Node[]} [errorNodes] error messages from the last read */
function showStart(shell, errorNodes = []) {
  const { editor } = shell;
  const onchange = () => input.files?.[0] && openFile(shell, input.files[0]);
  const input = createElement("input", {
    type: "file",
    accept: ACCEPTED_FILE_TYPES,
    hidden: true,
    onchange,
  });
  // A phone can paste only into a field. The paste listener in index.js handles the event.
  const label = t("own_data.paste");
  const paste = createElement("textarea", { rows: 2, placeholder: label, "aria-label": label });
  paste.onchange = () => paste.value.trim() && openFile(shell, new Blob([paste.value]));
  const fileButton = createButton("choose_file", () => input.click(), {
    class: "primary",
    autofocus: true,
  });
  const zone = [
    createElement("p", {}, t("own_data.drop")),
    fileButton,
    input,
    createElement("small", {}, t("own_data.formats")),
  ];
  const editEmpty = () => {
    const candidate = makeCandidate(editor, t("own_data.typed"), createEmptyTable(editor.outline));
    editCandidate(shell, { ...candidate, edited: true });
  };
  const manualEntryButtons = [
    createButton("empty_sheet", editEmpty),
    createButton("current_rows", () => editCurrent(shell)),
  ];
  showStep({
    kind: "start",
    title: t("own_data.button"),
    body: [
      ...errorNodes,
      createElement("div", { class: "zone" }, ...zone),
      paste,
      createElement(
        "div",
        { class: "by-hand" },
        createElement("span", {}, t("own_data.by_hand")),
        ...manualEntryButtons,
      ),
      ...makeTableList(
        (entry) => openEntry(shell, entry),
        (id) => removeEntry(editor, id),
      ),
    ],
    footer: [createElement("small", {}, t("own_data.privacy"))],
  });
}

/** Opens an experiment or a table, whichever the content is. @param {Shell} shell @param {Blob} file */
export async function openFile(shell, file) {
  const name = file instanceof File ? file.name.slice(0, 100) : t("own_data.pasted");
  await catalogReady;
  // An unreadable file, such as a directory, is reported by `readTable`.
  const head = await file
    .slice(0, HEAD_BYTES)
    .text()
    .catch(() => "");
  if (!isExperiment(head)) return readFile(shell, file, name);
  closeDialog();
  try {
    await openExperiment(shell, file, file instanceof File ? name : t("own_data.pasted_text"));
  } catch (error) {
    showStart(shell, [createErrorMessage(/** @type {Error} */ (error).message)]);
  }
}

/**
 * @param {Shell} shell @param {Blob} file @param {string} name
 * @param {Reading} [readOptions]
 * @param {string[] | null} [knownSheets] sheets that an earlier reading found
 * @param {Columns} [userColumns] what the user chose in an earlier reading
 */
async function readFile(
  shell,
  file,
  name,
  readOptions = {},
  knownSheets = null,
  userColumns = undefined,
) {
  const { editor } = shell;
  const sheets = knownSheets ?? (/\.(xlsx?|ods)$/i.test(name) ? null : []);
  const setting = document.activeElement?.closest("[data-reading]")?.getAttribute("data-reading");
  const status = createElement("span", {}, t("own_data.reading.busy"));
  const progress = createElement("p", { role: "status" }, status, createElement("progress"));
  const isActive = showStep({ kind: "start", title: name, body: [progress] });
  let columns = userColumns;
  /** @param {string[]} codes @param {string[] | null} names */
  const createControls = (codes, names) =>
    createReadOptionControls(readOptions, codes, names, (next) =>
      readFile(shell, file, name, next, names, columns),
    );
  const table = await readTable(file, readOptions, { status, isActive }).catch(
    (/** @type {Error} */ error) => error,
  );
  if (!isActive()) return;
  if (table instanceof Error) {
    showStart(shell, [
      createErrorMessage(`${name}: ${table.message}`),
      createControls([`${table.cause}`], sheets),
    ]);
  } else if (isMissingTable(editor, table)) {
    const { state, outline } = editor;
    await addTable(table, name, { columns: { [outline.task]: pickColumns(state.options) } });
    closeDialog();
    editor.commit(editor.state, false);
  } else {
    const codes = table.notes?.map(({ code }) => code) ?? [];
    const tableName = readOptions.sheet ? `${name} · ${readOptions.sheet}` : name;
    const candidate = makeCandidate(editor, tableName, table);
    if (columns) candidate.columns[editor.outline.task] = columns;
    showCandidate(
      shell,
      candidate,
      [createControls(codes, table.sheets ?? sheets)],
      (selection) => {
        columns = selection;
      },
    );
  }
  /** @type {HTMLElement | null} */
  (document.querySelector(`[data-reading="${setting}"] select`))?.focus();
}

/**
 * Whether `table` is the missing table that the current state refers to.
 * @param {Editor} editor @param {UserTable} table
 */
const isMissingTable = ({ state, player }, table) =>
  player.client.isTableMissing && state.options.id === computeTableId(table);

/** @param {string} text */
const createErrorMessage = (text) => createElement("p", { class: "problem", role: "alert" }, text);

/**
 * @param {Shell} shell @param {Candidate} candidate
 * @param {Node[]} [readOptionControls] present if the table came from a file
 * @param {(columns: Columns) => void} [onChange] called when the user changes the columns
 */
function showCandidate(shell, candidate, readOptionControls = [], onChange = () => {}) {
  const { editor } = shell;
  const { outline } = editor;
  const { id, table, points } = candidate;
  const entry = getEntry(id);
  const isRenamed = entry && !entry.unnamed && entry.name !== candidate.name;
  const name = entry && !entry.unnamed ? formatLabel(entry) : candidate.name;
  const tools = [createButton("other_data", () => showStart(shell))];
  if (entry) tools.push(createButton("remove", () => removeEntry(editor, id).then(closeDialog)));
  showColumns({
    outline,
    name,
    table,
    points,
    start: getInitialColumns(outline, table, candidate.columns),
    notes: isRenamed ? [t("own_data.stored.same_cells", { name })] : [],
    tools,
    reading: readOptionControls,
    onChange,
    onConfirm: (columns) => confirmCandidate(editor, candidate, columns),
    onEdit: (columns) => {
      const taskColumns = { ...candidate.columns, [outline.task]: columns };
      editCandidate(shell, { ...(candidate.original ?? candidate), columns: taskColumns });
    },
  });
}

/** Stores the table and its columns, and trains on them. @param {Editor} editor @param {Candidate} candidate @param {Columns} columns */
async function confirmCandidate(editor, candidate, columns) {
  const { outline } = editor;
  const { table, points, state, edited, original } = candidate;
  const fields = { edited, columns: candidate.columns };
  const { entry, persisted } = await addTable(table, candidate.name, fields);
  saveColumns(entry.id, outline.task, pickColumns(columns));
  setActiveId(entry.id);
  if (original) discardDraft(original.id);
  closeDialog();
  const choice = makeTableChoice({ id: entry.id, name: formatLabel(entry) }, table, columns);
  const base = state ?? dropEdits(editor.state);
  // If the table and columns are unchanged, keep the mid-run edits and the playhead.
  const isUnchanged =
    state === editor.state &&
    state.options.id === entry.id &&
    JSON.stringify(pickColumns(state.options)) === JSON.stringify(pickColumns(columns));
  if (!isUnchanged) openTableState(editor, makeTableState(outline, base, table, choice, points));
  if (!persisted) showNotice(t("own_data.not_kept"));
}

/** Shows the sheet. The result is a new table, so the original stays stored. @param {Shell} shell @param {Candidate} original */
function editCandidate(shell, original) {
  const { id, name, table, points } = original;
  const editedName = original.edited ? name : t("own_data.copy", { name });
  const hint = points.length ? t("own_data.points.in_sheet", { count: points.length }) : "";
  showSheet({ title: name, table, key: id, hint }, async (cells, progress) => {
    const typed = await readTable(new Blob([cells.text]), { header: "true" }, progress);
    if (!progress.isActive()) return;
    const { mapColumns, mapPoints } = mapSheetEdits(table, cells, typed);
    const mappedColumns = Object.entries(original.columns)
      .map(([task, columns]) => [task, mapColumns(columns)])
      .filter(([, columns]) => columns);
    const typedId = computeTableId(typed);
    showCandidate(shell, {
      id: typedId,
      name: typedId === id ? name : editedName,
      table: typed,
      columns: Object.fromEntries(mappedColumns),
      points: mapPoints(points),
      state: original.state,
      edited: original.edited || typedId !== id,
      original,
    });
  });
}

/**
 * Opens the displayed rows in the sheet, including moved, added and erased points.
 * @param {Shell} shell
 */
async function editCurrent(shell) {
  const { editor } = shell;
  const { player, outline, state } = editor;
  try {
    /** @type {UserTable} */
    const table = JSON.parse((await player.client.requestExport("table", player.tick)).text);
    const entry = state.source === USER_TABLE_SOURCE ? getEntry(state.options.id) : null;
    const label = outline.sources.find(({ name }) => name === state.source)?.label;
    const name = entry?.edited
      ? entry.name
      : t("own_data.copy", { name: label ?? state.options.name });
    // The exported rows include the changed points already.
    const candidate = {
      id: computeTableId(table),
      name,
      table,
      points: [],
      state: null,
      edited: true,
    };
    editCandidate(shell, { ...candidate, columns: { ...table.guesses } });
  } catch (error) {
    showStart(shell, [createErrorMessage(/** @type {Error} */ (error).message)]);
  }
}

/** @param {LessonOutline} outline @returns {UserTable} */
function createEmptyTable({ task }) {
  const names = { regression: "x y", classification: "x1 x2 class", clustering: "x1 x2" }[task];
  const columns = names.split(" ").map((name) => ({ name, type: /** @type {const} */ ("number") }));
  return { columns, rows: Array.from({ length: 5 }, () => columns.map(() => null)) };
}
