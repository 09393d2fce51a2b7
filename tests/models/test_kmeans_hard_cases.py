"""k-means on degenerate data, with edits in mid-run, and at its limits."""

import tracemalloc
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fitscope
from fitscope import InputError
from fitscope.deadline import Deadline
from fitscope.models.kmeans.distances import Points
from fitscope.models.kmeans.initialization import select_seed_rows
from tests.models.kmeans_checks import (
    ALGORITHMS,
    FIVE_POINTS,
    assert_local_minimum,
    make_random_points,
)

parametrize_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)


def train_kmeans(X, algorithm="lloyd", **params):
    return fitscope.train("kmeans", X, algorithm=algorithm, **params)


@pytest.mark.parametrize("rule", ["kmeans++", "random"])
@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (40, 1), (1e6, 1), (0, 1e-155), (0, 1e148)])
def test_many_rows_are_seeded_as_by_direct_differences(rule, offset, unit):
    random = np.random.RandomState(0)
    X = (offset + random.randn(60, 7)[random.randint(60, size=10_000)]) * unit
    X[0] = 0  # prevents `Points.prepare` from subtracting the offset
    draws, d2 = random.rand(20), np.inf
    picks = list(select_seed_rows(Points.prepare(X, False), rule, draws))
    for before, pick, draw in zip(picks, picks[1:], draws[1:], strict=False):
        d2 = np.minimum(d2, np.square(X - X[before.row]).sum(axis=1))
        np.testing.assert_allclose(pick.d2, d2, rtol=1e-10)
        cumulative = (d2 if rule == "kmeans++" else np.sign(d2)).cumsum()
        assert pick.row == np.argmax(cumulative > draw * cumulative[-1])


@parametrize_algorithm
def test_fewer_distinct_points_than_k(algorithm):
    with pytest.raises(InputError, match=r"params.k: .* 2 distinct points.* k = 3"):
        train_kmeans([[0, 0]] * 4 + [[-0.0, 0]] + [[1, 1]] * 5, algorithm, k=3)


@parametrize_algorithm
@pytest.mark.parametrize("init", ["first_k", [[0, 0], [5, 5], [1e9, 1e9]], [[1, 1]] * 3])
def test_an_empty_cluster_is_refilled(algorithm, init):
    X = [[0, 0], [0, 0], [5, 5], [6, 5], [9, 9]]
    result = train_kmeans(X, algorithm, init=init, history=True)
    assert_local_minimum(X, result, algorithm)
    if algorithm != "macqueen" or init != [[1, 1]] * 3:  # MacQueen fills these without a refill
        assert next(f for f in result.history if "refilled" in f)["refilled"][0]["point"] == 4
        assert [note["code"] for note in result.notes] == ["kmeans.refilled"]


@parametrize_algorithm
def test_tied_distances_converge(algorithm):
    X = np.random.RandomState(0).rand(3000, 2).round(1)
    init = "random_partition" if algorithm == "hartigan_wong" else "random"
    assert_local_minimum(X, train_kmeans(X, algorithm, k=12, init=init, n_init=1), algorithm)


@parametrize_algorithm
@given(data=st.data())
def test_small_grids_full_of_ties(algorithm, data):
    rows = data.draw(st.lists(st.tuples(*[st.integers(0, 3)] * 2), min_size=1, max_size=25))
    k = data.draw(st.integers(1, len(set(rows))))
    init = data.draw(st.sampled_from(["kmeans++", "random", "first_k", "random_partition"]))
    X = np.array(rows) / 10
    assert_local_minimum(X, train_kmeans(X, algorithm, k=k, init=init, n_init=1), algorithm)


@parametrize_algorithm
@pytest.mark.parametrize("x", [[0.3, 0.1 + 0.2, 1], [0, 1e-200, 1]])
def test_rows_that_differ_only_by_rounding(algorithm, x):
    for init in ("kmeans++", "first_k", "random_partition"):
        result = train_kmeans(x * 7, algorithm, init=init, n_init=2)
        assert result.status == "converged"
        assert min(result.metrics["sizes"]) > 0


@parametrize_algorithm
@pytest.mark.parametrize(("scale", "offset"), [(1, 3e8), (1, -2e12), (1e-7, 0), (1e140, 0)])
def test_offsets_and_units_change_nothing(algorithm, scale, offset):
    X = (make_random_points(200, 2, seed=1) * 1024).round() / 1024
    moved = train_kmeans(X * scale + offset, algorithm, k=4, n_init=2)
    assert moved.labels == train_kmeans(X, algorithm, k=4, n_init=2).labels
    assert moved.predict(X * scale + offset).tolist() == moved.labels


@pytest.mark.parametrize(("spread", "outlier"), [(1, 0), (1, 1e9), (1e-30, 1e100), (1e30, 0)])
def test_float32_screening_matches_direct_subtraction(spread, outlier):
    rng = np.random.RandomState(2)
    X = (rng.randint(6, size=(4000, 3)) + 1e-9 * rng.randint(2, size=(4000, 3))) * spread
    X[1] += outlier
    for centers in (X[:9], X[2:11].round(), X[[2, 2, 3]]):
        expected = ((X[:, None] - centers) ** 2).sum(2)
        labels = Points.prepare(X, standardize=False).find_nearest_centroids(centers)
        np.testing.assert_allclose(expected[np.arange(4000), labels], expected.min(1), rtol=1e-14)
        assert not ((expected[:, 0] == 0) & (labels > 0)).any()


@parametrize_algorithm
@pytest.mark.parametrize("standardize", [False, True])
def test_constant_repeated_and_many_columns(algorithm, standardize):
    X = make_random_points(12, 2000, seed=3)
    X[:, 0], X[:, 1] = 7, X[:, 2]
    result = train_kmeans(X, algorithm, standardize=standardize, n_init=1)
    assert [row[0] for row in result.fitted["centroids"]] == [7, 7, 7]
    assert result.predict(X).tolist() == result.labels


@parametrize_algorithm
@pytest.mark.parametrize("step", [0, 1, 2, 30, 10**6])
def test_a_dragged_centroid_resumes_the_run(algorithm, step):
    X, dragged = make_random_points(60, 2, seed=4), [[0.5, 0.25], [90, 90], [-2, 1]]
    edits = [{"step": step, "move": {"centroids": dragged}}]
    result = train_kmeans(X, algorithm, init="first_k", edits=edits, history=True)
    edit_index = [frame["phase"] for frame in result.history].index("edit")
    assert (
        result.history[:edit_index]
        == train_kmeans(X, algorithm, init="first_k", history=True).history[:edit_index]
    )
    assert result.history[edit_index]["centroids"] == dragged
    assert [frame["phase"] for frame in result.history[edit_index + 1 : edit_index + 3]] == [
        "assign",
        "move",
    ]
    assert_local_minimum(X, result, algorithm)


@parametrize_algorithm
@pytest.mark.parametrize("step", [0, 1, 30, 10**6])
def test_rows_added_moved_and_erased(algorithm, step):
    X = make_random_points(40, 2, seed=5)
    moved = np.vstack([X[:5], [[9, 9]], X[6:]])
    for new_X in (
        np.vstack([X, X[:9] + 4]),
        moved,
        X[::3],
        X[:3],
        make_random_points(25, 2, seed=6),
    ):
        edits = [{"step": step, "data": {"X": new_X}}]
        assert_local_minimum(
            new_X, train_kmeans(X, algorithm, init="first_k", edits=edits), algorithm
        )


def test_macqueen_assigns_a_new_row_without_restarting():
    edits = [{"step": 99, "data": {"X": [*FIVE_POINTS[1:], [6, 1]]}}]
    states = list(
        fitscope.steps(
            "kmeans", FIVE_POINTS, init=FIVE_POINTS[:2], algorithm="macqueen", edits=edits
        )
    )
    edit_index = [state.phase for state in states].index("edit")
    assert states[edit_index].labels.tolist() == [0, 0, 1, 1, -1]
    assert [(s.point, s.target) for s in states[edit_index:] if s.phase == "join"] == [(4, 1)]


@pytest.mark.parametrize(("first", "second"), list(product(ALGORITHMS, repeat=2)))
def test_the_algorithm_can_change_in_mid_run(first, second):
    X = make_random_points(40, 2, seed=7)
    for step in (0, 1, 2, 5, 10**6):
        edits = [{"step": step, "params": {"algorithm": second}}]
        assert_local_minimum(X, train_kmeans(X, first, k=5, n_init=2, edits=edits), second)


@pytest.mark.parametrize(
    ("params", "field"),
    [
        ({"k": 0}, "params.k"),
        ({"k": 3, "init": FIVE_POINTS[:2]}, "params.init"),
        ({"init": []}, "params.init"),
        ({"init": "best"}, "params.init"),
        ({"init": [[0, 0], [1]]}, "params.init"),
        ({"init": [[0, 0], [1, float("nan")]]}, "params.init"),
        ({"init": [[0, 0], [1, 1e300]]}, "params.init"),
        ({"edits": [{"step": 1, "move": {"centroids": FIVE_POINTS}}]}, "edits.move.centroids"),
        ({"edits": [{"step": 1, "move": {"coef": [1]}}]}, "edits.move.coef"),
        ({"edits": [{"step": 1, "params": {"k": 2}}]}, "edits.params.k"),
        ({"edits": [{"step": 1, "data": {"X": FIVE_POINTS[:2]}}]}, "params.k"),
        ({"edits": [{"step": 1, "data": {"X": []}}]}, "data.X"),
    ],
)
def test_errors_name_the_field(params, field):
    with pytest.raises(InputError) as error:
        train_kmeans(FIVE_POINTS, **params)
    assert error.value.field == field
    assert error.value.to_json()["message"]


def test_a_stored_model_predicts_and_a_damaged_one_is_rejected():
    stored = {"format": 1, "model": "kmeans", "columns": [{"name": "a"}, {"name": "b"}]}
    stored |= {"centroids": [[0, 0], [2, 100]], "center": [0, 0], "scale": [1, 100]}
    assert fitscope.predict(stored, [[2, 10], [0, 90], [1, 50]])["predictions"] == [1, 0, 0]
    for invalid_fields in (
        {"centroids": [1, 2]},
        {"centroids": []},
        {"scale": [1, 0]},
        {"center": 0},
    ):
        with pytest.raises(InputError, match="do not fit together"):
            fitscope.predict(stored | invalid_fields, [[0, 0]])


@parametrize_algorithm
def test_an_unfinished_run_still_labels_every_row(algorithm):
    result = train_kmeans(make_random_points(50, 2, seed=8), algorithm, max_steps=1)
    assert (result.status, result.steps) == ("max_steps", 1)
    assert min(result.labels) == 0


@parametrize_algorithm
def test_restarts_stop_at_the_deadline(algorithm):
    with Deadline(0.05):
        result = train_kmeans(make_random_points(5000, 5, seed=9), algorithm, k=50, n_init=1000)
    assert result.status == "timeout"
    assert sum(result.metrics["sizes"]) == 5000


def measure_peak_megabytes(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def test_peak_memory_is_bounded():
    wide, flat = make_random_points(5000, 40, seed=10), make_random_points(3000, 2, seed=11)
    # All n×k×d differences would take 320 MB, and 1,000 plain label arrays 24 MB.
    assert (
        measure_peak_megabytes(
            lambda: train_kmeans(wide, k=200, init="random_partition", max_steps=2)
        )
        < 12
    )
    states = fitscope.steps("kmeans", flat, algorithm="macqueen", n_init=1, max_steps=1000)
    assert measure_peak_megabytes(lambda: list(states)) < 6
