"""Strict JSON parsing and serialization."""

import re
from typing import Any

import numpy as np
import orjson

from fitscope.errors import InputError, TooLargeError
from fitscope.limits import MAX_ROWS
from fitscope.numerics.blockwise import pause_garbage_collector
from fitscope.text import Message

from .limits import MAX_DEPTH, MAX_LISTS

# The closing quote is optional so that an unfinished string is scanned only once.
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')
_NOT_FINITE = re.compile(r"-?(?:NaN|Inf(?:inity)?)", re.IGNORECASE)
_BRACKET_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_OTHER_BYTES = bytes(byte for byte in range(256) if byte not in b"[{]}")


def parse_json(body: bytes) -> Any:
    """Parse `body`. Raise InputError, with the line and column, if it is not valid JSON."""
    body = body.removeprefix(b"\xef\xbb\xbf")  # Windows tools save JSON with a byte order mark
    if not body or body.isspace():
        raise InputError("body", Message("server.empty"))
    _check_structure(_STRING.sub(b"", body))
    try:
        with pause_garbage_collector():
            return orjson.loads(body)
    except orjson.JSONDecodeError as error:
        if error.msg.startswith("Not enough memory"):
            raise TooLargeError("body", Message("server.no_memory")) from None
        position = {"line": error.lineno, "column": error.colno}
        if match := _NOT_FINITE.search(error.doc, max(error.pos - 1, 0), error.pos + 9):
            message = Message("server.not_finite", literal=match[0], **position)
        else:
            message = Message("server.malformed", reason=error.msg, **position)
        raise InputError("body", message) from None


def dump_json(value: object) -> bytes:
    """JSON with arrays as lists, and null for NaN and infinity."""
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)


def _check_structure(structure: bytes) -> None:
    """Check the size and depth limits from brackets and commas, before any value is allocated."""
    depth_changes = structure.translate(_BRACKET_STEPS, _OTHER_BYTES)
    list_count = len(depth_changes) // 2
    max_commas = MAX_ROWS * (list_count + 1)
    if list_count > MAX_LISTS or (
        len(structure) > max_commas and structure.count(b",") > max_commas
    ):
        raise TooLargeError("body", Message("server.too_many_rows", limit=MAX_ROWS))
    if len(depth_changes) <= MAX_DEPTH:
        return
    # int8 suffices: the depth exceeds MAX_DEPTH before it overflows.
    depths = np.frombuffer(depth_changes, np.int8).cumsum(dtype=np.int8)
    if depths.max(initial=0) > MAX_DEPTH:
        raise TooLargeError("body", Message("server.too_deep", limit=MAX_DEPTH))
