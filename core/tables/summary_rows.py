"""Rows below a table that hold its sums, means or deviations, and so are not data."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from math import prod
from typing import NamedTuple

import numpy as np

from fitscope.arrays import Floats
from fitscope.errors import format_excerpt
from fitscope.text import Message

from .column import TableColumn

Statistic = Callable[[Floats], float]

_MAX_ROW_COUNT = 10
_MAX_UNLABELED_ROW_COUNT = 3
_MAX_COLUMN_COUNT = 50  # more number columns add no useful evidence
_SAMPLE_SIZE = 1000
# The largest accepted probability that a data row matches a statistic by coincidence.
_SIGNIFICANCE, _BLANK_LABEL_SIGNIFICANCE = 0.0005, 0.02
_SUMMARY_LABEL = re.compile(
    r"(?i)\b(totals?|totale|sum|summe|somme|suma|gesamt|mean|average|avg|mittel(wert)?|durchschnitt"
    r"|moyenne|media|promedio|s\.?d|std|st\.?dev|deviation|var|variance|median|min(imum)?|max(imum)?"
    r"|count|итого|всего|среднее)\b|合[计計]|[总總][计計和分]|平均|均值|[标標][准準]差|方差|中位|最[大小高低]"
)
_PERSONAL_NAME = re.compile(r"(?i)\b(max|min)\b")  # a label only next to other summary rows
_MOMENTS: tuple[Statistic, ...] = (
    *(np.sum, np.mean, np.std),
    lambda values: float(np.std(values, ddof=1)),
)
# Data rows often equal the additional ones, so those count only in a labeled row.
_ALL_STATISTICS: tuple[Statistic, ...] = (
    *_MOMENTS,
    *(np.median, np.min, np.max, np.var, len),
    lambda values: float(np.var(values, ddof=1)),
)


class _Row(NamedTuple):
    numbers: list[tuple[TableColumn, float]]
    label: str
    has_summary_label: bool
    lacks_label: bool  # whether it is blank where each row above has its own name or number


def count_summary_rows(columns: Sequence[TableColumn], notes: list[Message]) -> int:
    """Return how many of the last rows summarize the rows above them, and add a note for each."""
    row_count = len(columns[0].values)
    rows: list[_Row] = []
    summary_count = 0
    for start in range(row_count - 1, max(row_count - 1 - _MAX_ROW_COUNT, 1), -1):
        if (row := _describe_row(columns, start)) is None:
            break
        rows.insert(0, row)
        if sum(not row.has_summary_label for row in rows) > _MAX_UNLABELED_ROW_COUNT:
            break
        with np.errstate(all="ignore"):  # a statistic that overflows matches nothing
            if _is_summary_block(rows, start):
                summary_count = len(rows)
    for row in rows[len(rows) - summary_count :]:
        cells = [row.label, *(f"{value:.15g}" for _, value in row.numbers)]
        notes.append(
            Message("tables.summary_row", got=format_excerpt(", ".join(filter(None, cells))))
        )
    return summary_count


def _describe_row(columns: Sequence[TableColumn], index: int) -> _Row | None:
    """Return None if row `index` has no numbers, or has a date or a category as data rows do."""
    numbers, labels, lacks_label = [], [], False
    above = slice(max(0, index - _SAMPLE_SIZE), index)
    for column in columns:
        value = column.values[index]
        if column.type == "text" and value is not None:
            if value in column.values[above]:
                return None
            labels.append(value)
        elif index in column.invalid_cells:
            labels.append(column.invalid_cells[index])
        elif column.missing_mask[index]:
            lacks_label |= _is_label_column(column, column is columns[0], above)
        elif column.is_date:
            return None
        else:
            numbers.append((column, float(value)))
    if not numbers:
        return None
    label = " ".join(labels)
    has_summary_label = bool(_SUMMARY_LABEL.search(label))
    return _Row(numbers[:_MAX_COLUMN_COUNT], label, has_summary_label, lacks_label and not label)


def _is_label_column(column: TableColumn, is_first: bool, rows: slice) -> bool:
    if not (column.type == "text" or (is_first and column.is_integer)):
        return False
    values = column.values[rows]
    return len(set(values[~column.missing_mask[rows]].tolist())) >= 0.7 * len(values)


def _is_summary_block(rows: list[_Row], data_row_count: int) -> bool:
    """Whether all `rows` summarize the first `data_row_count` rows."""
    for row in rows:
        is_name = len(rows) == 1 and _PERSONAL_NAME.search(row.label)
        has_label = row.has_summary_label and not is_name
        if not (_is_labeled_summary if has_label else _is_unlabeled_summary)(row, data_row_count):
            return False
    return True


def _is_labeled_summary(row: _Row, data_row_count: int) -> bool:
    """Whether most of the row's numbers are statistics of their columns."""
    match_count = 0
    for column, value in row.numbers:
        data = _select_data(column, data_row_count)
        match_count += any(
            _matches_statistic(value, statistic, data) for statistic in _ALL_STATISTICS
        )
    return 2 * match_count > len(row.numbers)


def _is_unlabeled_summary(row: _Row, data_row_count: int) -> bool:
    """Whether one moment matches in every column, and a coincidence is improbable."""
    statistics = list(_MOMENTS)
    probabilities: dict[bytes, float] = {}
    for column, value in row.numbers:
        data = _select_data(column, data_row_count)
        statistics = [
            statistic for statistic in statistics if _matches_statistic(value, statistic, data)
        ]
        if not statistics or len(data) < 3:
            return False
        # Collinear columns match together, so they share a key and count once.
        profile = np.abs(data[:8] - data[0]) / (np.ptp(data) or 1)
        probabilities[profile.round(2).tobytes()] = _estimate_coincidence(value, data)
    significance = _BLANK_LABEL_SIGNIFICANCE if row.lacks_label else _SIGNIFICANCE
    return prod(probabilities.values()) < significance


def _select_data(column: TableColumn, data_row_count: int) -> Floats:
    values = column.values[:data_row_count]
    is_missing = np.isnan(values)
    return values[~is_missing] if is_missing.any() else values


def _count_decimals(value: float) -> int:
    return max(0, -int(Decimal(f"{value:.12g}").as_tuple().exponent))


def _compute_tolerance(value: float) -> float:
    """Return the rounding error of `value`, but at most 5%: too much rounds to 0 or 1."""
    return min(0.5 * 10.0 ** -_count_decimals(value), 0.05 * abs(value)) + 1e-9 * abs(value)


def _matches_statistic(value: float, statistic: Statistic, data: Floats) -> bool:
    return len(data) > 1 and bool(abs(statistic(data) - value) <= _compute_tolerance(value))


def _estimate_coincidence(value: float, data: Floats) -> float:
    """Estimate the probability that a data row matches a statistic as closely as `value` does."""
    sample = np.unique(data[:_SAMPLE_SIZE])
    decimals = max(map(_count_decimals, sample.tolist()))
    if _count_decimals(value) > decimals + (decimals > 0 and len(sample) < 5):
        return 0.001  # more decimals than any data row has: a calculation produced it
    resolution = 2 * _compute_tolerance(value)
    offsets = np.round((np.append(sample, value) - sample[0]) * 10.0 ** min(decimals, 300))
    if np.abs(offsets).max() < 2**53:  # values such as 50, 100, 150 are 50 apart
        resolution = max(resolution, np.gcd.reduce(offsets.astype(np.int64)) * 10.0**-decimals)
    # The peak of a normal density is 1 / (2.5 σ). A sum lies far out, where any density is lower.
    spread = max(2.5 * np.std(data), abs(value - np.mean(data)))
    return float(resolution / spread) if spread > resolution else 1.0
