"""Each kind of model needs only its own classes and a registry entry."""

from unittest.mock import patch

import numpy as np
import pytest

import fitscope
from fitscope.models.registry import MODELS, find_model, find_sklearn_writer
from tests.engine import test_contract as contract
from tests.engine.example_models import EXAMPLE_ENTRIES

X = [[0, 1], [1, 3], [2, 5], [9, 7]]
CSV = b"a,b,y\n0,1,1\n1,3,1\n2,5,1\n9,7,5\n"


@pytest.fixture(autouse=True)
def example_registry():
    with patch.dict(MODELS, EXAMPLE_ENTRIES):
        yield


@pytest.mark.parametrize("name", EXAMPLE_ENTRIES)
def test_example_models_pass_the_contract_suite(name):
    for params in contract.iterate_param_variants(name):
        case = contract.Case(name, params)
        for run_test in contract.IN_PROCESS_TESTS:
            run_test(case)


def test_a_transformer_transforms_and_does_not_predict():
    result = fitscope.train("centerer", X)
    assert result.transform([[4, 4]]).tolist() == [[1, 0]]
    with pytest.warns(UserWarning):
        transformed = result.transform(fitscope.read_table(b"x1,x2\n4,4\n5,\n"))
    np.testing.assert_equal(transformed, [[1, 0], [np.nan, np.nan]])
    with pytest.raises(fitscope.InputError, match="centerer cannot predict"):
        result.predict(X)


def test_a_model_may_label_only_its_training_rows():
    result = fitscope.train("median_split", X)
    assert (result.labels, result.metrics) == ([0, 0, 1, 1], {})
    with pytest.raises(fitscope.InputError, match="cannot predict"):
        fitscope.predict(result.fitted, X)
    with pytest.raises(fitscope.InputError, match="does not transform"):
        result.transform(X)
    with pytest.raises(fitscope.InputError, match=r"^test_fraction"):
        fitscope.train("median_split", X, test_fraction=0.5)


@pytest.mark.parametrize("inputs", [(X, [1, 1, 1, 5]), (fitscope.read_table(CSV), "y")])
@pytest.mark.parametrize(
    ("params", "expected", "metric"), [({}, 1, "accuracy"), ({"task": "regression"}, 2, "mse")]
)
def test_the_task_parameter_selects_the_task(inputs, params, expected, metric):
    result = fitscope.train("constant", *inputs, **params)
    assert result.predict([[0, 0]]).tolist() == [expected]
    assert metric in result.metrics


@pytest.mark.parametrize("task", ["clustering", ["regression"], None])
def test_an_unsupported_task_is_rejected(task):
    with pytest.raises(fitscope.InputError, match=r"^params\.task"):
        fitscope.train("constant", fitscope.read_table(CSV), "y", task=task)


@pytest.mark.parametrize(("name", "ratio"), [("gda", 10), ("knn", 100), ("nearest_medoid", 100)])
def test_a_model_estimates_its_own_cost(name, ratio):
    model = find_model(name)
    assert model.estimate_cost(1000, 3, {}) == ratio * model.estimate_cost(100, 3, {})


def test_every_sklearn_writer_resolves():
    for name, entry in MODELS.items():
        assert callable(find_sklearn_writer(name)) == (entry.sklearn_writer is not None)
