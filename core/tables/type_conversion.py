"""Convert a column of strings to a number column or a text column."""

import re
import unicodedata
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fitscope.arrays import Ints
from fitscope.data.encoding import are_categorical_levels
from fitscope.errors import format_excerpt
from fitscope.limits import MAX_CATEGORIES
from fitscope.text import Message

from .cells import MISSING_MARKERS, ParsedNumber, is_missing_number, normalize_text, parse_number
from .column import TableColumn
from .date_columns import convert_compact_dates, convert_dates
from .dates import DateOrder, parse_date
from .decimal_marks import MarkEvidence, collect_mark_evidence

_MAX_FAST_PATH_CATEGORIES = 100
_PROBE_COUNT = 1000  # a column is text if none of this many distinct cells is a number


class Notation(NamedTuple):
    """How a file writes numbers and dates."""

    delimiter: str
    requested_mark: str | None  # the option `decimal`, which overrides the evidence
    file_mark: str | None  # the decimal mark that the file's columns prove
    date_order: DateOrder | None


def convert_column(
    name: str, cells: NDArray[Any], notation: Notation, notes: list[Message]
) -> TableColumn:
    if cells.dtype != object:
        return convert_compact_dates(name, cells, notes) or TableColumn(name, "number", cells)
    if _are_clean_categories(cells[:_PROBE_COUNT]) and _are_clean_categories(cells):
        return TableColumn(name, "text", cells)
    codes, unique_cells = pd.factorize(cells)
    texts = list(map(normalize_text, unique_cells))
    if dates := convert_dates(name, codes, texts, notation.date_order, notes):
        return dates
    if not any(map(parse_number, texts[:_PROBE_COUNT])) and not all(map(is_missing_number, texts)):
        return _make_text_column(name, codes, texts, notes)
    numbers = list(map(parse_number, texts))
    counts = np.bincount(codes).tolist()
    text_counts: Counter[str] = Counter()
    numeral_counts: Counter[str] = Counter()
    for text, number, count in zip(texts, numbers, counts, strict=True):
        if number or not is_missing_number(text):
            (numeral_counts if number else text_counts)[text] += count
    if not _are_categories(text_counts, numeral_counts):
        return _make_number_column(name, codes, texts, numbers, notation, notes)
    if numeral_counts.total() >= text_counts.total():
        first_text = next(iter(text_counts))
        row = int(np.argmax(codes == texts.index(first_text))) + 1
        notes.append(Message("tables.mixed", column=name, row=row, got=format_excerpt(first_text)))
    return _make_text_column(name, codes, texts, notes)


def collect_cell_evidence(cells: NDArray[Any], delimiter: str) -> MarkEvidence:
    """Return the evidence for the decimal mark in a number column's unconverted `cells`."""
    texts = list(map(normalize_text, pd.unique(cells)))
    # Beyond the first cells, only a comma can change the default of a decimal point.
    texts = (
        texts[:_PROBE_COUNT] + [text for text in texts[_PROBE_COUNT:] if "," in text][:_PROBE_COUNT]
    )
    return collect_mark_evidence(texts, list(map(parse_number, texts)), delimiter)


def _are_clean_categories(cells: NDArray[Any]) -> bool:
    """Whether `cells` are a few categories that need no normalization and no note."""
    texts = list(set(cells.flat))
    return (
        len(texts) <= _MAX_FAST_PATH_CATEGORIES
        and not any(
            normalize_text(text) != text or parse_number(text) or is_missing_number(text)
            for text in texts
        )
        and not any(map(parse_date, texts))
        and not _find_near_duplicates(texts)
    )


def _are_categories(text_counts: Counter[str], numeral_counts: Counter[str]) -> bool:
    if not text_counts:
        return False
    if text_counts.total() > numeral_counts.total() and len(text_counts) >= len(numeral_counts):
        return True
    return are_categorical_levels(
        text_counts.values(), len(text_counts) + len(numeral_counts), numeral_counts.total()
    )


def _make_text_column(
    name: str, codes: Ints, texts: list[str], notes: list[Message]
) -> TableColumn:
    missing_markers = set(MISSING_MARKERS.intersection(texts))
    # Among two-letter codes such as EU and AS, NA is North America.
    if "NA" in missing_markers and all(
        re.fullmatch("[A-Z]{2}", t) for t in texts if t not in missing_markers
    ):
        missing_markers.remove("NA")
        notes.append(Message("tables.na_kept", column=name))
    if nonempty_markers := sorted(missing_markers - {""}):
        notes.append(Message("tables.text_missing", column=name, marks=nonempty_markers))
    if len(texts) <= MAX_CATEGORIES and (pair := _find_near_duplicates(texts)):
        notes.append(
            Message("tables.lookalikes", column=name, spellings=list(map(format_excerpt, pair)))
        )
    categories = (
        [None if text in missing_markers else text for text in texts] if missing_markers else texts
    )
    return TableColumn(name, "text", np.array(categories, dtype=object)[codes])


def _find_near_duplicates(texts: list[str]) -> tuple[str, str] | None:
    """Return two categories that differ only in case, character width or a final period."""
    seen: dict[str, str] = {}
    for text in texts:
        key = unicodedata.normalize("NFKC", text).casefold().rstrip(".。")
        if key and (other := seen.setdefault(key, text)) != text:
            return other, text
    return None


def _make_number_column(
    name: str,
    codes: Ints,
    texts: list[str],
    numbers: list[ParsedNumber | None],
    notation: Notation,
    notes: list[Message],
) -> TableColumn:
    evidence = collect_mark_evidence(texts, numbers, notation.delimiter)
    proven_mark = evidence.mark if evidence.proof_count else None
    mark = notation.requested_mark or proven_mark or notation.file_mark or evidence.mark
    # A column has one unit: 5% among plain numbers, or €5 among dollars, is invalid.
    units = Counter(n.unit for n in numbers if n and (n.unit or n.point != 0))
    unit = units.most_common(1)[0][0] if units else ""
    values = np.array(
        [_select_value(t, n, mark, unit) for t, n in zip(texts, numbers, strict=True)]
    )
    if evidence.has_outliers and mark != ",":
        values[[number is not None and number.point is None for number in numbers]] = np.nan
    is_invalid = np.isnan(values) & ~np.array(list(map(is_missing_number, texts)))
    invalid_cells = {i: texts[codes[i]] for i in np.flatnonzero(is_invalid[codes]).tolist()}
    column = TableColumn(name, "number", values[codes], invalid_cells)
    if unit:
        notes.append(
            Message("tables.percent" if unit == "%" else "tables.unit", column=name, unit=unit)
        )
    text = evidence.ambiguous_text
    if (
        text
        and not proven_mark
        and (mark == "," or "," in text)
        and not is_invalid[k := texts.index(text)]
    ):
        value = f"{values[k]:.15g}"
        notes.append(Message("tables.settled", column=name, got=format_excerpt(text), value=value))
    if invalid_cells:
        notes.append(column.make_invalid_cell_message())
    return column


def _select_value(text: str, number: ParsedNumber | None, mark: str | None, unit: str) -> float:
    if number is None or (number.unit != unit and number.point != 0):
        return np.nan
    if number.point is None or number.comma is None:
        return number.point or number.comma or 0.0
    if mark is None and "," in text and number.point != number.comma:
        return np.nan
    return number.comma if mark == "," else number.point
