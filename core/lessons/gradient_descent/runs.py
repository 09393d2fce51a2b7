"""The compared runs of gradient descent, and a cursor into one of them."""

from itertools import pairwise
from typing import Any

import numpy as np

from fitscope.arrays import Floats
from fitscope.engine.driver import sample_every_step
from fitscope.models.linear.state import LinearState
from fitscope.scene import EditedTrack, Moves, Setup, Text, TrackCursor
from fitscope.text import Message

from .settings import OPTIMIZERS, PLANE, RATE_FACTORS, STEP_LENGTH_OPTIMIZERS, Settings, messages


class DescentRun(EditedTrack[LinearState]):
    def __init__(self, setup: Setup[Settings], name: str, color: int, start: Floats) -> None:
        controls, n = setup.controls, setup.data.n
        max_steps, edit_steps = controls.run_length, {m.at: m.at for m in setup.moments}
        if controls.is_by_samples:
            batch_size = {"sgd": 1, "minibatch": controls.batch_size}.get(name)
            (epoch_count, remainder), size = divmod(controls.run_length, n), batch_size or n
            max_steps = max(1, epoch_count * -(-n // size) + remainder // size)
            edit_steps = _count_steps_at_edits(setup, batch_size, max_steps)
        # With tol 0 a run continues at the optimum, so that it can respond to a later edit.
        fixed: dict[str, Any] = {"init": start.tolist(), "max_steps": max_steps, "tol": 0}
        model = "linear_regression"
        if setup.data.classes:  # a sigmoid under the same squared loss makes J non-convex
            model, fixed["loss"] = "logistic_regression", "squared"
        track = setup.run(
            model,
            lambda c: c.make_params(name) | fixed,
            _apply_moves,
            edit_steps.__getitem__,
            sample_every_step,
        )
        super().__init__(setup, track, "samples_seen" if controls.is_by_samples else "step")
        self.name, self.color = name, color
        self.width = 2.0 if color else 3.2  # the first line stays visible under one that covers it
        self.weights = np.array([state.weights for state in track.states])
        # J on all the rows, whatever the batch.
        self.losses = self.map_segments(
            lambda model, w: model.objective.compute_value(w), self.weights
        )
        self.labels = [_make_label(name, track.models[i].params) for i in self.segment_starts]

    def seek(self, position: int) -> RunCursor:
        return RunCursor(self, self.find_index(position), position)

    def get_cursor(self, index: int) -> RunCursor:
        return RunCursor(self, index, self.positions[index])


class RunCursor(TrackCursor[LinearState]):
    run: DescentRun

    @property
    def weights(self) -> Floats:
        return self.state.weights

    @property
    def loss(self) -> float:
        return self.run.losses.item(self.index)

    @property
    def segment_losses(self) -> Floats:
        """J from the latest edit to this state."""
        return self.run.losses[self.run.segment_starts[self.segment_index] : self.index + 1]

    @property
    def label(self) -> Text:
        return self.run.labels[self.segment_index]

    @property
    def rate_limit(self) -> float:
        return float(2 / self.model.lipschitz)

    @property
    def has_rate_limit(self) -> bool:
        """Whether 2/L is a sharp limit: for plain batch least squares at a constant rate."""
        params = self.model.params
        is_plain = params.optimizer == "plain" and params.schedule == "constant"
        return is_plain and not self.model.descent.is_stochastic and not self.data.classes


def _make_label(run_name: str, params: Any) -> Text:
    if run_name in RATE_FACTORS:
        symbol = "η" if params.optimizer in STEP_LENGTH_OPTIMIZERS else "α"
        return messages("rate_is", symbol=symbol, rate=params.learning_rate)
    if run_name in OPTIMIZERS:
        return Message(f"controls.optimizer.options.{run_name}")
    return Message(f"controls.solver.options.{params.solver}")


def _apply_moves(moves: Moves, state: LinearState) -> dict[str, Any]:
    weights = state.weights.copy()
    weights[PLANE] = moves.get("weights", weights[PLANE])
    return {"weights": weights.tolist()}


def _count_steps_at_edits(
    setup: Setup[Settings], batch_size: int | None, max_steps: int
) -> dict[int, int]:
    """The number of completed steps, by each edit's count of samples."""
    steps, step, samples_seen, epoch_offset = {}, 0, 0, 0
    for previous, edit in pairwise(setup.moments):
        n = previous.sample.data.n
        for _ in range(max_steps):
            row_count = min(batch_size or n, n - epoch_offset)
            if samples_seen + row_count > edit.at:
                break
            step, samples_seen = step + 1, samples_seen + row_count
            epoch_offset = (epoch_offset + row_count) % n
        steps[edit.at] = step
        epoch_offset = epoch_offset if edit.sample.data.n == n else 0
    return steps
