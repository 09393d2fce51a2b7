"""Fitscope: classical machine learning, one step at a time."""

from collections.abc import Iterator
from typing import Any

from fitscope.engine.driver import sample_every_step
from fitscope.errors import InputError
from fitscope.tables import Table, read_table
from fitscope.text import Message
from fitscope.training.experiment import Training
from fitscope.training.prediction import predict
from fitscope.training.result import Result
from fitscope.training.table_training import make_table_training

__all__ = ["InputError", "Result", "Table", "predict", "read_table", "steps", "train"]

_EXPERIMENT_KEYWORDS = ("seed", "history", "test_fraction", "edits")


def train(model: str, X: Any, y: Any = None, **params: Any) -> Result:
    """Fit `model`. Besides its parameters, takes `seed`, `history`, `test_fraction` and `edits`.

    If X is a `Table`, `y` and `features` name its columns, and are guessed when left out.
    """
    return _make_training(model, X, y, params).finish()


def steps(model: str, X: Any, y: Any = None, **params: Any) -> Iterator[Any]:
    """Iterate over every state of the run that `train` performs, from step 0."""
    return _make_training(model, X, y, params).run.iterate_states(sample_every_step)


def _make_training(model: str, X: Any, y: Any, params: dict[str, Any]) -> Training:
    keywords = {name: params.pop(name) for name in _EXPERIMENT_KEYWORDS if name in params}
    features = params.pop("features", None)
    experiment = {"model": model, "params": params, **keywords}
    if isinstance(X, Table):
        return make_table_training(X, experiment, features, y)
    if features is not None:
        raise InputError("features", Message("tables.features_need_table"))
    return Training(experiment | {"data": {"X": X, "y": y}})
