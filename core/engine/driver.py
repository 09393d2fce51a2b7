"""The loop that runs every model: it counts steps, applies edits and determines the outcome."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fitscope.data.training_data import Data
from fitscope.deadline import is_deadline_exceeded
from fitscope.errors import InputError, validate
from fitscope.text import Message

from .model import Model, Outcome, State

MAX_DENSELY_SAMPLED_STEP = 2000
MAX_STEPS_PER_DEADLINE_CHECK = 4096

# Given a step, returns the next step whose state is yielded.
StepSampler = Callable[[int], int]


def sample_every_step(step: int) -> int:
    return step + 1


def sample_logarithmically(step: int) -> int:
    """Every step up to MAX_DENSELY_SAMPLED_STEP, then 128 for each doubling of `step`."""
    stride = 1 if step < MAX_DENSELY_SAMPLED_STEP else 1 << (step.bit_length() - 8)
    return (step // stride + 1) * stride


def sample_final_step(step: int) -> int:
    return 1 << 62


@dataclass(frozen=True)
class Edit:
    """After `step`, continue with new `params`, new `data`, or the model values in `move`."""

    step: int
    params: Mapping[str, Any] = field(default_factory=dict)
    # The values, or a function that computes them from the state at `step`.
    move: Mapping[str, Any] | Callable[[Any], Mapping[str, Any]] = field(default_factory=dict)
    data: Data | None = None
    # Whether `max_steps` counts from this edit. A lesson needs that to continue a finished run.
    restarts_step_limit: bool = True


class Run[S: State]:
    """A run is a pure function of its model (with data, parameters and seed) and its edits.

    During `iterate_states`, `model` is the one that produced the latest state.
    """

    state: S
    outcome: Outcome

    def __init__(self, model: Model[Any, S], edits: Sequence[Edit] = ()) -> None:
        self.initial_model = self.model = model
        self.edits = edits
        self._limit_start_step = 0  # the step from which `max_steps` counts

    def iterate_states(self, sampling: StepSampler = sample_logarithmically) -> Iterator[S]:
        """Yield the initial, sampled and final states, and those before and after each edit."""
        self.state = self.model.start()
        yield self.state
        for edit in self.edits:
            yield from self._advance_until(sampling, edit.step)
            if is_deadline_exceeded():
                self.outcome = self._make_timeout_outcome()
                return
            self._apply_edit(edit)
            yield self.state
        yield from self._advance_until(sampling, None)

    def finish(self) -> S:
        for _ in self.iterate_states(sample_final_step):
            pass
        return self.state

    def _advance_until(self, sampling: StepSampler, edit_step: int | None) -> Generator[S]:
        max_steps = self.model.max_steps
        stop_step = (
            sample_final_step(0) if max_steps is None else self._limit_start_step + max_steps
        )
        stop_step = stop_step if edit_step is None else min(stop_step, edit_step)
        last_yielded, next_sample_step = self.state, sampling(self.state.step)
        steps = self.model.steps(
            self.state,
            lambda step: (
                min(next_sample_step, stop_step, step + MAX_STEPS_PER_DEADLINE_CHECK) - step
            ),
        )
        while True:
            if self.state.step >= stop_step:
                if edit_step is None:
                    self.outcome = self.model.get_step_limit_outcome(self.state)
                break
            if is_deadline_exceeded():
                self.outcome = self._make_timeout_outcome()
                break
            try:
                self.state = next(steps)
            except StopIteration as end:
                self.outcome = end.value
                break
            if self.state.step >= next_sample_step:
                last_yielded, next_sample_step = self.state, sampling(self.state.step)
                yield self.state
        if self.state is not last_yielded:
            yield self.state

    def _make_timeout_outcome(self) -> Outcome:
        return Outcome("timeout", Message("run.timeout", count=self.state.step))

    def _apply_edit(self, edit: Edit) -> None:
        previous = self.model
        provided = previous.params.model_dump(exclude_unset=True)
        params = validate(previous.params_type, {**provided, **edit.params}, "edits.params")
        for name in edit.params:
            if params.get_schema_extra(name, "fixed") and getattr(params, name) != getattr(
                previous.params, name
            ):
                raise InputError(f"edits.params.{name}", Message("run.fixed", name=name))
        data = edit.data or previous.data
        if (data.features, data.classes) != (previous.data.features, previous.data.classes):
            raise InputError("edits.data", Message("run.other_columns"))
        self.model = type(previous)(data, params, previous.seed, previous)
        # Default limits are per solver, so a change of solver restarts the count.
        has_new_default = (
            getattr(params, "max_steps", None) is None
            and self.model.max_steps != previous.max_steps
        )
        if edit.restarts_step_limit or has_new_default:
            self._limit_start_step = self.state.step
        elif "max_steps" in edit.params:
            self._limit_start_step = 0
        move = edit.move(self.state) if callable(edit.move) else edit.move
        self.state = self.model.resume(self.state, move).replace(phase="edit")
