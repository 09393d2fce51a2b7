"""Infer which columns are the features and the target."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fitscope.data.training_data import Task
from fitscope.limits import MAX_CLASSES

from .column import TableColumn
from .name_patterns import (
    AMBIGUOUS_TARGET_NAME,
    DEMOGRAPHIC_NAME,
    ENTITY_NAME,
    LIKELY_LABEL_NAME,
    LIKELY_QUANTITY_TARGET_NAME,
    QUANTITY_NAME,
    SPLIT_NAME,
    TARGET_NAME,
)

_ID = re.compile(
    r"(?i:(.*[ _.-])?id|#|no\.?|nr\.?|index|idx|obs|row[ _.]?(names?|number|num|no)?|unnamed: 0)"
    r"|.*[a-z](Id|ID)|.*(编号|序号|学号)"
)
_VARIABLE = re.compile(r"x\d*|[ty]")
_YEAR = re.compile(r"(?i)year|年份?")
_LOW_CARDINALITY = 20
_MAX_CLASS_CODES = 10
_MIN_F_STATISTIC = 12  # p is about 0.001 on many rows


class Guess(NamedTuple):
    features: list[str]
    target: str | None


class TargetGuess(NamedTuple):
    candidates: list[TableColumn]  # in descending order of likelihood
    confident: bool

    @property
    def target(self) -> TableColumn | None:
        return self.candidates[0] if self.candidates else None


def guess_target(
    columns: Sequence[TableColumn], task: Task, features: Sequence[TableColumn] = ()
) -> TargetGuess:
    """Rank the possible targets that are not among `features`."""
    if task == "clustering":
        return TargetGuess([], confident=True)
    usable = [column for column in _filter_usable_columns(columns) if column not in features]
    if len(usable) < (1 if features else 2):
        return TargetGuess([], confident=False)
    if task == "regression":
        candidates = _rank_quantities(usable, columns)
    else:
        candidates = _rank_labels(usable, columns)
    named = _find_named_targets(candidates, columns)
    candidates = list(dict.fromkeys(named + candidates))
    if len(candidates) < 2:
        return TargetGuess(candidates, confident=bool(candidates))
    target = candidates[0]
    if target is not columns[-1]:
        return TargetGuess(
            candidates, len(named) == 1 and not _has_name(target, AMBIGUOUS_TARGET_NAME)
        )
    return TargetGuess(candidates, bool(named) or _is_clear_last_target(candidates, task))


def guess_features(
    columns: Sequence[TableColumn], task: Task, target: TableColumn | None
) -> list[TableColumn]:
    usable = [column for column in _filter_usable_columns(columns) if column is not target]
    # With only one other column, 1, 2, 3, ... is a feature and not a row number.
    has_other_features = len(usable) > (1 if target else 2)
    if has_other_features and usable[0] is columns[0] and _is_identifier(usable, task, target):
        usable = usable[1:]
    if task != "clustering":
        return usable
    # Exclude class labels, which would leak the clusters.
    numbers = [column for column in usable if column.type == "number"]
    candidates = [column for column in numbers if not column.is_date] or numbers or usable
    features = [c for c in candidates if not _has_label_name(c, columns)] or candidates
    return _drop_class_codes(features, usable)


def _has_name(column: TableColumn, pattern: re.Pattern[str]) -> bool:
    return bool(pattern.fullmatch(column.name))


def _find_last(candidates: list[TableColumn], columns: Sequence[TableColumn]) -> list[TableColumn]:
    """Return the candidate in the conventional position of a target, the last, if there is one."""
    last = next(column for column in reversed(columns) if not _is_split_indicator(column))
    return [last] if last in candidates and not _has_name(last, _YEAR) else []


def _find_named_targets(
    candidates: list[TableColumn], columns: Sequence[TableColumn]
) -> list[TableColumn]:
    has_z = any(column.name.lower() == "z" for column in columns)  # then y is a coordinate
    named = [
        column
        for column in reversed(columns)
        if _has_name(column, TARGET_NAME)
        and column in candidates
        and not (has_z and column.name.lower() == "y")
    ]
    return sorted(named, key=lambda c: c is not columns[-1] and _has_name(c, AMBIGUOUS_TARGET_NAME))


def _rank_quantities(
    usable: list[TableColumn], columns: Sequence[TableColumn]
) -> list[TableColumn]:
    numbers = [column for column in usable if column.type == "number" and not column.is_date]
    hinted = [column for column in numbers[::-1] if _has_name(column, LIKELY_QUANTITY_TARGET_NAME)]
    last = _find_last(numbers, columns)
    high_cardinality = [
        c
        for c in numbers
        if c.distinct_count > _LOW_CARDINALITY and not (_is_row_counter(c) or _has_long_codes(c))
    ]
    return (last + hinted if len(usable) == 2 else hinted + last) + high_cardinality + numbers[::-1]


def _rank_labels(usable: list[TableColumn], columns: Sequence[TableColumn]) -> list[TableColumn]:
    labels = [column for column in usable if _is_label_candidate(column)]
    texts = [column for column in labels if column.type == "text"]
    hinted = [column for column in labels[::-1] if _has_name(column, LIKELY_LABEL_NAME)]
    last = _find_last(labels, columns)
    if last and (last[0].distinct_count == 2 or last[0] in hinted):
        ranked = last + hinted
    else:
        # The other convention puts the class first.
        first = [
            column
            for column in texts[:1]
            if column is columns[0]
            and (column.distinct_count == 2 or len(texts) == 1)
            and not _has_name(column, DEMOGRAPHIC_NAME)
        ]
        ranked = hinted + first + last
    labels.reverse()  # the later column wins a tie
    return ranked + texts + sorted(labels, key=lambda c: (_has_name(c, _YEAR), c.distinct_count))


def _is_clear_last_target(candidates: list[TableColumn], task: Task) -> bool:
    """Whether the best candidate, the last column, has no equally plausible alternative."""
    target, *others = candidates
    if _has_name(target, _YEAR):
        return False
    if task == "regression":
        is_hinted = _has_name(target, LIKELY_QUANTITY_TARGET_NAME)
        return is_hinted or len(others) == 1 or not _is_class_code(target)
    if _has_name(target, LIKELY_LABEL_NAME):
        return True
    return not any(
        other.type == "text"
        or (target.type == "number" and other.distinct_count <= target.distinct_count)
        for other in others
    )


def _has_label_name(column: TableColumn, columns: Sequence[TableColumn]) -> bool:
    if column.name.lower() == "y":  # also a coordinate
        return _is_class_code(column) and any(other.name.lower() == "x2" for other in columns)
    is_hinted = _has_name(column, LIKELY_LABEL_NAME) and _is_label_candidate(column)
    return is_hinted or _has_name(column, TARGET_NAME)


def _is_class_code(column: TableColumn) -> bool:
    has_few_values = (
        2 <= column.distinct_count <= min(_MAX_CLASS_CODES, max(2, len(column.valid_values) / 2))
    )
    return column.is_integer and has_few_values and not _has_name(column, QUANTITY_NAME)


def _drop_class_codes(features: list[TableColumn], usable: list[TableColumn]) -> list[TableColumn]:
    """Remove a last column, or an unnamed first one, of far fewer values than the others have."""
    if len(features) < 3:
        return features
    for column in (usable[-1], *(c for c in usable[:1] if c.name == "x1")):
        if column in features and _is_class_code(column):
            other_counts = [other.distinct_count for other in features if other is not column]
            if 1.5 * column.distinct_count <= np.median(other_counts):
                return [other for other in features if other is not column]
    return features


def _filter_usable_columns(columns: Sequence[TableColumn]) -> list[TableColumn]:
    return [
        column
        for column in columns
        if not (_is_id(column) or _is_free_text(column) or _is_sparse(column))
        and not _is_split_indicator(column)
    ]


def _is_split_indicator(column: TableColumn) -> bool:
    """Whether the column assigns rows to a training or a test set."""
    if not _has_name(column, SPLIT_NAME):
        return False
    values = {str(cell).lower() for cell in column.get_cells() if cell is not None}
    if column.name.lower() == "fold":
        return column.is_integer and len(values) <= _MAX_CLASS_CODES
    return (
        "train" in values
        or "training" in values
        or ("train" in column.name.lower() and values <= {"t", "f", "true", "false"})
    )


def _is_identifier(columns: list[TableColumn], task: Task, target: TableColumn | None) -> bool:
    """Whether the first of `columns` identifies rows, although its name does not say so."""
    first, *others = columns
    if _is_row_counter(first):
        if _has_name(first, ENTITY_NAME) or _has_name(first, QUANTITY_NAME):
            return _has_name(first, ENTITY_NAME)
        # Row numbers also predict the target of a file that is sorted by it.
        if task != "regression" or target is None or _is_sorted(target):
            return True
    elif not _has_long_codes(first) or any(map(_has_long_integers, others)):
        return False
    return target is None or not _is_associated(first, target, task)


def _has_long_codes(column: TableColumn) -> bool:
    return column.name == "x1" and _has_long_integers(column)


def _has_long_integers(column: TableColumn) -> bool:
    """Whether the values are nearly all distinct, and typically integers of five digits or more."""
    values = column.valid_values
    if len(values) < 8 or column.is_date or not column.is_integer:
        return False
    return (
        column.distinct_count >= 0.85 * len(values)
        and values.min() > 0
        and np.median(values) >= 10_000
    )


def _is_sorted(column: TableColumn) -> bool:
    """Whether the values are monotonic, and too many for a trend alone to explain that."""
    if column.type == "text" or len(column.valid_values) <= 30:
        return False
    values = column.valid_values
    return bool(np.all(values[1:] >= values[:-1]) or np.all(values[1:] <= values[:-1]))


def _is_associated(column: TableColumn, target: TableColumn, task: Task) -> bool:
    """F-test of `column` against `target`: a correlation of ranks, or one-way ANOVA for classes."""
    is_present = ~(np.isnan(column.values) | target.missing_mask)
    x = np.argsort(np.argsort(column.values[is_present])).astype(np.float64)
    _, codes, counts = np.unique(target.values[is_present], return_inverse=True, return_counts=True)
    if len(counts) < 2:
        return False
    x -= x.mean()
    if task == "regression":
        explained, degrees = np.corrcoef(x, codes)[0, 1] ** 2, 1
    else:
        explained, degrees = (np.bincount(codes, x) ** 2 / counts).sum() / (x @ x), len(counts) - 1
    return bool(explained * (len(x) - degrees - 1) > _MIN_F_STATISTIC * degrees * (1 - explained))


def _is_id(column: TableColumn) -> bool:
    if column.is_date:
        return False
    return bool(_ID.fullmatch(column.name[-100:])) and (column.type == "text" or column.is_integer)


def _is_row_counter(column: TableColumn) -> bool:
    values = column.valid_values
    if not column.is_integer or len(values) < (10 if _VARIABLE.fullmatch(column.name) else 5):
        return False
    return values[0] in (0, 1) and bool(np.all(np.diff(values) == 1))


def _is_free_text(column: TableColumn) -> bool:
    """Whether too few rows share a value for it to be a category, as with names or comments."""
    if column.type != "text":
        return False
    value_count, distinct_count = len(column.valid_values), column.distinct_count
    return distinct_count == value_count > 3 or distinct_count > min(
        MAX_CLASSES, max(_LOW_CARDINALITY / 2, value_count / 2)
    )


def _is_sparse(column: TableColumn) -> bool:
    """Whether the column is mostly missing, or a code such as a ticket number that is often not
    numeric."""
    row_count = len(column.values)
    is_code = column.is_integer and len(set(column.invalid_cells.values())) > max(
        _LOW_CARDINALITY, row_count / 10
    )
    return (is_code and len(column.valid_values) > 0) or 2 * int(
        column.missing_mask.sum()
    ) > row_count


def _is_label_candidate(column: TableColumn) -> bool:
    if column.type == "text":
        return column.distinct_count >= 2
    if column.is_date:
        return False
    has_few_values = column.distinct_count <= min(
        _LOW_CARDINALITY * 2, max(3, len(column.valid_values) / 2)
    )
    return column.distinct_count == 2 or (
        column.is_integer and column.distinct_count > 2 and has_few_values
    )
