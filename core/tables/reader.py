"""Read a file's bytes as a `Table`."""

import re

import numpy as np

from fitscope.arrays import Bools
from fitscope.errors import format_excerpt
from fitscope.limits import MAX_ROWS
from fitscope.text import Message

from .cells import is_text_cell, normalize_text, parse_number
from .column import TableColumn
from .dates import DateOrder
from .decimal_marks import infer_file_mark
from .dialect import Dialect, convert_to_utf8, detect_dialect
from .layout import Layout, infer_layout
from .ml_formats import convert_arff, is_libsvm, read_libsvm
from .parse import COMMENT_LINE, ParsedColumns, find_empty_cells, parse_rows
from .source import check_shape, count_character, make_file_error, reject_unsupported_formats
from .summary_rows import count_summary_rows
from .table import Table
from .type_conversion import Notation, collect_cell_evidence, convert_column
from .workbook import convert_sheet_to_csv, is_workbook

_MAX_FOOTER_ROWS = 10
_TOTAL_LABEL = re.compile(r"(grand )?totals?:?|sum:?|summe|gesamt|合计|总计", re.IGNORECASE)


def read_bytes(
    content: bytes,
    header: bool | None,
    decimal: str | None,
    sheet: str | None,
    encoding: str | None,
    date_order: DateOrder | None,
) -> Table:
    notes: list[Message] = []
    sheets: list[str] = []
    reject_unsupported_formats(content)
    nominal_indices: set[int] = set()
    if is_workbook(content):
        (content, sheets), dialect = convert_sheet_to_csv(content, sheet, notes), Dialect()
    else:
        content = convert_to_utf8(content, encoding, notes)
        if is_libsvm(content):
            return Table(tuple(read_libsvm(content)), (*notes, Message("tables.libsvm")))
        if arff := convert_arff(content):
            (content, dialect, nominal_indices), header = arff, True
        else:
            dialect = detect_dialect(content, decimal)
    # The rows are counted exactly once the header is known. This allows for blank lines.
    if (newline_count := count_character(content, "\n")) > 2 * MAX_ROWS + 100:
        check_shape("file", newline_count, 1)
    layout = infer_layout(content, dialect, header)
    notes += layout.notes
    mark = infer_file_mark(layout.mark_evidence.values(), dialect.delimiter)
    parsed = parse_rows(content, newline_count, dialect, layout, decimal or mark, notes)
    _filter_rows(parsed, _find_data_rows(parsed, layout, notes))
    names = _make_column_names(layout, notes)
    if not (decimal or mark):
        mark = _infer_mark_from_all_rows(parsed, layout, dialect.delimiter)
    notation = Notation(dialect.delimiter, decimal, mark, date_order)
    columns = _convert_columns(names, parsed, notation, notes)
    if not (decimal or mark) and dialect.delimiter in ";\t|":
        notes += _note_assumed_point(names, parsed, layout)
    for j in nominal_indices:
        # Codes such as {1,2,3} are categories. In the last column they stay integer labels.
        if j < len(columns) - 1 and columns[j].type == "number":
            columns[j] = columns[j].to_text_column()
    columns = _drop_padding_columns(columns, layout, notes)
    if not columns or [column.type for column in columns] == ["text"]:
        raise make_file_error("not_table")
    return Table(tuple(columns), tuple(notes), tuple(sheets))


def _filter_rows(parsed: ParsedColumns, row_mask: Bools) -> None:
    """Remove the other rows in place, since the number columns share one block of memory."""
    if not (row_count := np.count_nonzero(row_mask)):
        raise make_file_error("no_rows")
    if row_count < len(row_mask):
        for j, cells in enumerate(parsed):
            cells[:row_count] = cells[row_mask]
            parsed[j] = cells[:row_count]


def _infer_mark_from_all_rows(parsed: ParsedColumns, layout: Layout, delimiter: str) -> str | None:
    evidence = layout.mark_evidence | {
        j: collect_cell_evidence(cells, delimiter)
        for j, cells in enumerate(parsed)
        if j in layout.numeric_columns and cells.dtype == object
    }
    return infer_file_mark(evidence.values(), delimiter)


def _note_assumed_point(names: list[str], parsed: ParsedColumns, layout: Layout) -> list[Message]:
    """Report the first cell such as 1.100 that was read as 1.1 for lack of evidence."""
    for j, (name, cells) in enumerate(zip(names, parsed, strict=True)):
        evidence = layout.mark_evidence.get(j)
        if evidence and cells.dtype != object and (text := evidence.ambiguous_text):
            number = parse_number(text)
            value = f"{number and number.point:.15g}"
            return [Message("tables.settled", column=name, got=format_excerpt(text), value=value)]
    return []


def _convert_columns(
    names: list[str], parsed: ParsedColumns, notation: Notation, notes: list[Message]
) -> list[TableColumn]:
    """Convert each column, without the summary rows at the end."""

    def convert_rows(row_count: int) -> tuple[list[TableColumn], list[Message]]:
        messages: list[Message] = []
        pairs = zip(names, parsed, strict=True)
        return [
            convert_column(name, cells[:row_count], notation, messages) for name, cells in pairs
        ], messages

    columns, column_notes = convert_rows(len(parsed[0]))
    if summary_count := count_summary_rows(columns, notes):
        # A summary row's label may have changed a column's type, invalid cells and notes.
        columns, column_notes = convert_rows(len(parsed[0]) - summary_count)
    notes += column_notes
    return columns


def _find_data_rows(parsed: ParsedColumns, layout: Layout, notes: list[Message]) -> Bools:
    """Return a mask of the rows that are not blank, and not a total or comment after the table."""
    blank_indices = np.flatnonzero(find_empty_cells(parsed[0]))
    for cells in parsed[1:]:
        blank_indices = blank_indices[find_empty_cells(cells[blank_indices])]
    row_mask = np.ones(len(parsed[0]), dtype=np.bool_)
    row_mask[blank_indices] = False
    for i in np.flatnonzero(row_mask)[:0:-1][:_MAX_FOOTER_ROWS]:
        filled = [(j, c[i]) for j, c in enumerate(parsed) if c[i] != "" and c[i] == c[i]]
        j, first = filled[0]
        if not isinstance(first, str) or not is_text_cell(first := first.strip()):
            break
        is_single_cell = len(filled) == 1 and layout.width > 1
        is_comment = COMMENT_LINE.fullmatch(first) if is_single_cell else first.startswith("# ")
        is_total = (
            _TOTAL_LABEL.fullmatch(first) and np.count_nonzero(parsed[j] == parsed[j][i]) == 1
        )
        if not (is_comment or is_total):
            break
        row_mask[i] = False
        notes.append(Message("tables.footer", got=format_excerpt(first)))
    return row_mask


def _make_column_names(layout: Layout, notes: list[Message]) -> list[str]:
    names: dict[str, None] = {}
    for j, raw_name in enumerate(layout.header or [""] * layout.width):
        name = normalize_text(raw_name) or f"x{j + 1}"
        if name in names:
            while name in names:
                name = f"{name} ({j + 1})"
            notes.append(
                Message("tables.renamed", old=format_excerpt(raw_name), new=format_excerpt(name))
            )
        names[name] = None
    return list(names)


def _drop_padding_columns(
    columns: list[TableColumn], layout: Layout, notes: list[Message]
) -> list[TableColumn]:
    """Drop unnamed columns that are empty, or that R and pandas add as row numbers."""
    has_names = [bool(has_name) for has_name in layout.header or [""] * layout.width]
    remaining = [
        c
        for c, has_name in zip(columns, has_names, strict=True)
        if has_name or not c.missing_mask.all()
    ]
    first = columns[0]
    is_unnamed_integer = (
        layout.header and not has_names[0] and first.is_integer and not first.is_date
    )
    if is_unnamed_integer and first.distinct_count == len(first.values):
        notes.append(Message("tables.row_numbers"))
        return remaining[1:]
    return remaining
