"""Data and helpers that the classifiers' tests share."""

import numpy as np

from fitscope.training.experiment import Training


def make_classification_data(seed, n=120, d=3, classes=3, separation=1.5):
    """Correlated Gaussian classes of unequal sizes, and some queries."""
    random = np.random.RandomState(seed)
    y = np.arange(n) % (classes + 1) % classes
    mixing = np.eye(d) + 0.4 * random.randn(d, d)
    X = random.randn(n, d) @ mixing + separation * random.randn(classes, d)[y]
    return X, y, 2 * random.randn(40, d)


def make_run(model, X, y, edits=(), **params):
    experiment = {"model": model, "params": params, "data": {"X": X, "y": y}, "edits": list(edits)}
    return Training(experiment).run


def fit_model(model, X, y, **params):
    """The `Fitted` object, as a lesson uses it."""
    run = make_run(model, X, y, **params)
    return run.model.make_fitted(run.finish())


def get_note_codes(result):
    return [note["code"] for note in result.notes]


def evaluate_quadratic(form, U):
    return np.einsum("ni,kij,nj->nk", U, form.square, U) + U @ form.linear.T + form.constant
