"""Serializes scenes and frames as JSON that depends on the language but not on the connection."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from fitscope.numerics.blockwise import pause_garbage_collector
from fitscope.scene.cards import Cell, Formula, Table
from fitscope.scene.panels import Frame, Scene
from fitscope.text import Message, format_value

MAX_INLINE_NUMBERS = 24  # a longer array is sent once, and then referenced by key
KEY_MODULUS = 2**53  # keys must be exact integers in JavaScript
_SERVER_FIELDS = ("frame", "snapshots", "generated_data")  # of Scene; never sent

SharedValue = NDArray[Any] | bytes | str  # a long array, that array as JSON, or a formula's TeX


class Packed(NamedTuple):
    """In `text`, {"$": key} stands for `shared[key]`. Equal content has an equal key."""

    text: bytes
    shared: dict[int, SharedValue]


class Packer:
    def __init__(self, language: str) -> None:
        self.language = language
        self._shared: dict[int, SharedValue] = {}
        # Most long arrays are the same in every frame, and need hashing only once.
        self._keys: dict[int, tuple[NDArray[Any], int]] = {}

    def pack(self, value: object) -> Packed:
        self._shared = {}
        # A copy, because orjson's result holds on to a buffer many times its length.
        return Packed(bytes(memoryview(orjson.dumps(value, self._to_json_value))), self._shared)

    def pack_scene(self, scene: Scene) -> Packed:
        field_names = (field.name for field in fields(scene) if field.name not in _SERVER_FIELDS)
        return self.pack(
            {name: getattr(scene, name) for name in field_names} | {"tracks": scene.run_names}
        )

    @np.errstate(all="ignore")
    @pause_garbage_collector()  # a collection would promote the layers, then scan every scene
    def pack_frames(self, scene: Scene, ticks: Iterable[int], working: bool = True) -> list[Packed]:
        """Pack the frames at `ticks`. Unless `working`, a flag replaces the large working table."""
        # Building all frames before packing any improves CPU cache locality.
        frames = [scene.frame(tick) for tick in ticks]
        return [self.pack(self._frame_to_dict(frame, working)) for frame in frames]

    def _frame_to_dict(self, frame: Frame, working: bool) -> dict[str, Any]:
        parts = [frame.say] if isinstance(frame.say, (Message, str)) else frame.say
        stats = [
            (metric.label, format_value(metric.displayed_value, self.language))
            for metric in frame.metrics
            if metric.label is not None
        ]
        table = frame.working if working else frame.working and True
        packed = vars(frame) | {"say": parts, "stats": stats, "working": table}
        del packed["metrics"]
        return packed

    def _to_json_value(self, value: object) -> object:
        if isinstance(value, np.ndarray):
            return value.tolist() if value.size <= MAX_INLINE_NUMBERS else self._share_array(value)
        if isinstance(value, Message):
            return value.render(self.language)
        if isinstance(value, np.generic):
            return float(value) if isinstance(value, float) else value.item()
        if isinstance(value, range):
            return list(value)
        if isinstance(value, Formula):
            self._shared[key := hash(value.tex) % KEY_MODULUS] = value.tex
            slots = {name: format_value(slot, self.language) for name, slot in value.values.items()}
            return {"kind": "formula", "math": {"$": key}, "values": slots}
        if isinstance(value, Table):
            rows = [[self._cell_to_dict(cell) for cell in row] for row in value.rows]
            return vars(value) | {"kind": "table", "rows": rows}
        raise TypeError(type(value))

    def _cell_to_dict(self, cell: object) -> object:
        if isinstance(cell, Cell):
            return vars(cell) | {"value": format_value(cell.value, self.language)}
        return {"value": format_value(cell, self.language)}

    def _share_array(self, array: NDArray[Any]) -> dict[str, int]:
        if not (entry := self._keys.get(id(array))):
            entry = self._keys[id(array)] = (
                array,
                hash((array.dtype.char, array.tobytes())) % KEY_MODULUS,
            )
        self._shared[entry[1]] = array
        return {"$": entry[1]}
