"""The plane of the first two numeric columns, with their densities in its margins."""

from dataclasses import replace
from typing import Any

import numpy as np

from fitscope.models.gaussian.class_statistics import ClassStatistics
from fitscope.plots.class_densities import (
    QUERY_CONTROLS,
    compute_ellipse_axes,
    format_percent,
    make_filled_curve,
    make_query_handle,
)
from fitscope.plots.decision_field import QUADRATIC_POWERS, Plane, make_decision_field
from fitscope.scene import (
    Axis,
    Card,
    Ellipse,
    Field,
    FunctionPanel,
    Layout,
    LegendEntry,
    Mark,
    Metric,
    Panel,
    Plot,
    Points,
    Polynomial,
    Range,
    Setup,
    Stage,
    Track,
    make_horizontal_rule,
    make_model,
    make_vertical_rule,
    stack_xy,
)
from fitscope.text import format_number

from .graph import make_graph_panel
from .product import FIRST_FACTOR_TICK, Product, text

MIN_SCORE = -1e12  # replaces log 0 in a field


def make_overlay(setup: Setup[Any], pair: list[int]) -> tuple[list[Mark], list[Metric]]:
    """The dependence between the columns `pair`, which naive Bayes ignores."""
    data, overlay = setup.data, setup.controls.overlay
    X = data.X[:, pair]
    groups = ClassStatistics(X, data.labels, len(data.classes))
    covariance, _ = groups.make_invertible(np.cov(X.T, bias=True))
    metrics = []
    for name, S in (("overall", covariance), ("within", groups.compute_pooled_scatter())):
        r = float(S[0, 1] / np.sqrt(S[0, 0]) / np.sqrt(S[1, 1]))
        metrics.append(
            Metric(f"{name}_correlation", r, text(f"stats.{name}"), format_number(round(r, 2)))
        )
    if overlay == "none":
        return [], metrics
    if overlay == "pooled":
        axes = 2 * compute_ellipse_axes(covariance)
        return [Ellipse(groups.mean, axes, dash=True, label=text("pooled"))], metrics
    columns = tuple(data.columns[j] for j in pair)
    pair_data = replace(data, X=X, features=tuple(c.name for c in columns), columns=columns)
    params = {"covariance": "per_class", "unbiased": setup.controls.unbiased}
    track = Track(make_model("gda", pair_data, params))
    gda, accuracy = track.fitted, track.metrics["accuracy"]
    plane = Plane([setup.get_range(j) for j in pair], groups.mean, np.sqrt(groups.variance))
    marks: list[Mark] = [make_decision_field(gda, plane, fill=False, dash=True, label=text("full"))]
    for k, S in enumerate(gda.covariances):
        marks.append(Ellipse(gda.means[k], 2 * compute_ellipse_axes(S), k, 1.5, dash=True))
    return marks, [
        Metric("gda_accuracy", accuracy, text("stats.full"), format_percent(accuracy)),
        *metrics,
    ]


def _count_used_columns(product: Product, stage: Stage) -> int:
    factors = product.factors[: max(stage.tick + 1 - FIRST_FACTOR_TICK, 0)]
    return factors[-1].columns.stop if factors else 0


def make_plane_view(
    product: Product, overlay: list[Mark]
) -> tuple[dict[str, Panel[Stage]], Layout]:
    """The field is a slice through the query. `overlay` is drawn at the last stage."""
    setup, model = product.setup, product.model
    i, j = pair = model.gaussian_columns[:2]
    ranges = [product.get_range(i), product.get_range(j)]
    style: dict[str, Any] = {"color": "accent", "width": 1.2, "opacity": 0.7}
    guides = [
        make_vertical_rule(product.query[i], **style),
        make_horizontal_rule(product.query[j], **style),
    ]
    lows, lengths = np.min(ranges, axis=1), np.ptp(ranges, axis=1)

    def make_field(column_count: int) -> Field:
        """The posterior from the prior and the first `column_count` columns."""
        fixed_columns = [column for column in range(column_count) if column not in pair]
        constant = np.log(model.priors) + product.log_terms[:, fixed_columns].sum(1)
        a, b = (product.get_parabolas(column) * (column < column_count) for column in pair)
        constant = np.maximum(constant + a[:, 2] + b[:, 2], MIN_SCORE)
        coef = np.column_stack([a[:, 0], 0 * a[:, 0], b[:, 0], a[:, 1], b[:, 1], constant])
        return Field([Polynomial(QUADRATIC_POWERS, row, lows, lengths) for row in coef], soft=True)

    def make_layers(stage: Stage) -> list[Mark]:
        marks: list[Mark] = [*guides]
        if (column_count := _count_used_columns(product, stage)) and not product.is_zero:
            marks.append(make_field(column_count))
        if stage.is_last:
            for k, variances in enumerate(model.variances[:, :2]):
                marks.append(Ellipse(model.means[k, :2], 2 * np.diag(np.sqrt(variances)), k))
            marks += overlay
        return [*marks, make_query_handle(product.query[pair])]

    rows = [setup.sample.points((i, j), opacity=0.75)]
    plot = setup.plot(text("panels.data"), rows, (i, j), tap=QUERY_CONTROLS, legend=[])
    plot.x.range, plot.y.range = ranges
    panels: dict[str, Panel[Stage]] = {
        "data": FunctionPanel(plot, make_layers),
        "top": _make_margin_panel(product, i, ranges[0], guides[0], is_side=False),
        "side": _make_margin_panel(product, j, ranges[1], guides[1], is_side=True),
        "product": FunctionPanel(Card(text("panels.product")), product.make_tall_table),
        "graph": make_graph_panel(product),
    }
    return panels, Layout("top graph graph / data side product", (2.7, 1.0, 2.9), (1, 2.3))


def _make_margin_panel(
    product: Product, j: int, bounds: Range, guide: Mark, is_side: bool
) -> Panel[Stage]:
    """The densities of column `j`. Their labeled axis aligns the plot with that of the data."""
    u, densities = product.compute_densities(j, 120)
    x, peak = bounds[0] + u * (bounds[1] - bounds[0]), float(densities.max())
    layers = [mark for k, y in enumerate(densities) for mark in make_filled_curve(x, y, k, is_side)]
    density_axis, name = Axis(text("density"), (0, 1.15 * peak)), product.setup.get_column_label(j)
    xy = stack_xy(product.query[j], np.exp(product.log_terms[:, j]))
    points = Points(xy[:, ::-1] if is_side else xy, groups=np.arange(len(xy)), size=6)
    if is_side:
        density_axis.ticks = [(0, "0"), (float(f"{0.8 * peak:.1g}"), format_number(0.8 * peak, 1))]
        # `name` is on the axis: a title that wrapped would misalign this plot with the data.
        axis = Axis(name, bounds, ticks=[])
        plot = Plot(text("panels.side"), density_axis, axis, layers, tap=(None, "query_y"))
    else:
        title, axis = text("panels.margin", x=name), Axis("", bounds, ticks=[])
        # The legend is here: if it wrapped on the plot of the data, the two would be misaligned.
        legend = [LegendEntry(label, k) for k, label in enumerate(product.names)]
        plot = Plot(title, axis, density_axis, layers, legend=legend, tap=("query_x", None))
    return FunctionPanel(
        plot, lambda stage: [guide, points] if j < _count_used_columns(product, stage) else [guide]
    )
