import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import fitscope
from tests.models.classifiers import get_note_codes, make_classification_data, make_run
from tests.published import load_case, load_features_and_target, needs_reference


@needs_reference
@pytest.mark.parametrize("params", [{}, {"solver": "gradient", "tol": 1e-12}])
def test_iris_matches_r(params):
    example = load_case("iris_fisher_lda")
    fitted = fitscope.train("fisher_lda", *load_features_and_target(example), **params).fitted
    for name, published in example["published"].items():
        assert (np.abs(np.subtract(fitted[name], published)) <= example["tolerance"][name]).all()


@pytest.mark.parametrize(("d", "classes"), [(1, 2), (1, 3), (2, 2), (2, 5), (6, 2), (6, 4)])
@pytest.mark.parametrize("solver", ["closed_form", "gradient"])
def test_matches_scikit_learn(d, classes, solver):
    X, y, queries = make_classification_data(d, d=d, classes=classes)
    result = fitscope.train("fisher_lda", X, y, solver=solver)
    reference = LinearDiscriminantAnalysis().fit(X, y)
    ratios = np.abs(np.array(result.fitted["directions"]) / reference.scalings_.T)
    assert result.status == "converged"
    np.testing.assert_allclose(ratios, ratios[0, 0], rtol=1e-4)
    assert result.fitted["proportion_of_trace"] == pytest.approx(
        reference.explained_variance_ratio_
    )
    distances = np.linalg.norm(
        reference.transform(queries)[:, None] - reference.transform(reference.means_), axis=2
    )
    assert (result.predict(queries) == distances.argmin(1)).all()
    scores = queries @ np.transpose(result.fitted["coef"]) + result.fitted["intercept"]
    assert (result.predict(queries) == (scores > 0 if classes == 2 else scores.argmax(1))).all()


@pytest.mark.parametrize("within", ["pooled", "unweighted"])
def test_two_classes_follow_the_formula_and_have_a_midway_threshold(within):
    X, y, _ = make_classification_data(0, classes=2)
    means, covariances = (
        [X[y == k].mean(0) for k in (0, 1)],
        [np.cov(X[y == k].T, ddof=0) for k in (0, 1)],
    )
    S = (
        sum(covariances)
        if within == "unweighted"
        else np.tensordot(np.bincount(y), covariances, 1) / (len(y) - 2)
    )
    w = np.linalg.solve(S, means[1] - means[0])
    result = fitscope.train("fisher_lda", X, y, within=within, history=True)
    assert result.fitted["coef"] == pytest.approx(w)
    assert result.fitted["intercept"] == pytest.approx(-w @ sum(means) / 2)
    assert result.history[-1]["criterion"] == pytest.approx(w @ (means[1] - means[0]))
    assert [frame["phase"] for frame in result.history[1:]] == ["means", "scatter", "direction"]


@pytest.mark.parametrize("classes", [2, 4])
def test_the_gradient_matches_finite_differences(classes):
    X, y, directions = make_classification_data(1, classes=classes)
    scatter, h = make_run("fisher_lda", X, y).model.scatter, 1e-6 * np.eye(3)
    for w in directions[:5]:
        expected = (scatter.criterion(w + h) - scatter.criterion(w - h)) / 2e-6
        assert scatter.gradient(w) == pytest.approx(expected, rel=1e-5, abs=1e-7)


@pytest.mark.parametrize("direction", [[0, 1, 0], [-1, 5, 2]])
def test_ascent_converges_from_any_direction_even_the_worst(direction):
    points = np.array([[1, 1, 0], [-1, -1, 0], [0, 1, 1], [0, -1, -1], [0, 0, 1], [0, 0, -1]])
    X, y = np.vstack([points, points + np.array([3, 0, 0])]), [0] * 6 + [1] * 6
    edits = [{"step": 0, "move": {"coef": direction}}]
    result = fitscope.train("fisher_lda", X, y, solver="gradient", edits=edits, history=True)
    assert np.cross(result.history[1]["directions"][0], direction) == pytest.approx(0, abs=1e-9)
    assert (np.diff([frame["criterion"] for frame in result.history[1:]]) > -1e-12).all()
    assert result.status == "converged"
    assert result.fitted["coef"] == pytest.approx(fitscope.train("fisher_lda", X, y).fitted["coef"])


def test_ascent_does_not_report_convergence_early():
    X, y, _ = make_classification_data(2, classes=2)
    for params in ({"max_steps": 3}, {"tol": 0, "max_steps": 200}):
        assert fitscope.train("fisher_lda", X, y, solver="gradient", **params).status == "max_steps"


@pytest.mark.parametrize("solver", ["closed_form", "gradient"])
def test_a_dependent_column_is_noted_and_changes_no_prediction(solver):
    X, y, _ = make_classification_data(3)
    result = fitscope.train("fisher_lda", np.c_[X, X[:, 0] + 2 * X[:, 1]], y, solver=solver)
    assert (result.status, get_note_codes(result)) == ("converged", ["gaussian.singular"])
    assert result.metrics == fitscope.train("fisher_lda", X, y).metrics


@pytest.mark.parametrize("solver", ["closed_form", "gradient"])
def test_equal_means_are_noted(solver):
    X = [[1, 0], [-1, 0], [0, 1], [0, -1]]
    result = fitscope.train("fisher_lda", X, [0, 0, 1, 1], solver=solver)
    assert (result.status, get_note_codes(result)) == ("converged", ["fisher_lda.same_means"])


@pytest.mark.parametrize(("solver", "cause"), [("gradient", "zeros"), ("closed_form", "one go")])
def test_invalid_edits_are_rejected(solver, cause):
    edits = [{"step": 1, "move": {"coef": [0, 0, 0]}}]
    with pytest.raises(ValueError, match=cause):
        fitscope.train("fisher_lda", *make_classification_data(0)[:2], solver=solver, edits=edits)
