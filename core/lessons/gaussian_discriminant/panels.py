"""Gaussian classes in the plane, and their cross-section along a line through the query."""

from typing import Any

import numpy as np

from fitscope.arrays import Floats
from fitscope.models.gda import FittedGDA
from fitscope.plots.class_densities import (
    QUERY_CONTROLS,
    compute_ellipse_axes,
    format_subscript,
    make_filled_curve,
    make_query_handle,
    resolve_query_coordinate,
)
from fitscope.plots.decision_field import Plane, make_decision_field
from fitscope.plots.feature_slice import complete_rows
from fitscope.scene import (
    Axis,
    Ellipse,
    FunctionPanel,
    Label,
    Line,
    Mark,
    Panel,
    Plot,
    Points,
    Range,
    Rule,
    Setup,
    Stage,
    Track,
    extend_range,
    make_vertical_rule,
    stack_xy,
)

from .narration import text

SECTION_POINT_COUNT = 161


def compute_square_ranges(setup: Setup[Any]) -> tuple[list[Range], bool]:
    """The first two columns' ranges, and whether they were padded to the same length, which they
    are if their lengths differ by a factor of at most 2."""
    ranges = [setup.get_range(0), setup.get_range(1)]
    lengths = [high - low for low, high in ranges]
    if max(lengths) > 2 * min(lengths):
        return ranges, False
    pads = [(max(lengths) - length) / 2 for length in lengths]
    return [(low - pad, high + pad) for (low, high), pad in zip(ranges, pads, strict=True)], True


def make_ellipses(model: FittedGDA, stage: Stage) -> list[Mark]:
    """At two standard deviations, dashed until the covariances are estimated."""
    is_shaded = stage.name == "densities"
    return [
        Ellipse(
            model.means[k, :2],
            radius * compute_ellipse_axes(covariance),
            color=k,
            width=2.0 if radius == 2 else 0.6,
            dash="covariances" not in stage.reached,
            fill=0.11 if is_shaded else 0.0,
        )
        for k, covariance in enumerate(model.class_covariances)
        for radius in ((2.0, 0.5, 1.0, 1.5, 2.5) if is_shaded else (2.0,))
    ]


class GaussianPanels:
    """The cross-section is parallel to the difference of the first and last means. Its coordinate
    is the plotted feature, `column`, that changes more along it."""

    def __init__(self, setup: Setup[Any], track: Track[Any]) -> None:
        self.setup, data, controls = setup, setup.data, setup.controls
        self.models: list[FittedGDA] = [
            *map(track.models[-1].make_fitted, track.states[:-1]),
            track.fitted,
        ]
        means = self.models[-1].means
        ranges, self.is_square = compute_square_ranges(setup)
        center, scale = data.X.mean(0), np.append(np.ptp(ranges, axis=1), np.ones(data.d - 2))
        default_query = 0.42 * means[0] + 0.58 * means[1]
        xy = list(
            map(
                resolve_query_coordinate,
                (controls.query_x, controls.query_y),
                ranges,
                default_query[:2],
                strict=True,
            )
        )
        self.plane = Plane(list(map(extend_range, ranges, xy, strict=True)), center, scale)
        self.query = complete_rows(np.array([xy]), center)[0]

        difference = (means[-1] - means[0])[:2]
        difference = difference if difference.any() else np.array([1.0, 0.0])
        self.column = j = int(np.argmax(np.abs(difference) / np.ptp(self.plane.ranges, axis=1)))
        self.direction = difference / difference[j]
        self.x = np.linspace(*self.plane.ranges[j], SECTION_POINT_COUNT)
        self.section_rows = np.tile(self.query, (len(self.x) + 1, 1))  # the last is the query
        self.section_rows[:-1, :2] += np.outer(self.x - self.query[j], self.direction)

    def get_model(self, stage: Stage) -> FittedGDA:
        return self.models[min(stage.tick, len(self.models) - 1)]

    def make_data_panel(self, empirical_prior_track: Track[Any] | None) -> Panel[Stage]:
        setup, draw_count = self.setup, self.setup.controls.draws
        fields = [make_decision_field(self.models[-1], self.plane)]
        if empirical_prior_track:
            style: dict[str, Any] = {"dash": True, "color": "muted", "label": text("counted")}
            fitted = empirical_prior_track.fitted
            fields.append(make_decision_field(fitted, self.plane, fill=False, **style))
        normal = np.array([-self.direction[1], self.direction[0]])
        section = Rule((*normal, -normal @ self.query[:2]), "accent", 1.2, opacity=0.7)

        def make_layers(stage: Stage) -> list[Mark]:
            model = self.get_model(stage)
            marks: list[Mark] = [section, *fields] if stage.name == "posterior" else [section]
            marks += make_ellipses(model, stage)
            if draw_count:
                X, labels = model.sample(draw_count, setup.seed)
                marks.append(Points(X[:, :2], groups=labels, hollow=True, size=4))
            if "means" in stage.reached:
                marks += [
                    Points(mean[None, :2], size=7, shape="plus", label=f"μ{format_subscript(k)}")
                    for k, mean in enumerate(model.means)
                ]
            return [*marks, make_query_handle(self.query[:2])]

        rows = [setup.sample.points(opacity=0.35 if draw_count else 0.8)]
        x, y = (Axis(setup.get_column_label(j), self.plane.ranges[j]) for j in (0, 1))
        title = text("panels.data")
        plot = setup.plot(title, rows, x=x, y=y, equal=self.is_square, tap=QUERY_CONTROLS)
        return FunctionPanel(plot, make_layers)

    def make_density_panel(self) -> Panel[Stage]:
        """P(c) p(x | c), relative to its maximum on the cross-section."""

        def make_layers(stage: Stage) -> list[Mark]:
            logs = self.get_model(stage).log_joint(self.section_rows)
            return self._make_curves(np.exp(logs - logs.max()), fill=True)

        return FunctionPanel(self._make_plot("bells", [0]), make_layers)

    def make_posterior_panel(self) -> Panel[Stage]:
        """It shows the priors until the posterior is computed."""

        def make_layers(stage: Stage) -> list[Mark]:
            model = self.get_model(stage)
            if "posterior" in stage.reached:
                return self._make_curves(np.asarray(model.predict(self.section_rows).probabilities))
            priors = np.tile(model.priors, (len(self.section_rows), 1))
            label = Label((self.x[len(self.x) // 8], priors.max()), text("prior"), "muted")
            return [*self._make_curves(priors, dash=True), label]

        return FunctionPanel(self._make_plot("posterior", [0, 0.5, 1]), make_layers)

    def _make_plot(self, name: str, y_ticks: list[float]) -> Plot:
        x = Axis(
            text("along", name=self.setup.get_column_label(self.column)),
            self.plane.ranges[self.column],
        )
        y = Axis("", (-0.06, 1.06), ticks=[(value, str(value)) for value in y_ticks])
        return Plot(text(f"panels.{name}"), x, y)

    def _make_curves(self, heights: Floats, fill: bool = False, dash: bool = False) -> list[Mark]:
        """`heights` has a column for each class and a row for each of `section_rows`."""
        query_x = self.query[self.column]
        marks: list[Mark] = [make_vertical_rule(query_x, color="accent", width=1.2, opacity=0.7)]
        for k, y in enumerate(heights[:-1].T):
            if fill:
                marks += make_filled_curve(self.x, y, k)
            else:
                marks.append(Line(stack_xy(self.x, y), k, dash=dash))
        classes = np.arange(heights.shape[1])
        return [*marks, Points(stack_xy(query_x, heights[-1]), groups=classes, size=6)]
