"""A model of many features, drawn over the first two with the others fixed at their means."""

from typing import Any

import numpy as np

from fitscope.arrays import Floats, Ints
from fitscope.errors import InputError
from fitscope.numerics.blockwise import append_column
from fitscope.numerics.scaling import Scaling
from fitscope.scene import Polynomial, Setup
from fitscope.text import Message


def require_features(setup: Setup[Any], count: int) -> None:
    if setup.data.d < count:
        raise InputError("data", Message("scene.few_features", count=count, got=setup.data.d))


def require_two_classes(setup: Setup[Any]) -> None:
    if len(setup.data.classes) != 2:
        raise InputError("data", Message("scene.two_classes", got=len(setup.data.classes)))


def make_slice_notes(setup: Setup[Any], axis_count: int = 2) -> list[Message]:
    """A note if the data has more features than the `axis_count` that are plotted."""
    if setup.data.d <= axis_count:
        return []
    names = [setup.get_column_label(column) for column in range(axis_count)]
    return [Message("scene.slice", count=setup.data.d, names=names)]


def complete_rows(xy: Floats, means: Floats) -> Floats:
    """Complete rows: the one or two columns of `xy`, then the remaining entries of `means`."""
    return np.column_stack([xy, np.tile(means[xy.shape[1] :], (len(xy), 1))])


def slice_polynomial(
    powers: Ints, coef: Floats, intercept: float, scaling: Scaling, means: Floats
) -> Polynomial:
    """intercept + Σₜ coef[t] Πⱼ zⱼ^powers[t, j], where z is x after `scaling`."""
    if len(means) > 2:
        fixed_z = (means[2:] - scaling.center[2:]) / scaling.scale[2:]
        coef = coef * np.prod(fixed_z ** powers[:, 2:], axis=1)
    xy_powers = np.zeros((len(powers) + 1, 2), dtype=np.intp)
    xy_powers[:-1] = powers[:, :2]
    return Polynomial(
        xy_powers, append_column(coef, intercept), scaling.center[:2], scaling.scale[:2]
    )
