"""One sheet of an xlsx, xls or ods workbook as CSV, so that it is read as a text file is."""

import csv
import io
import re
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import IO, Any
from xml.parsers import expat
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetVisibleEnum,
)

from fitscope.errors import InputError, TooLargeError, format_excerpt, make_unknown_name_error
from fitscope.limits import MAX_CELLS, MAX_ROWS
from fitscope.text import Message

from .ods import CellRange, OdsSheet, scan_ods_sheets
from .source import check_shape, make_file_error
from .xls import measure_xls_sheets

MAX_UNPACKED_BYTES = 200_000_000
_ZIP_SIGNATURE, _OLE_SIGNATURE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_ODS_MIMETYPE = b"application/vnd.oasis.opendocument.spreadsheet"
_ADDRESS = re.compile(r"([A-Za-z]{1,7})(\d{1,10})")
# What zipfile, expat, olefile, struct and Calamine raise on a corrupt file.
_CORRUPT_FILE_ERRORS = (
    *(BadZipFile, zlib.error, expat.ExpatError, CalamineError, EOFError, OSError),
    *(RuntimeError, LookupError, ValueError, OverflowError, TypeError, struct.error),
)


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP_SIGNATURE, _OLE_SIGNATURE))


def convert_sheet_to_csv(
    content: bytes, name: str | None, notes: list[Message]
) -> tuple[bytes, list[str]]:
    """Return the sheet `name` (by default the first with a table) as CSV, and all sheet names."""
    try:
        if content.startswith(_OLE_SIGNATURE):
            _check_sheet_sizes(measure_xls_sheets(content))
        ods_sheets = _check_archive(content) if content.startswith(_ZIP_SIGNATURE) else None
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = _select_sheet(workbook, name, load_merged_cells=ods_sheets is None)
        if name is None and len(workbook.sheet_names) > 1:
            others = [other for other in workbook.sheet_names if other != sheet.name]
            notes.append(
                Message("tables.sheet", name=format_excerpt(sheet.name), others=others[:20])
            )
        merged_ranges = (
            ods_sheets[sheet.name].merged_ranges if ods_sheets else sheet.merged_cell_ranges
        )
        return _write_csv(_fill_merged_cells(sheet, merged_ranges)), workbook.sheet_names
    except InputError:
        raise
    except BaseException as error:
        # A Rust panic in Calamine is a BaseException, of a class that cannot be imported.
        if not isinstance(error, _CORRUPT_FILE_ERRORS) and type(error).__name__ != "PanicException":
            raise
        raise make_file_error("damaged") from error


def _select_sheet(
    workbook: CalamineWorkbook, name: str | None, load_merged_cells: bool
) -> CalamineSheet:
    """Return the sheet `name`, or the first visible one with at least two rows and two columns."""
    if name is not None:
        if name not in workbook.sheet_names:
            raise make_unknown_name_error("sheet", name, dict.fromkeys(workbook.sheet_names))
        return workbook.get_sheet_by_name(name, load_merged_cells=load_merged_cells)
    fallback = None
    for metadata in workbook.sheets_metadata:
        if metadata.visible == SheetVisibleEnum.Visible:
            sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=load_merged_cells)
            if min(sheet.height, sheet.width) > 1:
                return sheet
            fallback = sheet if sheet.height > (fallback.height if fallback else 0) else fallback
    if fallback is None:
        raise make_file_error("empty")
    return fallback


def _fill_merged_cells(sheet: CalamineSheet, ranges: list[CellRange]) -> Iterator[list[Any]]:
    """Yield the rows, with the value of a merged range repeated in each row that it spans."""
    if sheet.start is None:
        return
    # iter_rows starts at row 1 of the sheet, but at its first column that has a value.
    starts = defaultdict(list)
    for (first_row, column), (last_row, _) in ranges:
        if last_row > first_row and 0 <= column - sheet.start[1] < sheet.width:
            starts[first_row].append((column - sheet.start[1], last_row))
    active: dict[int, tuple[Any, int]] = {}
    for i, row in enumerate(sheet.iter_rows()):
        active = {j: (value, last_row) for j, (value, last_row) in active.items() if i <= last_row}
        if any(cell != "" for cell in row):
            for j, (value, _) in active.items():
                row[j] = value
        active |= {j: (row[j], last_row) for j, last_row in starts.get(i, ())}
        yield row


def _write_csv(rows: Iterable[list[Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in rows:
        writer.writerow(map(_format_cell, row))
        # Many cells may share one long text, which the archive holds only once.
        _check_unpacked_size(text.tell())
    return text.getvalue().replace("\r", "").replace("\0", "").encode()


def _format_cell(cell: object) -> object:
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if not isinstance(cell, float):
        return cell
    text = repr(cell).removesuffix(".0")
    # The number 1.234 is written 1.2340, which unlike typed text cannot be parsed as thousands.
    return text + "0" if text[-4:-3] == "." else text


def _check_unpacked_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise TooLargeError("file", Message("tables.unpacked", limit=MAX_UNPACKED_BYTES // 10**6))


def _check_sheet_sizes(shapes: Iterable[tuple[int, int]]) -> None:
    """Calamine loads all sheets of an xls or ods workbook at once, so their sum is limited too."""
    cell_count = 0
    for height, width in shapes:
        check_shape("file", height - 1, width)
        cell_count += max(0, height - 1) * width
        if cell_count > MAX_CELLS:
            raise TooLargeError("file", Message("tables.too_many_sheet_cells", limit=MAX_CELLS))


def _check_archive(content: bytes) -> dict[str, OdsSheet] | None:
    """Check the size of an xlsx or ods workbook. For ods, return its sheets by name."""
    with ZipFile(io.BytesIO(content)) as archive:
        is_xlsx = "xl/workbook.xml" in archive.namelist()
        if not is_xlsx and not _is_ods(archive):
            raise make_file_error("other_format", kind=Message("tables.formats.zip"))
        _check_unpacked_size(sum(part.file_size for part in archive.infolist()))
        for part in archive.infolist():
            if part.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # all that Calamine reads
                raise make_file_error("damaged")
            if is_xlsx and part.filename.lower().endswith(".xml"):
                with archive.open(part) as xml:
                    _check_extent(xml)
        # Calamine falls back to ods if an archive fails to open as xlsx.
        if not _is_ods(archive):
            return None
        with archive.open("content.xml") as xml:
            sheets = scan_ods_sheets(xml)
    _check_sheet_sizes((sheet.height, sheet.width) for sheet in sheets)
    _check_unpacked_size(sum(sheet.text_size for sheet in sheets))
    return {sheet.name: sheet for sheet in sheets}


def _is_ods(archive: ZipFile) -> bool:
    if "mimetype" not in archive.namelist():
        return False
    with archive.open("mimetype") as mimetype:
        return mimetype.read(len(_ODS_MIMETYPE)) == _ODS_MIMETYPE


def _check_extent(xml: IO[bytes]) -> None:
    """Check the extent of a sheet's values. Calamine allocates their whole bounding rectangle,
    however sparse, and the size that a sheet declares is often wrong."""
    row = column = height = width = 0

    def visit_element(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, height, width
        tag = tag.rpartition(":")[2]
        if tag == "c":
            address = _ADDRESS.fullmatch(attributes.get("r", ""))
            row, column = (
                (int(address[2]), _parse_column_letters(address[1]))
                if address
                else (row, column + 1)
            )
        elif tag == "row":
            row, column = int(attributes.get("r", row + 1)), 0
        elif tag in ("v", "is") and (row > height or column > width):
            height, width = max(height, row), max(width, column)
            if height > MAX_ROWS or height * width > MAX_CELLS:
                check_shape("file", height - 1, width)

    parser = expat.ParserCreate()
    parser.StartElementHandler = visit_element
    parser.ParseFile(xml)


@lru_cache(maxsize=1024)
def _parse_column_letters(letters: str) -> int:
    """A is 1, Z is 26, AA is 27."""
    return sum((ord(letter) - 64) * 26**k for k, letter in enumerate(letters.upper()[::-1]))
