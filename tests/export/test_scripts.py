"""Run the generated scripts, and compare their results with the original run."""

import json
import subprocess

import numpy as np
import pytest

from fitscope.engine.driver import Edit
from fitscope.export.experiment_spec import make_experiment_spec
from fitscope.export.scripts import make_curl_script, make_python_script
from fitscope.export.sklearn_scripts import make_sklearn_script
from fitscope.models.registry import MODELS, find_model
from fitscope.scene import Snapshot, Track, make_model
from fitscope.scene.user_table import SelectedData, make_data_from_rows, select_positive_class

NAMES = ['it\'s "$(echo no)" `echo no` \\', "宽度\nJSON\nNOTE\nraise SystemExit", "town"]
TOWNS = ["''' + 1", "$HOME", "=1+1"]
LABELS = ["no'\nNOTE\nexit 3", 'yes "', "也许"]


def make_model_data(model, class_count=2, has_text=True, separation=1.5):
    random, model_type = np.random.RandomState(1), find_model(model)
    group = np.arange(60) % class_count
    X = random.randn(60, 2) + separation * np.column_stack([group, group % 2])
    y = (
        X @ [2, -1] + random.randn(60)
        if model_type.task == "regression"
        else [LABELS[k] for k in group]
    )
    rows = [[*row, TOWNS[k]] for row, k in zip(X.tolist(), random.randint(0, 3, 60), strict=True)]
    source = {"X": rows, "features": NAMES} if has_text else {"X": X, "features": NAMES[:2]}
    return make_data_from_rows(source | {"y": y}, model_type.task, model_type.text_coding)


def make_track(model, params=None, edits=(), **options):
    return Track(make_model(model, make_model_data(model, **options), params or {}, seed=3), edits)


def execute_script(script):
    variables = {}
    exec(script, variables)
    return variables


def run_python_and_curl(track, server):
    """What the Python script and the curl command each end with."""
    spec = make_experiment_spec(Snapshot(track))
    command = make_curl_script(spec, server, "en")
    shell = subprocess.run(["sh"], input=command, capture_output=True, text=True, check=True)
    assert not shell.stderr
    return execute_script(make_python_script(spec, "en"))["result"].fitted, json.loads(
        shell.stdout
    )["fitted"]


def predict_training_rows(track):
    data = track.models[-1].data
    values = track.fitted.predict(data.X).values
    return np.array(data.classes)[values] if data.classes else values


@pytest.mark.parametrize("model", MODELS)
def test_python_and_curl_reproduce_every_model(model, server):
    track = make_track(model, {"max_steps": 50} if model == "perceptron" else {})
    expected = track.fitted.model_dump(exclude_none=True)
    for fitted in run_python_and_curl(track, server):
        assert fitted["columns"] == expected["columns"]
        assert fitted == json.loads(json.dumps(expected))


@pytest.mark.parametrize(
    ("model", "params", "changed", "move"),
    [
        (
            "linear_regression",
            {"solver": "sgd", "max_steps": 20},
            {"learning_rate": 0.01},
            lambda state: {"coef": state.coef + 1},
        ),
        ("kmeans", {"k": 3, "n_init": 1}, {}, lambda state: {"centroids": state.centroids[::-1]}),
    ],
)
def test_edits_in_mid_run_are_reproduced(model, params, changed, move, server):
    reduced_data = make_model_data(model).select_rows(slice(5, None))
    track = make_track(model, params, [Edit(2, changed, move), Edit(3, data=reduced_data)])
    expected = track.fitted.model_dump(exclude_none=True)
    assert expected != make_track(model, params).fitted.model_dump(exclude_none=True)
    assert run_python_and_curl(track, server) == (expected, expected)
    assert "cannot be edited in mid-run" in make_sklearn_script(Snapshot(track), "en")


def test_a_selected_positive_class_stays_positive(server):
    three_class_data = SelectedData(make_model_data("logistic_regression", class_count=3), [])
    data = select_positive_class(three_class_data, LABELS[0], against_rest=True).data
    track = Track(make_model("logistic_regression", data, {}))
    for fitted in run_python_and_curl(track, server):
        np.testing.assert_allclose(fitted["coef"], track.fitted.coef)
    model = execute_script(make_sklearn_script(Snapshot(track), "en"))["model"]
    np.testing.assert_allclose(model.coef_[0], track.fitted.coef, rtol=1e-6)


@pytest.mark.parametrize(
    ("model", "params", "options"),
    [
        ("linear_regression", {}, {}),
        ("linear_regression", {"degree": 4}, {"has_text": False}),
        (
            "linear_regression",
            {"penalty": "l2", "degree": 2, "standardize": True},
            {"has_text": False},
        ),
        ("linear_regression", {"penalty": "l1", "lam": 0.2}, {}),
        ("linear_regression", {"penalty": "elastic_net", "l1_ratio": 0.3}, {}),
        ("logistic_regression", {"threshold": 0.8}, {}),
        ("logistic_regression", {"penalty": "l2", "standardize": True}, {"class_count": 3}),
        ("logistic_regression", {"penalty": "l1", "lam": 0.05}, {}),
        ("logistic_regression", {"penalty": "elastic_net"}, {}),
        ("perceptron", {"learning_rate": 0.5}, {"separation": 6}),
        ("perceptron", {"shuffle": True, "degree": 2}, {"separation": 6, "has_text": False}),
        ("fisher_lda", {}, {"class_count": 3}),
        ("fisher_lda", {"within": "unweighted"}, {}),
        ("gda", {"priors": [0.2, 0.8]}, {}),
        ("gda", {"covariance": "per_class"}, {"class_count": 3}),
        ("gda", {"unbiased": True, "priors": [0.2, 0.8]}, {}),
        ("gda", {"unbiased": True, "covariance": "per_class"}, {"class_count": 3}),
        ("naive_bayes", {}, {"has_text": False}),
        ("naive_bayes", {"alpha": 2, "unbiased": True, "smooth_prior": True}, {"class_count": 3}),
        ("knn", {"k": 3, "p": 1, "standardize": True}, {}),
        ("knn", {"p": "inf"}, {"has_text": False}),
        ("kmeans", {"k": 4}, {}),
        ("kmeans", {"k": 3, "standardize": True, "init": "random", "n_init": 1}, {}),
    ],
)
def test_scikit_learn_gives_the_same_answer(model, params, options):
    track = make_track(model, params, **options)
    script = make_sklearn_script(Snapshot(track), "en")
    assert "can differ" not in script
    variables = execute_script(script)
    if model == "linear_regression":
        np.testing.assert_allclose(
            variables["predictions"], predict_training_rows(track), atol=1e-7
        )
    else:
        np.testing.assert_array_equal(variables["predictions"], predict_training_rows(track))
    if (expected := track.fitted.predict(variables["X"]).probabilities) is not None:
        actual = variables["model"].predict_proba(variables["X"]) if "model" in variables else None
        actual = np.exp(variables["compute_scores"](variables["X"])) if actual is None else actual
        np.testing.assert_allclose(actual / actual.sum(1, keepdims=True), expected, atol=1e-6)
    if model == "perceptron":
        estimator = variables["model"][-1] if "degree" in params else variables["model"]
        np.testing.assert_allclose(estimator.coef_[0], track.fitted.coef)


@pytest.mark.parametrize(
    ("model", "params"),
    [
        ("kmeans", {"algorithm": "hartigan_wong"}),
        ("perceptron", {"pocket": True, "max_steps": 9}),
        ("logistic_regression", {"loss": "squared", "max_steps": 5}),
    ],
)
def test_a_comment_names_the_option_that_scikit_learn_lacks(model, params):
    script = make_sklearn_script(Snapshot(make_track(model, params)), "en")
    assert f"# scikit-learn has no equivalent of {next(iter(params))}=" in script
    assert len(execute_script(script)["predictions"]) == 60


def test_a_model_without_an_equivalent_still_gets_its_data(monkeypatch):
    monkeypatch.setitem(MODELS, "gda", MODELS["gda"]._replace(sklearn_writer=None))
    script = make_sklearn_script(Snapshot(make_track("gda")), "en")
    assert "no equivalent of gda" in script
    assert execute_script(script)["X"].shape == (60, 4)


@pytest.mark.parametrize(
    ("model", "params"),
    [("gda", {"covariance": "per_class"}), ("gda", {}), ("fisher_lda", {}), ("naive_bayes", {})],
)
def test_scikit_learn_matches_on_singular_covariances_and_a_class_of_one_row(model, params):
    random, labels = np.random.RandomState(2), np.append(np.arange(40) % 2, 2)
    X = np.column_stack([random.randn(41) * 1e3, labels == 1, np.full(41, 7), random.randn(41)])
    track = Track(
        make_model(
            model, make_data_from_rows({"X": X, "y": labels}, "classification", "codes"), params
        )
    )
    variables = execute_script(make_sklearn_script(Snapshot(track), "en"))
    np.testing.assert_array_equal(variables["predictions"], predict_training_rows(track))


def test_curl_predicts_with_a_model_that_training_cannot_stop_at(server):
    snapshot = Snapshot(make_track("gda", {"covariance": "per_class"}), 2)
    command = make_curl_script(make_experiment_spec(snapshot), server, "en")
    shell = subprocess.run(["sh"], input=command, capture_output=True, text=True, check=True)
    prediction, result = map(json.loads, shell.stdout.splitlines())
    expected = snapshot.fitted.predict(snapshot.model.data.X).probabilities
    np.testing.assert_allclose(prediction["probabilities"], expected)
    assert result["fitted"]["covariances"] == snapshot.track.last.covariances.tolist()
