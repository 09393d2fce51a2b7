"""xlsx, xls and ods give the same table, within the same limits."""

import datetime
import io
import zipfile

import openpyxl
import pytest
import xlwt

from fitscope import InputError, read_table
from fitscope.errors import TooLargeError
from tests.tables.helpers import save_workbook


def enumerate_cells(rows):
    return ((i, j, v) for i, row in enumerate(rows) for j, v in enumerate(row) if v is not None)


def build_xlsx(rows, merges=()):
    """Each of `merges` is the zero-based (first_row, last_row, first_column, last_column)."""
    book = openpyxl.Workbook()
    for i, j, value in enumerate_cells(rows):
        book.active.cell(i + 1, j + 1, value)
    for top, bottom, left, right in merges:
        book.active.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    return save_workbook(book)


def build_xls(rows, merges=()):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    book.add_sheet("empty")
    date_style = xlwt.easyxf(num_format_str="DD/MM/YYYY")
    for i, j, value in enumerate_cells(rows):
        sheet.write(i, j, value, *[date_style] * isinstance(value, datetime.date))
    for merge in merges:
        sheet.merge(*merge)
    return save_workbook(book)


def format_ods_cell(value, attributes=""):
    if isinstance(value, str):
        attributes += ' office:value-type="string"'
    elif isinstance(value, datetime.date):
        attributes += f' office:value-type="date" office:date-value="{value}"'
    elif value is not None:
        attributes += f' office:value-type="float" office:value="{value}"'
    text = "" if value is None else f"<text:p>{value}</text:p>"
    return f"<table:table-cell {attributes}>{text}</table:table-cell>"


def format_ods_row(cells, repeat_count=1):
    return f'<table:table-row table:number-rows-repeated="{repeat_count}">{cells}</table:table-row>'


def pack_ods(*sheets):
    tables = "".join(
        f'<table:table table:name="s{k}">{xml}</table:table>' for k, xml in enumerate(sheets)
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f"<office:spreadsheet>{tables}</office:spreadsheet>")
    return file.getvalue()


def build_ods(rows, merges=()):
    spans = {(m[0], m[2]): f'table:number-rows-spanned="{m[1] - m[0] + 1}"' for m in merges}
    # LibreOffice pads a sheet to its full size with repeated empty cells.
    padding = format_ods_cell(None, 'table:number-columns-repeated="16000"')
    cells = (
        "".join(format_ods_cell(value, spans.get((i, j), "")) for j, value in enumerate(row))
        for i, row in enumerate(rows)
    )
    xml = "".join(format_ods_row(row + padding) for row in cells)
    return pack_ods(xml + format_ods_row(padding, 1_048_000))


parametrize_formats = pytest.mark.parametrize("build", [build_xlsx, build_xls, build_ods])


@parametrize_formats
def test_numbers_text_and_dates(build):
    rows = [["x", "城市", "day"], [1.234, "北京", datetime.date(1970, 1, 3)]]
    table = read_table(build([*rows, [None, "Köln", datetime.date(1971, 1, 1)]]))
    assert (table.names, table.rows) == (rows[0], [[1.234, "北京", 2], [None, "Köln", 365]])


@parametrize_formats
@pytest.mark.parametrize("offset", [0, 2])
def test_a_merged_label_applies_to_each_of_its_rows(build, offset):
    rows = [["site", "depth"], ["north", 1], [None, 7], [None, 3], ["south", 9], [None, 2]]
    rows = [[]] * offset + [[None] * offset + row for row in [*rows, [None, 6]]]
    merges = [[offset + k for k in merge] for merge in [(1, 3, 0, 0), (4, 5, 0, 0)]]
    labels = read_table(build(rows, merges)).get_column("site").get_cells()
    assert labels == ["north"] * 3 + ["south"] * 2 + [None]


@parametrize_formats
def test_merged_group_names_join_the_names_below_them(build):
    rows = [["Trial"], ["plot", "Yield", None, "rain"], [None, "May", "June", None]]
    data = [[4, 2.5, 3.5, 40], [9, 1.5, 6.5, 52], [7, 8.5, 2.5, 31]]
    table = read_table(build(rows + data, [(0, 0, 0, 3), (1, 2, 0, 0), (1, 1, 1, 2), (1, 2, 3, 3)]))
    assert (table.names, table.rows) == (["plot", "Yield May", "Yield June", "rain"], data)


@pytest.mark.parametrize(
    ("sheet_count", "row_count", "column_count", "text", "message_pattern"),
    [
        (1, 1_000_002, 1, "a", "rows are too many"),
        (1, 2, 20_000, "a", "columns are too many"),
        (1, 600_000, 100, "a", "too many cells"),
        (3, 200_000, 100, "a", "cells in all"),
        (1, 100_000, 10, "a" * 300, "unpacks"),
    ],
    ids=["rows", "columns", "cells", "sheets", "text"],
)
def test_ods_repeats_count_toward_the_limits(
    sheet_count, row_count, column_count, text, message_pattern
):
    cells = format_ods_cell(text, f'table:number-columns-repeated="{column_count}"')
    with pytest.raises(TooLargeError, match=message_pattern):
        read_table(pack_ods(*[format_ods_row(cells, row_count)] * sheet_count))


def test_xls_sheets_are_measured_before_they_are_loaded():
    book = xlwt.Workbook()
    for name in "abcd":
        sheet = book.add_sheet(name)
        for row, column in [(0, 0), (65_535, 254), (65_535, 255)]:
            sheet.write(row, column, 1)
    with pytest.raises(TooLargeError, match="cells in all"):
        read_table(save_workbook(book))


@pytest.mark.parametrize("build", [build_xls, build_ods])
def test_a_truncated_workbook_is_rejected(build):
    content = build([["a", "b"], [1, 2]])
    for size in (8, 600, len(content) // 3):
        with pytest.raises(InputError, match="damaged"):
            read_table(content[:size])


def test_an_xls_record_that_makes_calamine_panic_is_rejected():
    interface_end, empty_date_mode = b"\xe2\0\0\0", b"\x22\0\0\0"
    content = build_xls([["a", "b"], [1, 2]]).replace(interface_end, empty_date_mode, 1)
    with pytest.raises(InputError, match="damaged"):
        read_table(content)
