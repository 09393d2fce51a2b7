"""Plots whose screen distances are proportional to a model's distances."""

from dataclasses import replace
from typing import Any

import numpy as np

from fitscope.numerics.scaling import Scaling
from fitscope.scene import Plot, Sample, Setup, Text


def make_distance_plot(setup: Setup[Any], title: Text, standardize: bool, **options: Any) -> Plot:
    """The axes are in the data's units. With `standardize`, their aspect ratio is the ratio of
    the two features' standard deviations."""
    aspect = 1.0
    if standardize:
        x_scale, y_scale = Scaling.fit_standard(setup.data.X[:, :2]).scale
        # Quantized in steps of 2%, so that dragging a point seldom changes the axes.
        aspect = float(1.02 ** np.round(np.log(y_scale / x_scale) / np.log(1.02)))
    return setup.plot(title, equal=True, aspect=aspect, **options)


def select_drawn_rows(sample: Sample) -> Sample:
    return Sample(sample.data.select_rows(sample.drawn_indices), sample.ids[sample.drawn_indices])


def restrict_to_drawn_rows(setup: Setup[Any]) -> Setup[Any]:
    """`setup` with only the drawn rows, for a scene that needs many runs or searches."""
    if all(len(moment.sample.drawn_indices) == moment.sample.data.n for moment in setup.moments):
        return setup
    moments = [replace(m, sample=select_drawn_rows(m.sample)) for m in setup.moments]
    return replace(setup, moments=moments)
