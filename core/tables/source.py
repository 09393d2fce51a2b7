"""Read a file's bytes within the size limits, and reject formats that are not tables."""

import re
from os import PathLike
from pathlib import Path

import numpy as np

from fitscope.errors import InputError, TooLargeError, format_excerpt
from fitscope.limits import check_size
from fitscope.text import Message

MAX_FILE_BYTES = 100_000_000
MAX_COLUMNS = 16_384  # as many as a spreadsheet has

_BLOCK_BYTES = 2**18
_UNSUPPORTED_SIGNATURES = {
    "pdf": rb"%PDF-",
    "image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\x00|MM\x00\*|\x00...ftyp",
    "archive": rb"\x1f\x8b|Rar!\x1a|7z\xbc\xaf|\xfd7zXZ|BZh\d1AY",
    "markup": rb"(\xef\xbb\xbf)?\s*(<(?i:\?xml|!doctype|html|svg|table)|\{\\rtf)",
    "json": rb"(\xef\xbb\xbf)?\s*(\{\s*\"|\[\s*[\[{])",
}


def make_file_error(key: str, **values: object) -> InputError:
    return InputError("file", Message(f"tables.{key}", **values))


def read_content(source: object) -> bytes:
    if isinstance(source, str) and "\n" in source:
        raise make_file_error("text_for_path")
    if isinstance(source, str | PathLike):
        with Path(source).open("rb") as file:
            return read_content(file)
    content = source.read(MAX_FILE_BYTES + 1) if hasattr(source, "read") else source
    if isinstance(content, str):
        content = content.encode(errors="replace")
    if not isinstance(content, bytes | bytearray | memoryview):
        raise make_file_error("not_file", got=format_excerpt(source))
    if len(content) > MAX_FILE_BYTES:
        raise TooLargeError("file", Message("tables.too_large", limit=MAX_FILE_BYTES // 10**6))
    return bytes(content)


def reject_unsupported_formats(content: bytes) -> None:
    for kind, signature in _UNSUPPORTED_SIGNATURES.items():
        if re.match(signature, content[:1024], re.DOTALL):
            raise make_file_error("other_format", kind=Message(f"tables.formats.{kind}"))


def count_character(content: bytes, character: str, start: int = 0) -> int:
    """A faster `bytes.count`, which on a large file takes a tenth of the parsing time."""
    codes = np.frombuffer(content, np.uint8)
    blocks = (codes[i : i + _BLOCK_BYTES] for i in range(start, len(codes), _BLOCK_BYTES))
    return sum(int(np.count_nonzero(block == ord(character))) for block in blocks)


def check_shape(field: str, row_count: int, column_count: int) -> None:
    if column_count > MAX_COLUMNS:
        raise TooLargeError(
            field, Message("tables.too_wide", columns=column_count, limit=MAX_COLUMNS)
        )
    check_size(field, row_count, column_count)
