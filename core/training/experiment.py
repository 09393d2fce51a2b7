"""An experiment: the inputs that determine a run, whether from Python, REST or the socket."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from pydantic import Field

from fitscope.arrays import to_json_value
from fitscope.compiled import compiling, get_compile_delay
from fitscope.data.encoding import make_data
from fitscope.data.splitting import held_out
from fitscope.data.training_data import Data, Task, TextCoding
from fitscope.datasets import load_dataset
from fitscope.engine.driver import Edit, Run
from fitscope.errors import InputError, TooLargeError, validate
from fitscope.limits import MAX_EDITS, MAX_HISTORY_NUMBERS
from fitscope.models.registry import find_model
from fitscope.params import StrictModel
from fitscope.text import Message

from .prediction import serialize_notes
from .result import Result


class Rows(StrictModel):
    """Data sent as it is."""

    X: Any = Field(description="One list of numbers for each row. A flat list is one column.")
    y: Any = Field(None, description="One target or class label for each row.")
    features: list[str] | None = Field(
        None, description="Names for X's columns. Named text columns are one-hot encoded."
    )
    target: str | None = Field(None, description="A name for y.")


class EditSpec(StrictModel):
    """A change in mid-run."""

    step: int = Field(ge=0, description="The step after which the change applies.")
    params: dict[str, Any] = Field(
        default_factory=dict, description="Parameters that change. `max_steps` counts from step 0."
    )
    move: dict[str, Any] = Field(
        default_factory=dict, description="New `coef` and `intercept`, or new `centroids`."
    )
    data: dict[str, Any] | None = Field(None, description="The data from here on.")


class Experiment(StrictModel):
    model: str = Field(description="A name from /api/models.")
    params: dict[str, Any] = Field(default_factory=dict, description="The model's parameters.")
    data: dict[str, Any] = Field(description='{"X", "y"}, or {"dataset"} with its options.')
    seed: int = Field(0, ge=0, lt=2**32, description="Decides every random choice.")
    history: bool = Field(False, description="Whether the result holds the frames.")
    test_fraction: float = Field(0, ge=0, lt=1, description="The share of rows held out.")
    edits: list[EditSpec] = Field(default_factory=list, max_length=MAX_EDITS)


class Training:
    """A validated experiment, ready to be iterated, streamed or run to completion."""

    def __init__(self, experiment: object) -> None:
        self.experiment = spec = validate(Experiment, experiment)
        model = find_model(spec.model)
        params = validate(model.params_type, _normalize_params(spec.params), "params")
        if spec.test_fraction and not model.fitted_type.is_applicable_to_new_rows():
            raise InputError("test_fraction", Message("run.no_predict", model=model.name))
        load_options = model.resolve_task(spec.params), model.text_coding, spec.seed
        data = _load_data(spec.data, *load_options)
        self.test_data: Data | None = None
        if spec.test_fraction:
            is_test = held_out(data, spec.test_fraction, spec.seed)
            data, self.test_data = data.select_rows(~is_test), data.select_rows(is_test)
        if any(first.step > second.step for first, second in pairwise(spec.edits)):
            raise InputError("edits", Message("run.edit_order"))
        if self.test_data and any(edit.data for edit in spec.edits):
            raise InputError("edits.data", Message("run.edit_split"))
        edits = [
            Edit(
                edit.step,
                edit.params,
                edit.move,
                _load_data(edit.data, *load_options) if edit.data else None,
                restarts_step_limit=False,
            )
            for edit in spec.edits
        ]
        self.notes = params.make_unused_param_notes()
        self.run = Run(model(data, params, spec.seed), edits)

    def iterate_frames(self) -> Iterator[dict[str, Any]]:
        for state in self.run.iterate_states():
            common = {"step": state.step, "phase": state.phase, "samples_seen": state.samples_seen}
            yield common | to_json_value(self.run.model.make_frame(state))

    def finish(self) -> Result:
        """Run from start to end."""
        with compiling(after=get_compile_delay(self.run.model.data.n)):
            return self._run_to_completion()

    def _run_to_completion(self) -> Result:
        if not self.experiment.history:
            self.run.finish()
            return self.make_result()
        history, number_count = [], 0
        for frame in self.iterate_frames():
            history.append(frame)
            number_count += _count_numbers(frame)
            if number_count > MAX_HISTORY_NUMBERS:
                raise TooLargeError("history", Message("run.history", limit=MAX_HISTORY_NUMBERS))
        return self.make_result(history)

    def make_result(self, history: list[dict[str, Any]] | None = None) -> Result:
        """The result, once `iterate_frames` has been iterated to its end."""
        model, state = self.run.model, self.run.state
        fitted = model.make_fitted(state)
        metrics = to_json_value(model.compute_metrics(state, fitted))
        test_metrics = (
            to_json_value(model.score(fitted, self.test_data)) if self.test_data else None
        )
        status, message = self.run.outcome
        return Result(
            status=status,
            code=message.key,
            message=str(message),
            steps=state.step,
            notes=serialize_notes(self.notes + model.notes),
            metrics=metrics,
            test_metrics=test_metrics,
            labels=to_json_value(model.get_labels(state)),
            history=history,
            _run=self.run,
            _fitted_model=fitted,
        )


def _load_data(source: dict[str, Any], task: Task, text_coding: TextCoding, seed: int) -> Data:
    if "dataset" in source:
        source = load_dataset(source, task, seed)
    rows = validate(Rows, source, "data")
    return make_data(rows.X, rows.y, task, text_coding, rows.features, rows.target)


def _normalize_params(params: dict[str, Any]) -> dict[str, Any]:
    """Convert arrays to lists, and non-finite floats to strings: "inf" is how JSON callers send
    infinity, and validation rejects "nan".
    """
    return {
        name: str(value)
        if isinstance(value, float) and not math.isfinite(value)
        else to_json_value(value)
        for name, value in params.items()
    }


def _count_numbers(value: Any) -> int:
    if isinstance(value, dict):
        return sum(map(_count_numbers, value.values()))
    return len(value) * _count_numbers(value[0]) if isinstance(value, list) and value else 1
