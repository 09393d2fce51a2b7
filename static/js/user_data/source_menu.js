import { readStored } from "../classroom/storage.js";
import { flattenEdits } from "../lesson/state_updates.js";
import { USER_TABLE_SOURCE } from "../lesson/table_store.js";
import { createMenu, createWidget } from "../lesson/widgets.js";
import { createElement, getElement, updateProperties } from "../lib/dom.js";
import { t } from "../lib/text.js";
import {
  catalogChanged,
  formatLabel,
  getActiveId,
  getEntry,
  listEntries,
  setActiveId,
} from "./catalog.js";
import { getSavedState, hasUserPoints, trackSourceStates } from "./saved_states.js";
import { openTableState, pendingTarget, restoreTableState } from "./table_state.js";

/** @typedef {import("../lesson/editor.js").Editor} Editor */

/** @type {Map<string, string>} names by id of tables from links and rooms, which are not stored */
const unstoredNames = new Map();
let refreshMenu = () => {};
catalogChanged.on(() => refreshMenu());

/** @param {Shell} shell @param {TableEntry} entry */
const promptForColumns = async (shell, entry) =>
  (await import("./import_flow.js")).openEntry(shell, entry);

/** @param {Shell} shell @param {string} id */
async function selectTable(shell, id) {
  const { editor } = shell;
  const { outline, state } = editor;
  const entry = getEntry(id);
  const restored = entry
    ? await restoreTableState(outline, entry, state)
    : getSavedState(outline.slug, id)?.state;
  if (editor.outline !== outline) return;
  if (restored) return openTableState(editor, restored);
  refreshMenu();
  if (entry) promptForColumns(shell, entry);
}

/** Asks once for the target of the table that the lesson would have opened on. @param {Shell} shell */
function promptForPendingTarget(shell) {
  const { entry } = pendingTarget;
  if (!entry) return;
  pendingTarget.entry = null;
  if (readStored("role") || "embed" in document.documentElement.dataset) return;
  setActiveId(null);
  promptForColumns(shell, entry);
}

/** The menu's [id, label] pairs. */
function listOptions() {
  const stored = listEntries().map((entry) => [entry.id, formatLabel(entry)]);
  const labels = new Set(stored.map(([, label]) => label));
  const unstored = Array.from(unstoredNames, ([id, name]) => {
    let label = name;
    for (let number = 1; labels.has(label); number++) {
      label = t("own_data.stored.guest", { name }) + (number > 1 ? ` (${number})` : "");
    }
    labels.add(label);
    return [id, label];
  });
  return [...stored, ...unstored];
}

/**
 * Appends the stored tables and those from links to `select`. Returns a refresh function.
 * @param {Shell} shell @param {HTMLSelectElement} select
 */
function mountTableOptions(shell, select) {
  const { editor } = shell;
  const group = createElement("optgroup", { label: t("own_data.button") });
  /** @type {string | null} the displayed table's id when the state last changed */
  let previousId = null;
  unstoredNames.clear(); // an unstored table's columns and state belong to one lesson

  /** @param {Event} event */
  const handleChange = (event) => {
    if (select.selectedOptions[0]?.parentNode !== group) return;
    event.stopPropagation(); // the widget's listener handles only built-in sources
    selectTable(shell, select.value);
  };
  select.parentElement?.addEventListener("change", handleChange, { capture: true });

  refreshMenu = () => {
    const { source, options } = editor.state;
    const displayedId = source === USER_TABLE_SOURCE ? String(options.id) : null;
    if (displayedId !== null) unstoredNames.set(displayedId, `${options.name ?? ""}`);
    for (const id of unstoredNames.keys()) if (getEntry(id)) unstoredNames.delete(id);
    if (displayedId !== previousId) {
      if (displayedId !== null && getEntry(displayedId)) setActiveId(displayedId);
      else if (previousId === getActiveId()) setActiveId(null);
    }
    previousId = displayedId;
    const tables = listOptions();
    const key = JSON.stringify(tables);
    if (key !== group.dataset.key) {
      group.dataset.key = key;
      group.replaceChildren(
        ...tables.map(([value, label]) => createElement("option", { value }, label)),
      );
      if (tables.length) select.append(group);
      else group.remove();
    }
    const selectedIndex = editor.outline.sources.findIndex(({ name }) => name === source);
    updateProperties(select, displayedId === null ? { selectedIndex } : { value: displayedId });
  };
  return () => {
    refreshMenu();
    promptForPendingTarget(shell);
  };
}

/** Mounts the data source menu and the generator's options. @param {Shell} shell */
export function mountSources(shell) {
  const { editor } = shell;
  let refresh = () => {};
  editor.onLesson(({ sources }) => {
    for (const id of ["source", "data-options", "credit"]) getElement(id).replaceChildren();
    refresh = sources.length ? buildSources(shell) : () => {};
  });
  editor.changed.on(() => refresh());
  trackSourceStates(editor);
}

/** Opens a built-in source with the points that were changed on it before. @param {Editor} editor @param {SourceOutline} source */
function selectSource(editor, source) {
  const saved = getSavedState(editor.outline.slug, source.name);
  editor.chooseSource(source);
  if (!saved) return;
  const { options, rows } = flattenEdits(saved.state);
  editor.commit({ ...editor.state, options, rows }, false);
}

/** Undoes every change to the rows, in one undoable step. @param {Editor} editor */
function discardPoints(editor) {
  const { inactive: _, ...options } = editor.state.options;
  editor.commit({ ...flattenEdits(editor.state), options, rows: [] });
}

/**
 * Builds the source menu and its sliders, and returns a function that refreshes them.
 * @param {Shell} shell
 */
function buildSources(shell) {
  const { editor } = shell;
  const { sources } = editor.outline;
  const choices = sources.map((source) => ({ value: source, label: source.label }));
  const picker = createMenu({ label: t("page.data"), choices }, (source) =>
    selectSource(editor, source),
  );
  getElement("source").append(picker.element);
  const refreshTables = mountTableOptions(shell, getElement("source").querySelector("select"));
  /** @type {SourceOutline | undefined} */
  let displayedSource;
  /** @type {import("../lesson/widgets.js").Widget[]} */
  let sliders = [];
  const resample = () => editor.setOptions({ seed: (editor.state.options.seed + 1) % 2 ** 32 });
  /** @type {Values | undefined} */
  let options;
  const onclick = () => discardPoints(editor);
  const discardButton = createElement(
    "button",
    { onclick, hidden: true },
    t("own_data.points.discard"),
  );
  getElement("data-options").append(discardButton);
  return () => {
    refreshTables();
    updateProperties(discardButton, { hidden: !hasUserPoints(editor.outline, editor.state) });
    const source = sources.find(({ name }) => name === editor.state.source);
    if (source === displayedSource && editor.state.options === options) return;
    options = editor.state.options;
    const controls = source?.sliders.filter(({ place }) => place !== "hidden") ?? [];
    if (source !== displayedSource) {
      displayedSource = source;
      sliders = controls.map((c) =>
        createWidget(c, (v) => editor.setOptions({ [c.name]: v }), editor),
      );
      const resampleButton = createElement("button", { onclick: resample }, t("page.new_sample"));
      const parts = [
        ...sliders.map(({ element }) => element),
        ...(sliders.length ? [resampleButton] : []),
      ];
      getElement("data-options").replaceChildren(...parts, discardButton);
      getElement("credit").textContent = source?.credit ?? "";
    }
    for (const [i, { name }] of controls.entries()) sliders[i].show(options[name]);
  };
}
