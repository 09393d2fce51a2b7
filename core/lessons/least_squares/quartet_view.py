"""Anscombe's four data sets: first the line and scores that they share, then their points."""

from functools import cache, partial

import numpy as np

from fitscope.scene import (
    Axis,
    Editing,
    FunctionPanel,
    Label,
    Layout,
    Mark,
    Narration,
    Plot,
    Points,
    Sample,
    Scene,
    Setup,
    Source,
    compose_scene,
    extend_range,
    make_final_getter,
)

from .cards import narrate_fit
from .fit import COLUMNS, FitCursor, Settings, Solution, make_fit_timeline, messages

STAGES = ("summaries", "set1", "set2", "set3", "set4")
X_AXIS, Y_AXIS = Axis("x", (2, 21)), Axis("y", (2, 14))


@cache
def _solve_published_set(number: int) -> Solution:
    data = Source({"dataset": "anscombe", "set": number}).load_data({}, "regression", "contrasts")
    return Solution(Sample(data, np.arange(data.n)))


def make_quartet_scene(setup: Setup[Settings]) -> Scene:
    solutions = {name: _solve_published_set(number) for number, name in enumerate(STAGES) if number}
    plots = {name: Plot(messages(f"stages.{name}"), X_AXIS, Y_AXIS) for name in solutions}
    # If the lesson's data is one of the four, that one can be edited.
    editable = STAGES[setup.spec["set"]] if setup.spec.get("dataset") == "anscombe" else None
    is_edited = editable is not None and setup.sample is not setup.original
    note = messages("notes.own")
    if editable:
        solutions[editable], plot = Solution(setup.sample), plots[editable]
        plot.editing, note = Editing(COLUMNS), messages("notes.editable", name=plot.title)
        plot.x = Axis("x", extend_range(X_AXIS.range, setup.data.X))
        plot.y = Axis("y", extend_range(Y_AXIS.range, setup.data.y))

    def make_layers(name: str, cursor: FitCursor) -> list[Mark]:
        fit, sample = solutions[name].best, solutions[name].sample
        r2 = fit.scores["r2"] and round(fit.scores["r2"], 2)
        summary = messages("marks.summary", w=round(fit.w[0], 2), b=round(fit.b, 2), r2=r2)
        line: list[Mark] = [fit.make_rule(), Label((16, 3), summary, centered=True)]
        if cursor.tick < STAGES.index(name):
            return line
        rows = sample.points(COLUMNS) if name == editable else Points(sample.get_drawn_xy(COLUMNS))
        return [*fit.make_residual_layers(setup.controls.squares), *line, rows]

    def narrate(cursor: FitCursor) -> Narration:
        key = "edited" if is_edited and cursor.stage in (editable, "summaries") else cursor.stage
        return narrate_fit(messages(f"say.{key}"), cursor.fit)

    fits = [solution.best for solution in solutions.values()]
    tracks = {name: solution.track for name, solution in solutions.items()}
    timeline = make_fit_timeline(STAGES, [fits[0], *fits])
    timeline.snapshots = {
        "fit": lambda tick: timeline.get_cursor(tick).fit.make_snapshot(),
        **{name: make_final_getter(track) for name, track in tracks.items()},
    }
    panels = {name: FunctionPanel(plot, partial(make_layers, name)) for name, plot in plots.items()}
    layout = Layout("set1 set2 / set3 set4")
    return compose_scene(panels, layout, timeline, narrate, tracks=tracks, notes=[note])
