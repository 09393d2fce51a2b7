"""Edge cases that every classifier must handle."""

import json

import numpy as np
import pytest

import fitscope
from fitscope.engine.driver import sample_every_step
from tests.models.classifiers import fit_model, make_classification_data, make_run

SCALE_INVARIANT_MODELS = [
    ("fisher_lda", {}),
    ("fisher_lda", {"solver": "gradient"}),
    ("gda", {}),
    ("gda", {"covariance": "per_class"}),
    ("naive_bayes", {}),
    ("knn", {"standardize": True, "k": 1}),
]
ALL_MODELS = [*SCALE_INVARIANT_MODELS, ("knn", {"k": 1, "p": 3}), ("perceptron", {"max_steps": 50})]
TRANSFORMS = {
    "tiny": lambda X: X * 1e-7,
    "extreme": lambda X: X * [1e140, 1e-100, 1],
    "mixed": lambda X: X * [1, 1e6, 1],
    "offset": lambda X: X + 3e8,
    "constant": lambda X: np.c_[X, np.full(len(X), 0.1)],
}


@pytest.mark.parametrize(("model", "params"), SCALE_INVARIANT_MODELS)
@pytest.mark.parametrize("transform_name", TRANSFORMS)
def test_units_offsets_and_constants_change_nothing(model, params, transform_name):
    (X, y, queries), transform = make_classification_data(0), TRANSFORMS[transform_name]
    before, after = (fitscope.train(model, rows, y, **params) for rows in (X, transform(X)))
    assert after.status == "converged"
    assert (after.predict(transform(queries)) == before.predict(queries)).all()
    if (probabilities := before.predict_proba(queries)) is not None:
        np.testing.assert_allclose(
            after.predict_proba(transform(queries)), probabilities, atol=1e-5
        )


@pytest.mark.parametrize(("model", "params"), ALL_MODELS)
@pytest.mark.parametrize(
    "X",
    [np.ones((6, 2)), np.random.RandomState(0).randn(6, 40), np.c_[:6, :12:2], np.eye(2)],
    ids=["all equal", "wide", "collinear", "one row a class"],
)
def test_degenerate_rows_and_far_queries_give_finite_predictions(model, params, X):
    result = fitscope.train(model, X, np.arange(len(X)) % 2, history=True, **params)
    json.dumps(result.to_json(), allow_nan=False)
    output = fitscope.predict(result.fitted, np.vstack([X, X + 800, X - 1e150]))
    assert set(output["predictions"]) <= {0, 1}
    if output["probabilities"]:
        assert np.sum(output["probabilities"], axis=1) == pytest.approx(1)


@pytest.mark.parametrize(("model", "params"), [*ALL_MODELS, ("naive_bayes", {"categorical": [0]})])
def test_every_state_gives_a_model_that_survives_json(model, params):
    X, y, queries = make_classification_data(1)
    run = make_run(model, X.round(), y, **params)
    for state in run.iterate_states(sample_every_step):
        fitted = run.model.make_fitted(state)
        stored = json.loads(json.dumps(fitted.model_dump(exclude_none=True), allow_nan=False))
        assert (
            fitscope.predict(stored, queries)["predictions"] == fitted.predict(queries)[0].tolist()
        )


@pytest.mark.parametrize(("model", "params"), ALL_MODELS)
def test_a_damaged_model_is_rejected(model, params):
    X, y, queries = make_classification_data(2)
    fitted = fitscope.train(model, X, y, **params).fitted
    required_fields = {"perceptron": ["coef", "intercept"], "fisher_lda": ["directions"]}.get(
        model, []
    )
    common_fields = (
        "classes",
        "means",
        "priors",
        "covariances",
        "variances",
        "X",
        "labels",
        "scale",
    )
    for name in [*required_fields, *(name for name in common_fields if name in fitted)]:
        for invalid_value in (fitted[name][:-1], None, [fitted[name]], "text"):
            with pytest.raises(ValueError, match=r"^fitted"):
                fitscope.predict(fitted | {name: invalid_value}, queries)


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize(("model", "params"), [*ALL_MODELS, ("logistic_regression", {})])
def test_decision_scores_agree_with_predict(model, params, class_count):
    X, y, queries = make_classification_data(3, classes=class_count)
    fitted = fit_model(model, X, y, **params)
    scores, (labels, probabilities) = fitted.decision_scores(queries), fitted.predict(queries)
    assert scores.shape == (len(queries), class_count)
    assert (scores.argmax(1) == labels).all()
    if probabilities is not None:
        np.testing.assert_allclose(np.exp(scores), probabilities, atol=1e-12)


# Models stored in format 1 must stay readable.
FORMAT_1_MODELS = {
    "perceptron": {"degree": 1, "terms": ["x"], "coef": [1], "intercept": -2},
    "fisher_lda": {"means": [[0], [4]], "directions": [[1]], "proportion_of_trace": [1]}
    | {"terms": ["x"], "coef": [4], "intercept": -8},
    "gda": {"priors": [0.5, 0.5], "means": [[0], [4]], "covariances": [[[1]]]},
    "naive_bayes": {"priors": [0.5, 0.5], "means": [[], []], "variances": [[], []]}
    | {
        "tables": [
            {
                "column": 0,
                "values": [1.0, 3.0],
                "counts": [[1, 0], [0, 1]],
                "probabilities": [[1, 0], [0, 1]],
            }
        ]
    },
    "knn": {"k": 1, "p": "inf", "center": [0], "scale": [1], "X": [[0], [4]], "labels": [0, 1]},
}


@pytest.mark.parametrize("model", FORMAT_1_MODELS)
def test_format_1_is_readable(model):
    common = {"format": 1, "model": model, "columns": [{"name": "x"}], "classes": ["a", "b"]}
    assert fitscope.predict(common | FORMAT_1_MODELS[model], [1, 3])["predictions"] == ["a", "b"]
