"""CSV exports, with a byte order mark and formula escaping for spreadsheets."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np

from fitscope.arrays import to_json_value
from fitscope.data.training_data import Data, Task
from fitscope.errors import TooLargeError
from fitscope.limits import MAX_HISTORY_NUMBERS
from fitscope.scene import Cell, Snapshot, Table
from fitscope.text import ENGLISH, Message, format_value

from .rows import Columns, decode_columns, decode_targets, to_number_list, transpose_columns

# Where the comma is the decimal mark, a spreadsheet also starts a cell after a semicolon.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[ \"]{0,100}[=+\-@＝＋－＠]|[\t\r])")
_NUMERAL = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?")


def make_data_csv(data: Data, task: Task) -> str:
    names, columns = _make_columns_with_target(data, task)
    return format_csv(names, zip(*columns, strict=True))


def make_snapshot_csv(snapshot: Snapshot, task: Task) -> str:
    """The rows on screen, followed by any features that the model derives from them, each row's
    subset and each row's cluster."""
    data = snapshot.data or snapshot.model.data
    names, columns = _make_columns_with_target(data, task)
    extra_columns: dict[str, list[Any]] = {}
    if snapshot.model_X is not None:
        derived = zip(snapshot.model.data.features, snapshot.model_X.T, strict=True)
        extra_columns |= {name: to_number_list(values) for name, values in derived}
    is_visible = np.full(data.n, not snapshot.subsets)
    subset_names = np.empty(data.n, dtype=object)
    for subset, rows in snapshot.subsets.items():
        subset_names[rows], is_visible[rows] = subset, True
    if len(set(subset_names[is_visible])) > 1:
        extra_columns["split"] = subset_names.tolist()
    if task == "clustering":
        # Named like the centroids on screen. As text, the column is never guessed to be a feature.
        labels = snapshot.state.labels.tolist()
        extra_columns["cluster"] = [f"c{label + 1}" if label >= 0 else None for label in labels]
    for name in extra_columns:
        names.append(_make_unique_name(name, names))
    return format_csv(
        names, compress(zip(*columns, *extra_columns.values(), strict=True), is_visible)
    )


def _make_unique_name(name: str, existing_names: Sequence[str]) -> str:
    while name in existing_names:
        name += "_"
    return name


def make_table_json(data: Data, task: Task) -> dict[str, Any]:
    names, columns = _make_columns_with_target(data, task)
    target = None if task == "clustering" else names[-1]
    types = ["text" if isinstance(column[0], str) else "number" for column in columns]
    return {
        "columns": [{"name": name, "type": kind} for name, kind in zip(names, types, strict=True)],
        "rows": transpose_columns(columns),
        "guesses": {task: {"features": names[:-1] if target else names, "target": target}},
    }


def _make_columns_with_target(data: Data, task: Task) -> tuple[list[str], Columns]:
    names, columns = decode_columns(data)
    if task == "clustering":
        return names, columns
    return [*names, data.target], [*columns, decode_targets(data, data.classes)]


def make_history_csv(snapshot: Snapshot) -> str:
    """A row for each state up to the snapshot's, and a column for each number in its frame, such
    as coef[0]."""
    rows, number_count = [], 0
    states = [*snapshot.track.states[: snapshot.state_count - 1], snapshot.state]
    for model, state in zip(snapshot.track.models, states, strict=False):
        common_fields = {
            "step": state.step,
            "phase": state.phase,
            "samples_seen": state.samples_seen,
        }
        rows.append(dict(_flatten_json("", common_fields | to_json_value(model.make_frame(state)))))
        if (number_count := number_count + len(rows[-1])) > MAX_HISTORY_NUMBERS:
            raise TooLargeError("what", Message("run.history", limit=MAX_HISTORY_NUMBERS))
    names = list(dict.fromkeys(name for row in rows for name in row))
    return format_csv(names, (map(row.get, names) for row in rows))


def _flatten_json(path: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flatten_json(f"{path}.{key}" if path else key, item)
    elif isinstance(value, list):
        for i, item in enumerate(value):
            yield from _flatten_json(f"{path}[{i}]", item)
    elif value is not None:
        yield path, value


def make_working_csv(working: Table, language: str) -> str:
    rows = ([c.value if isinstance(c, Cell) else c for c in row] for row in working.rows)
    return format_csv(working.header, rows, language)


def format_csv(
    header: Sequence[object], rows: Iterable[Iterable[object]], language: str = ENGLISH
) -> str:
    text = io.StringIO()
    text.write("\ufeff")  # Excel needs the byte order mark to read UTF-8
    writer = csv.writer(text)
    writer.writerow([_format_cell(name, language) for name in header])
    writer.writerows([_format_cell(cell, language) for cell in row] for row in rows)
    return text.getvalue()


def _format_cell(value: object, language: str) -> object:
    """Keep numbers at full precision, and prefix an apostrophe to text that could start a
    formula."""
    if isinstance(value, np.ndarray) and value.ndim:
        return f"({', '.join(map(repr, value.ravel().tolist()))})"
    value = to_json_value(value)
    if value is None or isinstance(value, int | float):
        return value
    text = format_value(value, language)
    return text if _NUMERAL.fullmatch(text) else _FORMULA.sub("'", text)
