"""Predictions and transformations by a `fitted` model, which may have been stored as JSON."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from fitscope.arrays import Floats, to_json_value
from fitscope.engine.model import Fitted
from fitscope.errors import InputError, format_excerpt, validate
from fitscope.models.registry import find_model
from fitscope.text import Message

from .prediction_input import PredictionInput


class PredictionOutput(NamedTuple):
    predictions: list[Any]  # None for a skipped row of a table
    probabilities: Floats | None  # (n, K); NaN for a skipped row
    notes: list[dict[str, str]]


class TransformOutput(NamedTuple):
    transformed: Floats  # (n, m); NaN for a skipped row of a table
    notes: list[dict[str, str]]


def predict(fitted: Any, X: Any) -> dict[str, Any]:
    """{"predictions": [...], "probabilities": n×K in `classes` order or None, "notes": [...]}."""
    output = predict_from_json(fitted, X)
    return output._asdict() | {"probabilities": to_json_value(output.probabilities)}


def predict_from_json(fitted: Any, X: Any) -> PredictionOutput:
    """Like `predict`, but the probabilities stay an array."""
    return predict_rows(parse_fitted(fitted), X)


def parse_fitted(fitted: Any) -> Fitted:
    """Validate the JSON value `fitted` against the schema of the model that it names."""
    if not isinstance(fitted, dict):
        raise InputError("fitted", Message("errors.not_fitted", got=format_excerpt(fitted)))
    model = find_model(fitted.get("model"), "fitted.model")
    return validate(model.fitted_type, fitted, "fitted")


def predict_rows(fitted: Fitted, X: Any) -> PredictionOutput:
    rows = PredictionInput(fitted, X, find_model(fitted.model).text_coding)
    with _report_damaged_model():
        values, probabilities = fitted.predict(rows.encoded)
        rows.note_ignored_values()
        labels = to_json_value(
            np.array(fitted.classes, object).take(np.asarray(values, np.intp))
            if fitted.classes
            else values
        )
    skipped_rows = np.flatnonzero(rows.is_skipped)
    for row in skipped_rows.tolist():
        labels[row] = None
    if probabilities is not None:
        probabilities = np.ascontiguousarray(probabilities)
        probabilities[skipped_rows] = np.nan
    return PredictionOutput(labels, probabilities, serialize_notes(rows.notes))


def transform_rows(fitted: Fitted, X: Any) -> TransformOutput:
    rows = PredictionInput(fitted, X, find_model(fitted.model).text_coding)
    with _report_damaged_model():
        transformed = np.where(rows.is_skipped[:, None], np.nan, fitted.transform(rows.encoded))
    return TransformOutput(transformed, serialize_notes(rows.notes))


def serialize_notes(notes: list[Message]) -> list[dict[str, str]]:
    return [{"code": note.key, "message": str(note)} for note in notes]


@contextmanager
def _report_damaged_model() -> Iterator[None]:
    """Convert NumPy's errors to InputError: a stored model may have inconsistent arrays."""
    try:
        with np.errstate(all="ignore"):
            yield
    except InputError:
        raise
    except (ValueError, IndexError, TypeError) as error:
        raise InputError("fitted", Message("errors.damaged_fitted")) from error
