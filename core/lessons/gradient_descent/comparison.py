"""The compared runs with their loss landscapes, and a cursor into all of them."""

from functools import cached_property

import numpy as np

from fitscope.arrays import Floats
from fitscope.plots.curve_panel import Curve
from fitscope.scene import LegendEntry, Line, Setup, Step

from .landscapes import compute_default_start, make_landscapes
from .runs import DescentRun
from .settings import PLANE, SOLVERS, Settings


class RunComparison:
    def __init__(self, setup: Setup[Settings]) -> None:
        self.setup, controls, names = setup, setup.controls, setup.controls.run_names
        self.default_start = compute_default_start(setup)
        self.start = start = self.default_start.copy()
        for j, value in zip(PLANE, (controls.start_w, controls.start_b), strict=True):
            start[j] = start[j] if value is None else value
        if setup.data.d > 1:
            start[1] = controls.start_w2
        # A single run keeps the color that its solver has in a comparison.
        first_color = SOLVERS.index(controls.solver) if len(names) == 1 else 0
        self.runs = [DescentRun(setup, name, k, start) for k, name in enumerate(names, first_color)]
        first_run = self.runs[0]
        models = [first_run.track.models[index] for index in first_run.segment_starts]
        # One landscape for each segment.
        self.landscapes, self.window = make_landscapes(models, self.default_start, start)
        self.has_static_rows = len(set(self.landscapes)) == 1
        self.end = setup.moments[-1].at + controls.run_length
        # J − J* at the start: the scale of every plot of J.
        start_loss = max(first_run.losses[0], models[0].objective.compute_value(self.default_start))
        self.initial_excess = float(start_loss - self.landscapes[0].min_loss) or 1.0
        # Where an edit can change the labels, the loss curves carry them in place of a legend.
        has_legend = controls.race not in ("none", "rates")
        self.legend = [LegendEntry(run.labels[0], run.color) for run in self.runs if has_legend]


class ComparisonCursor:
    def __init__(self, comparison: RunComparison, step: Step) -> None:
        self.comparison, self.position, self.is_last = comparison, step.position, step.is_last
        self.runs = {run.name: run.seek(step.position) for run in comparison.runs}
        self.selected = self.runs[comparison.setup.moment(step.position).controls.selected_run_name]
        self.sample = self.selected.sample
        # The outcome of each run that has stopped by this position.
        self.stops = {name: stop for name, item in self.runs.items() if (stop := item.stop)}
        self.landscape = comparison.landscapes[self.selected.segment_index]

    @cached_property
    def gradient(self) -> Floats:
        """∇J on all the rows, at the selected run's weights."""
        return np.asarray(self.landscape.model.objective.compute_gradient(self.selected.weights))


def make_path_curve(run: DescentRun, points: Floats) -> Curve[ComparisonCursor]:
    path = run.make_path(points, moves_only=True)
    line = Line(path.xy, run.color, run.width)
    return Curve(line, lambda cursor: path.get_vertex(cursor.runs[run.name].index))
