import tracemalloc
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

import fitscope
from fitscope.numerics import neighbor_search
from fitscope.numerics.neighbor_search import NeighborSearch
from fitscope.numerics.norms import minkowski
from tests.models.classifiers import fit_model, get_note_codes, make_classification_data


@pytest.mark.parametrize("p", [1, 1.5, 2, 3, 20, "inf"])
@pytest.mark.parametrize(("d", "k", "standardize"), [(2, 1, False), (7, 6, True)])
def test_matches_scikit_learn(p, d, k, standardize):
    X, y, queries = make_classification_data(d, n=400, d=d)
    scale = StandardScaler(with_mean=standardize, with_std=standardize).fit(X).transform
    reference = KNeighborsClassifier(k, p=float(p)).fit(scale(X), y)
    fitted = fit_model("knn", X, y, k=k, p=p, standardize=standardize)
    actual, (distances, rows) = fitted.neighbours(queries), reference.kneighbors(scale(queries))
    np.testing.assert_array_equal(actual.rows, rows)
    np.testing.assert_allclose(actual.distances, distances)
    np.testing.assert_allclose(actual.votes / k, reference.predict_proba(scale(queries)))
    np.testing.assert_array_equal(fitted.predict(queries).values, reference.predict(scale(queries)))


@pytest.mark.parametrize("p", [0.3, 1, 2, 7, 900])
@given(st.integers(0, 999), st.integers(1, 4), st.integers(1, 60), st.integers(-20, 60))
def test_candidate_screening_keeps_every_neighbor(p, seed, d, k, exponent):
    """Against a full sort, on a lattice full of ties, beside a far cluster and in odd units."""
    random = np.random.RandomState(seed)
    X = random.randint(5, size=(80, d)) * 10.0 ** random.choice([0, 0, -7, 6], d)
    X[: random.randint(50)] += 2.0**exponent
    fitted, queries = fit_model("knn", X[10:-10], np.arange(60) % 2, k=k, p=p), X[::4]
    expected = np.sort(minkowski(queries[:, None], X[10:-10], p))[:, :k]
    np.testing.assert_allclose(fitted.neighbours(queries).distances, expected, rtol=1e-13)


@pytest.mark.parametrize("p", [0.5, 1, 2, np.inf])
@given(st.integers(0, 999), st.integers(1, 4), st.integers(1, 40), st.integers(-20, 60))
def test_the_axis_index_keeps_every_neighbor(p, seed, d, k, exponent):
    random = np.random.RandomState(seed)
    X = random.randint(random.choice([3, 40, 10**6]), size=(1500, d)) * 1.0
    X *= 10.0 ** random.choice([0, 0, -7, 6], d)
    X[: random.randint(50)] += 2.0**exponent
    queries = X[::6] * random.choice([1, 1.01, -3], (250, d), p=[0.8, 0.1, 0.1])
    queries[0] *= random.choice([1, 1e60])
    search, distances = NeighborSearch(X, k, p), minkowski(queries[:, None], X, p)
    assert search.axis_index
    # Small blocks see narrow slabs.
    with patch.object(
        neighbor_search, "CACHE_BLOCK_SIZE", random.choice([2000, neighbor_search.CACHE_BLOCK_SIZE])
    ):
        blocks = list(search.iterate_blocks(queries))
    assert sorted(np.concatenate([indices for indices, _, _ in blocks])) == list(range(250))
    for indices, rows, actual in blocks:
        np.testing.assert_allclose(actual, np.sort(distances[indices])[:, :k], rtol=1e-12)
        if p in (1, np.inf):  # which round alike, so that ties must fall to the earlier row
            assert (rows == distances[indices].argsort(kind="stable")[:, :k]).all()


def test_ties_go_to_the_earlier_row_and_the_first_class():
    X, y = [[5, 0], [3, 4], [0, -5], [-4, 3]], ["b", "a", "a", "a"]
    assert fit_model("knn", X, y, k=3).neighbours(np.zeros((1, 2))).rows.tolist() == [[0, 1, 2]]
    assert [fitscope.train("knn", X, y, k=k).predict([[0, 0]])[0] for k in (1, 2)] == ["b", "a"]


def test_scaling_is_learned_on_the_training_rows_alone():
    X, y, _ = make_classification_data(0)
    result = fitscope.train("knn", X, y, standardize=True, test_fraction=0.2)
    is_training = (X[:, None] == np.array(result.fitted["X"])).all(2).any(1)
    assert is_training.sum() == 96
    assert result.fitted["center"] == pytest.approx(X[is_training].mean(0))
    assert result.fitted["scale"] == pytest.approx(X[is_training].std(0))
    assert (
        result.test_metrics["accuracy"]
        == (result.predict(X[~is_training]) == y[~is_training]).mean()
    )


def test_large_data_is_scored_on_a_stated_sample_in_bounded_memory():
    X, y, _ = make_classification_data(0, n=40_000, d=2)
    tracemalloc.start()
    result = fitscope.train("knn", X, y, test_fraction=0.5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert get_note_codes(result) == ["knn.sampled", "knn.sampled_test"]
    assert result.metrics["rows_scored"] == np.sum(result.metrics["confusion"]) == 5000
    assert peak < 50e6
    with pytest.raises(ValueError, match="at most 500000 at a time"):
        result.predict(np.zeros((500_001, 2)))


@pytest.mark.parametrize(
    ("params", "cause"),
    [({"k": 4}, "k is 4.*only 3"), ({"k": 0}, "k"), ({"p": 0}, "p"), ({"p": "big"}, "p")],
)
def test_invalid_parameters_are_rejected(params, cause):
    with pytest.raises(ValueError, match=rf"params\..*{cause}"):
        fitscope.train("knn", [1, 2, 3], [0, 1, 1], **params)
