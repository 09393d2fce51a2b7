"""Precision-recall and ROC curves: the classification counts at every threshold on a score."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fitscope.arrays import Bools, Floats, Ints
from fitscope.errors import InputError
from fitscope.text import Message

from .scores import compute_precision, compute_recall, divide_or_nan


@dataclass(frozen=True)
class ThresholdCurves:
    """One entry for each threshold, from ∞ down through the distinct scores.

    A row is predicted positive when its score is at least the threshold, so tied rows change
    together. An undefined rate is NaN, and an undefined area is None.
    """

    thresholds: Floats
    true_positives: Ints
    false_positives: Ints

    @property
    def precision(self) -> Floats:
        return np.asarray(compute_precision(self.true_positives, self.false_positives))

    @property
    def recall(self) -> Floats:
        """Also called the true positive rate."""
        false_negatives = self.true_positives[-1] - self.true_positives
        return np.asarray(compute_recall(self.true_positives, false_negatives))

    @property
    def false_positive_rate(self) -> Floats:
        return np.asarray(divide_or_nan(self.false_positives, self.false_positives[-1:]))

    @property
    def roc_auc(self) -> float | None:
        """The probability that a positive row outscores a negative one. A tie counts as half."""
        area = float(np.trapezoid(self.recall, self.false_positive_rate))
        return None if np.isnan(area) else area

    @property
    def average_precision(self) -> float | None:
        """The area under the stepwise PR curve. Linear interpolation would overestimate it."""
        area = float(np.diff(self.recall) @ self.precision[1:])
        return None if np.isnan(area) else area

    def find_index(self, threshold: float) -> int:
        """The index of the entry that predicts the same rows positive as `threshold` does."""
        return int(np.count_nonzero(self.thresholds >= threshold)) - 1

    def get_confusion_matrix(self, threshold: float) -> Ints:
        """The confusion matrix at `threshold`, indexed [actual][predicted]."""
        i = self.find_index(threshold)
        tp, fp = self.true_positives[i], self.false_positives[i]
        fn, tn = self.true_positives[-1] - tp, self.false_positives[-1] - fp
        return np.array([[tn, fp], [fn, tp]])


def sweep_thresholds(is_positive: Bools, scores: Floats) -> ThresholdCurves:
    """Lower the threshold from ∞ through each distinct score, and count TP and FP."""
    order = np.argsort(-scores)
    ranked = scores[order]
    last_of_ties = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
    tp = np.cumsum(is_positive[order], dtype=np.intp)[last_of_ties]
    fp = last_of_ties + 1 - tp
    return ThresholdCurves(
        np.append(np.inf, ranked[last_of_ties]), np.append(0, tp), np.append(0, fp)
    )


def curves(positive: ArrayLike, scores: ArrayLike) -> ThresholdCurves:
    """Validate the input and sweep it. `positive` marks the class that should score high."""
    is_positive, values = np.asarray(positive), np.asarray(scores, dtype=np.float64)
    if values.ndim != 1 or not values.size or not np.isfinite(values).all():
        raise InputError("scores", Message("classifier.scores"))
    if is_positive.shape != values.shape or not np.isin(is_positive, (0, 1)).all():
        raise InputError("positive", Message("classifier.positive", rows=len(values)))
    return sweep_thresholds(is_positive, values)
