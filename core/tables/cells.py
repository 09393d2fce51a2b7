"""Classify the text of one cell as a missing value, a formatted number or other text."""

import math
import re
import unicodedata
from typing import NamedTuple

# These mean "missing" in any column.
MISSING_MARKERS = frozenset(
    {"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"}
)
# These mean "missing" only in a numeric column, ignoring case. In a text column, "None" or "-" is
# often a category.
_MISSING_NUMBER_MARKERS = {marker.lower() for marker in MISSING_MARKERS} | {
    *("none", "nil", "missing", "n.a.", "-", "--", "–", "—", ".", "..", "\\n", "-nan"),
    *("#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"),
}


def _compile_numeral_pattern(mark: str, separators: str) -> re.Pattern[str]:
    integer_part = (
        rf"\d+|[1-9]\d{{0,2}}([{separators}]\d{{3}})+"
        rf"|[1-9]\d?([{separators}]\d\d)+[{separators}]\d{{3}}"
    )
    return re.compile(rf"(({integer_part})([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?", re.ASCII)


_NUMERAL_PATTERNS = {
    ".": _compile_numeral_pattern(".", ", '’"),
    ",": _compile_numeral_pattern(",", ". '’"),
}
_NORMALIZATION_TABLES = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}
UNIT_PATTERN = r"[%$€£¥₹]|[mck]?m|[mk]?g|m?[lLs]|h|min|°[CF]?|lbs?|in|ft|元"
_NUMBER_WITH_UNIT = re.compile(
    rf"([+-]?) ?([$€£¥₹]?) ?([+-]?)([\d.,][\d.,'’ eE+-]*?) ?({UNIT_PATTERN}|)"
)
_MAX_NUMERAL_LENGTH = 400


class ParsedNumber(NamedTuple):
    point: float | None  # its value if the decimal mark is a point
    comma: float | None  # and if it is a comma
    unit: str  # such as %, $ or mm


def normalize_text(text: str) -> str:
    """Collapse whitespace and apply NFC, so that visually identical texts compare equal."""
    text = " ".join(text.split())
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def is_missing_number(text: str) -> bool:
    return text.lower() in _MISSING_NUMBER_MARKERS


def parse_number(text: str) -> ParsedNumber | None:
    if len(text) > _MAX_NUMERAL_LENGTH:
        return None
    if not text.isascii():  # full-width digits, no-break spaces and the typographic minus
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-")
    match = _NUMBER_WITH_UNIT.fullmatch(text)
    if not match or (match[1] and match[3]):
        return None
    sign, digits, unit = match[1] or match[3], match[4], match[2] or match[5]
    point, comma = (_parse_digits(sign, digits, mark, unit) for mark in ".,")
    return None if point is None and comma is None else ParsedNumber(point, comma, unit)


def _parse_digits(sign: str, digits: str, mark: str, unit: str) -> float | None:
    if not _NUMERAL_PATTERNS[mark].fullmatch(digits):
        return None
    normalized = sign + digits.translate(_NORMALIZATION_TABLES[mark])
    if unit == "%" and "e" in normalized.lower():
        return None
    value = float(normalized + "e-2" if unit == "%" else normalized)
    return value if math.isfinite(value) else None


def is_text_cell(text: str) -> bool:
    return not is_missing_number(text) and parse_number(text) is None


def is_ambiguous(text: str) -> bool:
    """Whether the decimal mark decides its value, as in 1,234."""
    number = parse_number(text)
    return number is not None and None not in number and number.point != number.comma
