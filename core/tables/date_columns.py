"""Convert a column of dates to a number column of days since 1970-01-01."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fitscope.arrays import Ints
from fitscope.errors import format_excerpt
from fitscope.text import Message

from .cells import is_missing_number
from .column import TableColumn
from .dates import DateOrder, ParsedDate, format_date, parse_date
from .name_patterns import DATE_NAME

_PROBE_COUNT = 50
_YEAR_RANGE = re.compile(r"\d{4}-(00|1[3-9]|[2-9]\d)")  # a season such as 2012-13 has no month


def convert_dates(
    name: str, codes: Ints, texts: list[str], date_order: DateOrder | None, notes: list[Message]
) -> TableColumn | None:
    """Convert the cells `texts[codes]`, or return None unless most of them are dates."""
    if not any(map(parse_date, texts[:_PROBE_COUNT])):
        return None
    dates = list(map(parse_date, texts))
    is_date = np.array([date is not None for date in dates])
    other_indices = [
        k for k in np.flatnonzero(~is_date).tolist() if not is_missing_number(texts[k])
    ]
    counts = np.bincount(codes)
    if counts[other_indices].sum() >= counts[is_date].sum():
        return None
    if any(_YEAR_RANGE.fullmatch(texts[k]) for k in other_indices):
        return None
    date_order = date_order or _infer_date_order(dates)
    days = np.array([_select_days(date, date_order) for date in dates], dtype=np.float64)
    is_invalid = is_date & np.isnan(days)
    is_invalid[other_indices] = True
    invalid_cells = {i: texts[codes[i]] for i in np.flatnonzero(is_invalid[codes]).tolist()}
    column = TableColumn(name, "number", days[codes], invalid_cells, is_date=True)
    if len(valid_indices := np.flatnonzero(~np.isnan(days))):
        k = valid_indices[0]
        example, iso_date = format_excerpt(texts[k]), format_date(days[k])
        if not texts[k].startswith(iso_date):
            example += f" ({iso_date})"
        notes.append(Message("tables.dates", column=name, got=example, value=f"{days[k]:.10g}"))
    if invalid_cells:
        notes.append(column.make_invalid_cell_message())
    return column


def convert_compact_dates(
    name: str, values: NDArray[Any], notes: list[Message]
) -> TableColumn | None:
    """Convert numbers such as 20260301, or return None unless `name` and all values fit dates."""
    if not DATE_NAME.fullmatch(name):
        return None
    codes, numbers = pd.factorize(values, use_na_sentinel=False)
    texts = [
        re.sub(r"^([12]\d{3})(\d\d)(\d\d)\.0$", r"\1-\2-\3", str(number))
        for number in numbers.tolist()
    ]
    if not all(text == "nan" or parse_date(text) for text in texts):
        return None
    return convert_dates(name, codes, texts, None, notes)


def _infer_date_order(dates: list[ParsedDate | None]) -> DateOrder | None:
    """Return the order that days above 12 prove, unless others prove the opposite."""
    orders: set[DateOrder] = {
        "month_first" if date.day_first is None else "day_first"
        for date in dates
        if date and None in date
    }
    return orders.pop() if len(orders) == 1 else None


def _select_days(date: ParsedDate | None, date_order: DateOrder | None) -> float | None:
    if date is None:
        return None
    if date_order is None:
        return date.day_first if date.day_first == date.month_first else None
    return date.day_first if date_order == "day_first" else date.month_first
