"""The scores of two classes, and the counts and costs at each threshold."""

from functools import cached_property
from typing import Any

import numpy as np

from fitscope.arrays import Floats
from fitscope.metrics.threshold_curves import curves
from fitscope.scene import Setup, Track, make_model
from fitscope.text import Message, Messages, format_number

HUNDREDTHS = np.arange(101) / 100
CELL_NAMES = (("tn", "fp"), ("fn", "tp"))  # by [true][predicted], like the confusion matrix

text = Messages("precision-recall")


class ThresholdSweep:
    """The score is the data's only column, or else a logistic regression's probability."""

    def __init__(self, setup: Setup[Any]) -> None:
        self.setup, data = setup, setup.data
        self.has_model = data.d > 1
        if self.has_model:
            fitted = Track(make_model("logistic_regression", data, {})).fitted
            self.scores: Floats = fitted.predict(data.X).probabilities[:, 1]
            self.thresholds: Floats = HUNDREDTHS  # increasing, one for each tick
        else:
            self.scores, self.thresholds = data.X[:, 0], _choose_thresholds(setup)
        self.curves = curves(data.labels, self.scores)
        low, high = self.thresholds[0], self.thresholds[-1]
        self.range = float(low - 0.025 * (high - low)), float(high + 0.025 * (high - low))
        # Enough significant digits to distinguish adjacent thresholds.
        self._digits = int(np.log10(max(abs(low), abs(high)) / (self.thresholds[1] - low))) + 2

    @cached_property
    def curve_indices(self) -> list[int]:
        """Each tick's index into the arrays of `curves`."""
        return [self.curves.find_index(threshold) for threshold in self.thresholds]

    @cached_property
    def costs(self) -> dict[str, Floats]:
        """Each tick's cost for screening, where a false negative costs `ratio`, and for spam, where
        a false positive does. Empty unless the view is "costs"."""
        if self.setup.controls.view != "costs":
            return {}
        tp, fp, ratio = (
            self.curves.true_positives,
            self.curves.false_positives,
            self.setup.controls.ratio,
        )
        fn, fp = (tp[-1] - tp)[self.curve_indices], fp[self.curve_indices]
        return {"screening": ratio * fn + fp, "spam": fn + ratio * fp}

    @cached_property
    def cheapest_ticks(self) -> dict[str, int]:
        return {use: int(costs.argmin()) for use, costs in self.costs.items()}

    def format_threshold(self, tick: int) -> str:
        return format_number(self.thresholds[tick], self._digits)

    def make_label(self, tick: int) -> Message:
        return text("marks.threshold", value=self.format_threshold(tick))


class Threshold:
    """The cursor at one tick of `sweep`."""

    def __init__(self, sweep: ThresholdSweep, tick: int) -> None:
        self.sweep, self.tick, self.value = sweep, tick, sweep.thresholds[tick]
        self.confusion = sweep.curves.get_confusion_matrix(self.value)


def _choose_thresholds(setup: Setup[Any]) -> Floats:
    """About a hundred round numbers, parsed from decimals so that they equal scores such as 0.3."""
    scores, original = setup.data.X[:, 0], setup.original.get_column(0)
    is_fraction = min(scores.min(), original.min()) >= 0 and max(scores.max(), original.max()) <= 1
    if is_fraction and np.ptp(original) > 0.25:
        return HUNDREDTHS
    low, high = setup.get_range(0)
    power = int(np.floor(np.log10((high - low) / 160)))
    digit = next(d for d in (1, 2, 5, 10) if d * 10.0**power >= (high - low) / 160)
    unit = digit * 10.0**power
    multiples = range(int(np.floor(low / unit)), int(np.ceil(high / unit)) + 1)
    return np.array([float(f"{k * digit}e{power}") for k in multiples])
