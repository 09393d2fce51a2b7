"""Data sets bundled as CSV files: four real ones, and a synthetic table of categories."""

import csv
from functools import cache
from importlib.resources import files
from typing import Any, ClassVar, Literal

import numpy as np

from fitscope.data.training_data import Task
from fitscope.errors import InputError
from fitscope.params import Params, param
from fitscope.text import Message

from .dataset import Rows

Record = dict[str, float | str | None]

IrisColumn = Literal["sepal_length", "sepal_width", "petal_length", "petal_width", "species"]
PenguinColumn = Literal[
    "bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g",
    "species", "island", "sex", "year",
]  # fmt: skip
FaithfulColumn = Literal["eruptions", "waiting"]
CommuteColumn = Literal["weather", "distance", "luggage", "travel"]


def make_features_param() -> Any:
    return param(None, "The columns of X. The default suits the task.", min_length=1, max_length=20)


def make_target_param() -> Any:
    return param(None, "The column to predict. The default suits the task.")


def make_classes_param() -> Any:
    return param(None, "Keep only these species. Default: all.", min_length=1, max_length=20)


@cache
def read_records(file_stem: str) -> list[Record]:
    lines = (files(__package__) / "csv" / f"{file_stem}.csv").read_text("utf-8").splitlines()
    return [
        {name: _parse_cell(text) for name, text in row.items()} for row in csv.DictReader(lines)
    ]


def _parse_cell(text: str) -> float | str | None:
    return float(text) if text[:1].isdigit() else text or None


class BundledOptions(Params):
    file_stem: ClassVar[str]
    # The default features and target for each task.
    default_columns: ClassVar[dict[Task, tuple[list[str], str | None]]]

    features: Any = None
    target: Any = None

    def is_included(self, record: Record) -> bool:
        return True

    def resolve_columns(self, task: Task) -> tuple[list[str], str | None]:
        features, default_target = self.default_columns[task]
        target = self.target or default_target
        # If `target` is the only default feature, the default target becomes the feature.
        features = [name for name in features if name != target] or [str(default_target)]
        return list(self.features or features), target

    def load_rows(self, task: Task) -> Rows:
        features, target = self.resolve_columns(task)
        # Clustering uses the target only for colors, so a missing target drops no row.
        required_columns = features if task == "clustering" or not target else [*features, target]
        records = [
            record
            for record in read_records(self.file_stem)
            if self.is_included(record)
            and all(record[name] is not None for name in required_columns)
        ]
        y = _make_array([[record[target]] for record in records])[:, 0] if target else None
        if task == "regression" and y is not None and y.dtype == object:
            raise InputError("data.target", Message("datasets.text_target", column=target))
        X = _make_array([[record[name] for name in features] for record in records])
        return {"X": X, "y": y, "features": features, "target": target}


def _make_array(rows: list[list[float | str | None]]) -> np.ndarray[Any, Any]:
    is_numeric = all(isinstance(cell, float) for row in rows for cell in row)
    return np.array(rows, dtype=np.float64 if is_numeric else object)


class SpeciesOptions(BundledOptions):
    classes: Any = None

    def is_included(self, record: Record) -> bool:
        return self.classes is None or record["species"] in self.classes


class Iris(SpeciesOptions):
    file_stem = "iris"
    default_columns: ClassVar = {
        "classification": (["petal_length", "petal_width"], "species"),
        "clustering": (["petal_length", "petal_width"], None),
        "regression": (["petal_length"], "petal_width"),
    }

    features: list[IrisColumn] | None = make_features_param()
    target: IrisColumn | None = make_target_param()
    classes: list[Literal["setosa", "versicolor", "virginica"]] | None = make_classes_param()


class Penguins(SpeciesOptions):
    file_stem = "penguins"
    default_columns: ClassVar = {
        "classification": (["bill_length_mm", "flipper_length_mm"], "species"),
        "clustering": (["bill_length_mm", "flipper_length_mm"], None),
        "regression": (["flipper_length_mm"], "body_mass_g"),
    }

    features: list[PenguinColumn] | None = make_features_param()
    target: PenguinColumn | None = make_target_param()
    classes: list[Literal["Adelie", "Chinstrap", "Gentoo"]] | None = make_classes_param()


class Faithful(BundledOptions):
    file_stem = "faithful"
    default_columns: ClassVar = {
        "clustering": (["eruptions", "waiting"], None),
        "regression": (["eruptions"], "waiting"),
    }

    features: list[FaithfulColumn] | None = make_features_param()
    target: FaithfulColumn | None = make_target_param()


class Anscombe(BundledOptions):
    file_stem = "anscombe"
    default_columns: ClassVar = {"regression": (["x"], "y")}

    features: list[Literal["x", "y"]] | None = make_features_param()
    target: Literal["x", "y"] | None = make_target_param()
    set: int = param(1, "Which of the four sets.", ge=1, le=4)

    def is_included(self, record: Record) -> bool:
        return record["set"] == self.set


class Commute(BundledOptions):
    file_stem = "commute"
    default_columns: ClassVar = {"classification": (["weather", "distance", "luggage"], "travel")}

    features: list[CommuteColumn] | None = make_features_param()
    target: CommuteColumn | None = make_target_param()
