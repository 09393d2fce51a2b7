"""Sequences of fits in which one quantity changes: the degree, λ, the row count or the steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.polynomial.legendre import legvander

from fitscope.arrays import Floats, Ints
from fitscope.data.training_data import Column
from fitscope.numerics.polynomial_features import make_exponent_table
from fitscope.plots.penalty_sweep import make_lambda_grid
from fitscope.scene import Axis, Track, make_model
from fitscope.scene.row_draws import get_shuffled_order

from .holdout import Split, make_degree_axis, make_log_axis
from .polynomials import MAX_DEGREE, MAX_MULTIPLICATIONS, Fit, compute_mse, messages

MAX_STEPS = 2000


@dataclass
class FitSweep:
    """The sequences and the first three functions are by tick."""

    name: str  # of the swept quantity
    values: Sequence[float]
    axis: Axis
    fits: Sequence[Fit]
    make_track: Callable[[int], Track[Any]]
    get_training_rows: Callable[[int], Ints]
    refit_all_rows: Callable[[int], Fit] | None = None
    make_features: Callable[[Floats], Floats] | None = None  # if the model does not take X itself


def sweep_degree(split: Split, max_degree: int, lam: float) -> FitSweep:
    degrees = range(1, max_degree + 1)
    fitters = [split.make_fitter(degree) for degree in degrees]
    return FitSweep(
        "degree",
        degrees,
        make_degree_axis(max_degree),
        [fitter.compute_fit(lam) for fitter in fitters],
        lambda tick: fitters[tick].make_track(lam),
        lambda _: split.training_rows,
        cache(lambda tick: split.make_fitter(degrees[tick], split.setup.data).compute_fit(lam)),
    )


def sweep_penalty(split: Split, degree: int) -> FitSweep:
    fitter = split.make_fitter(degree)
    lams = make_lambda_grid(1e-10, 10, 45 if len(fitter.problem.powers) < 100 else 12).tolist()
    return FitSweep(
        "lam",
        lams,
        make_log_axis("λ", lams[0] / 3, lams[-1] * 3, max_tick_count=6),
        [fitter.compute_fit(lam) for lam in lams],
        lambda tick: fitter.make_track(lams[tick]),
        lambda _: split.training_rows,
    )


def sweep_row_count(split: Split, degree: int, lam: float) -> FitSweep:
    order = get_shuffled_order(split.training_ids, split.source_training_count, split.setup.seed)
    rows, term_count = split.training_rows[order], len(make_exponent_table(split.train.d, degree))
    min_size, tick_count = (
        max(min(term_count + 3, len(rows) // 2), 2),
        24 if term_count < 100 else 8,
    )
    sizes = np.unique(np.geomspace(min_size, len(rows), tick_count).round().astype(int))
    fitters = [
        split.make_fitter(degree, split.setup.data.select_rows(rows[:size])) for size in sizes
    ]
    return FitSweep(
        "rows",
        sizes.tolist(),
        make_log_axis(messages("training_rows"), min_size / 1.1, len(rows) * 1.1),
        [fitter.compute_fit(lam) for fitter in fitters],
        lambda tick: fitters[tick].make_track(lam),
        lambda tick: rows[: sizes[tick]],
    )


def sweep_steps(split: Split, degree: int) -> FitSweep:
    """Gradient descent on Legendre polynomials. On plain powers it would take 10⁹ steps."""
    train, exponents = split.train, make_exponent_table(split.train.d, degree)
    low, high = split.setup.data.X.min(axis=0), split.setup.data.X.max(axis=0)

    def expand_terms(X: Floats) -> Floats:
        factors = legvander((2 * X - low - high) / np.where(high > low, high - low, 1), degree)
        products = np.ones((len(X), len(exponents)))
        for j, feature_exponents in enumerate(exponents.T):
            products *= factors[:, j, feature_exponents]
        return products

    names = tuple(f"P{term + 1}" for term in range(len(exponents)))
    columns = tuple(Column(name=name) for name in names)
    data = replace(train, X=expand_terms(train.X), features=names, columns=columns)

    def run_descent(max_steps: int) -> Track[Any]:
        params = {"solver": "batch", "max_steps": max_steps, "tol": 0}
        model = make_model("linear_regression", data, params)
        return Track(model, sampling=lambda step: step + 1 + step // 6)

    states = run_descent(int(np.clip(MAX_MULTIPLICATIONS / data.X.size, 20, MAX_STEPS))).states[1:]
    curve_terms, test_terms, fits = expand_terms(split.curve_X), expand_terms(split.test.X), []
    term_names = [f"·{name}" for name in names[:MAX_DEGREE]]
    for state in states:
        w, b = state.coef, state.intercept
        predicted = data.X @ w + b
        errors = compute_mse(predicted, train.y), compute_mse(test_terms @ w + b, split.test.y)
        fits.append(Fit(curve_terms @ w + b, predicted, *errors, term_names, np.append(w, b)))
    steps = [state.step for state in states]
    return FitSweep(
        "steps",
        steps,
        make_log_axis(messages("steps"), 0.8, steps[-1] * 1.25),
        fits,
        lambda tick: run_descent(steps[tick]),
        lambda _: split.training_rows,
        make_features=expand_terms,
    )
