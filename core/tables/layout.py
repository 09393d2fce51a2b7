"""Infer a table's start line and column names from the first rows of its file."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from fitscope.errors import InputError, format_excerpt
from fitscope.text import Message

from .cells import UNIT_PATTERN, is_missing_number, is_text_cell, parse_number
from .dates import parse_date
from .decimal_marks import MarkEvidence, collect_mark_evidence
from .dialect import Dialect
from .header_rows import is_question_row, is_role_row, is_type_row, join_header_rows
from .source import make_file_error

_SAMPLE_ROWS = 200
_SAMPLE_CELLS = 3000
_MAX_TITLE_ROWS = 50
_UNIT_CELL = re.compile(rf"{UNIT_PATTERN}|\(.*\)|\[.*\]|:?-+:?")


class Row(NamedTuple):
    line_offset: int  # the number of preceding lines
    cells: list[str]

    @property
    def nonempty_cells(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def trimmed_length(self) -> int:
        """The row's length without trailing empty cells."""
        return max(j for j, cell in enumerate(self.cells) if cell) + 1


@dataclass(frozen=True)
class Layout:
    skipped_line_count: int  # lines before the first row of data
    header: list[str] | None
    width: int  # of the header, or else of the most common row
    max_width: int  # of the longest row, including trailing empty cells
    numeric_columns: set[int]  # the columns that hold numbers in the first rows
    mark_evidence: dict[int, MarkEvidence]  # of the decimal mark, in the first rows of `numeric`
    notes: list[Message]


def make_ragged_row_error(line: int, size: int, width: int) -> InputError:
    return make_file_error("ragged", line=line, size=size, width=width)


def infer_layout(content: bytes, dialect: Dialect, has_header: bool | None) -> Layout:
    rows = _read_sample_rows(content, dialect)
    body = rows[len(rows) // 2 :] if len(rows) > 3 else rows[1:] or rows
    body_lengths, all_lengths = (Counter(len(row.cells) for row in part) for part in (body, rows))
    width = max(body_lengths, key=lambda length: (body_lengths[length], all_lengths[length]))
    body = [row for row in body if len(row.cells) >= width]
    numeric = {j for j in range(width) if _is_mostly_numeric([row.cells[j] for row in body])}
    if dialect.delimiter == " " and not numeric and len(all_lengths) > 1:
        raise make_file_error("not_table")  # prose
    used_column_count = sum(any(row.cells[j] for row in body) for j in range(width))

    notes: list[Message] = []
    if has_header is not False and _collapse_header(rows, numeric, used_column_count, notes):
        has_header = True
    start = _find_start_index(rows, numeric, used_column_count)
    if start:
        title = format_excerpt(" ".join(rows[0].nonempty_cells))
        notes.append(Message("tables.title", count=start, got=title))
    rows = rows[start:]
    if has_header is None:
        has_header = _is_header(rows, numeric)
        notes += _describe_header_decision(has_header, rows, numeric)
    header = None
    if has_header:
        header, rows = _extract_header(rows, width), rows[1:]
        width = len(header)
        is_separator = not "".join(rows[0].cells).strip("-")
        if len(rows) > 1 and (
            is_separator
            or (_is_unit_row(rows[0]) and _has_text_in_numeric_columns(rows[0], numeric))
        ):
            notes.append(
                Message("tables.units", got=format_excerpt(" ".join(rows.pop(0).nonempty_cells)))
            )
    elif dialect.delimiter != " " and rows[0].trimmed_length > width:
        width = rows[0].trimmed_length
    for row in rows:
        if row.trimmed_length > width:
            raise make_ragged_row_error(row.line_offset + 1, row.trimmed_length, width)
    max_width = max(width, *(len(row.cells) for row in rows))
    marks = {j: _weigh_column(rows, j, dialect.delimiter) for j in numeric}
    return Layout(rows[0].line_offset, header, width, max_width, numeric, marks, notes)


def _weigh_column(rows: list[Row], index: int, delimiter: str) -> MarkEvidence:
    texts = list(dict.fromkeys(row.cells[index] for row in rows if index < len(row.cells)))
    return collect_mark_evidence(texts, list(map(parse_number, texts)), delimiter)


def _collapse_header(
    rows: list[Row], numeric: set[int], used_column_count: int, notes: list[Message]
) -> bool:
    """Reduce a header of several rows to one row, in place. Return whether there was one."""
    for i in range(min(_MAX_TITLE_ROWS, len(rows) - 2)):
        row_count = len(rows)
        while (
            len(rows) > i + 2
            and _has_text_in_numeric_columns(rows[i + 1], numeric)
            and not _is_unit_row(rows[i + 1])
        ):
            if not (names := join_header_rows(rows[i].cells, rows[i + 1].cells)):
                break
            rows[i : i + 2] = [Row(rows[i].line_offset, names)]
        if _has_all_names(rows[i], used_column_count) and all(
            map(is_text_cell, rows[i].nonempty_cells)
        ):
            _drop_descriptions(rows, i, numeric, notes)
        if len(rows) < row_count:
            return True
        if len(rows[i].nonempty_cells) >= used_column_count and not _has_text_in_numeric_columns(
            rows[i], numeric
        ):
            break
    return False


def _drop_descriptions(
    rows: list[Row], header_index: int, numeric: set[int], notes: list[Message]
) -> None:
    """Remove the rows of types, questions or roles that follow `rows[header_index]`."""
    names, (row, *rest) = rows[header_index].cells, rows[header_index + 1 :]
    has_roles = (
        len(rest) > 1
        and is_role_row(rest[0].cells)
        and not _count_recurring_cells(rest[0], rest[1:])
    )
    is_qualtrics = has_roles and rest[0].nonempty_cells[0].startswith("{")
    is_description = is_type_row(row.cells, numeric) or is_question_row(row.cells, names, numeric)
    if rest and (is_qualtrics or (is_description and not _count_recurring_cells(row, rest))):
        for _ in range(1 + has_roles):
            cells = rows.pop(header_index + 1).nonempty_cells
            notes.append(Message("tables.description_row", got=format_excerpt(", ".join(cells))))


def _read_sample_rows(content: bytes, dialect: Dialect) -> list[Row]:
    rows: list[Row] = []
    line_offset = cell_count = 0
    for line, cells in dialect.read_records(content):
        if any(cells):
            rows.append(Row(line_offset, cells))
            cell_count += len(cells)
            if len(rows) >= _SAMPLE_ROWS or (len(rows) >= 10 and cell_count > _SAMPLE_CELLS):
                break
        line_offset = line
    if not rows:
        raise make_file_error("empty")
    return rows


def _is_mostly_numeric(cells: list[str]) -> bool:
    present = [cell for cell in cells if not is_missing_number(cell)]
    return bool(present) and 2 * sum(map(is_text_cell, present)) <= len(present)


def _has_text_in_numeric_columns(row: Row, numeric: set[int]) -> bool:
    """Whether `row` has text in the `numeric` columns."""
    cells = [cell for j, cell in enumerate(row.cells) if j in numeric]
    numerals = [cell for cell in cells if parse_number(cell)]
    text_count = sum(map(is_text_cell, cells))
    return text_count >= max(1, len(numerals)) and all(cell.isdigit() for cell in numerals)


def _find_start_index(rows: list[Row], numeric: set[int], used_column_count: int) -> int:
    """Return the index of the header, or else of the first data row, after titles and comments."""
    leading_rows = rows[: min(_MAX_TITLE_ROWS, len(rows) - 1)]
    header_indices: list[int] = []
    for i, row in enumerate(leading_rows):
        filled_count = len(row.nonempty_cells)
        if _has_text_in_numeric_columns(row, numeric):
            if (
                header_indices
                and _has_all_names(rows[header_indices[-1]], used_column_count)
                and _is_data(row, rows[i + 1 :])
            ):
                continue  # a data row with an invalid cell resembles a header
            if not _is_single_cell_row(row, used_column_count) and not (
                header_indices and _is_unit_row(row)
            ):
                header_indices.append(i)
        elif not _is_comment(row) and (
            filled_count == used_column_count
            or (filled_count > 1 and not is_text_cell(row.nonempty_cells[0]))
        ):
            break
    if header_indices:
        return min(
            reversed(header_indices),
            key=lambda i: abs(len(rows[i].nonempty_cells) - used_column_count),
        )
    return next(
        (i for i, row in enumerate(leading_rows) if not _is_title(row, used_column_count)),
        len(leading_rows),
    )


def _has_all_names(row: Row, used_column_count: int) -> bool:
    """Whether `row` names every column, and is not a label such as "Exported:, today"."""
    return len(row.nonempty_cells) >= used_column_count and not row.nonempty_cells[0].endswith(":")


def _is_data(row: Row, rest: list[Row]) -> bool:
    """Whether `row` has a number, or a cell that recurs in `rest` as a category does."""
    others = [other for other in rest if other.cells != row.cells]  # skip repeated headers
    return _count_recurring_cells(row, others) > 0 or any(map(parse_number, row.nonempty_cells))


def _count_recurring_cells(row: Row, rest: list[Row]) -> int:
    """Count the cells of `row` that recur in the same column of `rest`."""
    later_cells = {indexed_cell for other in rest for indexed_cell in enumerate(other.cells)}
    return sum((j, cell) in later_cells for j, cell in enumerate(row.cells) if cell)


def _is_single_cell_row(row: Row, used_column_count: int) -> bool:
    # Of two columns, only the second has a name when the first holds R's row names.
    return len(row.nonempty_cells) == 1 and used_column_count > (1 if row.cells[0] else 2)


def _is_comment(row: Row) -> bool:
    return row.nonempty_cells[0].startswith("# ")


def _is_title(row: Row, used_column_count: int) -> bool:
    is_sparse = (
        _is_single_cell_row(row, used_column_count) or 2 * len(row.cells) < used_column_count
    )
    return _is_comment(row) or (is_sparse and is_text_cell(row.nonempty_cells[0]))


def _is_unit_row(row: Row) -> bool:
    units = [cell for cell in row.nonempty_cells if _UNIT_CELL.fullmatch(cell)]
    return 2 * len(units) >= len(row.nonempty_cells) and not any(
        map(parse_number, row.nonempty_cells)
    )


def _is_header(rows: list[Row], numeric: set[int]) -> bool:
    first, rest = rows[0], rows[1:]
    if _has_text_in_numeric_columns(first, numeric) or (rest and _is_numeric_header(first, rest)):
        return True
    if any(not is_text_cell(cell) for j, cell in enumerate(first.cells) if cell and j in numeric):
        return False
    second_row = rest[0].cells if rest else []
    if any(parse_date(a) and parse_date(b) for a, b in zip(first.cells, second_row, strict=False)):
        return False
    # In a table of only text, categories recur in later rows and column names do not.
    return 2 * _count_recurring_cells(first, rest) < len(first.nonempty_cells)


def _describe_header_decision(
    has_header: bool, rows: list[Row], numeric: set[int]
) -> list[Message]:
    if not has_header:
        return [Message("tables.no_header")]
    if not numeric and _is_plausible_data_row(rows[0], rows[1:]):
        return [
            Message("tables.header_assumed", got=format_excerpt(", ".join(rows[0].nonempty_cells)))
        ]
    return []


def _is_plausible_data_row(first: Row, rest: list[Row]) -> bool:
    """Whether `first`, a row of text assumed to be the header, is also a plausible data row."""
    # The Good-Turing estimate of the probability that a data row has a new value in each column.
    probability = 1.0
    for j in range(len(first.cells)):
        counts = Counter(row.cells[j] for row in rest if j < len(row.cells))
        if any(map(parse_date, list(counts)[:1])):
            return False
        if first.cells[j] not in counts:
            probability *= (list(counts.values()).count(1) + 1) / (len(rest) + 1)
    return probability > 0.01


def _is_numeric_header(first: Row, rest: list[Row]) -> bool:
    """Whether the row is a header of years, or the 0, 1, 2 of an unnamed data frame."""
    indices = [j for j, cell in enumerate(first.cells) if parse_number(cell)]
    names = [first.cells[j] for j in indices]
    later_cells = [row.cells[j] for row in rest for j in indices if j < len(row.cells)]
    if len(names) < 2:
        return False
    if names == [str(k) for k in range(len(names))]:
        return not first.cells[0] or (len(names) > 2 and any("." in cell for cell in later_cells))
    match_year = re.compile(r"(19|20)\d\d").fullmatch
    return (
        all(map(match_year, names))
        and names == sorted(set(names))
        and not any(map(match_year, later_cells))
    )


def _has_full_width(rows: list[Row], width: int) -> bool:
    return all(len(r.cells) >= width for r in rows) and any(r.trimmed_length == width for r in rows)


def _extract_header(rows: list[Row], width: int) -> list[str]:
    names, rest = list(rows[0].cells), rows[1:]
    if not rest:
        raise make_file_error("no_rows")
    # R's write.table gives its column of row names no cell in the header.
    first_cells = {row.cells[0] for row in rest}
    if len(names) == width - 1 and len(first_cells) == len(rest) and _has_full_width(rest, width):
        return ["", *names]
    if names[0].startswith("#") and names[0] != "#":
        names[0] = names[0].removeprefix("#").strip()
    elif names[0] == "#" and len(names) == width + 1:  # as numpy.savetxt writes it
        del names[0]
    return names
