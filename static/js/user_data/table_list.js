// The stored tables, as a list in the dialog's first step.

import { loadTable } from "../lesson/table_store.js";
import { createElement } from "../lib/dom.js";
import { t } from "../lib/text.js";
import { addTable, formatLabel, listEntries } from "./catalog.js";
import { createButton, formatCount } from "./dialog.js";

/**
 * @param {(entry: TableEntry) => unknown} openEntry
 * @param {(id: string) => Promise<void>} removeEntry
 * @returns {Node[]} empty if no table is stored
 */
export function makeTableList(openEntry, removeEntry) {
  const items = listEntries().map((entry) => makeItem(entry, openEntry, removeEntry));
  if (!items.length) return [];
  const heading = createElement("h3", { id: "stored-tables" }, t("own_data.stored.title"));
  const list = createElement("ul", { "aria-labelledby": heading.id }, ...items.reverse());
  return [createElement("section", { class: "stored" }, heading, list)];
}

/**
 * @param {TableEntry} entry @param {(entry: TableEntry) => unknown} openEntry
 * @param {(id: string) => Promise<void>} removeEntry
 */
function makeItem(entry, openEntry, removeEntry) {
  const { id, row_count, column_count, time } = entry;
  const name = formatLabel(entry);
  const date = new Date(time).toLocaleString(document.documentElement.lang, {
    dateStyle: "medium",
    timeStyle: "short",
  });
  const size = t("own_data.stored.size", {
    count: row_count,
    rows: formatCount(row_count),
    column_count,
  });
  const details = createElement("small", {}, entry.unnamed ? size : `${size} · ${date}`);
  const openButton = createElement(
    "button",
    { class: "open", onclick: () => openEntry(entry) },
    createElement("span", {}, name),
    details,
  );
  const remove = async () => {
    const table = await loadTable(id);
    await removeEntry(id);
    const undoButton = createButton("undo", async () => {
      if (table) await addTable(table, entry.name, entry);
      item.replaceChildren(openButton, removeButton);
      removeButton.focus();
    });
    const message = createElement(
      "span",
      { role: "status" },
      t("own_data.stored.removed", { name }),
    );
    item.replaceChildren(message, undoButton);
    undoButton.focus();
  };
  const removeButton = createButton("remove", remove, {
    "aria-label": t("own_data.stored.remove", { name }),
  });
  const item = createElement("li", {}, openButton, removeButton);
  return item;
}
