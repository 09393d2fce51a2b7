"""The size of an xls workbook, checked before Calamine loads all of its sheets."""

import io
import struct
from collections.abc import Iterator

import olefile

from fitscope.text import Message

from .source import make_file_error

# Record types of [MS-XLS] 2.3.
_BOF, _EOF, _FILE_PASS, _BOUND_SHEET = 0x0809, 0x000A, 0x002F, 0x0085
_DIMENSIONS, _MUL_RK = 0x0200, 0x00BD
# Formula, RString, LabelSst, Number, Label, BoolErr, RK and MulRk start with a row and a column.
_CELL_RECORDS = {0x0006, 0x00D6, 0x00FD, 0x0203, 0x0204, 0x0205, 0x027E, _MUL_RK}
_MAX_ROWS, _MAX_COLUMNS = 65_536, 256  # of the format


def measure_xls_sheets(content: bytes) -> Iterator[tuple[int, int]]:
    """Yield the height and width of each sheet's values, counted from cell A1."""
    with olefile.OleFileIO(io.BytesIO(content)) as container:
        name = next(filter(container.exists, ("Workbook", "Book")), None)
        if name is None:
            raise make_file_error("other_format", kind=Message("tables.formats.old_office"))
        if container.get_size(name) > len(content):
            raise make_file_error("damaged")
        stream = container.openstream(name).read()
    for record_type, data in _read_records(stream, 0):
        if record_type == _FILE_PASS:
            raise make_file_error("other_format", kind=Message("tables.formats.old_office"))
        if record_type == _BOUND_SHEET:
            yield _measure_sheet(stream, int.from_bytes(data[:4], "little"))


def _read_records(stream: bytes, offset: int) -> Iterator[tuple[int, bytes]]:
    """Yield the type and data of each record in the substream that starts at `offset`."""
    depth = 0  # a chart is a substream within its sheet's
    while True:
        record_type, size = struct.unpack_from("<HH", stream, offset)
        depth += (record_type == _BOF) - (record_type == _EOF)
        if depth <= 0:
            if record_type != _EOF:
                raise make_file_error("damaged")
            return
        if depth == 1:
            yield record_type, stream[offset + 4 : offset + 4 + size]
        offset += 4 + size


def _measure_sheet(stream: bytes, offset: int) -> tuple[int, int]:
    height = width = 0
    for record_type, data in _read_records(stream, offset):
        if record_type in _CELL_RECORDS:
            row, column = struct.unpack_from("<HH", data)
            if record_type == _MUL_RK:
                column += len(data) // 6 - 2  # 6 bytes for each cell, and 6 for their position
            height, width = max(height, row + 1), max(width, column + 1)
        elif record_type == _DIMENSIONS:
            _check_dimensions(data)
    return height, width


def _check_dimensions(data: bytes) -> None:
    """Reject a declared size beyond the format's limits, since Calamine reserves memory for it."""
    first_row, row_end, first_column, column_end = struct.unpack_from(
        "<IIHH" if len(data) == 14 else "<HHHH", data
    )
    if row_end == 0 or column_end == 0:  # an empty sheet
        return
    if not (first_row <= row_end <= _MAX_ROWS and first_column <= column_end <= _MAX_COLUMNS + 1):
        raise make_file_error("damaged")
