"""Built-in data: seeded generators and real data sets."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from fitscope.arrays import Floats
from fitscope.data.training_data import Task
from fitscope.errors import InputError, make_unknown_name_error, validate
from fitscope.params import Params
from fitscope.text import ENGLISH, Message, get_entry

from .bundled import Anscombe, BundledOptions, Commute, Faithful, Iris, Penguins
from .classification_generators import (
    Blobs,
    Circles,
    Correlated,
    Moons,
    Spiral,
    StretchedBlobs,
    UnequalBlobs,
    Xor,
    make_classification_dataset,
)
from .dataset import Dataset, Rows
from .regression_generators import Cubic, Line, Sine, SparseLinear, make_regression_dataset

_ANY_TASK: tuple[Task, ...] = ("regression", "classification", "clustering")


def _make_bundled_dataset(options: type[BundledOptions]) -> Dataset[Any]:
    return Dataset(options, tuple(options.default_columns), options.load_rows)


DATASETS: dict[str, Dataset[Any]] = {
    "line": make_regression_dataset(Line),
    "sine": make_regression_dataset(Sine),
    "cubic": make_regression_dataset(Cubic),
    "sparse_linear": make_regression_dataset(SparseLinear),
    "correlated": Dataset(
        Correlated,
        _ANY_TASK,
        Correlated.load_rows,
        evaluate_true_function=Correlated.evaluate_true_function,
    ),
    "blobs": make_classification_dataset(Blobs, clustering={"classes": 3}),
    "stretched_blobs": make_classification_dataset(StretchedBlobs),
    "unequal_blobs": make_classification_dataset(UnequalBlobs, clustering={"classes": 3}),
    "moons": make_classification_dataset(Moons),
    "circles": make_classification_dataset(Circles),
    "xor": make_classification_dataset(Xor),
    "spiral": make_classification_dataset(Spiral),
    "commute": _make_bundled_dataset(Commute),
    "iris": _make_bundled_dataset(Iris),
    "penguins": _make_bundled_dataset(Penguins),
    "faithful": _make_bundled_dataset(Faithful),
    "anscombe": _make_bundled_dataset(Anscombe),
}


def load_dataset(source: Mapping[str, Any], task: Task, seed: int) -> Rows:
    """{"dataset": name, ...options} as {"X", "y", "features", "target"}."""
    dataset, options = resolve(source, task, seed)
    return dataset.load_rows(options, task)


def true_function(source: Mapping[str, Any]) -> Callable[[Floats], Floats] | None:
    """A regression generator's y without noise, as a function of (n, d) X. Otherwise None."""
    if (
        "dataset" not in source
        or (function := _find_dataset(source["dataset"]).evaluate_true_function) is None
    ):
        return None
    return partial(function, resolve(source, "regression", 0)[1])


def resolve(source: Mapping[str, Any], task: Task, seed: int) -> tuple[Dataset[Any], Params]:
    """Return the data set that `source` names, and its validated options with all defaults."""
    provided = dict(source)
    name = provided.pop("dataset", None)
    dataset = _find_dataset(name)
    if task not in dataset.tasks:
        supported_names = [
            other for other, candidate in DATASETS.items() if task in candidate.tasks
        ]
        task_name = Message(f"datasets.tasks.{task}")
        message = Message("datasets.unsuited", name=name, task=task_name, suited=supported_names)
        raise InputError("data.dataset", message)
    if "seed" in dataset.options.model_fields and provided.get("seed") is None:
        provided["seed"] = seed
    options = validate(dataset.options, {**dataset.defaults.get(task, {}), **provided}, "data")
    if isinstance(options, BundledOptions):
        features, target = options.resolve_columns(task)
        options = options.model_copy(update={"features": features, "target": target})
    return dataset, options


def column_label(name: str) -> Message | str:
    """A built-in column's readable name, with its unit."""
    return Message(key) if get_entry(key := f"datasets.columns.{name}") else name


def describe_datasets(language: str = ENGLISH) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "title": get_entry(f"datasets.{name}.title", language),
            "summary": get_entry(f"datasets.{name}.summary", language),
            "tasks": list(dataset.tasks),
            "credit": get_entry(f"datasets.{name}.credit", language),
            "options": dataset.options.model_json_schema(),
        }
        for name, dataset in DATASETS.items()
    ]


def _find_dataset(name: object) -> Dataset[Any]:
    if not isinstance(name, str) or name not in DATASETS:
        raise make_unknown_name_error("data.dataset", name, DATASETS)
    return DATASETS[name]
