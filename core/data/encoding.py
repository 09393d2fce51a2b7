"""Encode the user's X and y as `Data`, or raise an InputError that names the row and column."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from fitscope.arrays import Floats
from fitscope.errors import InputError, TooLargeError
from fitscope.limits import MAX_CATEGORIES, MAX_CLASSES, check_size
from fitscope.numerics.blockwise import (
    find_distinct_values,
    find_sorted_indices,
    iterate_row_blocks,
)
from fitscope.text import Message

from .training_data import Column, Data, Label, Task, TextCoding
from .validation import (
    MAX_MAGNITUDE,
    Cells,
    Number,
    is_missing,
    is_numeral,
    make_cell_error,
    to_cell_array,
    to_finite_floats,
)

_MAX_LEVEL_COUNT = 10
_MAX_FRACTIONAL_LABELS = 20  # enough for ratings in half points
_MIN_INTEGER_QUANTITIES = 6  # fewer can be one example each of labels such as 10, 20, 30

# Given a column's cells, it replaces the -1 codes of unknown categories in place, or raises.
UnseenResolver = Callable[[Cells, Column, Floats], None]


class Category(str):
    """A cell of a column that is known to be text, even if it parses as a number."""

    __slots__ = ()


def make_data(
    X: Any,
    y: Any,
    task: Task,
    coding: TextCoding = "contrasts",
    names: Sequence[str] | None = None,
    target: str | None = None,
) -> Data:
    names = names if names is not None else get_column_names(X)
    cells = to_cell_array(X, "data.X")
    n, width = cells.shape
    if names is not None and len(names) != width:
        raise InputError("data.features", Message("data.names", names=len(names), columns=width))
    categorical = find_categorical_columns(X)
    cells = mark_categories(cells, categorical)
    # Without column names, text is more likely an input error than a category.
    allows_text = cells.dtype == object and (
        names is not None or coding == "codes" or bool(categorical)
    )
    columns = tuple(
        Column(
            name=name,
            categories=_infer_categories(cells[:, j], name, coding) if allows_text else None,
        )
        for j, name in enumerate(names or make_default_names(width))
    )
    target = target or (get_column_names(y) or ["y"])[0]
    targets, classes = _encode_targets(y, n, task, target)
    encoded = encode_features(cells, columns, coding, "data.X")
    features = make_feature_names(columns, coding)
    return Data(encoded, targets, features, columns, classes, target, has_names=names is not None)


def make_default_names(width: int) -> list[str]:
    return ["x"] if width == 1 else [f"x{j + 1}" for j in range(width)]


def get_column_names(X: Any) -> list[str] | None:
    """Return the column names of a data frame or series, or None."""
    if len(getattr(X, "shape", ())) == 1:
        return [X.name] if isinstance(getattr(X, "name", None), str) else None
    return [str(name) for name in X.columns] if hasattr(X, "columns") else None


def are_positional_names(names: list[str]) -> bool:
    """Whether these are 0, 1, 2, ..., which pandas gives to a frame that has no names."""
    return names == [str(j) for j in range(len(names))]


def find_categorical_columns(X: Any) -> dict[int, Any]:
    """Each pandas Categorical in a data frame, series or array, by its column index."""
    if not hasattr(X, "iloc"):
        return {0: X} if hasattr(X, "categories") else {}
    if X.ndim == 1:
        return find_categorical_columns(X.array)
    return {j: X.iloc[:, j].array for j, dtype in enumerate(X.dtypes) if dtype.name == "category"}


def mark_categories(cells: Cells, categorical: Mapping[int, Any]) -> Cells:
    """`cells`, with the `categorical` columns as `Category` text."""
    if not categorical:
        return cells
    cells = cells.astype(object)
    for j, column in categorical.items():
        # pandas codes a missing value as -1, which selects the last entry.
        labels = [*map(_make_category, column.categories), None]
        cells[:, j] = np.array(labels, dtype=object)[column.codes]
    return cells


def _make_category(value: object) -> Category:
    return Category(int(value) if isinstance(value, float) and value.is_integer() else value)


def _infer_categories(cells: Cells, name: str, coding: TextCoding) -> list[str] | None:
    """Return the sorted categories of a text column, or None for a numeric column, which may
    contain a few invalid cells."""
    if not any(issubclass(cell_type, str) for cell_type in set(map(type, cells))):
        return None
    counts = Counter(cell for cell in cells if isinstance(cell, str | Number))
    values = [value for value in counts if not is_missing(value)]
    texts = [value for value in values if isinstance(value, str)]
    non_numerals = [text for text in texts if not is_numeral(text)]
    row_count, non_numeral_row_count = (
        sum(counts[value] for value in part) for part in (values, non_numerals)
    )
    is_mostly_text = 2 * len(non_numerals) > len(values) and 2 * non_numeral_row_count > row_count
    # With "codes", strings of digits such as "1", "2", "3" are categories too.
    has_digit_categories = coding == "codes" and texts == values and all(map(str.isdecimal, texts))
    has_levels = texts == values and are_categorical_levels(
        [counts[text] for text in non_numerals], len(texts), row_count - non_numeral_row_count
    )
    if not texts or not (
        is_mostly_text or has_digit_categories or has_levels or isinstance(texts[0], Category)
    ):
        return None
    if len(texts) > MAX_CATEGORIES:
        message = Message("data.categories", column=name, count=len(texts), limit=MAX_CATEGORIES)
        raise TooLargeError("data.X", message)
    return sorted(map(str, texts))


def are_categorical_levels(
    non_numeral_counts: Collection[int], distinct_count: int, numeral_row_count: int
) -> bool:
    """Whether a column holds levels such as 0, 1, 2, 3+: it has few distinct values, and unlike a
    typing error each non-numeric value recurs."""
    return distinct_count <= _MAX_LEVEL_COUNT and min(non_numeral_counts, default=0) >= max(
        5, numeral_row_count / 20
    )


def _get_encoded_categories(column: Column, coding: TextCoding) -> list[str]:
    categories = column.categories or []
    return categories[1:] if coding == "contrasts" and len(categories) > 1 else categories


def make_feature_names(columns: Sequence[Column], coding: TextCoding) -> tuple[str, ...]:
    names: list[str] = []
    for column in columns:
        encoded_categories = [] if coding == "codes" else _get_encoded_categories(column, coding)
        names += [f"{column.name}={category}" for category in encoded_categories] or [column.name]
    return tuple(names)


def encode_features(
    cells: Cells,
    columns: Sequence[Column],
    coding: TextCoding,
    field: str,
    resolve_unseen: UnseenResolver | None = None,
) -> Floats:
    """Return (n, d) floats. Only prediction has unseen categories, and passes `resolve_unseen`."""
    if cells.dtype != object and not any(column.categories for column in columns):
        X, sum_of_squares = np.empty(cells.shape), 0.0
        for rows in iterate_row_blocks(*X.shape):
            X[rows] = cells[rows]
            sum_of_squares += float(np.vdot(X[rows], X[rows]))
        if sum_of_squares < MAX_MAGNITUDE**2:  # then every cell is finite and in range
            return X
    check_size(field, len(cells), len(make_feature_names(columns, coding)))
    parts = [
        _encode_text_column(cells[:, j], column, coding, field, resolve_unseen)
        if column.categories
        else to_finite_floats(cells[:, j], column.name, field)
        for j, column in enumerate(columns)
    ]
    return np.column_stack(parts)


def _find_text_codes(
    cells: Cells, categories: Sequence[str], key: str, field: str, name: str
) -> Floats:
    """Return each cell's index in `categories`, or -1. Raise the error `key` for a non-text
    cell."""
    code_by_category = {category: code for code, category in enumerate(categories)}
    codes = np.array(
        [code_by_category.get(c, -1) if isinstance(c, str) else -1 for c in cells], float
    )
    for row in np.flatnonzero(codes < 0).tolist():
        if not isinstance(cells[row], str) or is_missing(cells[row]):
            raise make_cell_error(field, key, cells, row, name)
    return codes


def _find_category_codes(cells: Cells, column: Column, field: str) -> Floats:
    """Each cell's index in `column.categories`, or -1. The number 2 matches the category "2"."""
    lookup: dict[object, int] = {}
    for code, category in enumerate(column.categories or []):
        lookup[category] = code
        if is_numeral(category) or category in ("False", "True"):
            lookup.setdefault(_parse_category(category), code)
    types = str | Number
    codes = np.array([lookup.get(c, -1) if isinstance(c, types) else -1 for c in cells], float)
    for row in np.flatnonzero(codes < 0).tolist():
        if not isinstance(cells[row], types) or is_missing(cells[row]):
            raise make_cell_error(field, "data.not_text", cells, row, column.name)
    return codes


def _parse_category(category: str) -> float:
    if category in ("False", "True"):
        return category == "True"
    # float() would merge long integers, and int() rejects thousands of digits.
    return int(category) if category.isdecimal() and len(category) < 100 else float(category)


def _encode_text_column(
    cells: Cells,
    column: Column,
    coding: TextCoding,
    field: str,
    resolve_unseen: UnseenResolver | None,
) -> Floats:
    categories = column.categories or []
    if resolve_unseen is None:
        codes = _find_text_codes(cells, categories, "data.not_text", field, column.name)
    elif (codes := _find_category_codes(cells, column, field)).min() < 0:
        resolve_unseen(cells, column, codes)
    if coding == "codes":
        return codes
    encoded_indices = np.arange(
        len(categories) - len(_get_encoded_categories(column, coding)), len(categories)
    )
    return np.equal.outer(codes, encoded_indices).astype(np.float64)


def _encode_targets(y: Any, n: int, task: Task, name: str) -> tuple[Floats, tuple[Label, ...]]:
    if task == "clustering":
        return np.zeros(n), ()
    if y is None:
        raise InputError("data.y", Message("data.no_target"))
    cells = to_cell_array(y, "data.y")
    if len(cells) != n:
        raise InputError("data.y", Message("data.lengths", x_rows=n, y_rows=len(cells)))
    if cells.shape[1] != 1:
        raise InputError("data.y", Message("data.many_targets", columns=cells.shape[1]))
    if task == "regression":
        return to_finite_floats(cells[:, 0], name, "data.y"), ()
    codes, classes = _encode_classes(cells[:, 0], name)
    if len(classes) > MAX_CLASSES:
        message = Message("data.many_classes", count=len(classes), limit=MAX_CLASSES)
        raise InputError("data.y", message)
    if is_quantity(classes, n) and not find_categorical_columns(y):
        message = Message("data.quantity_target", column=name, count=len(classes), rows=n)
        raise InputError("data.y", message)
    return codes, tuple(classes)


def is_quantity(classes: Sequence[Label], row_count: int) -> bool:
    """Whether a target with these sorted distinct values is a measurement, and not a label."""
    values = [label for label in classes if not isinstance(label, str)]
    if len(values) < 3:
        return False
    rarely_repeats = 2 * len(values) > row_count
    if any(value % 1 for value in values):
        return rarely_repeats or len(values) > _MAX_FRACTIONAL_LABELS
    is_sparse = values[-1] - values[0] >= 2 * len(values)  # unlike class numbers such as 0 to 9
    return rarely_repeats and is_sparse and len(values) >= _MIN_INTEGER_QUANTITIES


def _encode_classes(cells: Cells, name: str) -> tuple[Floats, Sequence[Label]]:
    if cells.dtype == object:
        texts = [cell for cell in cells if isinstance(cell, str)]
        if 2 * len(texts) > len(cells):
            classes = sorted(str(text) for text in set(texts) if not is_missing(text))
            return _find_text_codes(cells, classes, "data.not_text", "data.y", name), classes
    values = to_finite_floats(cells, name, "data.y")
    if cells.dtype == object:  # find the type that the labels have in common
        cells = np.array(cells.tolist())
        cells = values if cells.dtype == object else cells
    labels = find_distinct_values(cells)
    return find_sorted_indices(labels, cells).astype(np.float64), labels.tolist()
