from itertools import pairwise

import numpy as np
import pytest
from sklearn.linear_model import Perceptron

import fitscope
from tests.models.classifiers import make_classification_data, make_run
from tests.published import load_case, load_features_and_target, needs_reference

XOR = [[1, 1], [-1, -1], [1, -1], [-1, 1]], [0, 0, 1, 1]


def make_separable_data(seed, n=300, d=3):
    random = np.random.RandomState(seed)
    X, w = random.randn(n, d), random.randn(d + 1)
    w /= np.linalg.norm(w)
    scores = X @ w[:-1] + w[-1]
    has_margin = np.abs(scores) > 0.05
    return X[has_margin], scores[has_margin] > 0, np.abs(scores[has_margin]).min()


@needs_reference
def test_li_hang_update_by_update():
    example = load_case("lihang_perceptron")
    result, expected = (
        fitscope.train("perceptron", *load_features_and_target(example), history=True),
        example["published"],
    )
    updates = result.history[1:]
    assert [frame["row"] + 1 for frame in updates] == expected["update_rows"]
    assert [frame["coef"] for frame in updates] == expected["coef_after_update"]
    assert [frame["intercept"] for frame in updates] == expected["intercept_after_update"]
    assert [result.fitted[name] for name in ("coef", "intercept")] == [
        [1, 1],
        expected["intercept"],
    ]
    assert (result.status, updates[-1]["samples_seen"]) == ("converged", 15)


@pytest.mark.parametrize("seed", range(4))
def test_matches_scikit_learn_within_novikoffs_bound(seed):
    X, y, margin = make_separable_data(seed)
    result = fitscope.train("perceptron", X, y, learning_rate=0.5)
    reference = Perceptron(shuffle=False, tol=None, eta0=0.5, max_iter=500).fit(X, y)
    assert (result.status, result.metrics["accuracy"]) == ("converged", 1)
    assert result.fitted["coef"] == pytest.approx(reference.coef_[0])
    assert result.fitted["intercept"] == pytest.approx(reference.intercept_[0])
    assert result.steps <= ((X**2).sum(1).max() + 1) / margin**2


def test_one_against_rest_matches_scikit_learn():
    X, y, queries = make_classification_data(0, separation=8)
    result = fitscope.train("perceptron", X, y)
    reference = Perceptron(shuffle=False, tol=None).fit(X, y)
    assert result.status == "converged"
    np.testing.assert_allclose(result.fitted["coef"], reference.coef_)
    assert (result.predict(queries) == reference.predict(queries)).all()


def test_an_inseparable_class_does_not_starve_the_others():
    result = fitscope.train("perceptron", [0, -2, 2], ["middle", "n", "p"], max_steps=200)
    assert result.status == "max_steps"
    assert result.predict([-9, 9]).tolist() == ["n", "p"]


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("params", [{}, {"shuffle": True}, {"pocket": True}])
def test_skipping_steps_changes_nothing(classes, params):
    X, y, _ = make_classification_data(1, classes=classes, separation=1)
    *_, stepwise = fitscope.steps("perceptron", X, y, max_steps=150, **params)
    chunked = make_run("perceptron", X, y, max_steps=150, **params).finish()
    np.testing.assert_equal(vars(stepwise), vars(chunked))


def test_each_update_adds_its_own_row_in_any_order():
    X, y, _ = make_separable_data(0)
    states = list(fitscope.steps("perceptron", X, y, shuffle=True, seed=3))
    for before, after in pairwise(states):
        sign = 1 if y[after.row] else -1
        assert sign * (X[after.row] @ before.coef + before.intercept) <= 0
        assert after.coef == pytest.approx(before.coef + sign * X[after.row])
    assert states[-1].coef.tolist() != fitscope.train("perceptron", X, y).fitted["coef"]


def test_xor_cycles_until_the_product_is_added():
    assert fitscope.train("perceptron", *XOR, max_steps=99).status == "max_steps"
    result = fitscope.train("perceptron", *XOR, degree=2)
    assert (result.status, result.predict(XOR[0]).tolist()) == ("converged", XOR[1])
    assert result.fitted["terms"][3] == "x1 x2"


def test_the_last_allowed_step_can_converge():
    X, y, _ = make_separable_data(1)
    step_count = fitscope.train("perceptron", X, y).steps
    assert fitscope.train("perceptron", X, y, max_steps=step_count).status == "converged"
    assert fitscope.train("perceptron", X, y, max_steps=step_count - 1).status == "max_steps"


def test_a_row_on_the_boundary_but_for_rounding_is_a_mistake():
    edit = {"step": 0, "move": {"coef": [1, 1], "intercept": -0.3}}  # 0.1 + 0.2 − 0.3 = 6e-17
    assert fitscope.train("perceptron", [[0.1, 0.2], [-1, -1]], [1, 0], edits=[edit]).steps == 1


def test_the_pocket_keeps_the_fewest_mistakes():
    X, y, _ = make_classification_data(2, classes=2, separation=0.7)
    result = fitscope.train("perceptron", X, y, pocket=True, max_steps=200, history=True)
    min_mistakes = np.minimum.accumulate([frame["mistakes"] for frame in result.history])
    assert [frame["pocket_mistakes"] for frame in result.history] == min_mistakes.tolist()
    assert result.metrics["accuracy"] == pytest.approx(1 - min_mistakes[-1] / len(y))


def test_the_loss_is_the_criterion_that_the_updates_descend():
    X, y, _ = make_classification_data(3, classes=2)
    model, w = make_run("perceptron", X, y).model, np.array([[0.3, -1, 0.5, 0.2]])
    signed = (2 * y - 1)[:, None] * np.column_stack([X, np.ones(len(X))])
    gradient = [(model.criterion(w + h) - model.criterion(w - h)) / 2e-7 for h in 1e-7 * np.eye(4)]
    assert gradient == pytest.approx(-signed[signed @ w[0] <= 0].sum(0) / len(X), abs=1e-6)


def test_edits_move_the_weights_and_change_rate_and_rows():
    X, y, _ = make_separable_data(2)
    edit = {
        "step": 4,
        "move": {"coef": [0, 0, 0], "intercept": 0},
        "params": {"learning_rate": 2, "pocket": True},
        "data": {"X": [[1, 2, 3], [-1, -2, -3]], "y": [True, False]},
    }
    result = fitscope.train("perceptron", X, y, edits=[edit])
    assert (result.status, result.steps, result.fitted["coef"]) == ("converged", 5, [2, 4, 6])


def test_an_empty_edit_changes_nothing():
    X, y, _ = make_classification_data(4, separation=4)
    edited = fitscope.train("perceptron", X, y, max_steps=40, edits=[{"step": 10}])
    assert edited.fitted == fitscope.train("perceptron", X, y, max_steps=40).fitted


@pytest.mark.parametrize(
    "move", [{"coef": [1]}, {"intercept": [1]}, {"coef": [1e200, 0]}, {"w": 1}]
)
def test_an_invalid_move_is_rejected(move):
    with pytest.raises(ValueError, match=r"edits\.move\."):
        fitscope.train("perceptron", *XOR, edits=[{"step": 1, "move": move}])


def test_terms_that_would_overflow_are_rejected():
    with pytest.raises(ValueError, match="degree 9"):
        fitscope.train("perceptron", [1e60, -1e60], [0, 1], degree=9)
