"""Generators for regression: y is a known function of X, plus noise."""

from abc import abstractmethod
from typing import Any

import numpy as np

from fitscope.arrays import Floats
from fitscope.data.training_data import Task
from fitscope.limits import check_size
from fitscope.params import param

from .dataset import Dataset, Rows
from .sampling import (
    FIRST_COLUMN_STREAM,
    Generator,
    correlate_columns,
    make_noise_param,
    make_row_count_param,
    make_rows,
)


class RegressionGenerator(Generator):
    n: int = make_row_count_param(50)
    noise: float = make_noise_param(0.5)

    @abstractmethod
    def draw_inputs(self) -> Floats:
        """(n, d)"""

    @abstractmethod
    def evaluate_true_function(self, X: Floats) -> Floats:
        """(n,) y without its noise."""

    def load_rows(self, task: Task) -> Rows:
        X = self.draw_inputs()
        return make_rows(X, self.evaluate_true_function(X) + self.noise * self.draw_noise())

    def draw_gaussian_inputs(self, d: int, correlation: float) -> Floats:
        check_size("data.n", self.n, d)
        columns = [
            self.make_stream(FIRST_COLUMN_STREAM + j).standard_normal(self.n) for j in range(d)
        ]
        return correlate_columns(np.column_stack(columns), correlation)


class Line(RegressionGenerator):
    slope: float = param(1.5, "The true line's slope.", ge=-1000, le=1000)
    intercept: float = param(1.0, "The true line's height at x = 0.", ge=-1000, le=1000)

    def draw_inputs(self) -> Floats:
        return self.draw_uniform(-2, 2)[:, None]

    def evaluate_true_function(self, X: Floats) -> Floats:
        return self.slope * X[:, 0] + self.intercept


class Sine(RegressionGenerator):
    n: int = make_row_count_param(30)
    noise: float = make_noise_param(0.25)

    def draw_inputs(self) -> Floats:
        return self.draw_uniform(-1, 1)[:, None]

    def evaluate_true_function(self, X: Floats) -> Floats:
        return np.sin(np.pi * X[:, 0])


class Cubic(RegressionGenerator):
    def draw_inputs(self) -> Floats:
        return self.draw_uniform(-2, 2)[:, None]

    def evaluate_true_function(self, X: Floats) -> Floats:
        return X[:, 0] ** 3 - 2 * X[:, 0]


class SparseLinear(RegressionGenerator):
    n: int = make_row_count_param(100)
    dimensions: int = param(20, "The number of features. The first three matter.", ge=3, le=1000)
    correlation: float = param(0.0, "The correlation of neighbouring features.", ge=-1, le=1)

    def draw_inputs(self) -> Floats:
        return self.draw_gaussian_inputs(self.dimensions, self.correlation)

    def evaluate_true_function(self, X: Floats) -> Floats:
        return 3 * X[:, 0] - 2 * X[:, 1] + 1.5 * X[:, 2]


def make_regression_dataset(options: type[RegressionGenerator]) -> Dataset[Any]:
    return Dataset(
        options,
        ("regression",),
        options.load_rows,
        evaluate_true_function=options.evaluate_true_function,
    )
