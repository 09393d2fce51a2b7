"""Generators of classes in the plane, for classification and clustering."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from fitscope.arrays import Floats, Ints
from fitscope.data.training_data import Task
from fitscope.params import param

from .dataset import Dataset, Rows
from .regression_generators import RegressionGenerator
from .sampling import (
    SIGN_STREAM,
    LabeledGenerator,
    correlate_columns,
    make_noise_param,
    make_row_count_param,
    make_rows,
)


def make_separation_param(default: float) -> Any:
    return param(default, "The distance between neighbouring classes' means.", ge=0, le=1000)


def make_unit_vectors(angle: Floats) -> Floats:
    """(n, 2) unit vectors."""
    return np.column_stack([np.cos(angle), np.sin(angle)])


class ClassificationGenerator(LabeledGenerator):
    noise: float = make_noise_param(0.1)

    @abstractmethod
    def make_noiseless_points(self, y: Ints) -> Floats:
        """(n, 2) the points without their noise."""

    def draw_offsets(self, y: Ints) -> Floats:
        """(n, 2) the offsets that are added to the points, before scaling by `noise`."""
        return self.draw_noise(2)

    def load_rows(self, task: Task) -> Rows:
        y = self.make_labels(getattr(self, "classes", 2))
        return make_rows(self.make_noiseless_points(y) + self.noise * self.draw_offsets(y), y)


class Blobs(ClassificationGenerator):
    noise: float = make_noise_param(1.0)
    classes: int = param(2, "The number of blobs.", ge=2, le=12)
    separation: float = make_separation_param(5.0)

    def make_noiseless_points(self, y: Ints) -> Floats:
        """The corners of a regular polygon. Two blobs lie on the rising diagonal."""
        radius = self.separation / (2 * np.sin(np.pi / self.classes))
        return float(radius) * make_unit_vectors(np.pi * (1.25 + 2 * y / self.classes))


class StretchedBlobs(Blobs):
    noise: float = make_noise_param(0.5)
    separation: float = make_separation_param(3.0)
    stretch: float = param(5.0, "A blob's length over its width.", ge=1, le=100)
    angle: float = param(10.0, "The direction of the long axis, in degrees.", ge=-180, le=180)
    twist: float = param(0.0, "How much further each next blob turns.", ge=-180, le=180)

    def draw_offsets(self, y: Ints) -> Floats:
        major, minor = self.draw_noise(2).T[:, :, None]
        angle = np.radians(self.angle + self.twist * y)
        spread: Floats = self.stretch * major * make_unit_vectors(angle)
        spread += minor * make_unit_vectors(angle + np.pi / 2)
        return spread


class UnequalBlobs(Blobs):
    noise: float = make_noise_param(0.4)
    separation: float = make_separation_param(4.0)
    ratio: float = param(4.0, "The last blob's spread over the others'.", ge=0.01, le=100)

    def draw_offsets(self, y: Ints) -> Floats:
        return self.draw_noise(2) * np.where(y == self.classes - 1, self.ratio, 1.0)[:, None]


class Correlated(ClassificationGenerator, RegressionGenerator):
    """Two correlated features: of two classes, or of y = 2x₁ + x₂ for regression."""

    n: int = make_row_count_param(200)
    noise: float = make_noise_param(1.0)
    correlation: float = param(0.9, "The correlation of the two features.", ge=-1, le=1)
    separation: float = make_separation_param(2.0)

    def make_noiseless_points(self, y: Ints) -> Floats:
        return np.outer(y - 0.5, [self.separation, 0.0])

    def draw_offsets(self, y: Ints) -> Floats:
        return correlate_columns(self.draw_noise(2), self.correlation)

    def draw_inputs(self) -> Floats:
        return self.draw_gaussian_inputs(2, self.correlation)

    def evaluate_true_function(self, X: Floats) -> Floats:
        return 2 * X[:, 0] + X[:, 1]

    def load_rows(self, task: Task) -> Rows:
        return (
            RegressionGenerator.load_rows(self, task)
            if task == "regression"
            else ClassificationGenerator.load_rows(self, task)
        )


class Moons(ClassificationGenerator):
    noise: float = make_noise_param(0.15)

    def make_noiseless_points(self, y: Ints) -> Floats:
        upper = make_unit_vectors(self.draw_uniform(0, np.pi)) - np.array([0.5, 0.25])
        return cast(Floats, np.where(y[:, None] == 0, upper, -upper))


class Circles(ClassificationGenerator):
    radius: float = param(0.4, "The inner ring's radius. The outer one's is 1.", ge=0, le=1)

    def make_noiseless_points(self, y: Ints) -> Floats:
        return (
            make_unit_vectors(self.draw_uniform(0, 2 * np.pi))
            * np.where(y, self.radius, 1.0)[:, None]
        )


class Xor(ClassificationGenerator):
    noise: float = make_noise_param(0.0)
    gap: float = param(0.2, "How far the points keep from the axes, before noise.", ge=0, le=1)

    def make_noiseless_points(self, y: Ints) -> Floats:
        """Class 1 is where the two signs differ."""
        u = self.make_stream(SIGN_STREAM).random_sample((self.n, 3))
        first_signs = np.where(u[:, 2] < 0.5, -1.0, 1.0)
        signs = np.column_stack([first_signs, np.where(y, -first_signs, first_signs)])
        return cast(Floats, signs * (self.gap + (1 - self.gap) * u[:, :2]))


class Spiral(ClassificationGenerator):
    noise: float = make_noise_param(0.03)
    classes: int = param(2, "The number of arms.", ge=2, le=12)
    turns: float = param(1.5, "How often an arm winds round the centre.", gt=0, le=10)

    def make_noiseless_points(self, y: Ints) -> Floats:
        # The square root spreads the points evenly along an arm, which lengthens outwards.
        radius = np.sqrt(self.draw_uniform(0.01, 1))
        return radius[:, None] * make_unit_vectors(
            2 * np.pi * (self.turns * radius + y / self.classes)
        )


def make_classification_dataset(
    options: type[ClassificationGenerator], clustering: Mapping[str, Any] | None = None
) -> Dataset[Any]:
    defaults: dict[Task, Mapping[str, Any]] = {"clustering": clustering} if clustering else {}
    return Dataset(options, ("classification", "clustering"), options.load_rows, defaults)
