"""One column of a table."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fitscope.arrays import Bools
from fitscope.data.encoding import Category
from fitscope.errors import format_excerpt
from fitscope.text import Message

from .cells import is_ambiguous
from .dates import is_ambiguous_date

Cell = int | float | str | None
ColumnType = Literal["number", "text"]


@dataclass(frozen=True, eq=False)
class TableColumn:
    name: str
    type: ColumnType
    # Floats with NaN for a missing number, or strings with None for missing text.
    values: NDArray[Any] = field(repr=False)
    # The unparsable cells of a number column, by row index. They are not missing values: no row is
    # dropped for them, and training rejects the column until they are corrected.
    invalid_cells: dict[int, str] = field(default_factory=dict, repr=False)
    is_date: bool = False  # whether `values` are days since 1970-01-01

    @cached_property
    def missing_mask(self) -> Bools:
        if self.type == "text":
            return ~self.values.astype(np.bool_)
        missing: Bools = np.isnan(self.values)
        missing[list(self.invalid_cells)] = False
        return missing

    @cached_property
    def valid_values(self) -> NDArray[Any]:
        """The values that are neither missing nor invalid."""
        is_absent = self.missing_mask if self.type == "text" else np.isnan(self.values)
        return self.values[~is_absent] if is_absent.any() else self.values

    @cached_property
    def distinct_count(self) -> int:
        return len(set(self.valid_values) if self.type == "text" else np.unique(self.valid_values))

    @cached_property
    def is_integer(self) -> bool:
        """Whether all values are integers, small enough for a float to hold exactly."""
        values = self.valid_values
        return self.type == "number" and bool(
            np.all((values == values.round()) & (abs(values) < 2**53))
        )

    def get_cells(self, count: int | None = None) -> list[Cell]:
        """The first `count` cells, or all, as JSON values."""
        values = self.values[:count]
        if self.type == "text":
            return list(values)
        cells: list[Cell] = (
            np.nan_to_num(values).astype(np.int64) if self.is_integer else values
        ).tolist()
        for i in np.flatnonzero(np.isnan(values)).tolist():
            cells[i] = self.invalid_cells.get(i)
        return cells

    @cached_property
    def training_values(self) -> NDArray[Any]:
        """`values`, with text as `Category`, so that 0, 1, 2, 3+ is not read as numbers."""
        if self.type == "number":
            return self.values
        categories = {text: Category(text) for text in set(self.valid_values)}
        return np.fromiter(map(categories.get, self.values), dtype=object, count=len(self.values))

    def to_text_column(self) -> TableColumn:
        cells = [None if cell is None else str(cell) for cell in self.get_cells()]
        return TableColumn(self.name, "text", np.array(cells, dtype=object))

    def make_invalid_cell_message(self) -> Message:
        row, cell = next(iter(self.invalid_cells.items()))
        key = "tables.ambiguous" if is_ambiguous(cell) else "tables.stray"
        # With no date order, a date that fits both orders is stored as an invalid cell.
        for index, text in self.invalid_cells.items() if self.is_date else ():
            if is_ambiguous_date(text):
                row, cell, key = index, text, "tables.date_order"
                break
        return Message(
            key,
            column=self.name,
            row=row + 1,
            got=format_excerpt(cell),
            count=len(self.invalid_cells),
        )
