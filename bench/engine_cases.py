"""What `bench.engine` times: each model and solver, its peers, and how answers are compared."""

import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from sklearn import metrics
from sklearn.base import clone, is_regressor
from sklearn.cluster import KMeans
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis as QDA
from sklearn.linear_model import (
    ElasticNet,
    LinearRegression,
    LogisticRegression,
    Perceptron,
    Ridge,
    SGDClassifier,
    SGDRegressor,
)
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import fitscope
from fitscope.models.knn import MAX_SCORED_PAIRS, MIN_SCORED_ROWS

PASSES = 3  # of stochastic descent
LAM = 0.01
K = 5

R_KMEANS = """
a <- commandArgs(TRUE); d <- as.integer(a[3]); k <- as.integer(a[4])
all <- matrix(readBin(a[1], "double", file.size(a[1]) / 8), ncol = d, byrow = TRUE)
centres <- all[1:k, ]; X <- all[-(1:k), ]
fit <- function() kmeans(X, centres, iter.max = 1000, algorithm = a[2])
repeats <- max(1, 2e5 %/% length(X))
times <- replicate(3, sum(system.time(for (i in 1:repeats) fit())[1:2]))
cat(min(times) / repeats, format(fit()$tot.withinss, digits = 15))
"""


class Case(NamedTuple):
    name: str
    run_fitscope: Callable[[], Any]
    peers: dict[str, Callable[[], float]]  # each fits, measures and returns its `metric`
    metric: str
    tolerance: float  # by what share the two values may differ
    run_in_r: Callable[[], tuple[float, float]] | None = None  # seconds and SSE
    compilable: bool = False  # so Numba matters


def fit_and_measure(estimator, X, y, scored=slice(None)) -> float:
    """A fit, with all the metrics that `fitscope.train` returns."""
    estimator.fit(X, y)
    if y is None:
        np.bincount(estimator.labels_)
        return estimator.inertia_
    y, predicted = y[scored], estimator.predict(X[scored])
    if is_regressor(estimator):
        metrics.mean_absolute_error(y, predicted), metrics.r2_score(y, predicted)
        return metrics.mean_squared_error(y, predicted)
    counts = metrics.confusion_matrix(y, predicted)
    metrics.precision_recall_fscore_support(y, predicted, average="macro")
    return counts.trace() / len(y)


def time_r_kmeans(X, centers, algorithm) -> tuple[float, float]:
    with TemporaryDirectory() as directory:
        np.vstack([centers, X]).tofile(path := Path(directory, "rows"))
        command = ["Rscript", "-e", R_KMEANS.strip().replace("\n", "; "), path, algorithm]
        sizes = map(str, (X.shape[1], len(centers)))
        done = subprocess.run([*command, *sizes], capture_output=True, text=True, check=True)
    seconds, sse = map(float, done.stdout.split())
    return seconds, sse


def make_case(name, model, X, y, params, peers, tolerance=1e-3, scored=slice(None), **more) -> Case:
    metric = {"kmeans": "sse", "linear_regression": "mse"}.get(model, "accuracy")
    fits = {key: partial(fit_and_measure, clone(e), X, y, scored) for key, e in peers.items()}
    # Accuracy comes in whole rows.
    tolerance = max(tolerance, 2 / len(X)) if metric == "accuracy" else tolerance
    return Case(
        name, partial(fitscope.train, model, X, y, **params), fits, metric, tolerance, **more
    )


def make_stochastic_cases(name, model, X, y, peer) -> Iterator[Case]:
    """Both sides make the same passes, at rates that move a weight as far in each."""
    rate = min(0.01, 10 / len(X))
    peer.set_params(penalty=None, learning_rate="constant", eta0=rate, max_iter=PASSES, tol=None)
    for solver, size in ("sgd", 1), ("minibatch", 32):
        params = {"solver": solver, "learning_rate": rate * size}
        params["max_steps"] = PASSES * ceil(len(X) / size)
        yield make_case(
            f"{name}, {solver}", model, X, y, params, {"SGD": peer}, 0.03, compilable=True
        )


def make_regression_cases(X, y) -> Iterator[Case]:
    model, n = "linear_regression", len(X)
    exact = {"lstsq": LinearRegression(), "Ridge(0)": Ridge(0, solver="cholesky")}
    for solver in "auto", "coordinate_descent", "batch":
        name, params = f"least squares, {solver}", {"solver": solver}
        yield make_case(name, model, X, y, params, exact, 1e-9, compilable=solver == "batch")
    ridge = {"penalty": "l2", "lam": LAM, "solver": "closed_form"}
    yield make_case("ridge, closed_form", model, X, y, ridge, {"Ridge": Ridge(n * LAM)}, 1e-9)
    for penalty, l1_ratio in ("l1", 1), ("elastic_net", 0.5):
        net = partial(ElasticNet, LAM, l1_ratio=l1_ratio)
        peers = {"ElasticNet": net(), "ElasticNet, Gram": net(precompute=True)}
        yield make_case(f"{penalty}, auto", model, X, y, {"penalty": penalty, "lam": LAM}, peers)
    yield from make_stochastic_cases("least squares", model, X, y, SGDRegressor(random_state=0))


def make_logistic_cases(X, y, three) -> Iterator[Case]:
    model, alpha = "logistic_regression", len(X) * LAM

    def make_peers(*solvers, **options):
        return {solver: LogisticRegression(solver=solver, **options) for solver in solvers}

    smooth = partial(make_peers, "lbfgs", "newton-cholesky")
    for solver in "auto", "newton", "coordinate_descent", "batch":
        yield make_case(f"logistic, {solver}", model, X, y, {"solver": solver}, smooth(alpha=0))
    yield make_case("logistic, l2", model, X, y, {"penalty": "l2", "lam": LAM}, smooth(alpha=alpha))
    sparse = make_peers("liblinear", alpha=alpha, l1_ratio=1, intercept_scaling=100)
    yield make_case("logistic, l1", model, X, y, {"penalty": "l1", "lam": LAM}, sparse)
    yield make_case("softmax, auto", model, X, three, {}, smooth(alpha=0))
    yield from make_stochastic_cases(
        "logistic", model, X, y, SGDClassifier("log_loss", random_state=0)
    )


def make_classifier_cases(X, y) -> Iterator[Case]:
    n, d = X.shape
    # The classes are separable. The peer is told how many passes it needs, and checks none.
    separable_X = X + 0.05 * np.sign(X[:, :1]) * np.eye(d)[0]
    seen = fitscope.train("perceptron", separable_X, X[:, 0] > 0)._run.state.samples_seen
    peer = {"Perceptron": Perceptron(shuffle=False, tol=None, max_iter=ceil(seen / n))}
    yield make_case("perceptron", "perceptron", separable_X, X[:, 0] > 0, {}, peer, compilable=True)
    for solver in "closed_form", "gradient":
        peer = {"LDA": LDA("lsqr", priors=[0.5, 0.5])}
        yield make_case(f"Fisher, {solver}", "fisher_lda", X, y, {"solver": solver}, peer)
    yield make_case("GDA, shared", "gda", X, y, {}, {"LDA": LDA("lsqr")})
    peers = {"QDA": QDA(), "QDA, eigen": QDA(solver="eigen")}
    yield make_case("GDA, per_class", "gda", X, y, {"covariance": "per_class"}, peers)
    yield make_case("naive Bayes, Gaussian", "naive_bayes", X, y, {}, {"GaussianNB": GaussianNB()})
    levels, counted = np.digitize(X, [-1, 0, 1]), {"categorical": list(range(d))}
    peer = {"CategoricalNB": CategoricalNB()}
    yield make_case("naive Bayes, categorical", "naive_bayes", levels, y, counted, peer)
    scored = np.random.RandomState(0).permutation(n)[: max(MAX_SCORED_PAIRS // n, MIN_SCORED_ROWS)]
    searches = ["brute", "kd_tree"] if d <= 10 else ["brute"]  # a tree is far slower beyond
    peers = {search: KNeighborsClassifier(algorithm=search) for search in searches}
    yield make_case("kNN", "knn", X, y, {}, peers, scored=scored)


def make_clustering_cases(X, random) -> Iterator[Case]:
    n, d = X.shape
    X = X + random.normal(0, 5 / d**0.5, (K, d))[np.arange(n) % K]  # blobs that overlap a little
    centers = X[:K]

    def make_peers(**start):
        return {
            algorithm: KMeans(K, algorithm=algorithm, random_state=0, **start)
            for algorithm in ("lloyd", "elkan")
        }

    yield make_case(
        "Lloyd, given start", "kmeans", X, None, {"init": centers}, make_peers(init=centers)
    )
    yield make_case(
        "Lloyd, 10 k-means++ starts", "kmeans", X, None, {"k": K}, make_peers(n_init=10)
    )
    for ours, theirs in ("macqueen", "MacQueen"), ("hartigan_wong", "Hartigan-Wong"):
        params, run_in_r = (
            {"init": centers, "algorithm": ours},
            partial(time_r_kmeans, X, centers, theirs),
        )
        yield make_case(theirs, "kmeans", X, None, params, {}, run_in_r=run_in_r, compilable=True)


def make_cases(n: int, d: int) -> Iterator[Case]:
    random = np.random.RandomState(0)
    X = random.standard_normal((n, d)) + 0.5 * random.standard_normal((n, 1))  # correlated
    score = X @ random.standard_normal(d)
    score *= 2 / score.std()
    noisy = score + random.logistic(size=n)
    y = (noisy > 0).astype(int)
    yield from make_regression_cases(X, noisy)
    yield from make_logistic_cases(X, y, np.digitize(noisy, [-1, 1]))
    yield from make_classifier_cases(X, y)
    yield from make_clustering_cases(random.standard_normal((n, d)), random)
