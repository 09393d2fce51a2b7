"""Converts the X of `predict` or `transform` to the matrix that a fitted model takes."""

import unicodedata
from typing import Any

import numpy as np

from fitscope.arrays import Bools, Floats, Ints
from fitscope.data.encoding import (
    are_positional_names,
    encode_features,
    find_categorical_columns,
    get_column_names,
    make_default_names,
    mark_categories,
)
from fitscope.data.training_data import Column, TextCoding
from fitscope.data.validation import Cells, is_numeral, make_cell_error, to_cell_array
from fitscope.engine.model import Fitted
from fitscope.errors import InputError, format_excerpt
from fitscope.limits import check_size
from fitscope.tables import Table, TableColumn
from fitscope.text import Message

MAX_LISTED_NAMES = 10  # names or categories in one message


class PredictionInput:
    """`X` with its columns matched to those of `fitted`, and its text encoded.

    Training drops a table's incomplete rows. Here they hold placeholders and are marked in
    `is_skipped`, so that row numbers and predictions stay aligned with the file.
    """

    def __init__(self, fitted: Fitted, X: Any, coding: TextCoding) -> None:
        self._fitted, self._coding = fitted, coding
        self._names = [column.name for column in fitted.columns]
        self._is_table = isinstance(X, Table)
        self.notes: list[Message] = []
        self.cells = self._read_table(X) if self._is_table else self._read_rows(X)
        check_size("X", len(self.cells), len(fitted.classes or ()))
        self.encoded = encode_features(
            self.cells, fitted.columns, coding, "X", self._resolve_unseen
        )

    def _read_rows(self, X: Any) -> Cells:
        names = get_column_names(X)
        if names is not None and len(X.shape) == 2 and names != self._names:
            indices = self._match_columns(names, has_names=not are_positional_names(names))
            X = X if indices is None else X[[X.columns[j] for j in indices]]
        cells = to_cell_array(X, "X")
        self._check_column_count(cells.shape[1])
        self.is_skipped: Bools = np.zeros(len(cells), dtype=np.bool_)
        categorical = find_categorical_columns(X)
        columns = self._fitted.columns
        return mark_categories(
            cells, {j: c for j, c in categorical.items() if columns[j].categories}
        )

    def _read_table(self, table: Table) -> Cells:
        has_names = all(message.key != "tables.no_header" for message in table.messages)
        indices = self._match_columns(table.names, has_names)
        sources = list(table.columns) if indices is None else [table.columns[j] for j in indices]
        self._check_column_count(len(sources))
        self.is_skipped = np.logical_or.reduce([source.missing_mask for source in sources])
        if self.is_skipped.any():
            names = [source.name for source in sources if source.missing_mask.any()][
                :MAX_LISTED_NAMES
            ]
            rows = _describe_rows(np.flatnonzero(self.is_skipped))
            self.notes.append(Message("data.prediction.missing", columns=names, **rows))
        parts = list(map(_fill_missing, sources, self._fitted.columns, strict=True))
        return to_cell_array(np.column_stack(parts), "X")

    def _match_columns(self, names: list[str], has_names: bool) -> list[int] | None:
        """The index in `names` of each of the model's columns, or None to match by position."""
        indices = {name: j for j, name in enumerate(names)}
        missing_names = [name for name in self._names if name not in indices]
        if not missing_names:
            return [indices[name] for name in self._names]
        if not has_names:
            return None
        has_default_names = self._names == make_default_names(len(self._names))
        if are_positional_names(self._names) or (has_default_names and not self._fitted.named):
            self.notes.append(
                Message("data.prediction.by_position", names=names[:MAX_LISTED_NAMES])
            )
            return None
        raise InputError(
            "X", Message("data.no_such_column", column=missing_names[0], names=self._names)
        )

    def _check_column_count(self, column_count: int) -> None:
        if column_count != len(self._names):
            message = Message("data.width", got=column_count, names=self._names, d=len(self._names))
            raise InputError("X", message)

    def _resolve_unseen(self, cells: Cells, column: Column, codes: Floats) -> None:
        """Replace each -1 in `codes`, unless the model accepts it, or raise InputError."""
        categories = column.categories or []
        if not any(map(is_numeral, categories)):
            for row in np.flatnonzero(codes < 0).tolist():
                if not isinstance(cells[row], str):
                    raise make_cell_error("X", "data.not_text", cells, row, column.name)
        self._match_spellings(cells, column, codes)
        rows = np.flatnonzero(codes < 0)
        if self._coding == "codes" or not rows.size:
            return
        values = _describe_cells(cells, rows, column)
        if not self._is_table:
            raise InputError(
                "X", Message("data.unseen", known=categories[:MAX_LISTED_NAMES], **values)
            )
        self.notes.append(Message("data.prediction.unseen", **values))
        self.is_skipped[rows], codes[rows] = True, 0

    def _match_spellings(self, cells: Cells, column: Column, codes: Floats) -> None:
        """Encode the cells that differ from exactly one category in case, width or spacing."""
        categories = column.categories or []
        lookup: dict[str, int] = {}
        for code, key in enumerate(map(_normalize_spelling, categories)):
            lookup[key] = -1 if key in lookup else code
        rows = np.flatnonzero(codes < 0)
        codes[rows] = [lookup.get(_normalize_spelling(str(cell)), -1) for cell in cells[rows]]
        if (rows := rows[codes[rows] >= 0]).size:
            category = format_excerpt(categories[int(codes[rows[0]])])
            values = _describe_cells(cells, rows, column)
            self.notes.append(Message("data.prediction.spelling", category=category, **values))

    def note_ignored_values(self) -> None:
        """Add a note for each column in which the model ignores a cell."""
        for j, is_ignored in self._fitted.find_ignored_values(self.encoded).items():
            if (rows := np.flatnonzero(is_ignored & ~self.is_skipped)).size:
                values = _describe_cells(self.cells[:, j], rows, self._fitted.columns[j])
                self.notes.append(Message("data.prediction.ignored", **values))


def _fill_missing(source: TableColumn, column: Column) -> Cells:
    """The cells of `source`, with a value that `column` accepts for each missing one."""
    if column.categories:  # cells() keeps a level such as 3+ that was read as a non-numeric cell
        cells = np.array(source.get_cells(), dtype=object)
    elif source.invalid_cells:
        raise InputError("X", source.make_invalid_cell_message())
    else:
        cells = source.values.copy()
    cells[source.missing_mask] = column.categories[0] if column.categories else 0
    return cells


def _normalize_spelling(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _describe_rows(rows: Ints) -> dict[str, object]:
    return {"count": len(rows), "row": int(rows[0]) + 1}


def _describe_cells(cells: Cells, rows: Ints, column: Column) -> dict[str, object]:
    return _describe_rows(rows) | {
        "column": column.name,
        "got": format_excerpt(cells.item(rows[0])),
    }
