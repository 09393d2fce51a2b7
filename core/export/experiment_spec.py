"""Convert a snapshot to the experiment that reproduces it, for any model."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fitscope.arrays import to_json_value
from fitscope.data.training_data import Data, Label, Task
from fitscope.engine.model import Model
from fitscope.errors import InputError
from fitscope.scene import Snapshot
from fitscope.scene.user_table import make_data_from_rows
from fitscope.text import Message

from .rows import Columns, decode_columns, decode_targets, get_encoded_columns, transpose_columns

AnyModel = Model[Any, Any]


class ExperimentSpec(NamedTuple):
    experiment: dict[str, Any]  # as POST /api/train takes it
    notes: list[Message]
    fitted_names: list[str]  # the fields of the model's `fitted`
    # The model on screen and its rows, if training cannot stop there: {"fitted", "X"} as POST
    # /api/predict takes them. `experiment` is then the whole run.
    prediction: dict[str, Any] | None
    scored_rows: dict[str, dict[str, Any]]  # {"X", "y"} of each subset that is scored, not trained


def make_experiment_spec(snapshot: Snapshot) -> ExperimentSpec:
    track = snapshot.track
    is_reachable = _is_reachable(snapshot)
    end_snapshot = snapshot if is_reachable else Snapshot(track)
    as_text = all(map(_is_text_round_trip_exact, dict.fromkeys(track.models)))
    scored_rows = get_scored_rows(snapshot, as_text)
    if any(
        rows["features"] != decode_columns(track.models[0].data)[0] for rows in scored_rows.values()
    ):
        as_text, scored_rows = False, get_scored_rows(snapshot, as_text=False)
    initial_model = track.models[0]
    if (
        not as_text
        and initial_model.text_coding == "codes"
        and any(_get_categorical_mask(initial_model.data))
    ):
        raise InputError("what", Message("own_data.no_script"))
    experiment = {
        "model": initial_model.name,
        "params": _dump_active_params(initial_model),
        "seed": initial_model.seed,
        "data": dump_rows(initial_model.data, initial_model.task, as_text),
    }
    if edits := _make_edits(end_snapshot, as_text):
        experiment["edits"] = edits
    notes = [*snapshot.notes, *make_class_notes(initial_model.data)]
    if edits or not end_snapshot.is_final or track.outcome.status == "timeout":
        experiment["params"]["max_steps"] = max(
            end_snapshot.state.step, _get_min_steps(initial_model) or 0
        )
    if not end_snapshot.is_final:
        notes.append(Message("scripts.stopped", step=end_snapshot.state.step, last=track.last.step))
    fitted, prediction = dump_fitted(snapshot), None
    if not is_reachable:
        if not as_text:
            fitted["columns"] = _make_coded_columns(initial_model.data)
        if initial_model.data.classes:
            fitted["classes"] = list(_get_export_labels(initial_model.data))
        rows = dump_rows(snapshot.model.data, initial_model.task, as_text)
        prediction = {"fitted": fitted, "X": rows["X"]}
    return ExperimentSpec(experiment, notes, list(fitted), prediction, scored_rows)


def dump_fitted(snapshot: Snapshot) -> dict[str, Any]:
    """The model as JSON. Like the data file, it has 0/1 columns in place of text if a row lies
    between two categories."""
    fitted, data = to_json_value(snapshot.fitted.model_dump(exclude_none=True)), snapshot.model.data
    if any(_get_categorical_mask(data)) and decode_columns(data)[0] != [
        column.name for column in data.columns
    ]:
        fitted["columns"] = _make_coded_columns(data)
    return dict(fitted)


def _make_coded_columns(data: Data) -> list[dict[str, str]]:
    return [{"name": name} for name in data.features]


def get_scored_rows(snapshot: Snapshot, as_text: bool) -> dict[str, dict[str, Any]]:
    """The validation and held-out rows, with the model's features."""
    if snapshot.data is None:
        return {}
    X = snapshot.data.X if snapshot.model_X is None else snapshot.model_X
    data = replace(snapshot.model.data, X=X, y=snapshot.data.y)
    return {
        subset: dump_rows(part, snapshot.model.task, as_text)
        for subset, rows in snapshot.subsets.items()
        if subset in ("validation", "held_out") and (part := data.select_rows(rows)).n
    }


def _get_min_steps(model: AnyModel) -> int | None:
    """The minimum valid `max_steps`, or None if that parameter cannot stop `model`."""
    field = model.params_type.model_fields.get("max_steps")
    if field is None or model.params.find_disabling_param("max_steps"):
        return None
    return next(int(bound.ge) for bound in field.metadata if hasattr(bound, "ge"))


def _is_reachable(snapshot: Snapshot) -> bool:
    """Whether training can end at the snapshot's state."""
    if snapshot.is_final or snapshot.override:
        return snapshot.is_final
    min_steps = _get_min_steps(snapshot.model)
    return min_steps is not None and snapshot.state.step >= min_steps


def _make_edits(snapshot: Snapshot, as_text: bool) -> list[dict[str, Any]]:
    """The edits that precede the snapshot's state."""
    track, edits = snapshot.track, []
    # The state after each edit is the first that a new model makes.
    indices = [
        i for i in range(1, snapshot.state_count) if track.models[i] is not track.models[i - 1]
    ]
    for edit, i in zip(track.edits, indices, strict=False):
        before, after = track.models[i - 1], track.models[i]
        old, new = _dump_active_params(before), _dump_active_params(after)
        is_data_unchanged = all(
            np.array_equal(getattr(before.data, a), getattr(after.data, a)) for a in "Xy"
        )
        changed_names = [name for name in new if name not in old or new[name] != old[name]]
        parts = {
            "params": {name: new[name] for name in changed_names if name != "max_steps"},
            "move": to_json_value(
                dict(edit.move(track.states[i - 1]) if callable(edit.move) else edit.move)
            ),
            "data": None if is_data_unchanged else dump_rows(after.data, after.task, as_text),
        }
        step = track.states[i].step  # less than `edit.step` if the run had already ended
        edits.append({"step": step} | {name: part for name, part in parts.items() if part})
    return edits


def _dump_active_params(model: AnyModel) -> dict[str, Any]:
    """Return the parameters that were set explicitly and are not disabled."""
    provided = to_json_value(model.params.model_dump(exclude_unset=True))
    return {
        name: value
        for name, value in provided.items()
        if not model.params.find_disabling_param(name)
    }


def dump_rows(data: Data, task: Task, as_text: bool) -> dict[str, Any]:
    table: tuple[list[str], Columns] = (
        decode_columns(data) if as_text else get_encoded_columns(data)
    )
    rows = {"features": table[0], "X": transpose_columns(table[1])}
    if task == "clustering":
        return rows
    return rows | {"target": data.target, "y": decode_targets(data, _get_export_labels(data))}


def _get_export_labels(data: Data) -> tuple[Label, ...]:
    """Return the classes, or their indices if selecting a positive class left them unsorted:
    training would sort them again."""
    is_sorted = list(data.classes) == sorted(data.classes)
    return data.classes if is_sorted else tuple(range(len(data.classes)))


def make_class_notes(data: Data) -> list[Message]:
    if _get_export_labels(data) is data.classes or not data.classes:
        return []
    names = [f"{k} = {label!r}" for k, label in enumerate(data.classes)]
    return [Message("own_data.script.classes", names=names)]


def _get_categorical_mask(data: Data) -> list[bool]:
    return [bool(column.categories) for column in data.columns]


def _is_text_round_trip_exact(model: AnyModel) -> bool:
    """Whether decoding the data to text and encoding it again gives the model the same X."""
    data = model.data
    if not any(_get_categorical_mask(data)):
        return tuple(column.name for column in data.columns) == data.features
    try:
        reencoded = make_data_from_rows(
            dump_rows(data, "clustering", as_text=True), "clustering", model.text_coding
        )
    except InputError:
        return False
    if model.text_coding == "codes":
        return _get_categorical_mask(reencoded) == _get_categorical_mask(data)
    return reencoded.features == data.features and np.array_equal(reencoded.X, data.X)
