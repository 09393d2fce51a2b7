"""Metrics of predictions. An undefined metric is reported as None, not as 0."""

from math import isnan, nan
from typing import Any

import numpy as np

from fitscope.arrays import Floats, Ints
from fitscope.data.training_data import Data
from fitscope.numerics.scaling import variance


def compute_metrics(data: Data, predicted: Floats | Ints) -> dict[str, Any]:
    if data.classes:
        labels = np.asarray(predicted, np.intp)
        return compute_classification_metrics(
            compute_confusion_matrix(data.labels, labels, len(data.classes))
        )
    return compute_regression_metrics(data.y, np.asarray(predicted, np.float64))


def compute_residuals(y: Floats, predicted: Floats) -> Floats:
    """rᵢ = ŷᵢ − yᵢ."""
    return predicted - y


def compute_mse(residuals: Floats) -> float:
    """MSE = (1/n) Σ rᵢ²."""
    return float(residuals @ residuals) / len(residuals)


def compute_r2(mse: float, y: Floats) -> float | None:
    """R² = 1 − MSE / Var(y), which is undefined for a constant y."""
    y_variance = variance(y)
    return 1 - mse / y_variance if y_variance else None


def compute_regression_metrics(y: Floats, predicted: Floats) -> dict[str, Any]:
    with np.errstate(over="ignore", invalid="ignore"):  # a diverged fit's errors can be infinite
        residuals = compute_residuals(y, predicted)
        mse = compute_mse(residuals)
        mae = float(np.abs(residuals, out=residuals).sum()) / len(y)
    return {"mse": mse, "rmse": mse**0.5, "mae": mae, "r2": compute_r2(mse, y)}


def compute_confusion_matrix(actual: Ints, predicted: Ints, class_count: int) -> Ints:
    """(K, K) counts, indexed [actual][predicted]."""
    counts = np.bincount(actual * class_count + predicted, minlength=class_count**2)
    return counts.reshape(class_count, class_count)


def compute_precision(true_positives: Ints | int, false_positives: Ints | int) -> Any:
    """TP / (TP + FP): the fraction of predicted positives that are positive."""
    return divide_or_nan(true_positives, true_positives + false_positives)


def compute_recall(true_positives: Ints | int, false_negatives: Ints | int) -> Any:
    """TP / (TP + FN): the fraction of positives that are predicted positive."""
    return divide_or_nan(true_positives, true_positives + false_negatives)


def compute_classification_metrics(counts: Ints) -> dict[str, Any]:
    """Of two classes the second is positive. Of more, each metric is the macro average, which is
    undefined if the metric is undefined for any class."""
    rows = counts.tolist()
    precisions, recalls, f1_scores = [], [], []
    for k in [1] if len(rows) == 2 else range(len(rows)):
        tp = rows[k][k]
        fp, fn = sum([row[k] for row in rows]) - tp, sum(rows[k]) - tp
        precisions.append(compute_precision(tp, fp))
        recalls.append(compute_recall(tp, fn))
        f1_scores.append(divide_or_nan(2 * tp, 2 * tp + fp + fn))
    return {
        "accuracy": sum([row[k] for k, row in enumerate(rows)]) / sum(map(sum, rows)),
        "precision": _compute_macro_average(precisions),
        "recall": _compute_macro_average(recalls),
        "f1": _compute_macro_average(f1_scores),
        "confusion": counts,
    }


def divide_or_nan(numerator: Ints | int, denominator: Ints | int) -> Any:
    """The ratio of counts, or NaN where `denominator` is 0. Two ints give a float."""
    if isinstance(denominator, int):
        return numerator / denominator if denominator else nan
    ratios = np.full(np.shape(numerator), nan)
    return np.divide(numerator, denominator, out=ratios, where=denominator > 0)


def _compute_macro_average(values: list[float]) -> float | None:
    mean = sum(values) / len(values)
    return None if isnan(mean) else mean
