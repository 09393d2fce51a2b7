"""Fits to the same x with resampled noise, and their error as noise, bias² and variance."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import RandomState

from fitscope.arrays import Floats, Ints
from fitscope.datasets import resolve
from fitscope.scene import (
    Axis,
    Bars,
    Color,
    Formula,
    FunctionPanel,
    Layers,
    Layout,
    LegendEntry,
    Mark,
    Metric,
    Narration,
    Panel,
    Plot,
    Scene,
    Snapshot,
    compose_scene,
    compute_axis_range,
    make_metrics,
    make_sweep_timeline,
    stack_xy,
)
from fitscope.scene.row_draws import draw_by_row
from fitscope.text import Message

from .holdout import Split, make_degree_axis
from .polynomials import PolynomialFitter, messages

DRAW_COUNT = 32
VISIBLE_DRAW_COUNT = 8  # each is also drawn negated, so that the curves average to the mean fit
PART_COLORS: dict[str, Color] = {"noise": "muted", "bias": 3, "variance": 4}
_SUM_TEX = r"#biasName + #varianceName + #noiseName = #bias + #variance + #noise = #total"


def make_bias_variance_scene(split: Split, max_degree: int) -> Scene:
    degrees, rows = range(1, max_degree + 1), split.setup.sample.drawn_indices
    fitters, X = [split.make_fitter(degree) for degree in degrees], split.setup.data.X[rows]
    layers: list[Mark] = [split.make_points(split.training_rows, "muted", opacity=0.5)]
    legend = [
        LegendEntry(
            messages("resampled", count=2 * VISIBLE_DRAW_COUNT), PART_COLORS["variance"], "line"
        ),
        LegendEntry(messages("mean_fit"), PART_COLORS["bias"], "line"),
    ]
    notes = []
    if split.true_function:
        noiseless_y, truth = split.true_function(split.train.X), split.true_function(X)
        noise_std = float(resolve(split.setup.spec, "regression", 0)[1].model_dump()["noise"])
        noises = noise_std * _draw_for_training_rows(split, RandomState.standard_normal)
    else:
        surrogate = min(fitters, key=_compute_gcv_error)
        fit, coef = surrogate.compute_fit(), surrogate.solve_ridge(split.train.y)[1]
        noiseless_y, truth = fit.predicted, surrogate.expand_terms(X) @ coef
        # A fit absorbs part of the noise, so its residuals are scaled by the degrees of freedom.
        residual_dof = max(split.train.n - surrogate.problem.basis.rank - 1, 1)
        residuals = (split.train.y - noiseless_y) * np.sqrt(split.train.n / residual_dof)
        noises, noise_std = residuals[_resample_rows(split)], float(residuals.std())
        layers.append(split.make_line(fit.curve, "muted", width=1.5, dash=True))
        legend.append(LegendEntry(messages("stand_in"), "muted", "dash"))
        notes.append(messages("no_truth", degree=surrogate.degree))

    parts, curves, table_columns = np.empty((max_degree, 3)), [], []
    for i, fitter in enumerate(fitters):
        # Least squares is linear in y: a fit is the fit to the truth plus the fit to the noise.
        mean, terms = fitter.solve_ridge(noiseless_y)[1], fitter.expand_terms(X)
        deviations = np.array([fitter.solve_ridge(noise)[1] for noise in noises])
        bias, variance = np.square(terms @ mean - truth), np.square(terms @ deviations.T)
        parts[i] = noise_std**2, bias.mean(), variance.mean()
        table_columns.append((truth, terms @ mean, bias, variance.mean(axis=1)))
        visible = deviations[:VISIBLE_DRAW_COUNT]
        curves.append(np.vstack([mean, mean + visible, mean - visible]) @ fitter.curve_terms.T)
    parts[parts < 1e-20 * truth.var()] = 0  # rounding error
    totals = parts.sum(axis=1)

    def get_label(tick: int) -> Message:
        return messages("at.degree", value=degrees[tick])

    def make_fit_layers(tick: int) -> Layers:
        fits = split.make_line(curves[tick][1:], PART_COLORS["variance"], width=1, opacity=0.7)
        return [fits, split.make_line(curves[tick][0], PART_COLORS["bias"], width=3.5)]

    def narrate(tick: int) -> Narration:
        values, total = (
            dict(zip(PART_COLORS, parts[tick].tolist(), strict=True)),
            float(totals[tick]),
        )
        largest_part = max(values, key=values.__getitem__) if total else "exact"
        names = {f"{part}Name": messages(part) for part in PART_COLORS}
        metrics = make_metrics(messages, bias=values["bias"], variance=values["variance"])
        working = None
        if split.setup.sample.is_small:
            keys = "truth" if split.true_function else "stand_in", "mean_fit", "bias", "variance"
            header, means = list(map(messages, keys)), [metric.value for metric in metrics]
            working = split.make_row_table(rows, header, table_columns[tick], means)
        return Narration(
            messages(f"say.{largest_part}", at=get_label(tick), **values),
            Formula(_SUM_TEX, total=total, **values, **names),
            [*metrics, Metric("noise", values["noise"]), Metric("expected_error", total)],
            working,
        )

    def make_snapshot(tick: int) -> Snapshot:
        """The mean fit, which is the fit to `noiseless_y`."""
        track = split.make_fitter(degrees[tick], replace(split.train, y=noiseless_y)).make_track()
        return Snapshot(track, data=split.train, notes=[Message("scripts.mean_fit")])

    fit_panel = FunctionPanel(split.make_plot("fits", layers, legend), make_fit_layers)
    return compose_scene(
        {"fit": fit_panel, "errors": _make_error_panel(parts)},
        Layout("fit errors", (1.25, 1)),
        make_sweep_timeline(degrees, 1, get_label, at=degrees),
        narrate,
        {"fit": make_snapshot},
        notes=notes,
        tracks={"fit": fitters[int(totals.argmin())].make_track()},
    )


def _make_error_panel(parts: Floats) -> Panel[int]:
    """A stacked bar for each degree. `parts` is (degrees, 3), in the order of PART_COLORS."""
    degrees, totals = np.arange(1.0, len(parts) + 1), parts.sum(axis=1)
    max_visible = min(totals.max(), max(1.3 * totals[0], 3 * totals.min()))
    ceiling = compute_axis_range(0, 1.15 * max_visible or 1, pad=0)[1]
    edges = np.minimum(np.column_stack([np.zeros(len(parts)), parts.cumsum(axis=1)]), 2 * ceiling)

    def make_bars(rows: slice, fill: float) -> list[Mark]:
        left, right = degrees[rows] - 0.38, degrees[rows] + 0.38
        return [
            Bars(
                stack_xy(left, edges[rows, j]),
                stack_xy(right, edges[rows, j + 1]),
                color,
                fill=fill,
            )
            for j, color in enumerate(PART_COLORS.values())
        ]

    def make_layers(tick: int) -> Layers:
        return make_bars(slice(tick), 0.35) + make_bars(slice(tick, tick + 1), 0.95)

    x, y = make_degree_axis(len(parts)), Axis(messages("mse"), (0, ceiling))
    legend = [LegendEntry(messages(part), color, "area") for part, color in PART_COLORS.items()]
    plot = Plot(messages("expected"), x, y, legend=legend, tap=("timeline", None))
    return FunctionPanel(plot, make_layers)


def _compute_gcv_error(fitter: PolynomialFitter) -> float:
    """Generalized cross-validation, which needs no held-out rows."""
    dof_fraction = 1 - (fitter.problem.basis.rank + 1) / fitter.train.n
    return fitter.compute_fit().training_mse / dof_fraction**2 if dof_fraction > 0 else np.inf


def _draw_for_training_rows(split: Split, draw: Callable[[RandomState, Any], Any]) -> Any:
    """(DRAW_COUNT, training rows) from `draw(random, shape)`."""
    ids, count = split.training_ids, split.source_training_count
    return draw_by_row(draw, DRAW_COUNT, ids, count, split.setup.seed)


def _resample_rows(split: Split) -> Ints:
    """(DRAW_COUNT, training rows) training row indices, drawn with replacement. A draw of a source
    row is replaced only if that row is erased, or to give the added rows their share."""
    ids, count = split.training_ids, split.source_training_count
    index_by_id = np.full(count, -1)
    index_by_id[ids[ids >= 0]] = np.flatnonzero(ids >= 0)
    indices: Ints = index_by_id[
        _draw_for_training_rows(split, lambda random, shape: random.randint(count, size=shape))
    ]
    if np.array_equal(ids, np.arange(count)):
        return indices
    seed = (split.setup.seed + 1) % 2**32
    fractions = draw_by_row(RandomState.random_sample, DRAW_COUNT, ids, count, seed)
    replacements = (fractions * len(ids)).astype(np.intp)
    is_replaced = (indices < 0) | (ids[replacements] < 0)
    indices[is_replaced] = replacements[is_replaced]
    return indices
