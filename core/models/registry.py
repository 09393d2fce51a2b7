"""Every model, by name. An entry adds the model to the API, the docs and the contract tests."""

from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import Any, NamedTuple

from fitscope.engine.model import Model
from fitscope.errors import make_unknown_name_error


class ModelEntry(NamedTuple):
    """Each field is a "module:name" reference, which is imported on first use."""

    model: str
    # The function that writes the equivalent scikit-learn script, or None if there is none.
    sklearn_writer: str | None = None


def _make_entry(model: str, sklearn_writer: str) -> ModelEntry:
    return ModelEntry(
        f"fitscope.models.{model}", f"fitscope.export.sklearn_estimators:{sklearn_writer}"
    )


MODELS = {
    "linear_regression": _make_entry(
        "linear_regression:LinearRegression", "write_linear_regression_script"
    ),
    "logistic_regression": _make_entry(
        "logistic_regression:LogisticRegression", "write_logistic_regression_script"
    ),
    "perceptron": _make_entry("perceptron.model:Perceptron", "write_perceptron_script"),
    "fisher_lda": _make_entry("fisher_lda:FisherLDA", "write_fisher_lda_script"),
    "gda": _make_entry("gda:GDA", "write_gda_script"),
    "naive_bayes": _make_entry("naive_bayes:NaiveBayes", "write_naive_bayes_script"),
    "knn": _make_entry("knn:KNN", "write_knn_script"),
    "kmeans": _make_entry("kmeans.model:KMeans", "write_kmeans_script"),
}

_resolve_reference = cache(resolve_name)


def find_model(name: object, field: str = "model") -> type[Model[Any, Any]]:
    """The class registered as `name`. An unknown `name` raises an InputError for `field`."""
    if not isinstance(name, str) or name not in MODELS:
        raise make_unknown_name_error(field, name, MODELS)
    model: type[Model[Any, Any]] = _resolve_reference(MODELS[name].model)
    return model


def find_sklearn_writer(name: str) -> Callable[..., None] | None:
    reference = MODELS[name].sklearn_writer
    return _resolve_reference(reference) if reference else None
