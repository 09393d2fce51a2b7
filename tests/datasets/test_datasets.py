import json

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import Lasso

from fitscope import InputError
from fitscope.data.encoding import make_data
from fitscope.datasets import (
    DATASETS,
    column_label,
    describe_datasets,
    load_dataset,
    resolve,
    true_function,
)
from tests.published import needs_reference, read_records

DATASET_TASKS = [(name, task) for name, dataset in DATASETS.items() for task in dataset.tasks]
GENERATOR_TASKS = [
    (name, task) for name, task in DATASET_TASKS if "n" in DATASETS[name].options.model_fields
]


def load_rows(name, task=None, **options):
    return load_dataset({"dataset": name, **options}, task or DATASETS[name].tasks[0], 0)


def load_matrix(name, task=None, **options):
    rows = load_rows(name, task, **options)
    return np.column_stack([rows["X"], rows["y"]])


@pytest.mark.parametrize(("name", "task"), DATASET_TASKS)
def test_defaults_are_valid_for_the_task(name, task):
    rows = load_rows(name, task)
    data = make_data(rows["X"], rows["y"], task, "indicators", rows["features"], rows["target"])
    assert data.n > 10
    assert (len(data.classes) > 1) == (task == "classification")
    options = resolve({"dataset": name}, task, 0)[1].model_dump()
    reloaded = load_dataset({"dataset": name, **options}, task, 99)
    assert np.array_equal(reloaded["X"], rows["X"])


@pytest.mark.parametrize(("name", "task"), GENERATOR_TASKS)
def test_n_and_noise_do_not_change_the_random_draws(name, task):
    assert np.array_equal(load_matrix(name, task, n=37), load_matrix(name, task, n=90)[:37])
    no_noise, half_noise, full_noise = (
        load_matrix(name, task, noise=noise) for noise in (0, 0.5, 1)
    )
    assert not np.allclose(no_noise, full_noise)
    np.testing.assert_allclose(half_noise, (no_noise + full_noise) / 2, atol=1e-12)


@pytest.mark.parametrize(("name", "task"), GENERATOR_TASKS)
def test_the_seed_defaults_to_the_experiment_seed(name, task):
    inherited = load_dataset({"dataset": name}, task, 7)["X"]
    assert np.array_equal(inherited, load_rows(name, task, seed=7)["X"])
    assert not np.array_equal(inherited, load_rows(name, task)["X"])


@pytest.mark.parametrize(
    ("name", "task", "expected"),
    [
        ("line", "regression", [-1.3971309851577112, -1.1961920401370572]),
        ("sine", "regression", [-0.6985654925788556, -0.8619054864811933]),
        ("cubic", "regression", [-1.3971309851577112, -0.0333983324307362]),
        ("sparse_linear", "regression", [0.3776796915709504, 0.45052362425064374]),
        ("correlated", "regression", [0.3776796915709504, 0.53629041739248]),
        ("correlated", "classification", [-1.2009911248009801, -0.5935134188144645]),
        ("blobs", "classification", [-1.9687580777673495, -2.7143853807806546]),
        ("stretched_blobs", "classification", [-1.4733149342885026, -1.614033111579981]),
        ("unequal_blobs", "clustering", [-1.7133896117758447, -2.0116405329811666]),
        ("moons", "classification", [0.35983260890252194, 0.06400430323193787]),
        ("circles", "classification", [0.5640342365576585, 0.7169958624995195]),
        ("xor", "classification", [-0.2091608970567263, -0.7485197146430831]),
        ("spiral", "classification", [-0.33100794438125347, -0.2599136577077274]),
    ],
)
def test_stored_links_keep_their_points(name, task, expected):
    np.testing.assert_allclose(load_matrix(name, task)[0, :2], expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("options", "counts"),
    [
        ({"n": 1000, "balance": 0.01}, [990, 10]),
        ({"n": 100, "balance": 0.7}, [30, 70]),
        ({"n": 2, "balance": 0.001}, [1, 1]),
        ({"n": 100, "classes": 4}, [25, 25, 25, 25]),
        ({"n": 120, "classes": 3, "balance": 0.8}, [20, 20, 80]),
    ],
)
def test_balance_is_exact(options, counts):
    assert np.bincount(load_rows("blobs", **options)["y"]).tolist() == counts


@pytest.mark.parametrize("name", [name for name, task in GENERATOR_TASKS if task == "regression"])
def test_noise_is_the_standard_deviation_around_the_true_function(name):
    rows = load_rows(name, n=5000, noise=0.3)
    residual = rows["y"] - true_function({"dataset": name})(rows["X"])
    assert (residual.mean(), residual.std()) == pytest.approx((0, 0.3), abs=0.015)


def test_only_regression_generators_have_a_true_function():
    assert true_function({"dataset": "line", "slope": 2})(np.array([[3.0]])) == [7]
    assert true_function({"dataset": "iris"}) is None
    assert true_function({"X": [1], "y": [1]}) is None


def test_the_lasso_finds_three_features_of_twenty():
    rows = load_rows("sparse_linear")
    assert rows["X"].shape == (100, 20)
    assert Lasso(alpha=0.3).fit(rows["X"], rows["y"]).coef_.nonzero()[0].tolist() == [0, 1, 2]


def test_correlated_classes():
    rows = load_rows("correlated", "classification", n=10_000)
    first, second = (rows["X"][rows["y"] == k] for k in (0, 1))
    assert np.corrcoef(first.T)[0, 1] == pytest.approx(0.9, abs=0.01)
    assert second.mean(0) - first.mean(0) == pytest.approx([2, 0], abs=0.06)


def test_xor_keeps_its_gap():
    rows = load_rows("xor", gap=0.3)
    assert np.abs(rows["X"]).min() >= 0.3
    assert np.array_equal(rows["X"].prod(axis=1) < 0, rows["y"])


def test_blob_spreads():
    rows = load_rows("unequal_blobs", n=8000, noise=0.5, ratio=6)
    spreads = [rows["X"][rows["y"] == k].std(axis=0).mean() for k in (0, 1)]
    assert spreads == pytest.approx([0.5, 3], rel=0.03)
    rows = load_rows("stretched_blobs", n=8000, noise=1, stretch=4, angle=0, twist=90)
    spreads = np.array([rows["X"][rows["y"] == k].std(axis=0) for k in (0, 1)])
    np.testing.assert_allclose(spreads, [[4, 1], [1, 4]], rtol=0.04)


def test_commute_has_exactly_one_zero_count():
    rows = load_rows("commute")
    zero_count_pairs = {
        (category, label)
        for column in rows["X"].T
        for category in column
        for label in rows["y"]
        if not ((column == category) & (rows["y"] == label)).any()
    }
    assert zero_count_pairs == {("rain", "bike")}


def test_iris_matches_scikit_learn():
    rows = load_rows(
        "iris", features=["sepal_length", "sepal_width", "petal_length", "petal_width"]
    )
    iris = load_iris()
    assert np.array_equal(rows["X"], iris.data)
    assert rows["y"].tolist() == iris.target_names[iris.target].tolist()


@needs_reference
def test_real_data_is_as_published():
    geyser = [[row["eruptions"], row["waiting"]] for row in read_records("faithful.csv")]
    assert load_rows("faithful")["X"].tolist() == geyser
    for i in (1, 2, 3, 4):
        published = [[row[f"x{i}"], row[f"y{i}"]] for row in read_records("anscombe.csv")]
        assert load_matrix("anscombe", set=i).tolist() == published
    penguins = [
        [row["flipper_length_mm"], row["body_mass_g"]] for row in read_records("penguins.csv")
    ]
    assert load_matrix("penguins", "regression").tolist() == [
        row for row in penguins if None not in row
    ]


@pytest.mark.parametrize(
    ("task", "options", "n"),
    [
        ("classification", {}, 342),
        ("classification", {"features": ["island"]}, 344),
        ("classification", {"target": "sex"}, 333),
        ("clustering", {"target": "sex"}, 342),
        ("classification", {"classes": ["Adelie", "Chinstrap"]}, 219),
        ("regression", {"classes": ["Gentoo"]}, 123),
    ],
)
def test_a_row_is_dropped_only_for_a_missing_value_in_a_selected_column(task, options, n):
    assert len(load_rows("penguins", task, **options)["X"]) == n


def test_the_default_features_exclude_the_target():
    assert load_rows("faithful", "regression", target="eruptions")["features"] == ["waiting"]


@pytest.mark.parametrize(
    ("source", "task", "field", "message_pattern"),
    [
        ({"dataset": "moon"}, "classification", "data.dataset", "Did you mean moons"),
        ({"dataset": ["moons"]}, "classification", "data.dataset", "not known"),
        ({"dataset": "line"}, "classification", "data.dataset", "not data for classification"),
        ({"dataset": "moons", "n": 10**9}, "classification", "data.n", "at most"),
        ({"dataset": "moons", "nois": 1}, "classification", "data.nois", "Did you mean noise"),
        ({"dataset": "iris", "features": ["x"]}, "clustering", "data.features.0", "sepal_width"),
        ({"dataset": "iris", "target": "species"}, "regression", "data.target", "holds text"),
        (
            {"dataset": "sparse_linear", "n": 10**6, "dimensions": 999},
            "regression",
            "data.n",
            "too many cells",
        ),
    ],
)
def test_invalid_sources_are_rejected(source, task, field, message_pattern):
    with pytest.raises(InputError, match=message_pattern) as error_info:
        load_dataset(source, task, 0)
    assert error_info.value.field == field


def test_descriptions():
    descriptions = {entry["name"]: entry for entry in json.loads(json.dumps(describe_datasets()))}
    assert all(entry["title"] and entry["summary"] for entry in descriptions.values())
    credited = {name for name, entry in descriptions.items() if entry["credit"]}
    assert credited == {"iris", "penguins", "faithful", "anscombe"}
    assert descriptions["xor"]["options"]["properties"]["gap"]["default"] == 0.2
    assert str(column_label("body_mass_g")) == "Body mass (g)"
    assert column_label("x17") == "x17"
