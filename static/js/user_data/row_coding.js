// A `RowChange` refers to a row by its index among the complete rows, and to a cell by its index
// among the encoded columns, so it is valid for one table and one choice of columns. A
// `PointChange` uses the table's row index and column names, so it is valid for any choice.
// The encoding here is that of core/data/encoding.py and core/scene/user_table.py.
//
// A cell that the chosen columns cannot express stays in `RowChange.values` under the key
// JSON.stringify([column, cell]), which the server ignores. Links and Undo thus retain it.

/** The key that excludes an added row from the data; see core/scene/sample.py. */
const INACTIVE = "inactive";

/** @typedef {Record<string, number>} EncodedValues */
/**
 * @typedef {object} ColumnCodec
 * @property {string} name
 * @property {string[]} keys its keys in `RowChange.values`
 * @property {(cell: PointCell) => EncodedValues | null} encode null if `cell` has no encoding
 * @property {(values: EncodedValues) => PointCell} decode
 */

/** @param {LessonOutline} outline @param {UserTable} table @param {Columns} columns @param {RowChange[]} rows */
export function decodeRows(outline, table, columns, rows) {
  if (!rows.length) return [];
  const { rowIndexes, codecs } = makeCoding(outline, table, columns);
  return rows.flatMap(({ id, values }) => {
    const row = id < 0 ? id : rowIndexes[id];
    return row === undefined ? [] : [{ row, cells: values && decodeCells(values, codecs, id < 0) }];
  });
}

/**
 * An added point with no usable value in a chosen column is inactive: it is neither drawn nor
 * fitted. `inactiveColumns` names those columns.
 * @param {LessonOutline} outline @param {UserTable} table @param {Columns} columns @param {PointChange[]} points
 */
export function encodePoints(outline, table, columns, points) {
  if (!points.length) return { rows: [], inactiveCount: 0, inactiveColumns: [] };
  const { rowIndexes, codecs } = makeCoding(outline, table, columns);
  const ids = new Int32Array(rowIndexes.length);
  for (const [id, row] of rowIndexes.entries()) ids[row] = id;
  /** @type {Set<string>} */
  const inactiveColumns = new Set();
  /** @type {RowChange[]} */
  const rows = points.map(({ row, cells }) => {
    const id = row < 0 ? row : ids[row];
    if (!cells) return { id, values: null };
    const { values, unusable } = encodeCells(cells, codecs, columns.target);
    if (row >= 0 || !unusable.length) return { id, values };
    for (const name of unusable) inactiveColumns.add(name);
    return { id, values: { ...serializeCells(cells), [INACTIVE]: 1 } };
  });
  const inactiveCount = rows.filter(({ values }) => values?.[INACTIVE]).length;
  return { rows, inactiveCount, inactiveColumns: [...inactiveColumns] };
}

/** @param {Map<string, PointCell>} cells @returns {EncodedValues} */
const serializeCells = (cells) =>
  Object.fromEntries(Array.from(cells, (entry) => [JSON.stringify(entry), 1]));

/** @param {unknown} a @param {unknown} b */
const isEqual = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** @param {Map<string, PointCell>} cells @param {ColumnCodec[]} codecs @param {string | null} target */
function encodeCells(cells, codecs, target) {
  const retained = new Map(cells);
  const [values, unusable] = [{}, /** @type {string[]} */ ([])];
  for (const { name, encode, decode } of codecs) {
    const cell = cells.get(name);
    // The median may stand for a feature, as it did when the point was added, but not for a target.
    if (cell === null && name !== target) {
      retained.delete(name);
      continue;
    }
    const encoded = cell === undefined || cell === null ? null : encode(cell);
    if (!encoded) unusable.push(name);
    else if (isEqual(decode(encoded), cell)) retained.delete(name);
    Object.assign(values, encoded);
  }
  return { values: { ...values, ...serializeCells(retained) }, unusable };
}

/** @param {EncodedValues} values @param {ColumnCodec[]} codecs @param {boolean} isAdded */
function decodeCells(values, codecs, isAdded) {
  const retainedKeys = Object.keys(values).filter((key) => key.startsWith("["));
  /** @type {Map<string, PointCell>} */
  const cells = new Map(retainedKeys.map((key) => JSON.parse(key)));
  if (values[INACTIVE]) return cells;
  for (const { name, keys, encode, decode } of codecs) {
    const entries = keys.filter((key) => key in values).map((key) => [key, values[key]]);
    const encoded = Object.fromEntries(entries);
    const retained = cells.get(name) ?? null;
    if (!entries.length) {
      if (isAdded) cells.set(name, null);
    } else if (retained === null || !isEqual(encode(retained), encoded)) {
      cells.set(name, decode(encoded));
    }
  }
  return cells;
}

/**
 * `rowIndexes[id]` is a row's index in the table. Incomplete rows take the ids after the complete
 * ones; the server ignores changes to those ids.
 * @param {LessonOutline} outline @param {UserTable} table @param {Columns} choice
 */
function makeCoding(outline, { columns, rows }, choice) {
  const { features, categories = [] } = choice;
  const target = outline.task === "clustering" ? null : (choice.target ?? null);
  const indexes = new Map(columns.map(({ name }, index) => [name, index]));
  const getIndex = (/** @type {string} */ name) => indexes.get(name) ?? 0;
  const chosenIndexes = [...features, ...(target === null ? [] : [target])].map(getIndex);
  const { complete = [], incomplete = [] } = Object.groupBy(rows.keys(), (row) =>
    chosenIndexes.every((index) => rows[row][index] !== null) ? "complete" : "incomplete",
  );
  /** A column's distinct values, in the server's order. @param {string} name */
  const listLevels = (name) => {
    const index = getIndex(name);
    const levels = /** @type {any[]} */ ([...new Set(complete.map((row) => rows[row][index]))]);
    if (columns[index].type === "text") return levels.sort(compareCodePoints);
    if (!categories.includes(name)) return levels.sort((a, b) => a - b);
    const allIntegers = rows.every((row) => Number.isSafeInteger(row[index] ?? 0));
    const format = allIntegers ? String : formatPythonFloat;
    return levels.sort((a, b) => compareCodePoints(format(a), format(b)));
  };

  let offset = 0;
  const codecs = features.map((name) => {
    const isText = columns[getIndex(name)].type === "text" || categories.includes(name);
    const codec = isText
      ? makeCategoryCodec(name, offset, listLevels(name), outline.text_coding)
      : makeNumberCodec(name, String(offset));
    offset += codec.keys.length;
    return codec;
  });
  if (target !== null && outline.task === "regression") codecs.push(makeNumberCodec(target, "y"));
  else if (target !== null) {
    const merged = Boolean(choice.against_rest || outline.binary_only);
    codecs.push(makeClassCodec(target, listLevels(target), choice.positive ?? null, merged));
  }
  return { rowIndexes: [...complete, ...incomplete], codecs };
}

/** @param {string} name @param {string} key @returns {ColumnCodec} */
const makeNumberCodec = (name, key) => ({
  name,
  keys: [key],
  encode: (cell) => (Number.isFinite(Number(cell)) ? { [key]: Number(cell) } : null),
  decode: (values) => values[key],
});

/** Compares as text, since an edit may change a column's type. @param {Level[]} levels @param {PointCell} cell */
const findLevel = (levels, cell) =>
  typeof cell === "object" ? -1 : levels.findIndex((level) => String(level) === String(cell));

/** One column of indexes into `levels`. @param {string} name @param {string} key @param {Level[]} levels @returns {ColumnCodec} */
const makeIndexCodec = (name, key, levels) => ({
  name,
  keys: [key],
  encode: (cell) => (findLevel(levels, cell) < 0 ? null : { [key]: findLevel(levels, cell) }),
  decode: (values) => levels[Math.round(values[key])] ?? null,
});

/**
 * @param {string} name @param {Level[]} levels @param {TableCell} positiveLabel
 * @param {boolean} merged whether more than two classes become the positive one and the rest
 * @returns {ColumnCodec}
 */
function makeClassCodec(name, levels, positiveLabel, merged) {
  if (levels.length < 2 || (levels.length > 2 && !merged)) return makeIndexCodec(name, "y", levels);
  const positive = positiveLabel ?? levels[levels.length - 1];
  const others = levels.filter((level) => level !== positive);
  if (others.length === 1) return makeIndexCodec(name, "y", [others[0], positive]);
  const rest = { except: positive };
  return {
    name,
    keys: ["y"],
    encode(cell) {
      if (typeof cell === "object") return isEqual(cell, rest) ? { y: 0 } : null;
      return { y: Number(String(cell) === String(positive)) };
    },
    decode: ({ y }) => (y ? positive : rest),
  };
}

/**
 * @param {string} name @param {number} offset the index of its first encoded column
 * @param {Level[]} levels @param {LessonOutline["text_coding"]} coding @returns {ColumnCodec}
 */
function makeCategoryCodec(name, offset, levels, coding) {
  if (coding === "codes") return makeIndexCodec(name, String(offset), levels);
  const encodedLevels = coding === "indicators" || levels.length < 2 ? levels : levels.slice(1);
  const keys = encodedLevels.map((_, index) => String(offset + index));
  return {
    name,
    keys,
    encode(cell) {
      if (cell === null || typeof cell !== "object" || !("weights" in cell)) {
        if (findLevel(levels, cell) < 0) return null;
        const index = findLevel(encodedLevels, cell);
        return Object.fromEntries(keys.map((key, i) => [key, Number(i === index)]));
      }
      const entries = cell.weights.map(([level, weight]) => [
        keys[findLevel(encodedLevels, level)],
        weight,
      ]);
      return entries.every(([key]) => key) ? Object.fromEntries(entries) : null;
    },
    decode(values) {
      /** @type {[Level, number][]} */
      const weights = keys.flatMap((key, i) =>
        key in values ? [[encodedLevels[i], values[key]]] : [],
      );
      const nonzero = weights.filter(([, weight]) => weight);
      if (weights.length < keys.length) return { weights };
      if (nonzero.length === 1 && nonzero[0][1] === 1) return nonzero[0][0];
      return !nonzero.length && keys.length < levels.length ? levels[0] : { weights };
    },
  };
}

/** Python's order of strings; `<` compares UTF-16 code units. @param {string} a @param {string} b */
function compareCodePoints(a, b) {
  let index = 0;
  while (index < a.length && a[index] === b[index]) index++;
  return (a.codePointAt(index) ?? -1) - (b.codePointAt(index) ?? -1);
}

/** Python's `str(float)`. @param {number} value */
function formatPythonFloat(value) {
  if (typeof value !== "number") return String(value);
  const magnitude = Math.abs(value);
  if (value && (magnitude < 1e-4 || magnitude >= 1e16)) {
    return value.toExponential().replace(/(?<=e.)\d$/, "0$&");
  }
  return Number.isInteger(value) ? value.toFixed(1) : String(value);
}
