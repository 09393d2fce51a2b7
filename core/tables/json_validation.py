"""Validate a table in JSON form, column by column for speed."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field

from fitscope.errors import InputError, format_excerpt, validate
from fitscope.text import Message

from .column import ColumnType, TableColumn
from .source import MAX_COLUMNS, check_shape

FORMAT_VERSION = 1


class _ColumnHeader(BaseModel):
    name: str = Field(min_length=1)
    type: ColumnType
    date: bool = False


class _TableJson(BaseModel):
    format: Literal[1] = 1
    columns: list[_ColumnHeader] = Field(min_length=1, max_length=MAX_COLUMNS)
    rows: Any


def parse_json_columns(value: object, field: str) -> tuple[TableColumn, ...]:
    stored = validate(_TableJson, value, field)
    rows, width, rows_field = stored.rows, len(stored.columns), f"{field}.rows"
    if len({header.name for header in stored.columns}) < width:
        raise InputError(f"{field}.columns", Message("tables.same_names"))
    if not isinstance(rows, list):
        raise InputError(rows_field, Message("data.not_rows", got=format_excerpt(rows)))
    if not rows:
        raise InputError(rows_field, Message("data.no_rows"))
    check_shape(rows_field, len(rows), width)
    for i, row in enumerate(rows):
        if not isinstance(row, list) or len(row) != width:
            raise InputError(rows_field, Message("tables.bad_row", row=i + 1, width=width))
    return tuple(
        _parse_column(header, [row[j] for row in rows], rows_field)
        for j, header in enumerate(stored.columns)
    )


def _parse_column(header: _ColumnHeader, cells: list[Any], field: str) -> TableColumn:
    allowed_types = {str, type(None)} | ({int, float} if header.type == "number" else set())
    types = set(map(type, cells))
    if not types <= allowed_types:
        raise _make_cell_error(
            header, cells, [type(cell) not in allowed_types for cell in cells], field
        )
    if header.type == "text":
        return TableColumn(header.name, "text", np.array([c or None for c in cells], dtype=object))
    invalid_cells = {}
    if str in types:
        invalid_cells = {i: cell for i, cell in enumerate(cells) if isinstance(cell, str) and cell}
        cells = [None if isinstance(cell, str) else cell for cell in cells]
    try:
        values = np.array(cells, dtype=np.float64)
    except OverflowError:
        values = np.array([np.inf if abs(cell or 0) > 1e308 else 0 for cell in cells])
    if np.isinf(values).any():
        raise _make_cell_error(header, cells, np.isinf(values).tolist(), field)
    return TableColumn(header.name, "number", values, invalid_cells, header.date)


def _make_cell_error(
    header: _ColumnHeader, cells: list[Any], is_invalid: Sequence[bool], field: str
) -> InputError:
    i = is_invalid.index(True)
    key = f"tables.bad_cell.{header.type}"
    return InputError(
        field, Message(key, row=i + 1, column=header.name, got=format_excerpt(cells[i]))
    )
