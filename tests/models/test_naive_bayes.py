import numpy as np
import pytest
from sklearn.naive_bayes import CategoricalNB, GaussianNB

import fitscope
from fitscope.data.encoding import encode_features
from fitscope.data.validation import to_cell_array
from fitscope.models.naive_bayes import FittedNaiveBayes
from tests.models.classifiers import (
    evaluate_quadratic,
    fit_model,
    get_note_codes,
    make_classification_data,
)
from tests.published import load_case, load_features_and_target, needs_reference


def compute_example_values(example, **params):
    """The quantities that the textbook prints for `example`."""
    result = fitscope.train("naive_bayes", *load_features_and_target(example), **params)
    fitted, query = (
        FittedNaiveBayes(**result.fitted),
        [example["model"].get("query", load_features_and_target(example)[0][0])],
    )
    row = encode_features(to_cell_array(query, "X"), fitted.columns, "codes", "X")
    terms = np.exp(fitted.log_terms(row)[0])
    tables = [dict(zip(t.values, t.probabilities.T, strict=True)) for t in fitted.tables]
    table_categories = zip(tables, example["model"].get("categories", []), strict=False)
    return result.fitted | {
        "sds": np.sqrt(fitted.variances),
        "densities": terms,
        "query_conditionals": terms[:, :6],
        "joint": np.exp(fitted.log_joint(row)[0]),
        "prediction": result.predict(query)[0],
        "conditional": [
            np.transpose([table[v] for v in values]) for table, values in table_categories
        ],
        "P(色泽=青绿|class)": tables[0].get("青绿") if tables else None,
        "P(敲声=清脆|是)": tables[2]["清脆"][1] if len(tables) > 2 else None,
    }


@needs_reference
@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("lihang_naive_bayes_mle", {"categorical": [0], "alpha": 0}),
        ("lihang_naive_bayes_laplace", {"categorical": [0], "smooth_prior": True}),
        ("watermelon_gaussian_nb", {"unbiased": True}),
        ("watermelon_mixed_nb", {"unbiased": True, "alpha": 0}),
        ("watermelon_laplace_nb", {"smooth_prior": True}),
    ],
)
def test_published_examples(name, params):
    example = load_case(name)
    actual = compute_example_values(example, **params)
    for key, published in example["published"].items():
        if key == "prediction":
            assert actual[key] == published
        else:
            assert (
                np.abs(np.subtract(actual[key], published)) <= example["tolerance"][key]
            ).all(), key


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("priors", [None, [0.1, 0.6, 0.3]])
def test_mixed_columns_match_scikit_learns_two_models(seed, priors):
    X, y, _ = make_classification_data(seed, d=4)
    X[:, [0, 2]] = np.digitize(X[:, [0, 2]], [-1, 0, 1])
    X[:4, [0, 2]] = np.arange(4)[:, None]
    categorical_model = CategoricalNB(alpha=0.5).fit(X[:, [0, 2]], y)
    gaussian = GaussianNB(var_smoothing=0, priors=priors).fit(X[:, [1, 3]], y)
    expected = (
        categorical_model.predict_joint_log_proba(X[:, [0, 2]]) - categorical_model.class_log_prior_
    )
    expected += gaussian.predict_joint_log_proba(X[:, [1, 3]])
    fitted = fit_model("naive_bayes", X, y, categorical=[2, 0], alpha=0.5, priors=priors)
    np.testing.assert_allclose(fitted.log_joint(X), expected)
    np.testing.assert_allclose(fitted.log_terms(X).sum(2) + np.log(fitted.priors), expected)


def test_the_quadratic_form_is_the_log_joint():
    X, y, queries = make_classification_data(0)
    fitted, center, scale = fit_model("naive_bayes", X, y), X.mean(0), X.std(0)
    scores = evaluate_quadratic(fitted.quadratic(center, scale), (queries - center) / scale)
    np.testing.assert_allclose(scores, fitted.log_joint(queries))


def test_samples_refit_to_the_model():
    X, y, _ = make_classification_data(1)
    X[:, 1] = np.sign(X[:, 1])
    fitted = fit_model("naive_bayes", X, y, categorical=[1])
    refitted = fit_model("naive_bayes", *fitted.sample(60_000, seed=0), categorical=[1])
    np.testing.assert_allclose(refitted.means, fitted.means, atol=0.05)
    np.testing.assert_allclose(refitted.variances, fitted.variances, rtol=0.05)
    np.testing.assert_allclose(
        refitted.tables[0].probabilities, fitted.tables[0].probabilities, atol=0.02
    )


@pytest.mark.filterwarnings("ignore:Column x. was ignored")
def test_zero_counts_and_unseen_categories():
    X, y = [["a", "u"], ["a", "u"], ["b", "v"]], [0, 0, 1]
    queries = [["a", "new"], ["a", "v"], ["new", "new"]]
    unsmoothed = fitscope.train("naive_bayes", X, y, alpha=0).predict_proba(queries)
    np.testing.assert_allclose(unsmoothed, [[1, 0], [2 / 3, 1 / 3], [2 / 3, 1 / 3]])
    smoothed = fitscope.train("naive_bayes", X, y).predict_proba(queries)
    assert smoothed[0] == pytest.approx([9 / 11, 2 / 11])


def test_a_category_seen_only_in_held_out_rows_is_not_learned():
    X = [f"word {i}" for i in range(20)]
    fitted = fitscope.train("naive_bayes", X, [0, 1] * 10, test_fraction=0.3).fitted
    assert len(fitted["tables"][0]["values"]) == 14


def test_a_column_constant_in_one_class():
    result = fitscope.train("naive_bayes", [1, 1, 0, 3], ["flat", "flat", "wide", "wide"])
    assert get_note_codes(result) == ["naive_bayes.flat"]
    assert result.predict([1, 1.1]).tolist() == ["flat", "wide"]


def test_two_thousand_features_do_not_underflow():
    random, y = np.random.RandomState(0), np.arange(40) % 2
    X = random.randn(40, 2000) + 0.1 * y[:, None]
    reference = GaussianNB(var_smoothing=0).fit(X[:30], y[:30])
    actual = fitscope.train("naive_bayes", X[:30], y[:30]).predict_proba(X[30:])
    np.testing.assert_allclose(actual, reference.predict_proba(X[30:]), atol=1e-9)


def test_unused_and_invalid_parameters():
    assert get_note_codes(
        fitscope.train("naive_bayes", *make_classification_data(0)[:2], alpha=2)
    ) == ["naive_bayes.idle_alpha"]
    with pytest.raises(ValueError, match="no column 3"):
        fitscope.train("naive_bayes", *make_classification_data(0)[:2], categorical=[3])
    with pytest.raises(ValueError, match="1200 different values"):
        fitscope.train("naive_bayes", *make_classification_data(0, n=1200)[:2], categorical=[0])
