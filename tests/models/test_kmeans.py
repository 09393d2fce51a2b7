"""k-means against published answers, scikit-learn and its own definitions."""

from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
from sklearn.cluster import KMeans as SklearnKMeans

import fitscope
from fitscope.arrays import to_json_value
from fitscope.datasets import load_dataset
from fitscope.models.kmeans.distances import Points
from fitscope.models.kmeans.initialization import draw_restart_numbers, select_seed_rows
from fitscope.training.experiment import Training
from tests.models.kmeans_checks import (
    ALGORITHMS,
    FIVE_POINTS,
    assert_local_minimum,
    compute_sse,
    make_random_points,
)
from tests.published import load_case, load_features_and_target, needs_reference

INITS = ["kmeans++", "random", "first_k", "farthest", "random_partition"]


def load_published_example(name):
    values = load_case(name)
    X, model = np.array(load_features_and_target(values)[0]), values["model"]
    params = {"algorithm": model["algorithm"], "init": X[np.array(model["init_rows"]) - 1]}
    return X, params, values["published"], values["tolerance"]


def list_cluster_members(labels):
    return [(np.flatnonzero(np.equal(labels, j)) + 1).tolist() for j in range(max(labels) + 1)]


@needs_reference
@pytest.mark.parametrize("name", ["lihang_kmeans", "lihang_kmeans_other_start"])
def test_li_hang(name):
    X, params, expected, tolerance = load_published_example(name)
    result = fitscope.train("kmeans", X, **params)
    error = np.abs(np.subtract(result.fitted["centroids"], expected["centers"]))
    assert (error <= tolerance["centers"]).all()
    assert list_cluster_members(result.labels) == expected["clusters"]


@needs_reference
@pytest.mark.parametrize("name", ["watermelon_kmeans_x6_x12_x24", "watermelon_kmeans_x6_x12_x27"])
def test_zhou_round_by_round(name):
    X, params, expected, tolerance = load_published_example(name)
    states = list(fitscope.steps("kmeans", X, **params))
    assert [state.phase for state in states[:4]] == ["start", "assign", "move", "assign"]
    assert list_cluster_members(states[1].labels) == expected["first_round_clusters"]
    error = np.abs(states[2].centroids - expected["first_round_centers"]).max()
    assert error <= tolerance["first_round_centers"]
    if "first_unchanged_round" in expected:
        assert (states[-1].passes, states[-1].changed) == (expected["first_unchanged_round"], 0)


@needs_reference
def test_iris_as_in_r():
    X, params, expected, tolerance = load_published_example("iris_kmeans")
    result = fitscope.train("kmeans", X, **params)
    values = {"centers": result.fitted["centroids"], "sizes": result.metrics["sizes"]}
    values |= {"withinss": result.metrics["cluster_sse"], "inertia": result.metrics["sse"]}
    for name, value in values.items():
        np.testing.assert_allclose(value, expected[name], rtol=0, atol=tolerance[name])


def test_hartigan_wong_improves_on_where_lloyd_stopped():
    assert fitscope.train("kmeans", FIVE_POINTS, init=FIVE_POINTS[:2]).metrics["sse"] == 26.5
    states = list(
        fitscope.steps("kmeans", FIVE_POINTS, init=FIVE_POINTS[:2], algorithm="hartigan_wong")
    )
    assert [s.phase for s in states[1:]] == ["assign", "move", "transfer", "transfer", "check"]
    assert [s.loss for s in states[2:5]] == pytest.approx([26.5, 20, 16 / 3])


@pytest.mark.parametrize(("n", "d", "k"), [(60, 1, 3), (300, 2, 5), (3000, 6, 7), (900, 3, 300)])
def test_lloyd_agrees_with_scikit_learn(n, d, k):
    X = make_random_points(n, d, seed=n)
    reference = SklearnKMeans(k, init=X[:k], n_init=1, tol=0).fit(X)
    actual = fitscope.train("kmeans", X, init=X[:k])
    assert actual.labels == reference.labels_.tolist()
    np.testing.assert_allclose(actual.fitted["centroids"], reference.cluster_centers_, atol=1e-12)
    assert actual.metrics["sse"] == pytest.approx(reference.inertia_, rel=1e-12)
    assert actual.predict(X + 0.1).tolist() == reference.predict(X + 0.1).tolist()


def iterate_reference_visits(X, labels, k, is_hartigan):
    """Each (row, cluster) visited, with every mean and every SSE computed from scratch."""
    labels, has_moved = labels.copy(), True
    while has_moved:
        has_moved = False
        for i, x in enumerate(X):
            if is_hartigan:
                costs = [
                    compute_sse(X, np.where(np.arange(len(X)) == i, j, labels)) for j in range(k)
                ]
            else:
                costs = [np.linalg.norm(x - X[labels == j].mean(0)) for j in range(k)]
            is_move = np.argmin(costs) != labels[i]
            has_moved |= is_move
            labels[i] = np.argmin(costs)
            if is_move or not is_hartigan:
                yield i, labels[i]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("algorithm", "init"), [("macqueen", "first_k"), ("hartigan_wong", "random_partition")]
)
def test_each_step_follows_the_textbook(algorithm, init, seed):
    X = make_random_points(50, 2, seed)
    first, *rest = fitscope.steps("kmeans", X, k=4, algorithm=algorithm, init=init, n_init=1)
    expected = list(iterate_reference_visits(X, first.labels, 4, algorithm == "hartigan_wong"))
    assert [(s.point, s.target) for s in rest if s.phase != "check"] == expected
    assert rest[-1].distances == rest[-1].passes * 50 * 4


@pytest.mark.parametrize(("algorithm", "init"), list(product(ALGORITHMS, INITS)))
def test_invariants(algorithm, init):
    X = make_random_points(70, 3, seed=1)
    params = {"k": 5, "algorithm": algorithm, "init": init, "n_init": 2}
    states = list(fitscope.steps("kmeans", X, **params))
    assert [state.step for state in states] == list(range(len(states)))
    for before, after in pairwise(states):
        assert after.sizes.tolist() == [(after.labels == j).sum() for j in range(5)]
        if before.labels.min() >= 0:
            assert after.loss <= before.loss + 1e-9
            if after.phase == "transfer":
                assert before.loss - after.loss == pytest.approx(after.gain)
    result = fitscope.train("kmeans", X, **params)
    assert (result.steps, result.labels) == (states[-1].step, states[-1].labels.tolist())
    assert_local_minimum(X, result, algorithm)


@pytest.mark.parametrize("algorithm", ALGORITHMS[1:])
@pytest.mark.parametrize("d", [3, 9])
def test_chunks_do_not_change_the_run(algorithm, d):
    params = {"k": 6, "algorithm": algorithm, "init": "random_partition", "n_init": 1}
    experiment = {
        "model": "kmeans",
        "params": params,
        "data": {"X": make_random_points(250, d, seed=2)},
    }

    def collect_frames(stride):
        run = Training(experiment).run
        states = run.iterate_states(lambda step: (step // stride + 1) * stride)
        return {state.step: repr(to_json_value(run.model.make_frame(state))) for state in states}

    all_frames = collect_frames(1)
    for stride in (7, 100, 10**6):
        assert collect_frames(stride).items() <= all_frames.items()


def test_kmeans_plus_plus_samples_in_proportion_to_d_squared():
    x = np.array([0.0, 1.0, 3.0, 4.0])
    points, sample_count = Points.prepare(x[:, None], standardize=False), 6000
    counts = Counter(
        tuple(pick.row for pick in select_seed_rows(points, "kmeans++", draws))
        for draws in draw_restart_numbers(0, 2, sample_count)
    )
    for i, j in product(range(4), repeat=2):
        expected = sample_count / 4 * (x[i] - x[j]) ** 2 / ((x[i] - x) ** 2).sum()
        assert abs(counts[i, j] - expected) <= 4 * expected**0.5


@pytest.mark.parametrize("init", INITS[:4])
@pytest.mark.parametrize("n_init", [1, 5])
def test_seed_picks_match_the_initial_centroids(init, n_init):
    X = make_random_points(80, 2, seed=3)
    params = {"k": 5, "init": init, "n_init": n_init}
    model = Training({"model": "kmeans", "params": params, "data": {"X": X}, "seed": 4}).run.model
    start, picks = model.start(), list(model.iterate_seed_picks())
    rows = [pick.row for pick in picks]
    assert np.array_equal(start.centroids, X[rows])
    for j, pick in enumerate(picks[1:], 1):
        np.testing.assert_allclose(pick.d2, ((X[:, None] - X[rows[:j]]) ** 2).sum(2).min(1))
        assert init != "farthest" or pick.row == pick.d2.argmax()


def test_frames_show_the_best_restart():
    X = load_dataset({"dataset": "blobs", "classes": 8, "n": 120}, "clustering", 0)["X"]
    runs = [fitscope.train("kmeans", X, k=8, init="random", n_init=n) for n in (1, 2, 4, 12)]
    losses = [run.metrics["sse"] for run in runs]
    assert losses == sorted(losses, reverse=True)
    assert losses[-1] < losses[0]
    history = fitscope.train("kmeans", X, k=8, init="random", n_init=12, history=True).history
    assert [frame["step"] for frame in history] == list(range(runs[-1].steps + 1))
    assert history[-1]["loss"] == losses[-1]


def test_standardize_measures_in_standard_units_and_reports_in_data_units():
    X = make_random_points(100, 2, seed=5) * [1, 1000] + 50
    Z = (X - X.mean(0)) / X.std(0)
    actual = fitscope.train("kmeans", X, init=X[:3], standardize=True)
    scaled = fitscope.train("kmeans", Z, init=Z[:3])
    assert actual.labels == scaled.labels == actual.predict(X).tolist()
    assert actual.metrics["sse"] == pytest.approx(scaled.metrics["sse"])
    np.testing.assert_allclose(actual.fitted["centroids"][0], X[np.equal(actual.labels, 0)].mean(0))


def test_held_out_rows_are_scored_against_their_nearest_center():
    X = make_random_points(100, 2, seed=6)
    result = fitscope.train("kmeans", X, test_fraction=0.3)
    total = ((X[:, None] - result.fitted["centroids"]) ** 2).sum(2).min(1).sum()
    assert result.metrics["sse"] + result.test_metrics["sse"] == pytest.approx(total)
    assert sum(result.test_metrics["sizes"]) == 30


def test_categories_are_equally_far_apart():
    data = {"X": [["a"], ["b"], ["c"]], "features": ["kind"]}
    result = Training({"model": "kmeans", "params": {"init": "first_k"}, "data": data}).finish()
    assert result.fitted["centroids"] == np.eye(3).tolist()
    assert result.predict([["c"], ["a"]]).tolist() == [2, 0]
