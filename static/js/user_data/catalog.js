// The list of stored tables. Cells are in IndexedDB (lesson/table_store.js). Metadata is in
// localStorage, one key per table, so that listing reads no cells and tabs do not overwrite each
// other's entries.

import {
  computeTableId,
  deleteTable,
  listTableIds,
  loadTable,
  saveTable,
} from "../lesson/table_store.js";
import { Signal } from "../lib/signal.js";
import { JsonStorage } from "../lib/web_storage.js";

const FORMAT = 1;
const MAX_NAME_LENGTH = 100;

const metadata = new JsonStorage("localStorage", "fitscope.table.");
const selection = new JsonStorage("localStorage", "fitscope.");
/** @type {Set<string>} ids of the tables that IndexedDB refused */
const transientIds = new Set();
/** @type {Map<string, TableEntry>} */
let entries = new Map();

export const catalogChanged = new Signal();
/** Resolves when the stored tables have been listed. */
export const catalogReady = loadCatalog();

addEventListener("storage", ({ key }) => {
  if (key === null || key.startsWith(metadata.prefix)) loadCatalog();
});

/** In the order of storing. */
export const listEntries = () => [...entries.values()].sort((a, b) => a.time - b.time);

/** @param {string} id */
export const getEntry = (id) => entries.get(id) ?? null;

/** A table's name, numbered if an earlier table had that name. @param {TableEntry} entry */
export const formatLabel = ({ name, copy_number }) =>
  copy_number > 1 ? `${name} (${copy_number})` : name;

/** The id of the table that lessons open on, or null. @returns {string | null} */
export function getActiveId() {
  const stored = selection.read("table");
  return stored?.format === FORMAT && stored.chosen ? stored.id : null;
}

/** @param {string | null} id */
export const setActiveId = (id) =>
  selection.write("table", id && { format: FORMAT, id, chosen: true });

/**
 * Stores and lists a table. One with the same cells as a named entry keeps that entry.
 * `persisted` is false if IndexedDB refused it.
 * @param {UserTable} table @param {string} name @param {Partial<TableEntry>} [fields] of a new entry
 */
export async function addTable(table, name, fields = {}) {
  await catalogReady;
  // A table from a link has no guesses, so it must not replace the reader's version of itself.
  const stored = table.guesses ? null : await loadTable(computeTableId(table));
  const { id, persisted } = await saveTable(stored ?? table);
  if (!persisted) transientIds.add(id);
  let entry = getEntry(id);
  if (!entry || entry.unnamed) {
    entry = { ...makeEntry(id, table, name), ...fields };
    saveEntry(entry);
  }
  return { entry, persisted };
}

/** @param {string} id @param {Task} task @param {Columns} columns */
export function saveColumns(id, task, columns) {
  const entry = getEntry(id);
  if (entry) saveEntry({ ...entry, columns: { ...entry.columns, [task]: columns } });
}

/** @param {string} id */
export async function removeTable(id) {
  // Delete the cells first: another tab would list cells without metadata as an unnamed table.
  await deleteTable(id);
  if (getActiveId() === id) setActiveId(null);
  metadata.write(id, null);
  transientIds.delete(id);
  entries.delete(id);
  catalogChanged.emit();
}

/** @param {TableEntry} entry */
function saveEntry(entry) {
  metadata.write(entry.id, entry);
  entries.set(entry.id, entry);
  catalogChanged.emit();
}

/** @param {string} id @param {UserTable} table @param {string} fullName @returns {TableEntry} */
function makeEntry(id, { rows, columns }, fullName) {
  const name = fullName.slice(0, MAX_NAME_LENGTH);
  const labels = new Set(listEntries().map(formatLabel));
  const size = { row_count: rows.length, column_count: columns.length };
  const entry = {
    format: FORMAT,
    id,
    name,
    copy_number: 1,
    time: Date.now(),
    ...size,
    columns: {},
  };
  while (labels.has(formatLabel(entry))) entry.copy_number++;
  return entry;
}

async function loadCatalog() {
  const active = selection.read("table");
  const ids = [...(await listTableIds()), ...transientIds];
  entries = new Map(ids.flatMap((id) => (metadata.read(id) ? [[id, metadata.read(id)]] : [])));
  // Earlier releases stored a name and column choices only for the last table used.
  for (const id of ids.filter((id) => !entries.has(id))) {
    const table = await loadTable(id);
    if (!table || entries.has(id)) continue;
    if (active?.id === id && active.name) {
      saveEntry({ ...makeEntry(id, table, active.name), columns: active.columns });
    } else {
      const names = table.columns.map(({ name }) => name);
      const name = [...names.slice(0, 3), ...(names.length > 3 ? ["…"] : [])].join(", ");
      saveEntry({ ...makeEntry(id, table, name), unnamed: true });
    }
  }
  catalogChanged.emit();
}
