"""A lesson's data, with the learner's changes, and the rows of it that are drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fitscope.arrays import Floats, Ints
from fitscope.data.training_data import Data
from fitscope.errors import InputError
from fitscope.text import Message

from .layers import Points
from .state import RowChange

MAX_DRAWN_ROWS = 3000
MAX_WORKING_ROWS = 20

# Keys of RowChange.values with which the page retains what the chosen columns cannot express;
# see static/js/user_data/row_coding.js.
INACTIVE_KEY = "inactive"  # the added row is excluded from the data
RETAINED_CELL_PREFIX = "["

Columns = tuple[int | str, ...]  # columns of X by index, or "y"


@dataclass(frozen=True)
class Sample:
    data: Data
    ids: Ints  # (n,) a row keeps its id when others are added or erased

    @cached_property
    def drawn_indices(self) -> Ints:
        """The indices of all rows, or above MAX_DRAWN_ROWS of a fixed sample and any added rows."""
        if self.data.n <= MAX_DRAWN_ROWS:
            return np.arange(self.data.n)
        # A hash of the id, so that erasing one row does not change which others are drawn.
        priorities = np.where(self.ids < 0, -1, self.ids * 2654435761 % 2**32)
        return np.sort(np.argpartition(priorities, MAX_DRAWN_ROWS)[:MAX_DRAWN_ROWS])

    @property
    def is_small(self) -> bool:
        """Whether a step's working fits in a table."""
        return self.data.n <= MAX_WORKING_ROWS

    def get_column(self, column: int | str) -> Floats:
        return self.data.y if isinstance(column, str) else self.data.X[:, column]

    def get_drawn_xy(self, columns: Columns = (0, 1)) -> Floats:
        """The drawn rows' coordinates."""
        return np.column_stack(
            [self.get_column(column).take(self.drawn_indices) for column in columns]
        )

    def points(self, columns: Columns = (0, 1), **style: Any) -> Points:
        """The rows as points that can be edited, by class unless `style` says otherwise."""
        if self.data.classes and "color" not in style:
            style.setdefault("groups", self.data.labels[self.drawn_indices])
        return Points(self.get_drawn_xy(columns), ids=self.ids[self.drawn_indices], **style)

    def apply_changes(self, changes: Sequence[RowChange]) -> Sample:
        """An added row takes the median in each column that it does not give."""
        changes = [change for change in changes if INACTIVE_KEY not in (change.values or {})]
        if not changes:
            return self
        data = self.data
        existing_ids = set(self.ids[self.ids < 0].tolist())
        new_ids = {change.id for change in changes if change.id < 0} - existing_ids
        added = np.array(sorted(new_ids, reverse=True), dtype=np.intp)
        ids = np.concatenate([self.ids, added])
        cells = np.column_stack([data.X, data.y])
        medians = np.zeros(data.d + 1)
        if data.n and len(added):
            medians = np.partition(cells, data.n // 2, axis=0)[data.n // 2]
        cells = np.vstack([cells, np.tile(medians, (len(added), 1))])
        order = np.argsort(ids, kind="stable")
        sorted_indices = np.searchsorted(ids, [change.id for change in changes], sorter=order)
        is_retained = np.ones(len(ids), dtype=bool)
        for change, sorted_index in zip(changes, sorted_indices, strict=True):
            if sorted_index < len(ids) and ids[row := order[sorted_index]] == change.id:
                is_retained[row] = change.values is not None
                for name, value in (change.values or {}).items():
                    if not name.startswith(RETAINED_CELL_PREFIX):
                        cells[row, self._get_column_index(name, value)] = value
        cells = cells.compress(is_retained, axis=0)
        X, y = np.ascontiguousarray(cells[:, :-1]), np.ascontiguousarray(cells[:, -1])
        return Sample(replace(data, X=X, y=y), ids[is_retained])

    def _get_column_index(self, name: str, value: float) -> int:
        data = self.data
        if name == "y" and (not data.classes or value in range(len(data.classes))):
            return data.d
        if name.isdecimal() and len(name) < 6 and int(name) < data.d:
            return int(name)
        raise InputError("rows", Message("scene.bad_row"))
