"""Format variants parse like a clean file, or raise an error that names the cause."""

import io
import json
import subprocess
import sys

import numpy as np
import pytest

from fitscope import InputError, read_table
from fitscope.errors import TooLargeError
from tests.published import REFERENCE_DIRECTORY, needs_reference, read_records
from tests.tables.helpers import get_codes, read_text

CLEAN = "size,kind,price\n1.5,flat,1200\n2.25,town house,?\n-3,flat,40\n"
NAMES = ["size", "kind", "price"]
ROWS = [[1.5, "flat", 1200], [2.25, "town house", None], [-3, "flat", 40]]
HEADER, BODY = CLEAN.split("\n", 1)

FORMAT_VARIANTS = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "pasted": CLEAN.replace(",", "\t").replace("?", "").strip(),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "currency": CLEAN.replace("1200", '"$1,200.00"').replace("40", "$40"),
    "extra spaces": CLEAN.replace(",", " , ").replace("town ", "town\u00a0"),
    "typographic minus": CLEAN.replace("-", "−"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "title": "Prices, 2024\nExported:,today\n\n" + CLEAN,
    "padded title": "Prices,,\n,,\n" + CLEAN,
    "excel hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "units row": f"{HEADER}\n(m),,(EUR)\n{BODY}",
    "row of dashes": f"{HEADER}\n-,,-\n{BODY}",
    "total and source": CLEAN + "Total,,1240\n\nSource: a survey\n",
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "write.csv": '"",' + HEADER + "".join(f'\n"{i}",{r}' for i, r in enumerate(BODY.splitlines())),
    "write.table": '"size" "kind" "price"\n"1" 1.5 "flat" 1200\n"2" 2.25 "town house" NA\n'
    '"3" -3 "flat" 40\n',
    "aligned": ' size  kind         price\n 1.5   flat\t1200\n2.25  "town house"  NA\n-3 flat 40\n',
}


@pytest.mark.parametrize("variant", FORMAT_VARIANTS)
def test_every_variant_reads_like_the_clean_file(variant):
    table = read_text(FORMAT_VARIANTS[variant])
    assert (table.names, table.rows) == (NAMES, ROWS)
    assert [column.type for column in table.columns] == ["number", "text", "number"]


@pytest.mark.parametrize("rows", [1, 3000])
@pytest.mark.parametrize(
    ("encoding", "cell_text"),
    [
        *[("cp1252", cell_text) for cell_text in ("Größe", "año", "°C", "prix €")],
        *[("gbk", cell_text) for cell_text in ("是", "身高")],
        *[("utf-8", cell_text) for cell_text in ("Luë Bôbî", "供锦法辫")],
        ("utf-16", "密度"),
    ],
)
def test_one_cell_is_enough_to_detect_the_encoding(encoding, cell_text, rows):
    table = read_table((f"{cell_text},b\n" + "1.5,2\n" * rows).encode(encoding))
    assert table.names == [cell_text, "b"]


@needs_reference
def test_real_world_files():
    for expected in json.loads((REFERENCE_DIRECTORY / "answers.json").read_text("utf-8"))["wild"]:
        actual = read_table(REFERENCE_DIRECTORY / expected["file"]).to_json()
        columns = actual["columns"]
        assert (len(actual["rows"]), len(columns)) == (expected["n_rows"], expected["n_columns"])
        assert expected["columns"] in (None, [column["name"] for column in columns])
        assert [j for j, c in enumerate(columns) if c["type"] == "text"] == expected["text_columns"]
        missing = {c["name"]: c["missing"] for c in columns if c["missing"]}
        assert missing == expected["missing_cells"]
    for file in ("wild/Auto.csv", "wild/ex2data1.txt", "penguins.csv", "nist_filip.csv"):
        assert read_table(REFERENCE_DIRECTORY / file).rows == [
            list(row.values()) for row in read_records(file)
        ]


def test_numbers_keep_every_digit():
    random = np.random.RandomState(0)
    rows = (random.randn(300, 2) * 10.0 ** random.randint(-20, 20, (300, 2))).tolist()
    assert read_text("".join(f"{a!r} {b!r}\n" for a, b in rows)).rows == rows


@pytest.mark.parametrize(
    ("text", "names", "first"),
    [
        ("1,5;2,5\n3,5;4\n", ["x1", "x2"], [1.5, 2.5]),
        ("1,5 2,5\n3,5 4,5\n", ["x1", "x2"], [1.5, 2.5]),
        ("0,1,1\n1,0,1\n", ["x1", "x2", "x3"], [0, 1, 1]),
        ("?,?,a\n1,2,b\n3,4,a\n", ["x1", "x2", "x3"], [None, None, "a"]),
        ("sun,no\nsun,yes\nrain,no\n", ["x1", "x2"], ["sun", "no"]),
        ("sky,play\nsun,yes\nrain,no\n", ["sky", "play"], ["sun", "yes"]),
        ("land,2019,2020\nA,1,2\nB,3,4\n", ["land", "2019", "2020"], ["A", 1, 2]),
        ("Exported:,today\nyear,2020\n1,2\n3,4\n5,7\n", ["year", "2020"], [1, 2]),
        ("Prices,today\nx,y\n1,2\n3,4\nx,y\n5,7\n6,8\n7,9\n", ["x", "y"], [1, 2]),
        ("Site,Lab\nSamples,4\nx,y\n1,2\n3,4\n5,7\n6,9\n", ["x", "y"], [1, 2]),
        ("# a b\n1 2\n3 4\n", ["a", "b"], [1, 2]),
        ("body mass\n1\n2\n", ["body mass"], [1]),
        ("a,a\n1,2\n", ["a", "a (2)"], [1, 2]),
        ("a，b\n1，2\n", ["a", "b"], [1, 2]),
        ("a,b\n5 cm,10%\n6 cm,12.5%\n", ["a", "b"], [5, 0.1]),
    ],
)
def test_header_and_first_row(text, names, first):
    table = read_text(text)
    assert (table.names, table.rows[0]) == (names, first)


@pytest.mark.parametrize("title", ["", "Penguins\n"])
@pytest.mark.parametrize("invalid_cell", ["inf", "about 1.5"])
@pytest.mark.parametrize(
    "text",
    [
        "a,b,kind\n{},2,Adelie\n3,4.5,Gentoo\n5,6,Adelie\n7,8.25,Gentoo\n",
        "a,b\n{},2\n3,4.5\n5,6\n7,8.25\n",
        "a,kind\n{},Adelie\n3,Gentoo\n5,Adelie\n7,Gentoo\n",
    ],
)
def test_an_invalid_cell_in_the_first_row_does_not_make_it_the_header(title, invalid_cell, text):
    table = read_text(title + text.format(invalid_cell))
    assert table.names == text.partition("\n")[0].split(",")
    assert [row[0] for row in table.rows] == [invalid_cell, 3, 5, 7]
    assert "tables.stray" in [note["code"] for note in table.notes]


def test_the_header_can_be_overridden():
    assert read_text("10,20\n1,2\n", header=True).names == ["10", "20"]
    assert read_text("a,b\nc,d\n", header=False).rows == [["a", "b"], ["c", "d"]]


@pytest.mark.parametrize(
    "labels", [["true", "false"], ["TRUE", "FALSE"], ["是", "否"], ["None", "Mild"], ["NA", "EU"]]
)
def test_labels_are_preserved(labels):
    assert read_text("x,y\n1,{}\n2,{}\n".format(*labels)).get_column("y").get_cells() == labels


def test_na_in_a_text_column_is_missing_with_a_note():
    table = read_text("x,sex\n1,male\n2,NA\n3,Male\n")
    assert table.get_column("sex").get_cells() == ["male", None, "Male"]
    assert get_codes(table) == ["text_missing", "lookalikes"]


@pytest.mark.parametrize("cell_text", ["12o", "inf", "true"])
@pytest.mark.parametrize("row", [1, 700])
def test_an_invalid_cell_is_reported_with_its_row(cell_text, row):
    cells = [str(i % 2) for i in range(800)]
    cells[row - 1] = cell_text
    table = read_text("a,b\n" + "".join(f"{cell},2.5\n" for cell in cells))
    assert table.columns[0].type == "number"
    assert f"Row {row} of the data holds '{cell_text}'" in table.notes[0]["message"]
    with pytest.raises(InputError, match=f"Row {row} of"):
        table.select(["a"], "b", "regression")
    assert table.select(["b"], None, "clustering").dropped == 0


def test_levels_with_recurring_text_are_categories_with_a_note():
    table = read_text("children,y\n" + "0,1\n1,2\n3+,3\n" * 9)
    assert (table.columns[0].type, get_codes(table)) == ("text", ["mixed"])


def test_an_ambiguous_comma_is_not_guessed():
    text = "a;b\n1,234;1\n2,500;2\n"
    assert get_codes(read_text(text)) == ["ambiguous"]
    with pytest.raises(InputError, match=r"'1,234'.*thousands"):
        read_text(text).select(["a"], "b", "regression")
    assert read_text(text, decimal=",").rows[0] == [1.234, 1]
    assert read_text(text, decimal=".").rows[0] == [1234, 1]
    assert read_text("a\n1,5\n2,5\n", decimal=",").rows == [[1.5], [2.5]]


def test_a_short_row_is_reported():
    table = read_text("a,b,c\n1,2,3\n4,5\n6,7,8\n")
    assert table.rows[1] == [4, 5, None]
    assert "Line 3 " in table.notes[0]["message"]


@pytest.mark.parametrize(
    ("content", "message_pattern"),
    [
        (b"", "empty"),
        (b"a,b\n", "no rows"),
        (b"%PDF-1.7\n1 0 obj\n", "PDF"),
        (b"\x89PNG\r\n\x1a\n", "image"),
        (b'[{"a": 1}]', "JSON"),
        (b"<!DOCTYPE html>", "web page"),
        (b"PK\x03\x04 cut short", "damaged"),
        (bytes(range(256)), "plain text"),
        (b"Dear reader,\nthis letter has no table in it.\nYours truly", "No table"),
        (b"a,b\n1,2\n3,4,5\n6,7\n", "Line 3 has 3 cells"),
        (b"a,b\n" + b"1,2\n" * 500 + b"3,4,5\n", "Line 502 has 3 cells"),
        (b"a b c\n1 2 3\n4 5\n6 7 8\n1 2 3\n", "Line 3 has 2 cells"),
        (b'a,b\n1,"x\n2,y\n', "never closed"),
        (b"a\n1,5\n2,5\n", "ambiguous"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_cause(content, message_pattern):
    with pytest.raises(InputError, match=message_pattern):
        read_table(content)


@pytest.mark.parametrize("line", [1, 2, 3])
def test_a_long_row_is_detected_at_a_chunk_boundary(monkeypatch, line):
    monkeypatch.setattr("fitscope.tables.parse._CHUNK_CELLS", 1000)
    with pytest.raises(InputError, match=f"Line {500 + line} has 3"):
        read_text("a,b\n" + "1,2\n" * (498 + line) + "3,4,5\n" + "1,2\n" * 9)


@pytest.mark.parametrize(
    ("head", "row", "rows", "message_pattern"),
    [("a,b", "1,2", 1_000_001, "rows"), ("a,b", "1," * 20_000, 1, "columns")],
    ids=["rows", "columns"],
)
def test_limits(head, row, rows, message_pattern):
    with pytest.raises(TooLargeError, match=f"{message_pattern} are too many"):
        read_text(f"{head}\n" + f"{row}\n" * rows)


def test_short_rows_under_a_wide_header_count_as_full_ones():
    with pytest.raises(TooLargeError, match="too many cells"):
        read_text(("1," * 99 + "1\n") * 200 + "1\n" * 600_000)


def test_paths_and_open_files(tmp_path):
    path = tmp_path / "prices.csv"
    path.write_text(CLEAN)
    for source in (path, str(path), io.BytesIO(CLEAN.encode()), io.StringIO(CLEAN)):
        assert read_table(source).rows == ROWS
    assert "town house" in repr(read_table(path))


def test_importing_fitscope_does_not_load_pandas():
    code = "import sys, fitscope; print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
