"""Data and convergence assertions that the k-means tests share."""

import numpy as np

ALGORITHMS = ["lloyd", "macqueen", "hartigan_wong"]
FIVE_POINTS = [[0, 2], [0, 0], [1, 0], [5, 0], [5, 2]]


def make_random_points(n, d, seed):
    rng = np.random.RandomState(seed)
    return rng.randn(n, d) + 2 * rng.randn(5, d)[rng.randint(5, size=n)]


def compute_sse(X, labels):
    return sum(((X[labels == j] - X[labels == j].mean(0)) ** 2).sum() for j in set(labels))


def assert_local_minimum(X, result, algorithm):
    X, labels, centroids = np.array(X), np.array(result.labels), result.fitted["centroids"]
    sizes = np.bincount(labels, minlength=len(centroids))
    assert result.status == "converged"
    assert sizes.all()
    means = [X[labels == j].mean(0) for j in range(len(sizes))]
    np.testing.assert_allclose(centroids, means, atol=1e-10)
    np.testing.assert_allclose(result.metrics["sse"], compute_sse(X, labels), atol=1e-10)
    d2 = ((X[:, None] - centroids) ** 2).sum(2)
    assigned = np.arange(len(X)), labels
    assert (d2[assigned] <= d2.min(1) + 1e-10).all()
    if algorithm == "hartigan_wong":
        saving = d2[assigned] * sizes[labels] / np.maximum(sizes[labels] - 1, 1)
        cost = d2 * sizes / (sizes + 1)
        cost[assigned] = np.inf
        assert (saving <= cost.min(1) + 1e-10).all()
