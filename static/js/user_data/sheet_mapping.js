// Carries column choices and changed points from a table to its edited version.

/** @typedef {import("./sheet_model.js").SheetModel} SheetModel */

/**
 * @param {UserTable} original the table that `cells` started from
 * @param {SheetModel} cells
 * @param {UserTable} edited `cells` as parsed by the server
 */
export function mapSheetEdits(original, cells, edited) {
  const editedNames = edited.columns.map(({ name }) => name);
  // The reader may leave out a column, and renames those with empty or repeated names.
  const columnIndexes = cells.rows[0].map((name, index) =>
    editedNames.length === cells.width ? index : editedNames.indexOf(String(name).trim()),
  );
  /** @type {Map<string, {name: string, originalIndex: number, sheetIndex: number}>} by original name */
  const columns = new Map();
  for (const [sheetIndex, originalIndex] of cells.origins.columns.entries()) {
    const name = editedNames[columnIndexes[sheetIndex]];
    if (name === undefined) continue;
    columns.set(original.columns[originalIndex].name, { name, originalIndex, sheetIndex });
  }

  /** Omits deleted columns; null if the target is one. @param {Columns} choice @returns {Columns | null} */
  const mapColumns = (choice) => {
    const mapNames = (/** @type {string[]} */ names) =>
      names.map((name) => columns.get(name)?.name ?? name).filter((n) => editedNames.includes(n));
    const [target = null] = mapNames(choice.target ? [choice.target] : []);
    const features = mapNames(choice.features);
    if ((choice.target && target === null) || !features.length) return null;
    return { ...choice, features, target, categories: mapNames(choice.categories ?? []) };
  };

  /** @param {PointChange[]} points @returns {PointChange[]} */
  const mapPoints = (points) => {
    if (!points.length) return [];
    const editedRows = alignRows(cells.rows, columnIndexes, edited.rows);
    const sheetRows = new Map(cells.origins.rows.map((origin, index) => [origin, index]));
    return points.flatMap(({ row, cells: pointCells }) => {
      const sheetRow = sheetRows.get(row) ?? -1;
      const editedRow = row < 0 ? row : editedRows.get(sheetRow);
      if (editedRow === undefined) return [];
      /** @type {Map<string, PointCell>} */
      const mapped = new Map();
      for (const [name, cell] of pointCells ?? []) {
        const column = columns.get(name);
        if (!column) continue;
        // A cell that was typed after the point was moved takes precedence.
        const isRetyped =
          row >= 0 &&
          `${cells.rows[sheetRow][column.sheetIndex]}` !==
            `${original.rows[row][column.originalIndex]}`;
        if (!isRetyped) mapped.set(column.name, cell);
      }
      return pointCells && !mapped.size ? [] : [{ row: editedRow, cells: pointCells && mapped }];
    });
  };
  return { mapColumns, mapPoints };
}

/**
 * The index in `editedRows` of each sheet row. The reader skips blank rows and summary rows.
 * @param {TableCell[][]} sheetRows with the header first
 * @param {number[]} columnIndexes of each sheet column in `editedRows`, or -1
 * @param {TableCell[][]} editedRows
 */
function alignRows(sheetRows, columnIndexes, editedRows) {
  const isBlank = (/** @type {TableCell} */ cell) => !String(cell ?? "").trim();
  const candidates = [...sheetRows.keys()].filter((i) => i && !sheetRows[i].every(isBlank));
  /** @param {TableCell[]} sheetRow @param {TableCell[]} editedRow */
  const hasSameNumbers = (sheetRow, editedRow) =>
    sheetRow.every((cell, j) => {
      const value = editedRow[columnIndexes[j]];
      const isComparable = !isBlank(cell) && Number.isFinite(Number(cell));
      return !isComparable || typeof value !== "number" || value === Number(cell);
    });
  /** @type {Map<number, number>} */
  const indexes = new Map();
  let skippedCount = candidates.length - editedRows.length;
  for (const index of candidates) {
    const editedRow = editedRows[indexes.size];
    if (!editedRow) break;
    if (skippedCount > 0 && !hasSameNumbers(sheetRows[index], editedRow)) skippedCount--;
    else indexes.set(index, indexes.size);
  }
  return indexes;
}
