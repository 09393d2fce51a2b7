// Client-side validation of the selected columns.

import { t } from "../lib/text.js";
import { formatCount } from "./dialog.js";

const MAX_CLASSES = 100;
const MAX_CELLS = 5_000_000;

/**
 * Returns the count of complete rows, their classes, and an error message ("" if valid).
 * @param {Task} task @param {UserTable} table @param {Columns} chosen
 */
export function validateColumns(task, { columns, rows }, { features, target, categories = [] }) {
  const indexesByName = new Map(columns.map(({ name }, j) => [name, j]));
  const usedIndexes = [...features, ...(target === null ? [] : [target])].map(
    (n) => indexesByName.get(n) ?? 0,
  );
  const numeric = usedIndexes.filter(
    (j) => columns[j].type === "number" && !categories.includes(columns[j].name),
  );
  const completeRows = rows.filter((row) => usedIndexes.every((j) => row[j] !== null));
  const y = indexesByName.get(target ?? "") ?? -1;
  const labels =
    task === "classification" && y >= 0 ? new Set(completeRows.map((row) => row[y])) : [];
  const classes = /** @type {any[]} */ ([...labels]).sort((a, b) => (a < b ? -1 : 1));

  const findError = () => {
    if (rows.length * columns.length > MAX_CELLS) {
      return t("own_data.too_many_cells", { cells: formatCount(MAX_CELLS) });
    }
    if (task !== "clustering" && target === null) return t("own_data.need_target");
    if (!features.length) return t("own_data.need_feature");
    for (const j of numeric) {
      const i = rows.findIndex((row) => typeof row[j] === "string");
      if (i >= 0)
        return t("own_data.stray", { row: i + 1, got: rows[i][j], column: columns[j].name });
    }
    if (!completeRows.length) return t("own_data.all_dropped");
    if (task === "classification" && (classes.length < 2 || classes.length > MAX_CLASSES)) {
      return t("own_data.class_count", {
        column: target,
        count: classes.length,
        most: MAX_CLASSES,
      });
    }
    return "";
  };
  return {
    rowCount: completeRows.length,
    classes: classes.length > MAX_CLASSES ? [] : classes,
    errorMessage: findError(),
  };
}

/**
 * Returns `features` with `name` at index `axis`. If `name` is already a feature, the two are
 * swapped; otherwise it replaces the previous one.
 * @param {string[]} features @param {number} axis @param {string} name
 */
export function assignAxis(features, axis, name) {
  const [result, previousIndex] = [[...features], features.indexOf(name)];
  if (previousIndex >= 0 && axis >= features.length) return result;
  if (previousIndex >= 0) result[previousIndex] = features[axis];
  result[Math.min(axis, features.length)] = name;
  return result;
}
