"""A parsed table, and the selection of an experiment's data from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, NamedTuple, Self, get_args

import numpy as np

from fitscope.data.training_data import Task
from fitscope.errors import InputError, format_excerpt, make_unknown_name_error
from fitscope.text import ENGLISH, Message

from .column import Cell, TableColumn
from .column_inference import Guess, guess_features, guess_target
from .json_validation import FORMAT_VERSION, parse_json_columns

# A column's name, or its zero-based index.
ColumnKey = str | int


class Selection(NamedTuple):
    data: dict[str, Any]  # an experiment's {"X", "y", "features", "target"}
    dropped: int  # the count of rows with a missing value in a selected column
    notes: list[Message]


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    columns: tuple[TableColumn, ...]
    messages: tuple[Message, ...] = ()  # the reader's assumptions and warnings
    sheets: tuple[str, ...] = ()  # all sheet names, if the source is a workbook

    def __len__(self) -> int:
        return len(self.columns[0].values)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def schema(self) -> list[tuple[str, str]]:
        return [(column.name, column.type) for column in self.columns]

    @property
    def rows(self) -> list[list[Cell]]:
        return list(map(list, zip(*(column.get_cells() for column in self.columns), strict=True)))

    @property
    def notes(self) -> list[dict[str, str]]:
        return self._render_notes(ENGLISH)

    def _render_notes(self, language: str) -> list[dict[str, str]]:
        return [{"code": note.key, "message": note.render(language)} for note in self.messages]

    def to_json(self, language: str = ENGLISH) -> dict[str, Any]:
        return {
            "format": FORMAT_VERSION,
            "columns": [
                {
                    "name": column.name,
                    "type": column.type,
                    "missing": int(column.missing_mask.sum()),
                }
                | ({"date": True} if column.is_date else {})
                for column in self.columns
            ],
            "rows": self.rows,
            "notes": self._render_notes(language),
            "guesses": {task: self._serialize_guess(task) for task in get_args(Task)},
        } | ({"sheets": list(self.sheets)} if self.sheets else {})

    @classmethod
    def from_json(cls, value: object, field: str = "table") -> Self:
        """The table that `to_json` describes. Only `columns` and `rows` are needed."""
        columns = parse_json_columns(value, field)
        return cls(
            columns,
            tuple(column.make_invalid_cell_message() for column in columns if column.invalid_cells),
        )

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Concatenate the rows of `parts`, which must have the same `schema`."""
        starts = list(accumulate(map(len, parts), initial=0))
        columns = []
        for chunks in zip(*(part.columns for part in parts), strict=True):
            invalid_cells = {
                start + row: cell
                for start, chunk in zip(starts, chunks, strict=False)
                for row, cell in chunk.invalid_cells.items()
            }
            values = np.concatenate([chunk.values for chunk in chunks])
            columns.append(replace(chunks[0], values=values, invalid_cells=invalid_cells))
        return cls(tuple(columns))

    def get_column(self, key: ColumnKey, field: str = "column") -> TableColumn:
        """Return the column named `key`, or else the column at the zero-based index `key`."""
        if not isinstance(key, str | int | np.integer) or isinstance(key, bool):
            raise InputError(field, Message("tables.not_key", got=format_excerpt(key)))
        for column in self.columns:
            if column.name == key:
                return column
        number = str(key).removeprefix("-")
        if not (number.isascii() and number.isdigit() and len(number) < 10):
            raise make_unknown_name_error(field, key, dict.fromkeys(self.names[:100]))
        if not 0 <= int(key) < len(self.columns):
            raise InputError(
                field, Message("tables.no_column", got=key, last=len(self.columns) - 1)
            )
        return self.columns[int(key)]

    def with_categories(self, keys: Sequence[ColumnKey]) -> Self:
        """Return a copy with the columns `keys` as text, so that their numbers are categories."""
        selected = {self.get_column(key, "categories") for key in keys}
        return replace(
            self, columns=tuple(c.to_text_column() if c in selected else c for c in self.columns)
        )

    def guess(self, task: Task) -> Guess:
        return self._complete_guess(task, guess_target(self.columns, task).target)

    def _serialize_guess(self, task: Task) -> dict[str, Any]:
        guess = guess_target(self.columns, task)
        return self._complete_guess(task, guess.target)._asdict() | {"confident": guess.confident}

    def _complete_guess(self, task: Task, target: TableColumn | None) -> Guess:
        features = guess_features(self.columns, task, target)
        return Guess([column.name for column in features], target.name if target else None)

    def select(
        self, features: Sequence[ColumnKey] | None, target: ColumnKey | None, task: Task
    ) -> Selection:
        """Select an experiment's data. If `features` or `target` is None, infer it and add a
        note."""
        notes: list[Message] = []
        feature_columns = None if features is None else self._resolve_features(features)
        target_column = self._resolve_target(target, task, feature_columns or [], notes)
        if feature_columns is None:
            feature_columns = guess_features(self.columns, task, target_column)
            if unused_names := [
                c.name for c in self.columns if c is not target_column and c not in feature_columns
            ]:
                notes.append(Message("tables.left_out", columns=unused_names[:20]))
        if not feature_columns:
            raise InputError("features", Message("tables.no_features"))
        if task == "clustering" and target_column:
            notes.append(Message("tables.target_unused", column=target_column.name))
            target_column = None
        _validate_selection(feature_columns, target_column, task)

        selected = [*feature_columns, target_column] if target_column else feature_columns
        is_complete = ~np.logical_or.reduce([column.missing_mask for column in selected])
        dropped_count = len(self) - int(is_complete.sum())
        if dropped_count:
            incomplete_names = [column.name for column in selected if column.missing_mask.any()][
                :20
            ]
            if not is_complete.any():
                raise InputError(
                    "features", Message("tables.all_dropped", columns=incomplete_names)
                )
            notes.append(
                Message(
                    "tables.dropped", count=dropped_count, total=len(self), columns=incomplete_names
                )
            )
        y = target_column.values[is_complete] if target_column else None
        if (
            target_column
            and y is not None
            and target_column.is_integer
            and task == "classification"
        ):
            y = y.astype(np.int64)
        data = {
            "X": np.column_stack(
                [column.training_values[is_complete] for column in feature_columns]
            ),
            "y": y,
            "features": [column.name for column in feature_columns],
            "target": target_column.name if target_column else None,
        }
        return Selection(data, dropped_count, notes)

    def _resolve_features(self, features: Sequence[ColumnKey]) -> list[TableColumn]:
        keys = [features] if isinstance(features, str | int) else features
        return [self.get_column(key, "features") for key in keys]

    def _resolve_target(
        self,
        target: ColumnKey | None,
        task: Task,
        feature_columns: list[TableColumn],
        notes: list[Message],
    ) -> TableColumn | None:
        if target is not None:
            return self.get_column(target, "target")
        if task == "clustering":
            return None
        guess = guess_target(self.columns, task, feature_columns)
        if (column := guess.target) is None:
            raise InputError("target", Message(f"tables.no_target.{task}", columns=self.names[:20]))
        key = "tables.target_guessed" if guess.confident else "tables.target_uncertain"
        candidates = [other.name for other in guess.candidates[1:9]]
        notes.append(Message(key, column=column.name, candidates=candidates))
        return column

    def __repr__(self) -> str:
        preview = [
            [
                column.name,
                column.type,
                *(_format_preview_cell(cell) for cell in column.get_cells(5)),
            ]
            for column in self.columns[:12]
        ]
        padded = [[text.ljust(max(map(len, texts))) for text in texts] for texts in preview]
        lines = [str(Message("tables.summary", rows=len(self), columns=len(self.columns)))]
        lines += ["  " + "  ".join(line).rstrip() for line in zip(*padded, strict=True)]
        lines += ["  ..."] * (len(self) > 5)
        return "\n".join(lines + [f"  note: {note}" for note in self.messages])


def _format_preview_cell(cell: Cell) -> str:
    return "" if cell is None else " ".join(str(cell).split())[:24]


def _validate_selection(
    feature_columns: list[TableColumn], target_column: TableColumn | None, task: Task
) -> None:
    seen = set()
    for column in feature_columns:
        if column is target_column or column in seen:
            key = "tables.target_is_feature" if column is target_column else "tables.feature_twice"
            raise InputError("features", Message(key, column=column.name))
        seen.add(column)
        if column.invalid_cells:
            raise InputError("features", column.make_invalid_cell_message())
    if target_column and target_column.invalid_cells:
        raise InputError("target", target_column.make_invalid_cell_message())
    if target_column and target_column.type == "text" and task == "regression":
        raise InputError("target", Message("tables.text_target", column=target_column.name))
