"""Shared by classifiers: shape validation of stored and edited models, and linear scores."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import Field

from fitscope.arrays import Floats, JsonArray
from fitscope.data.encoding import make_feature_names
from fitscope.data.training_data import Label, TextCoding
from fitscope.data.validation import MAX_MAGNITUDE
from fitscope.errors import InputError, validate
from fitscope.limits import MAX_CLASSES
from fitscope.params import StrictModel
from fitscope.text import Message

from .model import Fitted

# A decorator for scoring methods: the score of a query far from the data may overflow.
IGNORE_OVERFLOW = np.errstate(over="ignore", invalid="ignore")


class FittedClassifier(Fitted):
    classes: list[Label] = Field(min_length=2, max_length=MAX_CLASSES)

    def count_features(self, coding: TextCoding) -> int:
        """The number of columns after text columns are encoded with `coding`."""
        return len(make_feature_names(self.columns, coding))

    def check_shapes(self, **shapes: tuple[int, ...]) -> None:
        for name, shape in shapes.items():
            check_field(np.shape(getattr(self, name)) == shape, name)


def check_field(is_valid: object, name: str) -> None:
    """Raise InputError for the stored field `name` unless `is_valid`."""
    if not is_valid:
        raise InputError(f"fitted.{name}", Message("errors.damaged_fitted"))


def make_linear_terms(coef: Floats, intercept: Floats) -> dict[str, Any]:
    """The reported form of K linear scores. For K = 2 it is the second minus the first."""
    if len(coef) == 2:
        return {"coef": coef[1] - coef[0], "intercept": intercept[1] - intercept[0]}
    return {"coef": coef, "intercept": intercept}


class LinearMove(StrictModel):
    coef: JsonArray | None = None
    intercept: JsonArray | None = None


def get_moved_value(move: Mapping[str, Any], name: str, current: Floats) -> Floats:
    """The validated `move[name]` ("coef" or "intercept"), or `current` if it is absent."""
    provided: Floats | None = getattr(validate(LinearMove, move, "edits.move"), name)
    if provided is None:
        return current
    if provided.shape != current.shape or np.abs(provided).max() > MAX_MAGNITUDE:
        keys = ("classifier.move_number", "classifier.move_list", "classifier.move_rows")
        sizes = dict(zip(("size", "rows"), reversed(current.shape), strict=False))
        raise InputError(f"edits.move.{name}", Message(keys[current.ndim], name=name, **sizes))
    return provided
