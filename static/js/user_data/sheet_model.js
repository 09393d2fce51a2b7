// The sheet's cells and undo history. Row 0 holds the column names.

const UNDO_DEPTH = 100;

/** @typedef {TableCell[][]} Grid2D rows are shared between versions, and never changed */
/**
 * The index in the original table of each row and column; null for the header. Added rows and
 * columns come last, and have no entry.
 * @typedef {{rows: (number | null)[], columns: number[]}} Origins
 */
/** @typedef {{rows: Grid2D, origins: Origins}} Version */

export class SheetModel {
  /** @type {Version[]} */
  undoStack = [];
  /** @type {Version[]} */
  redoStack = [];
  /** The key of the cell being edited. Consecutive edits of one cell form one undo step. */
  editKey = "";

  /** @param {UserTable} table */
  constructor({ columns, rows }) {
    /** @type {Grid2D} */
    this.rows = [columns.map(({ name }) => name), ...rows];
    /** @type {Origins} */
    this.origins = { rows: [null, ...rows.keys()], columns: [...columns.keys()] };
  }

  /** @returns {Version} */
  get version() {
    return { rows: this.rows, origins: this.origins };
  }

  /** Replaces the cells in one undoable step. @param {Version} version */
  restoreVersion({ rows, origins }) {
    this.#commit(rows, "", origins);
  }

  get width() {
    return this.rows[0].length;
  }

  /** @param {Grid2D} rows @param {Partial<Origins>} [changedOrigins] */
  #commit(rows, editKey = "", changedOrigins = {}) {
    if (!editKey || editKey !== this.editKey)
      this.undoStack = [...this.undoStack.slice(1 - UNDO_DEPTH), this.version];
    const origins = { ...this.origins, ...changedOrigins };
    Object.assign(this, { rows, origins, editKey, redoStack: [] });
  }

  /** @param {number} i @param {number} j @param {string} text */
  setCell(i, j, text) {
    this.#commit(this.rows.with(i, this.rows[i].with(j, text)), `${i} ${j}`);
  }

  /**
   * Writes `block` at row `i`, column `j`, and extends the sheet as needed.
   * @param {number} i @param {number} j @param {string[][]} block
   */
  paste(i, j, block) {
    const width = block.reduce((maxWidth, row) => Math.max(maxWidth, j + row.length), this.width);
    const rowCount = Math.max(this.rows.length, i + block.length);
    /** @param {unknown} _ @param {number} r */
    const row = (_, r) =>
      Array.from({ length: width }, (_, c) => block[r - i]?.[c - j] ?? this.rows[r]?.[c] ?? null);
    this.#commit(Array.from({ length: rowCount }, row));
  }

  addRow() {
    this.#commit([...this.rows, this.rows[0].map(() => null)]);
  }

  /** @param {number} i */
  deleteRow(i) {
    this.#commit(this.rows.toSpliced(i, 1), "", { rows: this.origins.rows.toSpliced(i, 1) });
  }

  addColumn() {
    let number = this.width;
    while (this.rows[0].includes(`x${number}`)) number++;
    this.#commit(this.rows.map((row, i) => [...row, i ? null : `x${number}`]));
  }

  /** @param {number} j */
  deleteColumn(j) {
    if (this.width === 1) return;
    const rows = this.rows.map((row) => row.toSpliced(j, 1));
    this.#commit(rows, "", { columns: this.origins.columns.toSpliced(j, 1) });
  }

  /** @param {"undoStack" | "redoStack"} stackName */
  restoreFrom(stackName) {
    const version = this[stackName].pop();
    if (!version) return;
    this[stackName === "undoStack" ? "redoStack" : "undoStack"].push(this.version);
    Object.assign(this, { ...version, editKey: "" });
  }

  /** The cells as TSV, from which the server infers the column types. */
  get text() {
    /** @param {TableCell} cell */
    const formatCell = (cell) => {
      const text = String(cell ?? "").replaceAll("\t", " ");
      return /["\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
    };
    return this.rows.map((row) => row.map(formatCell).join("\t")).join("\n");
  }
}
