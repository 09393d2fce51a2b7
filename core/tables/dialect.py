"""Detect a text file's encoding, delimiter and quote character."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import chardet
from clevercsv.consistency import ConsistencyDetector
from clevercsv.dialect import SimpleDialect

from fitscope.errors import InputError, format_excerpt
from fitscope.text import Message

from .cells import is_text_cell, parse_number
from .source import MAX_COLUMNS, check_shape, make_file_error

SAMPLE_BYTES = 64 * 1024
_SAMPLE_LINES = 100
# chardet often misdetects a small file unless its candidates are restricted.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "gb18030", "cp1252"]
_ENCODINGS += ["big5", "cp1251", "shift_jis", "cp949"]
# Python registers these as text encodings, but they are not character sets.
_ESCAPE_CODECS = {"idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined"}
_COMMA_NUMBER = re.compile(r"-?\d+(,\d+)?")
_CONTROL_CHARACTER = re.compile(rb"[\x00-\x08\x0e-\x19\x1b-\x1f]")


class Dialect(NamedTuple):
    delimiter: str = ","  # a space means any run of spaces and tabs
    quote: str = '"'

    def read_records(self, content: bytes) -> Iterator[tuple[int, list[str]]]:
        """Yield each row's last line number and its stripped cells."""
        lines: Iterator[str] = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="\n")
        if self.delimiter == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        rows = csv.reader(
            map(self._check_line_width, lines),
            delimiter=self.delimiter,
            quotechar=self.quote,
            skipinitialspace=True,
        )
        try:
            for row in rows:
                yield rows.line_num, [cell.strip() for cell in row]
        except csv.Error:
            raise make_file_error("long_cell", line=rows.line_num) from None

    def _check_line_width(self, line: str) -> str:
        if len(line) > MAX_COLUMNS:
            collapsed = re.sub("  +", " ", line) if self.delimiter == " " else line
            check_shape("file", 1, collapsed.count(self.delimiter) + 1)
        return line


def convert_to_utf8(content: bytes, encoding: str | None, notes: list[Message]) -> bytes:
    """The text in UTF-8, with LF or CRLF line ends. If `encoding` is None, it is detected."""
    content = (
        _transcode_to_utf8(content, encoding, notes)
        .removeprefix(codecs.BOM_UTF8)
        .removesuffix(b"\x1a")
    )
    if b"\0" in content or _CONTROL_CHARACTER.search(content, 0, SAMPLE_BYTES):
        raise make_file_error("not_text")
    if not re.search(rb"[\t;,|]", content[:SAMPLE_BYTES]):
        content = content.replace("，".encode(), b",")  # the full-width comma
    if b"\r" in content and re.search(rb"\r(?!\n)", content):
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return content


def check_encoding(encoding: str) -> None:
    """Raise InputError unless `encoding` names a character set."""
    try:
        is_valid = codecs.lookup(encoding).name not in _ESCAPE_CODECS and bool("a".encode(encoding))
    except LookupError, TypeError, ValueError:
        is_valid = False
    if not is_valid:
        raise InputError("encoding", Message("tables.bad_encoding", got=format_excerpt(encoding)))


def _transcode_to_utf8(
    content: bytes, requested_encoding: str | None, notes: list[Message]
) -> bytes:
    if requested_encoding is None and content.isascii():
        return content
    encoding = codecs.lookup(requested_encoding or _detect_encoding(content)).name
    try:
        text = content.decode(encoding)
        if encoding.startswith("utf-8"):
            return content
        notes.append(Message("tables.encoding", encoding=encoding))
        return text.encode()
    except UnicodeError:
        if requested_encoding is None:
            raise make_file_error("not_text") from None
        raise InputError("encoding", Message("tables.wrong_encoding", encoding=encoding)) from None


def _detect_encoding(content: bytes) -> str:
    # ASCII lines carry no evidence, and would outweigh a single non-ASCII header.
    non_ascii_lines = (line for line in io.BytesIO(content) if not line.isascii())
    sample = b"".join(line[:SAMPLE_BYTES] for line in islice(non_ascii_lines, _SAMPLE_LINES))
    detected = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)
    return detected["encoding"] or "ascii"


def detect_dialect(content: bytes, decimal: str | None) -> Dialect:
    sample = content[:SAMPLE_BYTES].decode(errors="ignore").replace("\r", "")
    lines = [line for line in sample.split("\n") if line.strip()]
    lines = [line for line in lines if not line.startswith("#")][:_SAMPLE_LINES] or lines
    min_line_count = max(len(lines) / 3, min(len(lines), 2))
    delimiters = [d for d in "\t;,|" if sum(d in line for line in lines) >= min_line_count]
    if "," in delimiters and _has_decimal_commas(lines, decimal):
        delimiters.remove(",")
    # In a regular tab-separated file, spaces are not delimiters.
    tab_counts = {line.count("\t") for line in lines[len(lines) // 2 :]}
    is_tab_separated = "\t" in delimiters and len(tab_counts) == 1
    if not is_tab_separated and sum(len(line.split()) > 1 for line in lines) >= min_line_count:
        delimiters.append(" ")
    if is_tab_separated and _has_space_separated_numbers(lines):
        return Dialect(" ")
    has_single_quotes = (
        re.search(r"(?m)(^|[\t;,| ])'[^'\n]{0,200}'($|[\t;,| ])", sample) and '"' not in sample
    )
    candidates = [Dialect(d, "'" if has_single_quotes else '"') for d in delimiters]
    if len(candidates) < 2:
        return candidates[0] if candidates else Dialect("\t")
    return max(candidates, key=lambda candidate: _compute_consistency(lines, candidate))


def _has_space_separated_numbers(lines: list[str]) -> bool:
    """Whether tabs alone would leave several numbers in one cell of each of the last rows."""

    def is_number_list(cell: str) -> bool:
        parts = cell.split()
        return (
            len(parts) > 1 and not any(map(is_text_cell, parts)) and not parse_number(cell.strip())
        )

    if not all(any(map(is_number_list, line.split("\t"))) for line in lines[len(lines) // 2 :]):
        return False
    rows = Dialect(" ").read_records(
        "\n".join(lines[:-1] or lines).encode()
    )  # the last may be truncated
    return len({len(cells) for _, cells in rows}) == 1


def _has_decimal_commas(lines: list[str], decimal: str | None) -> bool:
    """Whether the rows are numbers such as 1,5, alone or with spaces between them."""
    rows = [line.split() for line in lines[1:]]
    if not rows or not all(_COMMA_NUMBER.fullmatch(cell) for row in rows for cell in row):
        return False
    if len(rows[0]) > 1:
        return True
    if "," not in lines[0] and decimal is None:
        raise make_file_error(
            "one_or_two", got=format_excerpt(next(line for line in lines if "," in line))
        )
    return decimal == "," and lines[0].count(",") == bool(_COMMA_NUMBER.fullmatch(lines[0]))


def _compute_consistency(lines: list[str], dialect: Dialect) -> float:
    """Return CleverCSV's consistency score: row regularity times cell type plausibility."""
    delimiter = dialect.delimiter
    rows = (line.split() if delimiter == " " else line.split(delimiter) for line in lines)
    text = "\n".join(delimiter.join(cell.strip() for cell in cells) for cells in rows)
    candidate = SimpleDialect(delimiter, dialect.quote, "")
    return ConsistencyDetector().compute_consistency_scores(text, [candidate])[candidate].Q or 0.0
