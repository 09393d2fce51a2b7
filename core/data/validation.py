"""Convert lists, arrays and data frames to a 2-D array of cells, and cells to numbers."""

import struct
from collections.abc import Sequence
from decimal import Decimal
from itertools import chain, starmap
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fitscope.arrays import Floats
from fitscope.errors import InputError, format_excerpt
from fitscope.limits import MAX_CELLS, check_size
from fitscope.text import Message

# The maximum absolute value, so that squares and their sums stay finite.
MAX_MAGNITUDE = 1e150
Cells = NDArray[Any]
Number = Real | Decimal | np.bool_


def to_cell_array(X: Any, field: str) -> Cells:
    """Return an (n, width) array: numeric, or of objects if any cell is not a number. A flat list
    is one column."""
    is_sequence = isinstance(X, (list, tuple, range))
    if not is_sequence and (not hasattr(X, "__array__") or np.ndim(X) == 0):
        raise InputError(field, Message("data.not_rows", got=format_excerpt(X)))
    if len(X) == 0:
        raise InputError(field, Message("data.no_rows"))
    check_size(field, len(X), 1)
    cells = _convert_list(X, field) if is_sequence else _convert_array(X, field)
    if cells.shape[1] == 0:
        raise InputError(field, Message("data.no_columns"))
    return cells


def _convert_array(X: Any, field: str) -> Cells:
    if len(X.shape) > 2:
        raise InputError(field, Message("data.dimensions", count=len(X.shape)))
    check_size(field, len(X), X.shape[1] if len(X.shape) == 2 else 1)
    cells = np.asarray(X).reshape(len(X), -1)
    if np.ma.is_masked(X):
        return np.where(X.mask.reshape(cells.shape), np.array(None), cells)
    if cells.dtype.kind in "mM":  # as objects, dates could be mistaken for integers
        raise InputError(field, Message("data.dates"))
    return cells if cells.dtype.kind in "biuf" else cells.astype(object)


def _convert_list(rows: Sequence[Any], field: str) -> Cells:
    types, flat_cells, width = set(map(type, rows)), rows, 1
    if types == {list} and (floats := _pack_float_rows(rows)) is not None:
        return floats
    if any(issubclass(cell_type, list | tuple) or _is_array(cell_type) for cell_type in types):
        if not types <= {list, tuple}:
            rows = [row.tolist() if _is_array(type(row)) else row for row in rows]
        width = _validate_row_lengths(rows, field)
        check_size(field, len(rows), width)
        flat_cells = list(chain.from_iterable(rows))
        types = set(map(type, flat_cells))
    if types == {float}:
        return np.fromiter(flat_cells, np.float64, len(flat_cells)).reshape(len(rows), width)
    # Without dtype=object, NumPy converts numbers mixed with text to text, and unpacks nested
    # cells.
    if all(
        issubclass(cell_type, int | float | np.integer | np.floating | np.bool_)
        for cell_type in types
    ):
        return np.array(flat_cells).reshape(len(rows), width)
    return np.fromiter(flat_cells, dtype=object, count=len(flat_cells)).reshape(len(rows), width)


def _pack_float_rows(rows: Sequence[list[Any]]) -> Floats | None:
    """Fast path (3x) for rows of floats: `struct` validates each row's length and cell types.
    Return None if it does not apply."""
    width, types = len(rows[0]), set(map(type, rows[0]))
    if types not in ({float}, {float, int}) or len(rows) * width > MAX_CELLS:
        return None
    try:
        packed = b"".join(starmap(struct.Struct(f"{width}d").pack, rows))
    except struct.error:
        return None
    return np.frombuffer(packed).reshape(len(rows), width)


def _is_array(cell_type: type) -> bool:
    return hasattr(cell_type, "tolist") and not issubclass(cell_type, np.generic)


def _validate_row_lengths(rows: Sequence[Any], field: str) -> int:
    if set(map(type, rows)) <= {list, tuple} and len(set(map(len, rows))) == 1:
        return len(rows[0])
    lengths = [len(row) if isinstance(row, list | tuple) else None for row in rows]
    if None in lengths:
        i = lengths.index(None)
        raise InputError(field, Message("data.not_row", row=i + 1, got=format_excerpt(rows[i])))
    if lengths.count(lengths[0]) < len(lengths):
        i = next(i for i, length in enumerate(lengths) if length != lengths[0])
        raise InputError(
            field, Message("data.ragged", row=i + 1, size=lengths[i], first=lengths[0])
        )
    return len(rows[0])


def is_missing(cell: Any) -> bool:
    """None, NaN, blank text, or pandas' NA and NaT."""
    if isinstance(cell, str):
        return not cell.strip()
    if isinstance(cell, Number):
        return bool(cell != cell)
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")


def is_numeral(cell: object) -> bool:
    """Whether `cell` is a string that parses as a number."""
    try:
        return isinstance(cell, str) and float(cell) is not None
    except ValueError:
        return False


def make_cell_error(field: str, key: str, cells: Cells, row: int, column: str) -> InputError:
    """Return the error `key` for `cells[row]`, or "data.missing" if that cell is missing."""
    cell = cells.item(row)
    key = "data.missing" if is_missing(cell) else key
    return InputError(field, Message(key, row=row + 1, column=column, got=format_excerpt(cell)))


def to_finite_floats(cells: Cells, name: str, field: str) -> Floats:
    """Convert one column to floats. Raise InputError unless all are within ±MAX_MAGNITUDE."""
    types = set(map(type, cells)) if cells.dtype == object else set()
    if not all(issubclass(cell_type, Number) for cell_type in types):
        non_numeric_rows = [i for i, cell in enumerate(cells) if not isinstance(cell, Number)]
        # One non-numeric cell makes a CSV reader load the whole column as text, so report that cell
        # in preference to the quoted numbers.
        row = next((i for i in non_numeric_rows if not is_numeral(cells[i])), non_numeric_rows[0])
        key = "data.quoted" if is_numeral(cells[row]) else "data.not_number"
        raise make_cell_error(field, key, cells, row, name)
    try:
        values = cells.astype(np.float64)
    except OverflowError:
        values = np.array(
            [np.inf if abs(cell) > MAX_MAGNITUDE else cell for cell in cells.tolist()]
        )
    if not (is_in_range := np.abs(values) <= MAX_MAGNITUDE).all():
        raise make_cell_error(field, "data.huge", cells, int(is_in_range.argmin()), name)
    return values
