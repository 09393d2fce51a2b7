// The dialog step that edits a table's cells, with pagination.

import { clamp, createElement } from "../lib/dom.js";
import { t } from "../lib/text.js";
import { JsonStorage } from "../lib/web_storage.js";
import { createButton, formatCount, showStep } from "./dialog.js";
import { SheetModel } from "./sheet_model.js";

const PAGE_CELLS = 600;

/**
 * Unfinished sheets by key, so that closing the dialog loses no input.
 * @type {Map<string, SheetModel>}
 */
const drafts = new Map();
const savedDrafts = new JsonStorage("sessionStorage", "fitscope.sheet.1.");

// A reload or a language switch keeps the unfinished sheets.
addEventListener("pagehide", () => {
  for (const [key, cells] of drafts)
    savedDrafts.write(key, cells.undoStack.length ? cells.version : null);
});

/** @param {string} key */
export function discardDraft(key) {
  drafts.delete(key);
  savedDrafts.write(key, null);
}

/** @param {string} key @param {UserTable} table */
function openDraft(key, table) {
  const cells = drafts.get(key) ?? new SheetModel(table);
  const saved = drafts.has(key) ? null : savedDrafts.read(key);
  if (saved) cells.restoreVersion(saved);
  drafts.set(key, cells);
  return cells;
}

/**
 * @param {object} sheet
 * @param {string} sheet.title
 * @param {UserTable} sheet.table
 * @param {string} sheet.key under which an unfinished sheet is found again
 * @param {string} sheet.hint shown above the cells, unless empty
 * @param {(cells: SheetModel, progress: import("./reader.js").Progress) => Promise<void>} onSubmit rejects with a reason
 */
export function showSheet({ title, table, key, hint }, onSubmit) {
  const cells = openDraft(key, table);
  const grid = createElement("div", { class: "grid" });
  const status = createElement("p", { role: "status" });
  const getPageSize = () => clamp(Math.floor(PAGE_CELLS / cells.width), 5, 50);
  let cursor = [1, 0];

  /**
   * Runs `action`, then renders the page that contains `cell` and focuses it.
   * @param {() => unknown} action @param {number[]} [cell]
   */
  const applyAction = (action, cell) => {
    action();
    const [i, j] = cell ?? cursor;
    cursor = [clamp(i, 0, cells.rows.length - 1), clamp(j, 0, cells.width - 1)];
    const first = Math.floor(Math.max(cursor[0] - 1, 0) / getPageSize()) * getPageSize() + 1;
    const last = Math.min(first + getPageSize(), cells.rows.length) - 1;
    grid.replaceChildren(createSheetTable(cells, first, last, applyAction));
    const rows = formatCount(cells.rows.length - 1);
    status.className = "";
    status.textContent = t("own_data.page", { first: Math.min(first, last), last, rows });
    previousButton.hidden = nextButton.hidden = cells.rows.length - 1 <= getPageSize();
    refreshUndoButtons();
    if (cell) focusCursor();
  };
  const focusCursor = () => {
    const input = grid.querySelector(`[data-cell="${cursor.join(" ")}"]`);
    if (!(input instanceof HTMLInputElement)) return false;
    input.focus();
    input.select();
    return true;
  };
  const refreshUndoButtons = () => {
    undo.ariaDisabled = String(!cells.undoStack.length);
    redo.ariaDisabled = String(!cells.redoStack.length);
  };
  /** @param {number} pages */
  const changePage = (pages) => {
    cursor = [cursor[0] + pages * getPageSize(), cursor[1]];
    applyAction(() => {});
  };
  const addRow = () => applyAction(() => cells.addRow(), [cells.rows.length, 0]);
  const undo = createButton("undo", () => applyAction(() => cells.restoreFrom("undoStack")));
  const redo = createButton("redo", () => applyAction(() => cells.restoreFrom("redoStack")));
  const previousButton = createButton("earlier", () => changePage(-1));
  const nextButton = createButton("later", () => changePage(1));

  grid.addEventListener("focusin", ({ target }) => {
    cursor = /** @type {HTMLElement} */ (target).dataset.cell?.split(" ").map(Number) ?? cursor;
    cells.editKey = "";
  });
  grid.oninput = ({ target }) => {
    cells.setCell(cursor[0], cursor[1], /** @type {HTMLInputElement} */ (target).value);
    refreshUndoButtons();
  };
  grid.onpaste = (event) => {
    const lines = (event.clipboardData?.getData("text/plain") ?? "").trimEnd().split(/\r?\n/);
    const block = lines.map((line) => line.split("\t"));
    if (block.flat().length < 2) return;
    event.preventDefault();
    applyAction(() => cells.paste(cursor[0], cursor[1], block), cursor);
  };
  /** @param {number} rows @param {number} column */
  const moveCursor = (rows, column) => {
    cursor = [cursor[0] + rows, column];
    if (!focusCursor()) applyAction(() => {}, cursor);
  };
  /** @type {Record<string, (event: KeyboardEvent) => unknown>} */
  const keys = {
    ArrowUp: () => moveCursor(-1, cursor[1]),
    ArrowDown: () => moveCursor(1, cursor[1]),
    Enter: () =>
      cursor[0] === cells.rows.length - 1
        ? addRow()
        : moveCursor(1, cursor[1] === cells.width - 1 ? 0 : cursor[1]),
    "Alt+Delete": () =>
      applyAction(
        () => (cursor[0] ? cells.deleteRow(cursor[0]) : cells.deleteColumn(cursor[1])),
        cursor,
      ),
    "Ctrl+Enter": () => submitSheet(),
    "Ctrl+z": ({ shiftKey }) =>
      applyAction(() => cells.restoreFrom(shiftKey ? "redoStack" : "undoStack"), cursor),
    "Ctrl+y": () => applyAction(() => cells.restoreFrom("redoStack"), cursor),
  };
  grid.onkeydown = (event) => {
    const modifier = event.altKey ? "Alt+" : event.ctrlKey || event.metaKey ? "Ctrl+" : "";
    const action = keys[modifier + (event.key.length === 1 ? event.key.toLowerCase() : event.key)];
    if (!action || event.isComposing) return; // in an input method, Enter confirms a word
    event.preventDefault();
    action(event);
  };

  const submitSheet = () =>
    onSubmit(cells, { status, isActive }).catch(({ message }) =>
      Object.assign(status, { textContent: message, className: "problem" }),
    );
  const addColumn = () => applyAction(() => cells.addColumn(), [0, cells.width]);
  const toolButtons = [
    createButton("add_row", addRow),
    createButton("add_column", addColumn),
    previousButton,
    nextButton,
  ];
  const isActive = showStep({
    kind: "sheet",
    title,
    tools: [undo, redo],
    body: [
      createElement(
        "p",
        {},
        t("own_data.sheet_hint"),
        createElement("small", {}, t("own_data.sheet_keys")),
      ),
      ...(hint ? [createElement("p", { class: "points" }, hint)] : []),
      grid,
      createElement("div", { class: "tools" }, ...toolButtons),
    ],
    footer: [status, createButton("next", submitSheet, { class: "primary" })],
  });
  applyAction(() => {}, cursor);
}

/**
 * @param {SheetModel} cells @param {number} first @param {number} last
 * @param {(action: () => unknown, cell?: number[]) => void} applyAction
 */
function createSheetTable(cells, first, last, applyAction) {
  const names = cells.rows[0];
  /** @param {number} i @param {number} j */
  const createInput = (i, j) =>
    createElement("input", {
      type: "text",
      value: String(cells.rows[i][j] ?? ""),
      "data-cell": `${i} ${j}`,
      "aria-label": t(i ? "own_data.cell" : "own_data.name_of", { row: i, column: j + 1 }),
      autocapitalize: "off",
      autocomplete: "off",
      spellcheck: "false",
    });
  /**
   * Not in the tab order, so that Tab then Enter cannot delete by accident.
   * @param {string} label @param {() => void} action
   */
  const createRemoveButton = (label, action) => {
    const attributes = { class: "remove", "aria-label": label, title: label, tabindex: -1 };
    return createElement("button", { ...attributes, onclick: () => applyAction(action) }, "✕");
  };
  const headings = names.map((_, j) => {
    const label = t("own_data.delete_column", { column: j + 1 });
    const remove = cells.width > 1 ? createRemoveButton(label, () => cells.deleteColumn(j)) : "";
    return createElement(
      "th",
      { scope: "col" },
      createElement("div", {}, createInput(0, j), remove),
    );
  });
  const body = createElement("tbody");
  for (let i = first; i <= last; i++) {
    const remove = createRemoveButton(t("own_data.delete_row", { row: i }), () =>
      cells.deleteRow(i),
    );
    const row = names.map((_, j) => createElement("td", {}, createInput(i, j)));
    body.append(
      createElement(
        "tr",
        {},
        createElement("th", { scope: "row" }, `${i}`),
        ...row,
        createElement("td", {}, remove),
      ),
    );
  }
  return createElement(
    "table",
    {},
    createElement(
      "thead",
      {},
      createElement("tr", {}, createElement("td"), ...headings, createElement("td")),
    ),
    body,
  );
}
