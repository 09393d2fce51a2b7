"""Decode `Data` to columns in the user's input format."""

from typing import Any

import numpy as np

from fitscope.arrays import Floats
from fitscope.data.training_data import Data, Label

Columns = list[list[Any]]


def to_number_list(values: Floats) -> list[Any]:
    """Return `values` as a list, of ints if all are integers."""
    is_integer = np.all((values == values.round()) & (abs(values) < 2**53))
    return list((values.astype(np.int64) if is_integer else values).tolist())


def decode_targets(data: Data, classes: tuple[Label, ...]) -> list[Any]:
    return [classes[k] for k in data.labels.tolist()] if classes else to_number_list(data.y)


def get_encoded_columns(data: Data) -> tuple[list[str], Columns]:
    """Return the names and columns of the encoded features."""
    return list(data.features), [to_number_list(column) for column in data.X.T]


def decode_columns(data: Data) -> tuple[list[str], Columns]:
    """Return the names and columns with categories decoded to text. Return the encoded columns if a
    row has been dragged between two categories."""
    columns, j = [], 0
    for column in data.columns:
        categories = column.categories or []
        names = {f"{column.name}={category}" for category in categories}
        width = sum(name in names for name in data.features[j : j + len(categories)])
        block = data.X[:, j : j + max(width, 1)]
        j += max(width, 1)
        if not block.size:
            return get_encoded_columns(data)
        if not categories:
            columns.append(to_number_list(block[:, 0]))
            continue
        codes = _decode_one_hot(block, len(categories)) if width else block[:, 0]
        if not np.isin(codes, range(len(categories))).all():
            return get_encoded_columns(data)
        columns.append([categories[code] for code in codes.astype(np.intp).tolist()])
    return (
        ([column.name for column in data.columns], columns)
        if j == data.d
        else get_encoded_columns(data)
    )


def _decode_one_hot(block: Floats, category_count: int) -> Floats:
    """Each row's category from its 0/1 columns, or −1. The first may have no column of its own."""
    if block.shape[1] < category_count:
        block = np.column_stack([1 - block.sum(axis=1), block])
    is_one_hot = np.isin(block, (0, 1)).all(axis=1) & (block.sum(axis=1) == 1)
    return np.where(is_one_hot, block.argmax(axis=1), -1.0)


def transpose_columns(columns: Columns) -> list[list[Any]]:
    return list(map(list, zip(*columns, strict=True)))
