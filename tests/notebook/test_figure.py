import math
import pickle

import numpy as np
import pytest

import fitscope
from fitscope.models.registry import MODELS, find_model

RANDOM = np.random.RandomState(0)
LABELS = np.arange(30) % 2
X = RANDOM.randn(30, 3) + 2 * LABELS[:, None]


@pytest.mark.parametrize("d", [1, 2, 3])
@pytest.mark.parametrize("model", MODELS)
def test_every_model_draws_its_rows(model, d):
    y = X[:, 0] ** 2 if find_model(model).task == "regression" else LABELS
    limit = {"max_steps": 6} if model in ("perceptron", "kmeans") else {}
    figure = fitscope.train(model, X[:, :d], y, **limit).figure()
    rows = [trace for trace in figure.data if trace.type == "scatter" and len(trace.x) == 30]
    assert np.array_equal(rows[0].x, X[:, 0])
    assert all(len(frame.data) == len(figure.frames[0].data) for frame in figure.frames)


def test_the_animation_goes_from_the_start_to_the_result():
    result = fitscope.train("linear_regression", X[:, 0], X[:, 1], solver="batch")
    figure = result.figure()
    first, last = figure.frames[0].data[0], figure.frames[-1].data[0]
    assert not np.any(first.y)
    assert last.y == pytest.approx(result.predict(last.x))
    assert figure.frames[-1].data[-1].y[-1] == pytest.approx(result.metrics["mse"] / 2)


def test_regions_are_the_predictions_and_labels_stay_text():
    result = fitscope.train("gda", X[:, :2], np.array(["<b>a", "b"])[LABELS])
    figure = result.figure()
    field = figure.data[0]
    grid_points = np.dstack(np.meshgrid(field.x, field.y)).reshape(-1, 2)
    assert np.array_equal(np.ravel(field.z), result.predict(grid_points) == "b")
    assert figure.data[-2].name == "&lt;b&gt;a"


def test_a_result_can_be_pickled():
    result = fitscope.train("logistic_regression", X, LABELS, penalty="l2")
    assert pickle.loads(pickle.dumps(result)) == result


def test_infinite_p_is_accepted_and_nan_learning_rate_is_rejected():
    assert fitscope.train("knn", X, LABELS, p=math.inf) == fitscope.train("knn", X, LABELS, p="inf")
    with pytest.raises(ValueError, match="learning_rate must be a finite"):
        fitscope.train("linear_regression", X, LABELS, solver="batch", learning_rate=math.nan)
