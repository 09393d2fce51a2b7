// A table's first rows, under headings that choose its features.

import { createElement } from "../lib/dom.js";
import { t } from "../lib/text.js";
import { formatCount } from "./dialog.js";

const MAX_ROWS = 8;
const MAX_COLUMNS = 300; // the menus list the others too

/**
 * @param {UserTable} table @param {() => Columns} getSelection
 * @param {(changes: Partial<Columns>) => void} updateSelection
 */
export function createPreview({ columns, rows }, getSelection, updateSelection) {
  const visibleColumns = columns.slice(0, MAX_COLUMNS);
  const headings = visibleColumns.map((column) =>
    createHeading(column, getSelection, updateSelection),
  );
  const cols = visibleColumns.map(() => createElement("col"));
  const rowElements = rows.slice(0, MAX_ROWS).map((row) => {
    const cells = visibleColumns.map(({ type }, j) => {
      const isNonNumeric = type === "number" && typeof row[j] === "string";
      const kind = row[j] === null ? "missing" : isNonNumeric ? "stray" : null;
      return createElement("td", { class: kind }, String(row[j] ?? t("own_data.missing_cell")));
    });
    return createElement("tr", {}, ...cells);
  });
  const head = createElement(
    "thead",
    {},
    createElement("tr", {}, ...headings.map(({ element }) => element)),
  );
  const grid = createElement(
    "table",
    {},
    createElement("colgroup", {}, ...cols),
    head,
    createElement("tbody", {}, ...rowElements),
  );
  const size = {
    shown: rowElements.length,
    rows: formatCount(rows.length),
    count: rows.length,
    columns: columns.length,
  };
  const caption = createElement("figcaption", {}, t("own_data.preview", size));
  return {
    element: createElement("figure", {}, caption, createElement("div", { class: "grid" }, grid)),
    refresh() {
      for (const [j, heading] of headings.entries()) cols[j].className = heading.refresh();
    },
  };
}

/**
 * @param {UserTable["columns"][number]} column @param {() => Columns} getSelection
 * @param {(changes: Partial<Columns>) => void} updateSelection
 */
function createHeading({ name, type, missing }, getSelection, updateSelection) {
  /** @param {string[]} names @param {boolean} present */
  const toggleName = (names, present) =>
    present ? [...names, name] : names.filter((n) => n !== name);
  const checkbox = createElement("input", { type: "checkbox" });
  checkbox.onchange = () =>
    updateSelection({ features: toggleName(getSelection().features, checkbox.checked) });
  const types = ["number", "text"].map((type) =>
    createElement("option", {}, t(`own_data.types.${type}`)),
  );
  const select = createElement(
    "select",
    { "aria-label": t("own_data.type_of", { name }) },
    ...types,
  );
  select.onchange = () =>
    updateSelection({
      categories: toggleName(getSelection().categories ?? [], select.selectedIndex === 1),
    });
  const role = createElement("b");
  const missingText = missing ? t("own_data.missing", { rows: formatCount(missing) }) : "";
  const label = createElement("label", { title: name }, checkbox, createElement("span", {}, name));
  return {
    element: createElement(
      "th",
      { scope: "col" },
      role,
      label,
      select,
      createElement("small", {}, missingText),
    ),
    /** Updates the heading, and returns the column's role. */
    refresh() {
      const { features, target, categories = [] } = getSelection();
      const kind = name === target ? "target" : features.includes(name) ? "feature" : "unused";
      checkbox.checked = kind !== "unused";
      checkbox.disabled = kind === "target";
      select.disabled = type === "text" || kind === "target";
      select.selectedIndex = Number(type === "text" || categories.includes(name));
      role.textContent = t(`own_data.kinds.${kind}`);
      role.className = kind;
      return kind;
    },
  };
}
