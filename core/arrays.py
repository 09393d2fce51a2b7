"""Array type aliases, and conversion to JSON values."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]


def _parse_finite_array(value: object) -> Floats:
    try:
        array = np.asarray(value, dtype=np.float64)
    except TypeError, ValueError, OverflowError:
        raise ValueError("expected numbers, in rows of equal length") from None
    if not np.isfinite(array).all():
        raise ValueError("expected finite numbers")
    return array


# A pydantic field that is an array in Python and nested lists in JSON.
JsonArray = Annotated[
    Floats,
    PlainValidator(_parse_finite_array),
    PlainSerializer(lambda array: array.tolist()),
    WithJsonSchema({"type": ["array", "number"], "items": {}}),
]


def to_json_value(value: Any) -> Any:
    """`value` as strict JSON: arrays become lists, and NaN and infinity become None."""
    if isinstance(value, (np.ndarray, np.generic)):
        if value.dtype.kind == "f" and not np.isfinite(value).all():
            return np.where(np.isfinite(value), value, np.array(None)).tolist()
        return value.tolist()
    if isinstance(value, float):
        return value if value - value == 0 else None
    if isinstance(value, dict):
        return {key: to_json_value(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [to_json_value(item) for item in value]
    return value
