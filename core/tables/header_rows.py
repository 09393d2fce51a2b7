"""Headers of several rows: group names above column names, and descriptions below them."""

import re
from collections.abc import Collection, Sequence

from .cells import is_text_cell, parse_number

_TYPE_NAME = re.compile(
    r"(?i)continuous|discrete|string|text|time|date(time)?|numeric|number|real|double|float\d*"
    r"|int(eger|\d*)|nominal|ordinal|categor(y|ical)|factor|bool(ean)?|character|object|str|[cdst]"
    r"|<[a-z]{3,4}>"
)
_ROLE_NAME = re.compile(r'(?i)class|meta|ignore|weight|[cmiw]|\{"ImportId".*')


def is_type_row(cells: Sequence[str], numeric: Collection[int]) -> bool:
    """Whether `cells` name the columns' types, as the second row of Orange's format does."""
    types = {j: cell.lower() for j, cell in enumerate(cells) if _TYPE_NAME.fullmatch(cell)}
    # Orange may list a discrete column's values in place of its type.
    others = [cell for j, cell in enumerate(cells) if cell and j not in types]
    if not types or len(others) > len(types) or not all(" " in cell for cell in others):
        return False
    has_valid_codes = all(j in numeric for j, name in types.items() if name == "c")
    return has_valid_codes and (bool(numeric) or max(map(len, types.values())) > 1)


def is_role_row(cells: Sequence[str]) -> bool:
    """Whether `cells` are the third row of Orange's format or of a Qualtrics export."""
    return all(_ROLE_NAME.fullmatch(cell) for cell in cells if cell)


def is_question_row(cells: Sequence[str], names: Sequence[str], numeric: Collection[int]) -> bool:
    """Whether `cells` are a survey's questions below their short `names`, such as Q1."""
    if not numeric or not all(map(is_text_cell, cells)) or sum(" " in name for name in names) > 1:
        return False
    sentence_count = sum(len(cell.split()) > 2 or cell.endswith(("?", "？")) for cell in cells)
    has_codes = sum(bool(re.fullmatch(r"[A-Za-z]+\d[\w.]*", name)) for name in names) > 1
    return sentence_count > 0 and (has_codes or 2 * sentence_count > len(cells))


def join_header_rows(upper: Sequence[str], lower: Sequence[str]) -> list[str] | None:
    """Return names such as "Marks Quiz", or None unless `upper` has group names for `lower`.

    A merged cell has its text in its first column, and empty cells in the others.
    """
    pairs = list(zip(upper, lower, strict=False))
    while pairs and not any(pairs[-1]):
        pairs.pop()
    if len(upper) != len(lower) or any(map(parse_number, lower)) or upper[0].endswith(":"):
        return None
    group_count = sum(bool(top) for top, _ in pairs)
    subnames = [bottom for _, bottom in pairs if bottom]
    # A title row has gaps too, but the header below it is complete without it.
    needs_upper = len(set(subnames)) < len(subnames) or any(
        top and bottom in ("", top) for top, bottom in pairs
    )
    has_span = any(bottom and not top for top, bottom in pairs)
    has_repeats = len({top for top, _ in pairs}) < len(pairs)  # as pandas writes a MultiIndex
    if group_count < 2 or not needs_upper or not (has_span or has_repeats):
        return None
    names, group = [], ""
    for top, bottom in pairs:
        if top:
            group = top if bottom not in ("", top) else ""
        names.append(f"{group} {bottom}".strip() if bottom else top)
    return names + [""] * (len(upper) - len(names))
