import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import fitscope
from tests.models.classifiers import (
    evaluate_quadratic,
    fit_model,
    get_note_codes,
    make_classification_data,
)


@pytest.mark.parametrize(("d", "classes"), [(1, 2), (2, 2), (5, 4)])
def test_shared_covariance_matches_scikit_learn(d, classes):
    X, y, queries = make_classification_data(d, d=d, classes=classes)
    result, reference = fitscope.train("gda", X, y), LinearDiscriminantAnalysis("lsqr").fit(X, y)
    np.testing.assert_allclose(
        result.predict_proba(queries), reference.predict_proba(queries), atol=1e-9
    )
    np.testing.assert_allclose(result.fitted["covariances"][0], reference.covariance_)


@pytest.mark.parametrize("unbiased", [False, True])
@pytest.mark.parametrize("covariance", ["shared", "per_class"])
def test_bayes_rule_on_scipys_densities(covariance, unbiased):
    (X, y, queries), priors = make_classification_data(1), [0.2, 0.1, 0.7]
    covariances = [np.cov(X[y == k].T, ddof=unbiased) for k in range(3)]
    if covariance == "shared":
        covariances = [np.average(covariances, axis=0, weights=np.bincount(y) - unbiased)] * 3
    densities = [
        multivariate_normal(X[y == k].mean(0), covariances[k]).pdf(queries) for k in range(3)
    ]
    joint = np.transpose(densities) * priors
    fitted = fit_model("gda", X, y, covariance=covariance, unbiased=unbiased, priors=priors)
    np.testing.assert_allclose(np.exp(fitted.log_joint(queries)), joint)
    np.testing.assert_allclose(fitted.predict(queries)[1], joint / joint.sum(1, keepdims=True))
    center, scale = np.array([1, -2, 3]), np.array([2, 0.5, 7])
    scores = evaluate_quadratic(fitted.quadratic(center, scale), (queries - center) / scale)
    np.testing.assert_allclose(scores, np.log(joint))


def test_two_classes_with_one_covariance_give_exactly_a_sigmoid():
    X, y, queries = make_classification_data(2, classes=2)
    result = fitscope.train("gda", X, y)
    odds = np.exp(queries @ result.fitted["coef"] + result.fitted["intercept"])
    assert result.predict_proba(queries)[:, 1] == pytest.approx(odds / (1 + odds))


def test_samples_refit_to_the_model():
    fitted = fit_model("gda", *make_classification_data(3)[:2], covariance="per_class")
    refitted = fit_model("gda", *fitted.sample(60_000, seed=0), covariance="per_class")
    for name in ("priors", "means", "covariances"):
        np.testing.assert_allclose(getattr(refitted, name), getattr(fitted, name), atol=0.1)


@pytest.mark.parametrize(
    "singular_rows", [[[5, 5], [6, 6], [7, 7]], [[5, 5]]], ids=["line", "point"]
)
@pytest.mark.parametrize("unbiased", [False, True])
def test_a_singular_class_is_regularized_and_named(singular_rows, unbiased):
    X, y = (
        [[0, 0], [1, 0], [0, 1], [1, 2], *singular_rows],
        ["plain"] * 4 + ["odd"] * len(singular_rows),
    )
    result = fitscope.train("gda", X, y, covariance="per_class", unbiased=unbiased)
    assert (get_note_codes(result), result.predict(X).tolist()) == (["gda.singular"], y)
    assert "Class odd " in result.notes[0]["message"]


@pytest.mark.parametrize("priors", [[1], [0.5, 0.6], [0, 1], [-1, 2]])
def test_invalid_priors_are_rejected(priors):
    with pytest.raises(ValueError, match=r"params\.priors"):
        fitscope.train("gda", [1, 2, 3, 4], [0, 0, 1, 1], priors=priors)


def test_too_many_features_are_rejected():
    with pytest.raises(ValueError, match="limit here is 3535"):
        fitscope.train("gda", np.zeros((2, 4000)), [0, 1])
