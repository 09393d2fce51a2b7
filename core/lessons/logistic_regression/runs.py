"""The logistic regression lesson's controls, its runs, and a cursor into one of them."""

from functools import cached_property
from math import comb
from typing import Any, Literal

import numpy as np

from fitscope.arrays import Floats
from fitscope.models.linear.state import LinearState
from fitscope.models.logistic_regression import LogisticRegression, LogisticRegressionParams
from fitscope.scene import Axis, Controls, EditedTrack, Moves, Setup, Track, TrackCursor, control
from fitscope.text import Message, Messages

MAX_OPERATIONS = 1.5e8  # of one run, so that a large table is still drawn in about a second
TICK_RATE = 18  # a second
ANY_MODEL = {"view": ("fit", "line", "growth")}

messages = Messages("logistic-regression")


class Settings(Controls):
    view: Literal["fit", "losses", "line", "growth"] = control("fit", change="restart")
    learning_rate: float = control(1.0, change="live", ge=1e-5, le=100, log=True)
    standardize: bool = control(True, change="restart")
    degree: int = control(1, change="restart", when=ANY_MODEL, ge=1, le=6)
    penalty: Literal["none", "l2"] = control("none", change="live", when=ANY_MODEL)
    lam: float = control(
        0.02, change="live", when={"penalty": ("l2",), **ANY_MODEL}, ge=1e-4, le=100, log=True
    )
    relief: bool = control(False, change="view", when={"view": ("losses",)})
    max_steps: int = control(300, place="more", ge=1, le=10_000, log=True)
    start_w: float = control(0.0, place="more", ge=-100, le=100, step=0.1)
    start_w2: float = control(0.0, place="more", ge=-100, le=100, step=0.1)
    start_b: float = control(0.0, place="more", ge=-100, le=100, step=0.1)
    row: int | None = control(None, change="view", place="hidden")


def get_next_sampled_step(step: int) -> int:
    """Every step at first, then 32 each time the count doubles: late steps change little."""
    stride = 1 << max(step.bit_length() - 6, 0)
    return (step // stride + 1) * stride


def compute_weight_norm(weights: Floats) -> Any:
    """‖w‖, without the intercept."""
    return np.linalg.norm(weights[..., :-1], axis=-1)[()]


class LogisticRun(EditedTrack[LinearState]):
    """Batch descent through the learner's edits. `fixed` parameters override the controls."""

    def __init__(self, setup: Setup[Settings], **fixed: Any) -> None:
        data, controls = setup.data, setup.controls
        degree = fixed.get("degree", controls.degree)
        weight_count = comb(data.d + degree, degree)
        self.has_two_weights = weight_count == 2
        step_cost = data.n * (6 + weight_count / 8)
        steps = min(controls.max_steps, max(10, int(MAX_OPERATIONS / step_cost)))
        self.notes = [messages("notes.shortened", steps=steps)] * (steps < controls.max_steps)
        # With `tol` 0 no run stops early, so that compared runs stay in step through an edit.
        defaults = {"solver": "batch", "tol": 0, "max_steps": steps, "degree": degree}
        start = np.zeros(weight_count)
        start[:2], start[-1] = (controls.start_w, controls.start_w2), controls.start_b
        if start.any():
            defaults["init"] = start.tolist()
        # A model moved at step 0, as in some stored links, overrides the start controls.
        self.is_start_overridden = self.has_two_weights and "model" in setup.moment(0).moves

        def make_params(edited: Settings) -> dict[str, Any]:
            penalty = edited.pick("penalty", "lam") if edited.penalty == "l2" else {}
            params = controls.pick("standardize") | edited.pick("learning_rate", "penalty")
            return defaults | params | penalty | fixed

        def move(moves: Moves, _: LinearState) -> dict[str, Any]:
            return {"weights": moves["model"]} if self.has_two_weights and "model" in moves else {}

        track = setup.run("logistic_regression", make_params, move, sampling=get_next_sampled_step)
        super().__init__(setup, track)
        # An edit at step 0 replaces the states before it in every curve.
        self._drawn_indices = np.maximum(np.arange(len(track.states)), self.find_index(0))
        self.weights = track.get_series("weights")[self._drawn_indices]
        self.segments = [self.get_cursor(self._drawn_indices.item(i)) for i in self.segment_starts]
        self._newton_tracks: dict[int, Track[LinearState]] = {}

    def seek(self, position: int) -> RunCursor:
        return RunCursor(self, self.find_index(position), position)

    def get_cursor(self, index: int) -> RunCursor:
        return RunCursor(self, index, self.positions[index])

    @property
    def inactive_controls(self) -> list[str]:
        if self.is_start_overridden:
            return ["start_w", "start_w2", "start_b"]
        return ["start_w2"] if self.has_two_weights else []

    @cached_property
    def cursors(self) -> list[RunCursor]:
        return [self.get_cursor(index) for index in self._drawn_indices.tolist()]

    @cached_property
    def data_losses(self) -> Floats:
        """The mean loss of each state, without the penalty."""
        losses = self.map_segments(
            lambda model, w: model.objective.compute_mean_loss(w), self.weights
        )
        return losses[self._drawn_indices]

    def make_step_axis(self) -> Axis:
        last_step = max(self.track.last.step, 1)
        return Axis(messages("axes.step"), (-0.03 * last_step, 1.04 * last_step))

    def run_newton(self, cursor: RunCursor) -> Track[LinearState]:
        """Newton's method on the objective of the cursor's segment."""
        if cursor.segment_index not in self._newton_tracks:
            model = cursor.model
            params = model.params.model_dump(include={"degree", "penalty", "lam", "standardize"})
            # Given the previous model, the new one keeps the run's scaling.
            exact = LogisticRegression(model.data, LogisticRegressionParams(**params), 0, model)
            self._newton_tracks[cursor.segment_index] = Track(exact)
        return self._newton_tracks[cursor.segment_index]


class RunCursor(TrackCursor[LinearState]):
    run: LogisticRun
    model: LogisticRegression

    @cached_property
    def scores(self) -> Floats:
        return self.model.objective.compute_scores(self.state.weights)

    @cached_property
    def gradient(self) -> Floats:
        return self.model.objective.compute_gradient(self.state.weights)

    @property
    def feature_symbol(self) -> str:
        return "z" if self.model.params.standardize else "x"

    @property
    def mistake_count(self) -> int:
        return int(np.count_nonzero((self.scores >= 0) != self.data.y))

    @property
    def is_last(self) -> bool:
        return self.index == len(self.run.track.states) - 1

    @property
    def optimum(self) -> LinearState | None:
        """The result of Newton's method, if there is a finite optimum."""
        track = self.run.run_newton(self)
        return track.last if track.outcome.status == "converged" else None

    def describe_end(self) -> Message:
        """Only for a state at which the run has stopped."""
        state, (status, message) = self.state, self.run.outcomes[self.index]
        if status == "separated":
            key = "end.separable" if self.mistake_count else "end.separated"
            key = key if message.key == "logistic.separated" else "end.partly_separated"
            norm = compute_weight_norm(state.weights)
            return messages(key, step=state.step, norm=norm, wrong=self.mistake_count)
        if status == "diverged":
            return messages("end.diverged", step=state.step, rate=self.model.rate)
        if status == "timeout" or (optimum := self.optimum) is None:
            return message
        segment_start = self.run.segment_starts[self.segment_index]
        recent_states = self.run.track.states[segment_start : self.index + 1][-8:]
        has_risen = state.loss > min(recent.loss for recent in recent_states)
        has_turned = state.gradient is not None and state.gradient @ self.gradient < 0
        if state.loss - optimum.loss < 1e-4:
            key = "end.arrived"
        elif has_risen or has_turned:
            key = "end.swinging"
        else:
            key = "end.short" if self.model.params.standardize else "end.short_unscaled"
        return messages(key, step=state.step, loss=state.loss, best=optimum.loss)
