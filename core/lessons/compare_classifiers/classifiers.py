"""The compared classifiers, and the split of the rows on which all of them are fitted."""

from collections.abc import Callable
from dataclasses import replace
from math import comb
from typing import Any, Literal, NamedTuple

import numpy as np

from fitscope.arrays import Bools, Ints
from fitscope.data.splitting import held_out
from fitscope.data.training_data import Column, Data
from fitscope.engine.driver import sample_final_step
from fitscope.errors import InputError
from fitscope.numerics.scaling import Scaling
from fitscope.numerics.seeded_random import draw_permutation
from fitscope.plots.decision_field import Plane
from fitscope.scene import Controls, Mark, Points, Setup, Track, control, make_model
from fitscope.text import Messages

MAX_TERMS = 200
MAX_PERCEPTRON_UPDATES = 100

text = Messages("compare-classifiers")


class Settings(Controls):
    training: float = control(0.5, ge=0.02, le=0.9, step=0.01)
    covariance: Literal["shared", "per_class"] = control("per_class")
    degree: int = control(1, ge=1, le=4)
    k: int = control(5, ge=1, le=25, place="more")
    lam: float = control(0.001, ge=1e-5, le=10, log=True, place="more")


class ClassifierRun(NamedTuple):
    track: Track[Any]
    scaling: Scaling | None = None  # maps a row to the model's input


class Split:
    """The split is drawn for the source's rows, so no edit moves a row between the two sets.
    Added rows are training rows."""

    def __init__(self, setup: Setup[Settings]) -> None:
        self.setup, self.controls = setup, setup.controls
        sample, data = setup.sample, setup.data
        self.is_held_out = held_out(setup.original.data, 1 - self.controls.training, setup.seed)
        self.is_training: Bools = (sample.ids < 0) | ~self.is_held_out[sample.ids.clip(min=0)]
        for k in np.setdiff1d(data.labels, data.labels[self.is_training]):
            self.is_training[np.argmax(data.labels == k)] = True  # its training rows were erased
        # These three are by drawn row.
        self.is_scored = ~self.is_training[sample.drawn_indices]
        self.xy, self.labels = sample.get_drawn_xy(), data.labels[sample.drawn_indices]
        if self.is_scored.all() or not self.is_scored.any():
            raise InputError("rows", text("no_split"))
        self.training_data = data.select_rows(self.is_training)
        self.k = min(self.controls.k, self.training_data.n)
        self.scaling = Scaling.fit_standard(self.training_data.X)
        self.plane = Plane(
            [setup.get_range(0), setup.get_range(1)], data.X.mean(0), self.scaling.scale
        )
        # For models that would encode text differently: every encoded column is declared numeric.
        columns = tuple(Column(name=name) for name in data.features)
        self.numeric_data = replace(self.training_data, columns=columns)

    def fit_model(self, model: str, data: Data | None = None, **params: object) -> ClassifierRun:
        instance = make_model(model, data or self.training_data, params, self.setup.seed)
        return ClassifierRun(Track(instance, (), sample_final_step))

    def make_points(self) -> list[Mark]:
        """The held-out rows, then the training rows."""
        ids = self.setup.sample.ids[self.setup.sample.drawn_indices]
        training_size = 3.2 if self.training_data.n < 400 else 2.0
        styles = (self.is_scored, 2.0, 0.35), (~self.is_scored, training_size, 1.0)
        return [
            Points(self.xy[mask], groups=self.labels[mask], ids=ids[mask], size=size, opacity=alpha)
            for mask, size, alpha in styles
        ]

    def compute_visit_order(self) -> Ints:
        """A permutation of the training rows. It is drawn for the source's rows, so that adding or
        erasing one does not reshuffle the others. Added rows come last."""
        source_ids, n = np.flatnonzero(~self.is_held_out), len(self.is_held_out)
        ranks = np.full(n + 1, n)
        ranks[source_ids[draw_permutation(len(source_ids), self.setup.seed)]] = np.arange(
            len(source_ids)
        )
        training_ids = self.setup.sample.ids[self.is_training]
        return np.argsort(ranks[training_ids.clip(min=-1)], kind="stable")


def fit_perceptron(split: Split) -> ClassifierRun:
    """The model has no `standardize` parameter, so it gets standardized columns, named z(...)."""
    data, degree = split.training_data, split.controls.degree
    if degree > 1 and comb(data.d + degree, degree) > MAX_TERMS:
        raise InputError("controls.degree", text("many_terms", degree=degree, limit=MAX_TERMS))
    names = tuple(f"z({name})" for name in data.features)
    columns = tuple(Column(name=name) for name in names)
    data = replace(data, X=split.scaling.apply(data.X), features=names, columns=columns)
    params = {"degree": degree, "pocket": True, "max_steps": MAX_PERCEPTRON_UPDATES}
    run = split.fit_model("perceptron", data.select_rows(split.compute_visit_order()), **params)
    return ClassifierRun(run.track, split.scaling)


def fit_logistic(split: Split) -> ClassifierRun:
    params = split.controls.pick("degree", "lam")
    return split.fit_model("logistic_regression", penalty="l2", standardize=True, **params)


def fit_naive_bayes(split: Split) -> ClassifierRun:
    """The 0/1 columns that encode text are categorical, not Gaussian."""
    data = split.training_data
    numeric_names = {column.name for column in data.columns if not column.categories}
    if categorical := [j for j, name in enumerate(data.features) if name not in numeric_names]:
        return split.fit_model("naive_bayes", split.numeric_data, categorical=categorical)
    return split.fit_model("naive_bayes")


class ComparedClassifier(NamedTuple):
    family: str
    fit_model: Callable[[Split], ClassifierRun]
    rule: str  # TeX
    multiclass_rule: str | None = None


# An entry gets a panel, a stage and a bar. Its text is "models.NAME", "short.NAME" and "say.NAME".
CLASSIFIERS = {
    "perceptron": ComparedClassifier(
        "hard",
        fit_perceptron,
        r"\hat{y} = \operatorname{sign}(w^\top \phi(x) + b)",
        r"\hat{y} = \operatorname{argmax}_c (w_c^\top \phi(x) + b_c)",
    ),
    "fisher": ComparedClassifier(
        "hard",
        lambda split: split.fit_model("fisher_lda"),
        r"\hat{y} = \operatorname{sign}(w^\top x + b),\ w = S_W^{-1} (\mu_1 - \mu_0)",
        r"\hat{y} = \operatorname{argmin}_c \lVert W^\top (x - \mu_c) \rVert",
    ),
    "logistic": ComparedClassifier(
        "discriminative",
        fit_logistic,
        r"P(1 \mid x) = \sigma(w^\top \phi(x) + b)",
        r"P(c \mid x) \propto \exp(w_c^\top \phi(x) + b_c)",
    ),
    "knn": ComparedClassifier(
        "discriminative",
        lambda split: split.fit_model("knn", split.numeric_data, k=split.k, standardize=True),
        r"P(c \mid x) = k_c / k",
    ),
    "gda": ComparedClassifier(
        "generative",
        lambda split: split.fit_model("gda", covariance=split.controls.covariance),
        r"P(c \mid x) \propto P(c)\, \mathcal{N}(x;\ \mu_c, \Sigma_c)",
    ),
    "naive_bayes": ComparedClassifier(
        "generative", fit_naive_bayes, r"P(c \mid x) \propto P(c) \prod_j P(x_j \mid c)"
    ),
}
