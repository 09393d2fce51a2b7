import datetime
import io
import zipfile

import openpyxl
import pytest

from fitscope import InputError, read_table
from fitscope.errors import TooLargeError
from tests.tables.helpers import save_workbook


def build_workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return save_workbook(book)


def test_a_sheet_with_a_title_and_typed_numbers():
    day = datetime.date(2024, 3, 1)
    rows = [["Survey"], [], ["x", "typed", "ok", "day"], [1.234, "2,5", True, day]]
    table = read_table(
        build_workbook(data=[*rows, [2, "3,5", False, day], [None, "#N/A", True, day]])
    )
    assert table.names == ["x", "typed", "ok", "day"]
    assert table.rows == [
        [1.234, 2.5, "TRUE", 19783],
        [2, 3.5, "FALSE", 19783],
        [None, None, "TRUE", 19783],
    ]


def test_the_first_sheet_with_a_table_is_read_unless_another_is_named():
    content = build_workbook(
        cover=[["Read me"]], one=[["a", "b"], [1, 2]], two=[["c", "d"], [3, 4]]
    )
    table = read_table(content)
    assert table.names == ["a", "b"]
    assert "cover, two" in table.notes[0]["message"]
    assert read_table(content, sheet="two").rows == [[3, 4]]
    with pytest.raises(InputError, match="three"):
        read_table(content, sheet="three")


def test_two_cells_far_apart_are_rejected_before_the_rectangle_is_allocated():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["CZ500000"] = 1
    with pytest.raises(TooLargeError, match="too many cells"):
        read_table(save_workbook(book))


def test_the_unpacked_size_is_limited(monkeypatch):
    monkeypatch.setattr("fitscope.tables.workbook.MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(TooLargeError, match="unpacks"):
        read_table(build_workbook(data=[["a", "b"], [1, 2]]))


def test_another_kind_of_zip_file_is_rejected():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("word/document.xml", "<w/>")
    with pytest.raises(InputError, match="zip archive"):
        read_table(file.getvalue())


def test_a_damaged_workbook_gives_the_same_table_or_an_input_error():
    content = build_workbook(data=[["a", "b"], [1, 2]])
    rejected_count = 0
    for i in range(4, len(content), 41):
        try:
            table = read_table(content[:i] + bytes([content[i] ^ 0x55]) + content[i + 1 :])
        except InputError:
            rejected_count += 1
        else:
            assert table.rows == [[1, 2]]
    assert rejected_count


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA, zipfile.ZIP_ZSTANDARD])
def test_a_workbook_that_names_the_wrong_compression_is_rejected(method):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("xl/workbook.xml", b"\0\0\5\0" + b"\xff" * 40)
        archive.filelist[0].compress_type = method
    with pytest.raises(InputError) as error_info:
        read_table(file.getvalue())
    assert error_info.value.message.key == "tables.damaged"
