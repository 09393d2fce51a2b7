"""Encodes the messages of one connection, omitting shared values that were already sent."""

from base64 import b64encode
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from fitscope.scene.cards import render_mathml

from .serialization import Packed, SharedValue

MAX_SHARED_NUMBERS = 2_000_000  # sent before server and client reset their shared values
MAX_DELTA_BASES = 4  # recent arrays of equal size that a new array is compared with
MIN_DELTA_FLOATS = 1000  # for a smaller array, comparison costs more than it saves


class DeltaEncoder:
    """A message's `shared` holds the values that it is the first to reference, so the client
    must decode messages in order."""

    def __init__(self, language: str) -> None:
        self.language = language
        self._sent_keys: set[int] = set()
        self._sent_size = 0
        self._delta_bases: dict[tuple[int, str], deque[tuple[int, NDArray[Any]]]]
        self._delta_bases = defaultdict(lambda: deque(maxlen=MAX_DELTA_BASES))

    def encode(
        self,
        fields: dict[str, Any],
        packed_fields: Packed | None = None,
        frames: Sequence[Packed] = (),
    ) -> bytes:
        """Return one JSON object with `fields`, `packed_fields` and `frames`."""
        is_reset = not self._sent_keys or self._sent_size > MAX_SHARED_NUMBERS
        if is_reset:
            self._sent_keys, self._sent_size = set(), 0
            self._delta_bases.clear()
        referenced: dict[int, SharedValue] = dict(packed_fields.shared) if packed_fields else {}
        for frame in frames:
            referenced |= frame.shared
        unsent = [
            (key, self._encode_shared(key, item))
            for key, item in referenced.items()
            if key not in self._sent_keys
        ]
        self._sent_keys.update(referenced)
        head = orjson.dumps({"afresh": is_reset, **fields, "shared": unsent})[:-1]
        frames_json = b'"frames":[%b]}' % b",".join(frame.text for frame in frames)
        return b",".join(
            [head, packed_fields.text[1:-1], frames_json] if packed_fields else [head, frames_json]
        )

    def _encode_shared(self, key: int, item: SharedValue) -> object:
        self._sent_size += item.size if isinstance(item, np.ndarray) else len(item)
        if isinstance(item, str):
            return render_mathml(item) if item else ""
        if isinstance(item, bytes):
            return orjson.Fragment(item)
        if item.dtype.kind != "f":
            flat = item.astype(np.int64, order="C").ravel()
            return self._encode_delta(key, flat, "i8") or flat.tolist()
        dtype, columns = _downcast_columns(item)
        changes = item.size >= MIN_DELTA_FLOATS and self._encode_delta(
            key, columns.T.ravel(), dtype
        )
        return changes or _encode_base64(dtype, columns)

    def _encode_delta(self, key: int, array: NDArray[Any], dtype: str) -> dict[str, Any] | None:
        """Return `array` as a sparse difference from a recent array, or None if none is close."""
        bases, delta = self._delta_bases[array.size, dtype], None
        for base, base_array in bases:
            differs = array != base_array
            if np.count_nonzero(differs) < array.size / (4 if dtype == "i8" else 8):
                (indices,) = differs.nonzero()
                delta = {"base": base, "at": indices.tolist(), "to": array[indices].tolist()}
                break
        bases.appendleft((key, array))
        return delta


def prepare_for_cache(item: SharedValue) -> SharedValue:
    """Return `item` for the frame cache, pre-encoded if it can never be sent as a delta."""
    if not isinstance(item, np.ndarray):
        return item
    if item.dtype.kind == "f" and item.size < MIN_DELTA_FLOATS:
        return bytes(memoryview(orjson.dumps(_encode_base64(*_downcast_columns(item)))))
    return np.array(item)  # copy, because a view retains more memory than its nbytes


def _downcast_columns(array: NDArray[Any]) -> tuple[str, NDArray[Any]]:
    """Return the dtype and one row per coordinate, as float32 unless float64 is needed."""
    axes = array.reshape(-1, array.shape[-1] if array.shape[-1] <= 3 else 1).T.copy()
    lows, highs = np.fmin.reduce(axes, 1).tolist(), np.fmax.reduce(axes, 1).tolist()
    dtype = "f8" if any(map(_is_float64_needed, lows, highs, strict=True)) else "f4"
    return dtype, axes.astype(f"<{dtype}")


def _encode_base64(dtype: str, columns: NDArray[Any]) -> dict[str, list[str]]:
    """Encode each column separately, so that one that is unchanged between frames compresses."""
    return {dtype: [b64encode(column.data).decode() for column in columns]}


def _is_float64_needed(low: float, high: float) -> bool:
    max_abs = max(-low, high)
    return 0 < high - low < 1e-3 * max_abs or max_abs > 1e30 or 0 < max_abs < 1e-30
