"""The perceptron's runs, and a cursor at one position of a run."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from fitscope.arrays import Bools, Floats, Ints
from fitscope.data.training_data import Column
from fitscope.models.perceptron.model import Perceptron, PerceptronState
from fitscope.scene import Controls, EditedTrack, Moment, Moves, Sample, Setup, TrackCursor, control
from fitscope.scene.row_draws import get_shuffled_order
from fitscope.text import Message, Messages

from .margin import Margin, compute_max_margin

SHUFFLED_RUN_COLORS = (2, 3, 6)  # 0 and 1 are the classes' colors

text = Messages("perceptron")


class Settings(Controls):
    order: Literal["given", "shuffled", "compare"] = control("given")
    product: bool = control(False, change="restart")
    pocket: bool = control(False, change="live")
    view: Literal["geometry", "bound"] = control("geometry")
    along: Literal["updates", "intercept"] = control("updates", change="view")
    learning_rate: float = control(1.0, change="live", place="more", ge=1e-4, le=100, log=True)
    max_steps: int = control(60, place="more", ge=1, le=1000, log=True)
    start_w: float = control(0.0, change="restart", place="more", ge=-100, le=100, step=0.1)
    start_w2: float = control(0.0, change="restart", place="more", ge=-100, le=100, step=0.1)
    start_b: float = control(0.0, change="restart", place="more", ge=-100, le=100, step=0.1)


@dataclass
class Run(EditedTrack[PerceptronState]):
    # For each segment, the sample's index of each of the model's rows; None if they are the same.
    row_orders: list[Ints] | None = None

    @cached_property
    def weights(self) -> Floats:
        """(states, m + 1), with b last."""
        return self.track.get_series("weights")[:, 0]

    @cached_property
    def series(self) -> dict[str, Floats]:
        """Each state's "mistakes" and "criterion"."""
        models: list[Perceptron] = self.track.models
        values = [
            (model.mistakes(state.weights)[0], model.criterion(state.weights))
            for model, state in zip(models, self.track.states, strict=True)
        ]
        return dict(zip(("mistakes", "criterion"), np.array(values, float).T.copy(), strict=True))

    @cached_property
    def repeats(self) -> dict[int, int]:
        """For the index of each state that repeats one of its segment, that one's step."""
        previous_steps: dict[tuple[int, bytes, int], int] = {}
        repeats = {}
        for i, state in enumerate(self.track.states):
            key = int(self.segment_indices[i]), state.weights.tobytes(), int(state.cursors[0])
            if key in previous_steps:
                repeats[i] = previous_steps[key]
            previous_steps[key] = state.step
        return repeats

    @cached_property
    def margin(self) -> Margin | None:
        model: Perceptron = self.track.models[0]
        return compute_max_margin(model.X * model.signs.T)

    @cached_property
    def unedited_state_count(self) -> int:
        """How many states meet the bound's premises: a zero start, one η and the same rows."""
        first, *edits = self.setup.moments
        rate = first.controls.learning_rate
        for start, edit in zip(self.segment_starts[1:], edits, strict=False):
            if edit.moves or edit.sample is not first.sample or edit.controls.learning_rate != rate:
                return start
        return len(self.track.states)


class Cursor(TrackCursor[PerceptronState]):
    run: Run

    def __init__(self, run: Run, position: int) -> None:
        super().__init__(run, run.find_index(position), position)
        self.weights: Floats = run.weights[self.index]
        self.mistake_count = int(run.series["mistakes"][self.index])
        self.row = self.next_state.row if self.next_state else None  # of the next update
        if self.row is not None and run.row_orders:
            self.row = int(run.row_orders[self.segment_index][self.row])

    @property
    def margin(self) -> Margin | None:
        """None unless the convergence bound applies to this state."""
        return self.run.margin if self.index < self.run.unedited_state_count else None

    @cached_property
    def signs(self) -> Floats:
        return np.where(self.data.y, 1.0, -1.0)

    @cached_property
    def scores(self) -> Floats:
        return np.asarray(self.data.X @ self.weights[:-1] + self.weights[-1])

    @cached_property
    def is_mistake(self) -> Bools:
        """The engine's count decides rows that are within rounding error of the boundary."""
        count, mask = self.mistake_count, np.zeros(len(self.signs), dtype=np.bool_)
        mask[np.argpartition(self.signs * self.scores, count - 1)[:count]] = True
        return mask


def get_product_label(setup: Setup[Settings]) -> Message:
    return text("product", first=setup.get_column_label(0), second=setup.get_column_label(1))


def make_runs(setup: Setup[Settings]) -> tuple[Run, list[Run]]:
    """The narrated run, and the shuffled runs to which it is compared."""
    controls = setup.controls
    if controls.product:
        setup = _append_product_column(setup)
    if controls.start_w or controls.start_w2 or controls.start_b:
        # The engine starts from zero, so any other start is a move at step 0.
        moves = {"w": (controls.start_w, controls.start_w2), "start_b": (controls.start_b, 0.0)}
        first, *edits = setup.moments
        setup = replace(setup, moments=[first, Moment(0, controls, first.sample, moves), *edits])
    seeds = [(setup.seed + k) % 2**32 for k in (1, 2, 3)] if controls.order == "compare" else []
    shuffled_runs = [_make_run(replace(setup, seed=seed), shuffle=True) for seed in seeds]
    return _make_run(setup, shuffle=controls.order == "shuffled"), shuffled_runs


def _make_run(setup: Setup[Settings], shuffle: bool) -> Run:
    model_setup, row_orders, source = setup, None, setup.original
    if shuffle and not all(np.array_equal(m.sample.ids, source.ids) for m in setup.moments):
        # The engine would draw a new order for a new row count, so it gets preordered rows.
        samples = [moment.sample for moment in setup.moments]
        row_orders = [get_shuffled_order(s.ids, source.data.n, setup.seed) for s in samples]
        moments = [
            replace(moment, sample=Sample(sample.data.select_rows(order), sample.ids[order]))
            for moment, sample, order in zip(setup.moments, samples, row_orders, strict=True)
        ]
        model_setup, shuffle = replace(setup, moments=moments), False

    def make_params(controls: Settings) -> dict[str, Any]:
        return controls.pick("learning_rate", "pocket", "max_steps") | {"shuffle": shuffle}

    def make_move(moves: Moves, state: PerceptronState) -> dict[str, Any]:
        coef, intercept = state.coef.copy(), float(state.intercept)
        coef[:2] = moves.get("w", coef[:2])
        if "start_b" in moves:
            intercept = moves["start_b"][0]
        if "boundary" in moves:
            intercept = -float(coef @ np.append(moves["boundary"], setup.data.X[:, 2:].mean(0)))
        return {"coef": coef.tolist(), "intercept": intercept}

    return Run(setup, model_setup.run("perceptron", make_params, make_move), "step", row_orders)


def _append_product_column(setup: Setup[Settings]) -> Setup[Settings]:
    """Appends the first column times the second. Moments that share a sample still do."""
    name = " × ".join(setup.data.features[:2])
    samples = {id(moment.sample): moment.sample for moment in setup.moments}
    for key, sample in samples.items():
        data = sample.data
        X = np.column_stack((data.X, data.X[:, 0] * data.X[:, 1]))
        features, columns = (*data.features, name), (*data.columns, Column(name=name))
        samples[key] = Sample(replace(data, X=X, features=features, columns=columns), sample.ids)
    moments = [replace(moment, sample=samples[id(moment.sample)]) for moment in setup.moments]
    return replace(setup, moments=moments)
