"""The rows below the header, parsed by pandas into one array for each column."""

import io
import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fitscope.arrays import Bools
from fitscope.limits import MAX_CELLS, MAX_ROWS
from fitscope.text import Message

from .cells import MISSING_MARKERS, is_text_cell
from .decimal_marks import MarkEvidence
from .dialect import Dialect
from .layout import Layout, make_ragged_row_error
from .source import check_shape, count_character, make_file_error

# Floats if every cell of the column is a plain number or missing, and otherwise strings.
ParsedColumns = list[NDArray[Any]]

# A single-cell line that is a comment, a source note, a sentence or a separator.
COMMENT_LINE = re.compile(r"#.*|.*(: |：).*|(\S+ ){3}.*|[`=*_-]{3,}")
_TAIL_BYTES = 1024
_CHUNK_CELLS = 240_000  # pandas is fastest on chunks that fit in the CPU cache


def parse_rows(
    content: bytes,
    newline_count: int,
    dialect: Dialect,
    layout: Layout,
    mark: str | None,
    notes: list[Message],
) -> ParsedColumns:
    """Parse the data rows of `content`. `mark` is the decimal mark, or None if it is not yet
    known."""
    body = io.BytesIO(content)
    for _ in range(layout.skipped_line_count):
        body.readline()
    start = body.tell()
    line_count = newline_count - layout.skipped_line_count + (not content.endswith(b"\n"))
    check_shape(
        "file",
        line_count - _count_blank_lines(content, line_count, layout.max_width),
        layout.max_width,
    )
    separator_count = count_character(content, dialect.delimiter, start)
    if separator_count > line_count * layout.max_width + _CHUNK_CELLS:
        # pandas would allocate every cell of an overlong line before it raises an error.
        _check_row_lengths(content, dialect, layout, [])
    text_columns = set(range(layout.max_width)) - layout.numeric_columns
    if mark is None:
        text_columns |= {
            j
            for j, evidence in layout.mark_evidence.items()
            if _has_possible_thousands_groups(evidence)
        }
    try:
        parsed = _read_columns(
            body, dialect, (line_count, layout.max_width), mark or ".", text_columns
        )
        # Reread as text the columns that pandas failed to parse, or parsed as booleans or infinity.
        reread_columns = {j for j, cells in enumerate(parsed) if not len(cells)}
        if mark is None and dialect.delimiter != ",":
            reread_columns |= _find_undecided_columns(parsed, layout, has_text=bool(reread_columns))
        if reread_columns:
            body.seek(start)
            parsed.clear()
            parsed = _read_columns(
                body,
                dialect,
                (line_count, layout.max_width),
                mark or ".",
                text_columns | reread_columns,
            )
    except pd.errors.ParserError as error:
        last_line = _check_quotes(content, dialect, layout)
        _check_row_lengths(content, dialect, layout, notes)
        raise make_file_error("open_quote", line=last_line) from error
    tail = content[-_TAIL_BYTES:]
    trailing_blank_count = max(0, tail.count(b"\n", len(tail.rstrip())) - 1)
    if len(parsed[0]) < line_count - trailing_blank_count and dialect.quote.encode() in content:
        _check_quotes(content, dialect, layout)
    # pandas pads a short row silently. The separator count avoids a second pass on a regular file.
    is_regular = separator_count == (layout.width - 1) * len(parsed[0])
    has_extra_cells = not all(find_empty_cells(cells).all() for cells in parsed[layout.width :])
    if has_extra_cells or (not is_regular and find_empty_cells(parsed[layout.width - 1]).any()):
        _check_row_lengths(content, dialect, layout, notes)
    return parsed[: layout.width]


def _has_possible_thousands_groups(evidence: MarkEvidence) -> bool:
    return evidence.mark == "," and evidence.ambiguous_text is not None


def _find_undecided_columns(parsed: ParsedColumns, layout: Layout, has_text: bool) -> set[int]:
    """Return the float columns in which rows after the first may show 1.100 to be 1100.

    `has_text` is whether another number column failed to parse, possibly for a decimal comma.
    """
    indices = set()
    for j, evidence in layout.mark_evidence.items():
        if j >= len(parsed) or parsed[j].dtype == object or evidence.proof_count:
            continue
        if has_text if evidence.ambiguous_text else np.any(parsed[j] > np.floor(parsed[j])):
            indices.add(j)
    return indices


def _check_quotes(content: bytes, dialect: Dialect, layout: Layout) -> int:
    """Reject a quoted cell that spans lines of data. Return the line where the last row starts."""
    lines = content.split(b"\n")
    first_line = last_line = 0
    for end, _ in dialect.read_records(content):
        first_line, last_line = last_line + 1, end
        if end > first_line > layout.skipped_line_count:
            texts = [line.decode() for line in lines[first_line - 1 : end] if line.strip()]
            is_closed = sum(text.count(dialect.quote) for text in texts) > 1
            if is_closed and _are_table_rows(texts, dialect, layout):
                raise make_file_error("stray_quote", line=first_line, end=end)
    return first_line


def _are_table_rows(lines: list[str], dialect: Dialect, layout: Layout) -> bool:
    """Whether most of `lines` are rows of the table if quotes are ignored."""

    def is_row(line: str) -> bool:
        cells = line.split(None if dialect.delimiter == " " else dialect.delimiter)
        numbers = [
            cells[j].strip(f" \r{dialect.quote}") for j in layout.numeric_columns if j < len(cells)
        ]
        return len(cells) == layout.width > 1 and not any(map(is_text_cell, numbers))

    results = list(map(is_row, lines))
    return sum(results) >= max(2, 0.75 * len(results))


def find_empty_cells(cells: NDArray[Any]) -> Bools:
    mask: Bools = cells == "" if cells.dtype == object else np.isnan(cells)
    return mask


def _count_blank_lines(content: bytes, line_count: int, max_width: int) -> int:
    """Count the blank lines if they affect the row limit: a spreadsheet may save a million."""
    if line_count <= MAX_ROWS or line_count * max_width > MAX_CELLS:
        return 0
    return sum(1 for _ in re.finditer(rb"\n[\t\r ,;]*(?=\n)", content))


def _is_padded(body: io.BytesIO, dialect: Dialect) -> bool:
    """Whether a cell in the rest of `body` may begin with a space."""
    content, start = body.getvalue(), body.tell()
    if (space := content.find(b" ", start)) <= start:
        return space == start
    terminators = dialect.delimiter, "\n"
    return any(content.find(f"{end} ".encode(), space - 1) >= 0 for end in terminators)


def _read_columns(
    body: io.BytesIO, dialect: Dialect, shape: tuple[int, int], mark: str, text_columns: set[int]
) -> ParsedColumns:
    """Parse `body` with pandas. A column outside `text_columns` that is not numeric is returned
    empty."""
    row_count, max_width = shape
    na_values: dict[Any, list[str]] = {
        j: list(MISSING_MARKERS) for j in range(max_width) if j not in text_columns
    }
    chunks = pd.read_csv(
        body,
        sep=r"\s+" if dialect.delimiter == " " else dialect.delimiter,
        quotechar=dialect.quote,
        skipinitialspace=_is_padded(body, dialect),  # this option costs 50% more time
        header=None,
        names=list(range(max_width)),
        dtype=dict.fromkeys(text_columns, object),
        decimal=mark,
        keep_default_na=False,
        na_values=na_values,
        low_memory=False,
        chunksize=max(500, _CHUNK_CELLS // max_width),
    )
    # One allocation is faster than one for each column.
    numbers = iter(np.empty((max_width - len(text_columns), row_count)))
    parsed = [
        np.empty(row_count, object) if j in text_columns else next(numbers)
        for j in range(max_width)
    ]
    end = 0
    for chunk in chunks:
        start, end = end, end + len(chunk)
        for j, (_, series) in enumerate(chunk.items()):
            cells = series.to_numpy()
            is_valid = j in text_columns or (
                cells.dtype.kind in "iuf" and not np.isinf(cells).any()
            )
            if is_valid and len(parsed[j]):
                parsed[j][start:end] = cells
            else:
                parsed[j] = np.empty(0)
    return [cells[:end] for cells in parsed]


def _check_row_lengths(
    content: bytes, dialect: Dialect, layout: Layout, notes: list[Message]
) -> None:
    """Raise InputError for a row that is too long, and add a note for rows that are too short."""
    short_lines = []
    for line, cells in dialect.read_records(content):
        if len(cells) == layout.width or line <= layout.skipped_line_count or not any(cells):
            continue
        if len(cells) == 1 and COMMENT_LINE.fullmatch(cells[0]):
            continue
        # With spaces as the delimiter, the missing cell of a short row cannot be identified.
        if len(cells) > layout.max_width or any(cells[layout.width :]) or dialect.delimiter == " ":
            raise make_ragged_row_error(line, len(cells), layout.width)
        if len(cells) < layout.width:
            short_lines.append(line)
    if short_lines:
        notes.append(
            Message("tables.short", line=short_lines[0], count=len(short_lines), width=layout.width)
        )
