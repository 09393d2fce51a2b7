"""The random numbers behind the generators.

Each purpose has a separate stream, consumed in row order. Raising `n` therefore keeps the earlier
rows, and `noise` only scales fixed draws. Stored links replay these streams, so any change here
changes their data.
"""

from typing import Any

import numpy as np

from fitscope.arrays import Floats, Ints
from fitscope.data.encoding import make_default_names
from fitscope.limits import MAX_ROWS
from fitscope.params import Params, param

from .dataset import Rows

POSITION_STREAM, NOISE_STREAM, SIGN_STREAM, FIRST_COLUMN_STREAM = range(4)


def make_row_count_param(default: int) -> Any:
    return param(default, "The number of rows.", ge=2, le=MAX_ROWS)


def make_noise_param(default: float) -> Any:
    return param(default, "The standard deviation of the Gaussian noise.", ge=0, le=1000)


class Generator(Params):
    n: int = make_row_count_param(200)
    seed: int | None = param(None, "Decides the rows. Default: the experiment's.", ge=0, lt=2**32)

    def make_stream(self, stream_id: int) -> np.random.RandomState:
        return np.random.RandomState([self.seed or 0, stream_id])

    def draw_uniform(self, low: float, high: float) -> Floats:
        """(n,) positions."""
        return self.make_stream(POSITION_STREAM).uniform(low, high, self.n)

    def draw_noise(self, *row_shape: int) -> Floats:
        """(n, *row_shape) standard normal noise."""
        return self.make_stream(NOISE_STREAM).standard_normal((self.n, *row_shape))


class LabeledGenerator(Generator):
    balance: float = param(
        0.5, "Of two classes, the second's share. Of more, the last's against any other.",
        ge=0.001, le=0.999,
    )  # fmt: skip

    def make_labels(self, class_count: int = 2) -> Ints:
        """(n,) class labels, interleaved so that every prefix has each class in proportion."""
        weights = np.array([1 - self.balance] * (class_count - 1) + [self.balance])
        counts = np.ceil(self.n * weights / weights.sum()).astype(np.intp)
        sort_keys = np.concatenate(
            [np.arange(m) / weight for m, weight in zip(counts, weights, strict=True)]
        )
        return np.repeat(np.arange(class_count), counts)[
            np.argsort(sort_keys, kind="stable")[: self.n]
        ]


def correlate_columns(Z: Floats, correlation: float) -> Floats:
    """Independent standard columns, mixed so that columns i and j correlate by ρ^|i − j|."""
    X = Z.copy()
    for j in range(1, X.shape[1]):
        X[:, j] = correlation * X[:, j - 1] + np.sqrt(1 - correlation**2) * Z[:, j]
    return X


def make_rows(X: Floats, y: Floats | Ints) -> Rows:
    return {"X": X, "y": y, "features": make_default_names(X.shape[1]), "target": "y"}
