"""Metrics, curves and the splits that they are measured on."""

import numpy as np
import pytest
from sklearn import metrics as sklearn_metrics

from fitscope.data.encoding import make_data
from fitscope.data.splitting import assign_folds, held_out
from fitscope.metrics.scores import (
    compute_classification_metrics,
    compute_confusion_matrix,
    compute_regression_metrics,
)
from fitscope.metrics.threshold_curves import curves


@pytest.mark.parametrize(("classes", "average"), [(2, "binary"), (5, "macro")])
def test_classification_metrics(classes, average):
    labels, predicted = np.random.RandomState(0).randint(classes, size=(2, 90))
    actual = compute_classification_metrics(compute_confusion_matrix(labels, predicted, classes))
    expected = sklearn_metrics.precision_recall_fscore_support(labels, predicted, average=average)[
        :3
    ]
    assert [actual[name] for name in ("precision", "recall", "f1")] == pytest.approx(expected)
    assert actual["accuracy"] == sklearn_metrics.accuracy_score(labels, predicted)
    np.testing.assert_array_equal(
        actual["confusion"], sklearn_metrics.confusion_matrix(labels, predicted)
    )


def test_nothing_predicted_positive():
    actual = compute_classification_metrics(
        compute_confusion_matrix(np.array([0, 0, 1]), np.zeros(3, dtype=int), 2)
    )
    assert actual["confusion"].tolist() == [[2, 0], [1, 0]]
    assert (actual["precision"], actual["recall"], actual["f1"]) == (None, 0, 0)


def test_regression_metrics():
    y, predicted = np.random.RandomState(0).randn(2, 50) + 2e9
    metric_functions = (
        sklearn_metrics.mean_squared_error,
        sklearn_metrics.root_mean_squared_error,
        sklearn_metrics.mean_absolute_error,
    )
    expected = [metric(y, predicted) for metric in (*metric_functions, sklearn_metrics.r2_score)]
    assert list(compute_regression_metrics(y, predicted).values()) == pytest.approx(expected)
    assert compute_regression_metrics(np.full(3, 0.1), np.zeros(3))["r2"] is None
    assert compute_regression_metrics(y, np.full(50, 1e308))["mae"] == np.inf


@pytest.mark.parametrize("decimals", [-2, 0, 1, 9])
def test_curves_with_and_without_ties(decimals):
    random = np.random.RandomState(0)
    positive = random.rand(200) < 0.3
    scores = (random.randn(200) + positive).round(decimals)
    actual = curves(positive, scores)
    roc = actual.false_positive_rate, actual.recall, actual.thresholds
    np.testing.assert_allclose(
        roc, sklearn_metrics.roc_curve(positive, scores, drop_intermediate=False)
    )
    assert actual.precision[1:] == pytest.approx(
        sklearn_metrics.precision_recall_curve(positive, scores)[0][-2::-1]
    )
    assert actual.roc_auc == pytest.approx(sklearn_metrics.roc_auc_score(positive, scores))
    assert actual.average_precision == pytest.approx(
        sklearn_metrics.average_precision_score(positive, scores)
    )
    for threshold in (-99, 0, 0.55, 99):
        assert (
            actual.get_confusion_matrix(threshold)
            == sklearn_metrics.confusion_matrix(positive, scores >= threshold)
        ).all()


def test_undefined_curves():
    negatives, positives = curves([0, 0], [1, 2]), curves([1, 1], [1, 2])
    assert (negatives.roc_auc, negatives.average_precision, positives.roc_auc) == (None,) * 3
    assert np.isnan(positives.precision[0])
    for arguments in (([], []), ([0, 1], [1, np.nan]), ([0], [1, 2]), ([-1, 1], [1, 2])):
        with pytest.raises(ValueError, match="scores"):
            curves(*arguments)


def test_splits_are_stratified_and_seeded():
    data = make_data(range(103), [0] * 92 + [1] * 10 + [2], "classification")
    assert np.bincount(data.labels[held_out(data, 0.7, 0)], minlength=3).tolist() == [
        64,
        7,
        0,
    ]
    fold_indices = [assign_folds(np.arange(103), 103, 5, seed).tolist() for seed in (0, 0, 1)]
    assert np.ptp(np.bincount(fold_indices[0])) == 1
    assert fold_indices[0] == fold_indices[1] != fold_indices[2]
