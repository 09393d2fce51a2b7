"""The minima of J, and its surface over the first weight and the intercept."""

from typing import Any

import numpy as np

from fitscope.arrays import Floats
from fitscope.numerics.scaling import Scaling
from fitscope.plots.loss_surface import (
    QuadraticLossSurface,
    SampledLossSurface,
    Window,
    make_mesh,
    make_optimum_marker,
)
from fitscope.scene import Points, Setup, Track, compute_axis_range, make_model

from .settings import PLANE, Settings, messages

GRID_SHAPE = 151, 41  # local minima are narrow along w
GRID_PADDING = 0.3  # equal axis scales widen the plot, and the grid must reach its edges


def compute_default_start(setup: Setup[Settings]) -> Floats:
    """Round weights whose line fits poorly, but still crosses the plot of the data."""
    data, standardize = setup.original.data, setup.controls.standardize
    scaling = Scaling.fit_standard(np.column_stack((data.X[:, 0], data.y)))
    (x_mean, y_mean), (x_std, y_std) = scaling.center, scaling.scale
    start = np.zeros(data.d + 1)
    if data.classes:
        start[PLANE] = -x_std if standardize else -1, 1
        return start
    is_rising = (data.X[:, 0] - x_mean) @ (data.y - y_mean) >= 0
    if standardize:
        x_mean, x_std = 0.0, 1.0
    start[0] = _round_to_magnitude((-1.3 if is_rising else 1.3) * y_std / x_std, y_std / x_std)
    start[-1] = _round_to_magnitude(y_mean - 1.4 * y_std - start[0] * x_mean, y_std)
    return start


def _round_to_magnitude(value: float, magnitude: float) -> float:
    return round(float(value), -int(np.floor(np.log10(magnitude))))


def compute_window(start: Floats, optimum: Floats, *points: Floats, radius: float = 0.88) -> Window:
    """A square around the default `start` and `optimum`, extended to hold `points`. It depends on
    no run, so that a diverging one does not rescale the plot."""
    offset = (start - optimum)[PLANE]
    center, half_side = optimum[PLANE] + (1.16 - radius) * offset, radius * np.abs(offset).max()
    padded = 1.1 * np.array(points)[:, PLANE] - 0.1 * center
    w, b = (
        compute_axis_range(center[j] - half_side, center[j] + half_side, padded[:, j], pad=0)
        for j in (0, 1)
    )
    return w, b


def is_near(weights: Floats, other: Floats) -> bool:
    return bool(np.abs(weights - other).max() < 0.05)


class QuadraticLandscape:
    """Least squares: J = J* + ½ dᵀHd, at an offset d from the optimum."""

    def __init__(self, model: Any) -> None:
        exact, X = Track(make_model(model.name, model.data, {})).last, model.objective.augmented
        self.model = model
        self.minima: list[Floats] = [model.from_data_units(exact.coef, exact.intercept)]
        self.min_loss = float(model.objective.compute_value(self.minima[0]))
        self.hessian: Floats = X.T @ X / len(X)
        self._center, self._plane_hessian = self.minima[0][PLANE], self.hessian[PLANE][:, PLANE]

    def _compute_excess(self, points: Floats) -> Floats:
        d = points - self._center
        return np.asarray(0.5 * ((d @ self._plane_hessian) * d).sum(axis=-1))

    def make_contours(self, window: Window) -> QuadraticLossSurface:
        max_excess = self._compute_excess(make_mesh(window, (2, 2))).max()
        levels = max_excess * np.linspace(0, 1, 16)[1:] ** 2.8
        markers = [make_optimum_marker(self._center)]
        return QuadraticLossSurface(self._center, self._plane_hessian, levels, 0.4, markers=markers)

    def make_surface(self, window: Window, size: int) -> SampledLossSurface:
        return SampledLossSurface(
            lambda points: self.min_loss + self._compute_excess(points), window, (size, size)
        )


class NonconvexLandscape:
    """A sigmoid of one feature under squared loss, which can have several local minima."""

    def __init__(self, model: Any, window: Window) -> None:
        w, b = (
            (low - GRID_PADDING * (high - low), high + GRID_PADDING * (high - low))
            for low, high in window
        )
        self.model, fractions = model, np.linspace(0, 1, 26)[1:-1] ** 1.5
        self._contours = SampledLossSurface(
            model.objective.compute_value, (w, b), GRID_SHAPE, fractions, "muted", 0.4
        )
        self.minima = self._find_minima()
        self.min_loss = float(model.objective.compute_value(self.minima[0])) if self.minima else 0.0
        self._contours.markers = [
            Points([xy], shape="cross", size=7, label=messages("local_minimum"))
            if rank
            else make_optimum_marker(xy)
            for rank, xy in enumerate(self.minima)
        ]

    def _find_minima(self) -> list[Floats]:
        """The grid's local minima, refined by Newton's method, in ascending order of J."""
        model, z = self.model, self._contours.grid.z
        neighborhoods = np.lib.stride_tricks.sliding_window_view(z, (3, 3))
        is_minimum = neighborhoods.min(axis=(2, 3)) == z[1:-1, 1:-1]
        candidates = make_mesh(self._contours.window, GRID_SHAPE)[1:-1, 1:-1][is_minimum]
        minima: list[Floats] = []
        for candidate in candidates[np.argsort(z[1:-1, 1:-1][is_minimum])][:4]:
            coef, intercept = model.to_data_units(candidate)
            params = {"loss": "squared", "init": [*coef, intercept], "tol": 1e-4, "max_steps": 20}
            track = Track(make_model(model.name, model.data, params))
            weights = model.from_data_units(track.last.coef, track.last.intercept)
            if track.outcome.status == "converged" and not any(is_near(weights, m) for m in minima):
                minima.append(weights)
        minima.sort(key=model.objective.compute_value)
        # If J keeps falling beyond the grid, the lowest of them is not the optimum: return none.
        return (
            minima if minima and model.objective.compute_value(minima[0]) <= z.min() + 1e-9 else []
        )

    def make_contours(self, _window: Window) -> SampledLossSurface:
        return self._contours

    def make_surface(self, window: Window, size: int) -> SampledLossSurface:
        return SampledLossSurface(
            self.model.objective.compute_value, window, (2 * size, size * 2 // 3)
        )


type Landscape = QuadraticLandscape | NonconvexLandscape


def make_landscapes(
    models: list[Any], default_start: Floats, start: Floats
) -> tuple[list[Landscape], Window]:
    """A landscape for each of `models`, shared by those with the same rows, and their window."""
    models_by_data = {id(model.data): model for model in reversed(models)}
    landscapes: dict[int, Landscape]
    if models[0].data.classes:
        optimum = np.array([-2.0 * default_start[0], 0.0])
        window = compute_window(default_start, optimum, start, radius=0.72)
        landscapes = {key: NonconvexLandscape(m, window) for key, m in models_by_data.items()}
    else:
        landscapes = {key: QuadraticLandscape(m) for key, m in models_by_data.items()}
        optima = [landscapes[id(model.data)].minima[0] for model in models]
        window = compute_window(default_start, optima[0], start, *optima)
    return [landscapes[id(model.data)] for model in models], window
