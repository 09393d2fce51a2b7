"""Cheap cost estimates, which keep an expensive job with a small body out of the threads.

A deadline stops a run only between steps. A long step can only be stopped by killing its
process.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain
from math import comb
from typing import Any, NamedTuple

from fitscope.app.common.json_codec import dump_json
from fitscope.datasets import DATASETS, load_dataset
from fitscope.models.registry import find_model
from fitscope.scene.state import LessonState
from fitscope.scene.user_table import USER_TABLE_SOURCE, UserTable
from fitscope.tables import Table

MAX_LIGHT_ROWS = 5000
MAX_LIGHT_COLUMNS = 150  # after one-hot and polynomial expansion
MAX_LIGHT_WEIGHTS = 600  # columns × classes, the side of a Hessian
MAX_LIGHT_CELLS = 1_000_000  # rows × columns or classes, over all edits
MAX_LIGHT_STEP_COST = 30_000_000  # in the units of Model.estimate_cost
MAX_LIGHT_SCENE_ROWS = 30_000  # over all edits
MAX_LIGHT_SCENE_COLUMNS = 30

# Malformed input counts as light, because validation rejects it quickly.
_MALFORMED_INPUT_ERRORS = (AttributeError, LookupError, OverflowError, TypeError, ValueError)


class Shape(NamedTuple):
    rows: int
    columns: int
    classes: int


def is_heavy_experiment(experiment: Any, later_edits: Sequence[Mapping[str, Any]] = ()) -> bool:
    """Return whether the unvalidated `experiment` should go directly to a worker process."""
    try:
        model = find_model(experiment["model"])
        parts = [experiment, *experiment.get("edits", []), *later_edits]
    except _MALFORMED_INPUT_ERRORS:
        return False
    shapes = [_estimate_shape(part) for part in parts]
    rows, columns, classes = map(max, zip(*shapes, strict=True))
    degree = max(_get_count_param(part, "degree") for part in parts)
    terms = comb(columns + degree, min(columns, degree, MAX_LIGHT_COLUMNS))
    task = model.resolve_task(experiment.get("params"))
    classes = classes if task == "classification" else 1
    cluster_count = (
        max(_get_count_param(part, "k") for part in parts) if task == "clustering" else 1
    )
    return (
        rows > MAX_LIGHT_ROWS
        or terms > MAX_LIGHT_COLUMNS
        or terms * classes > MAX_LIGHT_WEIGHTS
        or rows * max(terms, classes, cluster_count) * len(parts) > MAX_LIGHT_CELLS
        or any(
            model.estimate_cost(rows, columns, _get_params(part)) > MAX_LIGHT_STEP_COST
            for part in parts
        )
    )


def is_heavy_table_training(
    table: Table, experiment: dict[str, Any], features: list[str] | None, target: str | None
) -> bool:
    """`is_heavy_experiment` for the arguments of `make_table_training`."""
    task = find_model(experiment["model"]).resolve_task(experiment.get("params"))
    data = table.select(features, target, task).data
    labels = None if data["y"] is None else data["y"].tolist()
    return is_heavy_experiment(experiment | {"data": {"X": data["X"].tolist(), "y": labels}})


def is_heavy_prediction(fitted: Any, X: Any) -> bool:
    """Estimate the cost as rows × model numbers, at two or more bytes of JSON per number."""
    try:
        return len(X) * len(dump_json(fitted)) > 2 * MAX_LIGHT_CELLS
    except _MALFORMED_INPUT_ERRORS:
        return False


def is_heavy_scene(state: LessonState, user_table: UserTable | None) -> bool:
    """Return whether `state` needs a scene worker. Each edit copies, and may refit, all rows."""
    rows = _coerce_count(state.options.get("n", 300))
    if state.source == USER_TABLE_SOURCE:
        try:
            rows, columns = _estimate_selection_shape(state.options, user_table)
        except _MALFORMED_INPUT_ERRORS:
            return False
        if columns > MAX_LIGHT_SCENE_COLUMNS:
            return True
    rows += len(state.rows) + sum(len(edit.rows) for edit in state.edits)
    return rows > MAX_LIGHT_ROWS or rows * (1 + len(state.edits)) > MAX_LIGHT_SCENE_ROWS


def _estimate_selection_shape(
    selection: dict[str, Any], user_table: UserTable | None
) -> tuple[int, int]:
    inline_table = selection.get("table")
    table = (
        user_table.table if user_table and inline_table is None else Table.from_json(inline_table)
    )
    if len(table) > MAX_LIGHT_ROWS or len(selection["features"]) > MAX_LIGHT_SCENE_COLUMNS:
        return len(table), len(selection["features"])
    categories = selection.get("categories", [])
    return len(table), sum(
        column.distinct_count if column.type == "text" or key in categories else 1
        for key, column in ((key, table.get_column(key)) for key in selection["features"])
    )


def _coerce_count(value: Any) -> int:
    """Coerce `value` as validation would, clamped to [1, 10**7] so that arithmetic stays fast."""
    try:
        return int(min(max(float(value), 1), 10**7))
    except _MALFORMED_INPUT_ERRORS:
        return 1


def _get_params(part: Any) -> Mapping[str, Any]:
    params = part.get("params") if isinstance(part, Mapping) else None
    return params if isinstance(params, Mapping) else {}


def _get_count_param(part: Any, name: str) -> int:
    params = _get_params(part)
    if name == "k" and isinstance(centroids := params.get("init"), list):
        return len(centroids)  # a list of initial centroids sets k too
    return _coerce_count(params.get(name))


def _estimate_shape(part: Any) -> Shape:
    try:
        data = part["data"]
        if "dataset" in data:
            default_shape = _get_default_shape(data["dataset"])
            if data.get("features"):  # bundled text columns have at most three categories
                default_shape = default_shape._replace(columns=3 * len(data["features"]))
            defaults = zip(("n", "dimensions", "classes"), default_shape, strict=True)
            return Shape(*(_coerce_count(data.get(name) or default) for name, default in defaults))
        rows = data["X"]
        if set(map(type, rows)) != {list}:
            rows = [row if isinstance(row, list) else [row] for row in rows]
        return Shape(
            len(rows), len(rows[0]) + _count_categories(rows), _count_classes(data.get("y") or [])
        )
    except _MALFORMED_INPUT_ERRORS:
        return Shape(0, 0, 0)


def _count_categories(rows: list[list[Any]]) -> int:
    if str not in set(map(type, chain.from_iterable(rows))):
        return 0
    return len({(j, cell) for row in rows for j, cell in enumerate(row) if isinstance(cell, str)})


def _count_classes(labels: list[Any]) -> int:
    try:
        return len(set(labels))
    except TypeError:  # each label is wrapped in a list
        return len(set(map(str, labels)))


@cache
def _get_default_shape(name: str) -> Shape:
    X = load_dataset({"dataset": name}, DATASETS[name].tasks[0], 0)["X"]
    return Shape(len(X), len(X[0]), 4)
