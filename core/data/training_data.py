"""Validated data, in the format that every model receives."""

from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Literal, Self

import numpy as np
from pydantic import StrictBool, StrictFloat, StrictInt, StrictStr

from fitscope.arrays import Bools, Floats, Ints
from fitscope.params import StrictModel

Task = Literal["regression", "classification", "clustering"]
Label = StrictBool | StrictInt | StrictFloat | StrictStr

# Encoding of a text column. "contrasts": a 0/1 column for each category but the first, which the
# intercept represents. "indicators": one for every category, so that all are equidistant. "codes":
# one column of indices into the category list.
TextCoding = Literal["contrasts", "indicators", "codes"]


class Column(StrictModel):
    """A column as the user sent it."""

    name: str
    categories: list[str] | None = None  # sorted; None for numbers


@dataclass(frozen=True)
class Data:
    X: Floats  # (n, d)
    y: Floats  # (n,) targets, or indices into `classes`; zeros for clustering
    features: tuple[str, ...]  # (d,) names of X's columns
    columns: tuple[Column, ...]  # the user's columns, before text was encoded
    classes: tuple[Label, ...] = ()  # sorted
    target: str = "y"
    has_names: bool = False  # whether the caller named the columns

    @property
    def n(self) -> int:
        return len(self.X)

    @property
    def d(self) -> int:
        return int(self.X.shape[1])

    @property
    def labels(self) -> Ints:
        """(n,) each row's index in `classes`."""
        return self.y.astype(np.intp)

    @cached_property
    def digest(self) -> bytes:
        """A hash of X, y and the class count. Names do not affect it."""
        shape = np.array([*self.X.shape, len(self.classes)])
        return sha256(shape.tobytes() + self.X.tobytes() + self.y.tobytes()).digest()

    def select_rows(self, selection: Ints | Bools | slice) -> Self:
        return replace(self, X=self.X[selection], y=self.y[selection])
