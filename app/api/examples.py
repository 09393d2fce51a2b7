"""Runnable example requests for OpenAPI, generated from the model registry."""

from typing import Any

from fitscope.models.registry import MODELS, find_model
from fitscope.training.experiment import Training

_POINTS = [[1, 2], [2, 1], [2, 3], [3, 2], [5, 6], [6, 4], [6, 7], [7, 5], [3, 4], [5, 3]]
_TARGETS = {
    "regression": [4.9, 4.2, 8.1, 6.8, 17.2, 13.9, 19.8, 17.1, 11.2, 10.9],
    "classification": ["no", "no", "no", "no", "yes", "yes", "yes", "yes", "yes", "no"],
}


def make_experiment_examples() -> dict[str, Any]:
    return {name: _make_experiment(name) for name in MODELS}


def make_prediction_examples() -> dict[str, Any]:
    name = next(iter(MODELS))
    fitted = Training(_make_experiment(name)).finish().fitted
    return {name: {"fitted": fitted, "X": [[2, 2], [6, 5]]}}


def _make_experiment(name: str) -> dict[str, Any]:
    y = _TARGETS.get(find_model(name).task)
    return {"model": name, "params": {}, "data": {"X": _POINTS} | ({"y": y} if y else {})}
