"""What every view of the least-squares lesson shares: its controls, the fit and its residuals."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from fitscope.arrays import Floats, Ints
from fitscope.metrics.scores import compute_regression_metrics
from fitscope.plots.data_panel import DataPanel
from fitscope.scene import (
    Axis,
    Bars,
    Color,
    Controls,
    CursorTimeline,
    Mark,
    Metric,
    Plot,
    Rule,
    Sample,
    Segments,
    Setup,
    Snapshot,
    Table,
    Text,
    Track,
    control,
    make_model,
    make_stage_timeline,
    stack_xy,
)
from fitscope.text import Message, Messages

MAX_RESIDUALS = 400
COLUMNS = (0, "y")

messages = Messages("least-squares")
SCORE_LABELS = {name: messages(f"scores.{name}") for name in ("mse", "rmse", "mae", "r2")}


class Settings(Controls):
    view: Literal["solve", "units", "outlier", "quartet"] = control("solve", change="restart")
    squares: bool = control(True, change="view")
    factor: float = control(0.001, ge=0.001, le=1000, log=True, when={"view": ("units",)})


class Solution:
    """A sample, and the engine's least-squares solution for it."""

    def __init__(self, sample: Sample) -> None:
        self.sample, self.data = sample, sample.data
        self.model = make_model("linear_regression", self.data, {})
        self.track: Track[Any] = Track(self.model)
        self.is_singular: bool = self.model.problem.basis.rank < self.data.d
        self.means, self.mean_y = self.data.X.mean(0), float(self.data.y.mean())
        self.centered = self.data.X - self.means
        self.best = Fit(self, self.track.last.coef, self.mean_y)
        self.constant = Fit(self, np.zeros(self.data.d), self.mean_y)

    def replace_targets(self, y: Floats) -> Solution:
        """The same features with another y, for scoring a line that is already known."""
        other = copy(self)
        other.data, other.mean_y = replace(self.data, y=y), float(y.mean())
        return other

    @cached_property
    def residual_rows(self) -> Ints:
        """The indices of the rows whose residuals are drawn."""
        return self.sample.drawn_indices[:: -(-len(self.sample.drawn_indices) // MAX_RESIDUALS)]

    def snap_to_zero(self, values: Any) -> Floats:
        """`values` in y's units, with 0 in place of rounding error."""
        return np.where(np.abs(values) < 1e-10 * self.model.problem.spread, 0.0, values)

    def make_notes(self, feature_count: int = 1) -> list[Message]:
        """What a plot of `feature_count` features omits."""
        notes = [messages("notes.slice", count=self.data.d)] if self.data.d > feature_count else []
        if len(self.residual_rows) < len(self.sample.drawn_indices):
            notes.append(messages("notes.some", count=len(self.residual_rows)))
        return notes


@dataclass(frozen=True)
class Fit:
    """ŷ = height + wᵀ(x − x̄). With centered features, a large offset loses no precision."""

    solution: Solution
    w: Floats
    height: float

    @property
    def b(self) -> float:
        return float(self.solution.snap_to_zero(self.height - self.w @ self.solution.means))

    @cached_property
    def residuals(self) -> Floats:
        """r = ŷ − y."""
        solution = self.solution
        return solution.snap_to_zero(solution.centered @ self.w + (self.height - solution.data.y))

    @cached_property
    def predicted(self) -> Floats:
        return self.solution.data.y + self.residuals

    @cached_property
    def scores(self) -> dict[str, Any]:
        scores = compute_regression_metrics(self.solution.data.y, self.predicted)
        return scores | {"r2": scores["r2"] and round(scores["r2"], 12)}

    @property
    def gradient(self) -> Floats:
        """∇J, by (w; b)."""
        gradient = self.solution.model.objective.compute_gradient(np.append(self.w, self.b))
        return np.append(gradient[:-1], self.solution.snap_to_zero(self.residuals.mean()))

    @property
    def metrics(self) -> list[Metric]:
        return [Metric(name, self.scores[name], label) for name, label in SCORE_LABELS.items()]

    def make_snapshot(self) -> Snapshot:
        solution = self.solution
        if self is solution.best:
            return Snapshot(solution.track)
        move = {"coef": self.w.tolist(), "intercept": self.b}
        state = solution.model.resume(solution.track.states[0], move).replace(phase="edit")
        return Snapshot(solution.track, 0, override=state)

    def predict(self, x: float) -> float:
        """ŷ at `x` in the first feature, with any others at their means."""
        return float(self.height + self.w[0] * (x - self.solution.means[0]))

    def make_rule(self, color: Color = "accent", width: float = 3, **style: Any) -> Rule:
        return Rule((self.w[0], -1.0, self.predict(0.0)), color, width, **style)

    def make_residual_layers(self, has_squares: bool) -> list[Mark]:
        """Each residual, and its square on the side that the line does not cross."""
        data, rows = self.solution.data, self.solution.residual_rows
        x, y, predicted = data.X[rows, 0], data.y[rows], self.predicted[rows]
        width, fill = (2, 0.16) if len(rows) <= 30 else (1, 0.05)
        segments = Segments(stack_xy(x, y), stack_xy(x, predicted), "accent", width=width)
        if not has_squares:
            return [segments]
        dx = np.where((predicted > y) == (self.w[0] >= 0), 1, -1) * (np.ptp(x) or 1.0)
        return [
            Bars(stack_xy(x, y), stack_xy(x + dx, predicted), "accent", None, fill, True),
            segments,
        ]

    def make_working(self, setup: Setup[Settings] | None = None) -> Table | None:
        """Each row's ŷ, residual and term of n∇J, and their sums. `setup` labels the features."""
        if not self.solution.sample.is_small:
            return None
        data, r, X = self.solution.data, self.residuals, self.solution.data.X[:, :2]
        names: list[Text] = (
            [setup.get_column_label(j) for j in range(X.shape[1])] if setup else ["x"]
        )
        cells = np.column_stack([X, data.y, self.predicted, r, r * r, r[:, None] * X])
        sums = cells.sum(0)
        sums[np.abs(sums) < 1e-10 * np.abs(cells).sum(0)] = 0
        terms = [messages("card.term", name=name) for name in names]
        header = [Message("scene.row"), *names, "y", "ŷ", "r = ŷ − y", "r²", *terms]
        rows: list[list[object]] = [[i + 1, *row] for i, row in enumerate(cells.tolist())]
        return Table(header, [*rows, ["Σ", *sums.tolist()]], [data.n], row_headers=True)


class FitCursor(NamedTuple):
    tick: int
    stage: str
    fit: Fit
    sample: Sample  # the editable rows


def make_fit_timeline(
    names: Sequence[str], fits: Sequence[Fit], stages: Sequence[str] = ()
) -> CursorTimeline[FitCursor]:
    """A tick for each of `names`, which shows one of `fits`. `stages` replaces `names` in the
    cursors and the phases, for a model that was dragged."""
    stages = stages or names
    timeline = make_stage_timeline(names, messages.get_section("stages"), 0.5)
    timeline.get_phase = stages.__getitem__
    return timeline.map_cursor(
        lambda s: FitCursor(s.tick, stages[s.tick], fits[s.tick], fits[s.tick].solution.sample)
    )


def pad_axis(axis: Axis, fraction: float) -> Axis:
    low, high = axis.range
    return Axis(axis.label, (low - fraction * (high - low), high + fraction * (high - low)))


def make_data_plot(setup: Setup[Settings], title: Text, **options: Any) -> Plot:
    """y against the first feature, with margins for the squares."""
    return setup.plot(title, [], COLUMNS, x=pad_axis(setup.make_axis(0), 0.08), **options)


def make_data_panel(
    setup: Setup[Settings],
    plot: Plot,
    over: Callable[[FitCursor], Sequence[Mark]],
    under: Callable[[FitCursor], Sequence[Mark]] = lambda _: (),
) -> DataPanel[FitCursor]:
    """In order: `under`, the cursor's residuals and line, the rows, and `over`."""

    def make_fit_layers(cursor: FitCursor) -> list[Mark]:
        residuals = cursor.fit.make_residual_layers(setup.controls.squares)
        return [*under(cursor), *residuals, cursor.fit.make_rule()]

    return DataPanel(setup, plot, make_fit_layers, over, lambda rows: [rows.points(COLUMNS)], True)
