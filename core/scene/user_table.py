"""A user's own table as a lesson's data."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from fitscope.data.encoding import make_data
from fitscope.data.training_data import Data, Label, Task, TextCoding
from fitscope.errors import InputError, format_excerpt
from fitscope.params import StrictModel
from fitscope.tables import Table
from fitscope.tables.source import MAX_COLUMNS
from fitscope.text import Message

USER_TABLE_SOURCE = "own_table"  # a state with this source has a `Choice` as its options

TableId = Annotated[str, Field(min_length=1, max_length=64)]


class InactivePoints(StrictModel):
    """Added points that are excluded because they have no usable value in `columns`."""

    count: int = Field(ge=1)
    columns: list[str] = Field(max_length=MAX_COLUMNS)


class TableSelection(StrictModel):
    """Which table, and which of its columns."""

    id: TableId  # the browser's name for the content; it means nothing beyond one connection
    name: str = Field("", max_length=200)
    features: list[str] = Field(min_length=1, max_length=MAX_COLUMNS)  # the first are on the axes
    target: str | None = None
    categories: list[str] = Field(default_factory=list)  # number columns to take as text
    positive: Label | None = None
    against_rest: bool = False  # even in a lesson that can show more than two classes
    table: dict[str, Any] | None = None  # a small table travels in the state
    inactive: InactivePoints | None = None


class SelectedData(NamedTuple):
    data: Data
    notes: list[Message]


class UserTable:
    """A table that caches its last selection of columns, which every scene of a drag requests."""

    def __init__(self, table: Table, digest: str = "") -> None:
        self.table = table
        self.digest = digest  # of the content, computed by the server
        self._latest: tuple[object, SelectedData] | None = None

    def select_data(self, choice: TableSelection, task: Task, coding: TextCoding) -> SelectedData:
        key = (choice.features, choice.target, choice.categories, task, coding)
        cached = self._latest
        if cached is None or cached[0] != key:
            table = self.table.with_categories(choice.categories)
            rows, _, notes = table.select(choice.features, choice.target, task)
            cached = self._latest = (
                key,
                SelectedData(make_data_from_rows(rows, task, coding), notes),
            )
        data, notes = cached[1]
        if inactive := choice.inactive:
            columns = inactive.columns[:20]
            notes = [
                *notes,
                Message("own_data.points.inactive", count=inactive.count, columns=columns),
            ]
        return SelectedData(data, notes)


def make_data_from_rows(rows: Mapping[str, Any], task: Task, coding: TextCoding) -> Data:
    names, target = rows.get("features"), rows.get("target")
    return make_data(rows["X"], rows.get("y"), task, coding, names, target)


def select_positive_class(
    chosen: SelectedData, positive: Label | None, against_rest: bool
) -> SelectedData:
    """Two classes, of which `positive` is the second. More are merged only `against_rest`."""
    data, notes = chosen
    if len(data.classes) < 2 or (len(data.classes) > 2 and not against_rest):
        return chosen
    positive = data.classes[-1] if positive is None else positive
    if positive not in data.classes:
        message = Message(
            "own_data.no_such_class", label=format_excerpt(positive), column=data.target
        )
        raise InputError("options.positive", message)
    k = data.classes.index(positive)
    if len(data.classes) == 2:
        classes = (data.classes[1 - k], data.classes[k])
    else:
        classes = (f"≠ {positive}", str(positive))
        notes = [*notes, Message("own_data.against_rest", label=str(positive))]
    return SelectedData(replace(data, y=(data.y == k).astype(np.float64), classes=classes), notes)
