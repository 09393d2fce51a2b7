"""The same data with y in two units, and what that does to each score."""

from dataclasses import replace
from functools import partial

from fitscope.scene import (
    Axis,
    Card,
    Formula,
    FunctionPanel,
    Layout,
    Mark,
    Narration,
    Plot,
    Sample,
    Scene,
    Setup,
    Stage,
    Table,
    Text,
    compose_scene,
    extend_range,
    make_final_getter,
    make_stage_timeline,
)

from .cards import make_r2_formula
from .fit import COLUMNS, SCORE_LABELS, Settings, Solution, make_data_plot, messages

STAGES = ("units", "mae", "mse", "rmse", "r2")
POWERS = {"mae": 1, "mse": 2, "rmse": 1, "r2": 0}  # of y's unit
STAGE_TEX = {
    "units": r"y' = c\,y \qquad w' = c\,w = #after \qquad c = #c",
    "mae": r"\mathrm{MAE}' = \frac{1}{n}\sum |c\,r_i| = c \cdot #before = #after",
    "mse": r"\mathrm{MSE}' = \frac{1}{n}\sum (c\,r_i)^2 = c^2 \cdot #before = #after",
    "rmse": r"\mathrm{RMSE}' = \sqrt{c^2\,\mathrm{MSE}} = c \cdot #before = #after",
}


def make_units_scene(setup: Setup[Settings]) -> Scene:
    c, data = setup.controls.factor, setup.data
    original = Solution(setup.sample)
    scaled = Solution(Sample(replace(data, y=c * data.y), setup.sample.ids))
    before, after = (s.best.scores | {"units": float(s.best.w[0])} for s in (original, scaled))

    def make_layers(solution: Solution, stage: Stage) -> list[Mark]:
        has_squares = setup.controls.squares and "mse" in stage.reached
        residuals = solution.best.make_residual_layers(has_squares) if stage.tick else []
        rows = solution.sample.points(COLUMNS, size=3.0 if 30 < data.n < 300 else None)
        return [*residuals, solution.best.make_rule(), rows]

    def make_table(stage: Stage) -> list[Table]:
        rows = [
            [SCORE_LABELS[name], before[name]]
            + ([after[name], c**power] if name in stage.reached else ["?", "?"])
            for name, power in POWERS.items()
        ]
        header: list[Text] = [
            "",
            "y",
            messages("axes.scaled", name="y", c=c),
            messages("card.times"),
        ]
        return [Table(header, rows, [stage.tick - 1] if stage.tick else [], row_headers=True)]

    def narrate(stage: Stage) -> Narration:
        values = {"before": before[stage.name], "after": after[stage.name], "c": c}
        say, tex = (
            messages(f"say.scaled.{stage.name}", **values, square=c * c),
            STAGE_TEX.get(stage.name),
        )
        formula = Formula(tex, **values) if tex else make_r2_formula(scaled.best)
        return Narration(say, formula, original.best.metrics, scaled.best.make_working(setup))

    plot = make_data_plot(setup, messages("panels.given"))
    low, high = plot.y.range = extend_range(plot.y.range, original.best.predicted)
    scaled_axis = Axis(messages("axes.scaled", name=plot.y.label, c=c), (c * low, c * high))
    scaled_plot = Plot(messages("panels.scaled", c=c), plot.x, scaled_axis)
    panels = {
        "data": FunctionPanel(plot, partial(make_layers, original)),
        "scaled": FunctionPanel(scaled_plot, partial(make_layers, scaled)),
        "card": FunctionPanel(Card(messages("panels.scores")), make_table),
    }
    timeline = make_stage_timeline(STAGES, messages.get_section("stages"), 0.5)
    timeline.tracks = {"fit": original.track, "scaled": scaled.track}
    timeline.snapshots = {name: make_final_getter(track) for name, track in timeline.tracks.items()}
    layout = Layout("data scaled / card card", rows=(1.6, 1))
    return compose_scene(panels, layout, timeline, narrate, notes=original.make_notes())
