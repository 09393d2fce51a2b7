"""Layouts and notations that are easily misread, each beside a similar file that is not one."""

import numpy as np
import pytest

from fitscope import InputError, read_table
from fitscope.errors import TooLargeError
from tests.tables.helpers import get_codes, read_text

PLANTS = "plant,water,height\nfern,2,31\nivy,7,48\nmoss,4,12\npalm,9,95\nrose,3,40\naloe,6,27\n"


@pytest.mark.parametrize(
    "footer",
    [
        "Mean,5.17,42.2\n",
        "Sum,31,253\nAverage,5.2,42.17\nStd. dev.,2.64,28.6\n",
        "Min,2,12\nMax,9,95\n",
        "Median,5,35.5\n",
        "平均值,,42.17\n",
        ",31,253\n",
        "\n,5.17,42.17\n,2.64,28.62\n",
        "Alle Pflanzen,5.17,42.17\n",
    ],
)
def test_summary_rows_are_skipped_and_named(footer):
    table = read_text(PLANTS + footer)
    assert table.rows == read_text(PLANTS).rows
    assert get_codes(table) == ["summary_row"] * len(footer.strip().splitlines())


def test_a_summary_label_in_a_number_column_leaves_no_invalid_cell():
    table = read_text("x,y\n1,$10\n2,$14\n3,$21\nMean,$15\n")
    assert (table.rows, get_codes(table)) == ([[1, 10], [2, 14], [3, 21]], ["summary_row", "unit"])


def test_an_unlabeled_sum_of_many_rows_is_skipped():
    values = np.random.default_rng(0).integers(100, size=(3000, 2))
    text = "a,b\n" + "".join(f"{a},{b}\n" for a, b in [*values, values.sum(axis=0)])
    assert read_text(text).rows == values.tolist()


@pytest.mark.parametrize(
    "text",
    [
        PLANTS + "sage,5,42\n",
        PLANTS + "Max,9,95\n",
        PLANTS + "SD,5,77\n",
        "x,y\n1,2\n2,4\n3,6\n4,8\n10,20\n",
        "x,y\n100,150\n200,250\n400,450\n500,550\n300,350\n",
        "rating,x\naverage,1\ngood,2\npoor,6\naverage,3\n",
        "a,b\n" + "0,0\n" * 6,
    ],
)
def test_a_data_row_that_equals_a_statistic_is_kept(text):
    assert len(read_text(text)) == text.count("\n") - 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a;b\n2,5;1.200\n3;1.475\n4;2.300\n5;7.125\n", [1200, 1475, 2300, 7125]),
        ("a;b\n1;870\n2;1.205\n3;640\n", [870, 1205, 640]),
        ('a,b\n1,870\n2,"1,205"\n3,640\n', [870, 1205, 640]),
        ("a;b\n1;1.200\n2;980,5\n3;1.475\n4;2.300\n", [1200, 980.5, 1475, 2300]),
        ("a;b\n1;2\n2;1.125\n3;3\n", [2, 1.125, 3]),
        ("a;b\n0.5;870\n2;1.205\n3;640\n", [870, 1.205, 640]),
        ("a,b\n1,870\n2,1.205\n3,640\n", [870, 1.205, 640]),
        ("a;b\n1;4.125\n2;3,5\n3;5.375\n7;6.625\n", [4.125, "3,5", 5.375, 6.625]),
        ('a,b\n1,4.125\n"2,5",5.375\n3,6.625\n', [4.125, 5.375, 6.625]),
    ],
)
def test_three_digits_after_a_separator(text, expected):
    assert read_text(text).get_column("b").get_cells() == expected


@pytest.mark.parametrize(
    ("row", "last_row", "expected"),
    [("7;1.200", "2,5;1.300", [1200, 1300]), ("7;900", "8;1.300", [900, 1300])],
)
def test_evidence_of_the_decimal_mark_may_come_late(row, last_row, expected):
    table = read_text("a;b\n" + f"{row}\n" * 500 + last_row)
    assert table.get_column("b").get_cells()[-2:] == expected


def test_a_decimal_point_without_evidence_is_reported_and_can_be_overridden():
    text = "a;b\n1;1.200\n2;1.475\n"
    assert (read_text(text).rows[0], get_codes(read_text(text))) == ([1, 1.2], ["settled"])
    assert read_text(text, decimal=",").rows[0] == [1, 1200]
    assert read_text("a;b\n1;870\n2;1.200\n", decimal=".").rows[1] == [2, 1.2]


@pytest.mark.parametrize("row_count", [1, 400])
def test_a_quote_that_spans_rows_is_rejected_with_its_line(row_count):
    rows = "5,ok,6\n" * row_count
    with pytest.raises(InputError, match=f"quotation mark on line {row_count + 2} "):
        read_text(f'a,note,b\n{rows}1,"big,2\n{rows}3,a 9" nail,4\n{rows}')
    with pytest.raises(InputError, match=f"line {row_count + 2} .*never closed"):
        read_text(f'a,note,b\n{rows}1,"big,2\n{rows}')


def test_a_quoted_cell_may_hold_line_breaks():
    table = read_text('a,note\n1,"first\nsecond, third"\n2,ok\n5,ok\n')
    assert table.rows == [[1, "first second, third"], [2, "ok"], [5, "ok"]]


def test_an_uncertain_text_header_is_reported():
    assert get_codes(read_text("red,small\nblue,big\nblue,big\ngreen,big\n")) == ["header_assumed"]
    table = read_text("color,size\n" + "red,small\nblue,big\n" * 6)
    assert (table.names, table.notes) == (["color", "size"], [])


@pytest.mark.parametrize(
    "header",
    [
        "age,mass,kind\nc,c,d\n,meta,class\n",
        "age,mass,kind\ncontinuous,continuous,cat dog\n",
        "age,mass,kind\nint64,float64,object\n",
        "age,mass,kind\nHow old is it?,What does it weigh?,Kind\n",
        'age,mass,kind\nAge,Mass,Kind\n{"ImportId":1},{"ImportId":2},{"ImportId":3}\n',
    ],
)
def test_rows_that_describe_columns_are_skipped(header):
    table = read_text(header + "1,2.5,cat\n4,9.5,dog\n3,4.5,cat\n8,7.5,dog\n")
    assert (table.names, len(table)) == (["age", "mass", "kind"], 4)
    assert set(get_codes(table)) == {"description_row"}


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("site,Wind,,rain\n,low,high,\n", ["site", "Wind low", "Wind high", "rain"]),
        ("May,,June,\nlow,high,low,high\n", ["May low", "May high", "June low", "June high"]),
        ("Station,Oslo,,\na,b,c,d\n", ["a", "b", "c", "d"]),
        ("site,wind,,rain\n", ["site", "wind", "x3", "rain"]),
    ],
)
def test_group_names_join_the_names_below_them(header, expected):
    table = read_text(header + "1,2,3,4\n5,7,6,9\n8,3,2,1\n")
    assert (table.names, len(table)) == (expected, 3)


def test_spaces_and_a_tab_may_both_separate_cells():
    table = read_text('1.5  3   ?\t"a b"\n2.5  4   7.\t"c"\n0.5  9   8.\t"d e f"\n')
    assert table.rows == [[1.5, 3, None, "a b"], [2.5, 4, 7, "c"], [0.5, 9, 8, "d e f"]]
    assert read_text("1 200\t5\n3 400\t6\n").rows == [[1200, 5], [3400, 6]]


ARFF = """% a comment
@RELATION pets

@ATTRIBUTE 'body mass' REAL
@attribute legs {2, 4}
@attribute kind {'wild cat',hen}
@DATA
4.5,4,'wild cat'
% another
?, 2, hen
"""


def test_arff():
    table = read_text(ARFF)
    assert table.names == ["body mass", "legs", "kind"]
    assert (table.rows, table.notes) == ([[4.5, "4", "wild cat"], [None, "2", "hen"]], [])
    with pytest.raises(InputError, match="Line 11 has 4 cells"):
        read_text(ARFF + "1,2,hen,5\n3,2,hen\n4,2,hen\n")
    with pytest.raises(InputError, match="sparse ARFF"):
        read_text(ARFF + "{0 1.5}\n")


def test_libsvm():
    table = read_text("+1 1:0.5 3:-2e1 # first\n-1 2:7\n")
    assert table.names == ["label", "x1", "x2", "x3"]
    assert table.rows == [[1, 0.5, 0, -20], [-1, 0, 7, 0]]
    assert read_text("1 10:30\n2 11:45\n").rows == [[1, "10:30"], [2, "11:45"]]
    with pytest.raises(InputError, match=r"LIBSVM.*line 31"):
        read_text("1 1:0.5\n" * 30 + "1 one\n")
    with pytest.raises(TooLargeError, match="columns are too many"):
        read_text("1 999999999:0.5\n")


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("big5", ["面積", "價格"]),
        ("cp1251", ["площадь", "цена"]),
        ("shift_jis", ["面積", "データ"]),
        ("cp949", ["면적", "가격"]),
        ("utf-16", ["a", "b"]),
    ],
)
def test_a_detected_encoding_is_reported(encoding, names):
    table = read_table((",".join(names) + "\n1,2\n").encode(encoding))
    assert (table.names, get_codes(table)) == (names, ["encoding"])


@pytest.mark.parametrize(
    ("encoding", "name"), [("cp1250", "výška ř"), ("utf-16-le", "a"), ("KOI8-R", "вес")]
)
def test_the_encoding_option_overrides_detection(encoding, name):
    table = read_table(f"{name},b\n1,2\n".encode(encoding), encoding=encoding)
    assert table.names == [name, "b"]
    assert encoding.lower() in table.notes[0]["message"]


@pytest.mark.parametrize("encoding", ["klingon", "", "hex", "punycode", "a\0", 8, "utf-8"])
def test_an_unknown_or_wrong_encoding_is_rejected(encoding):
    with pytest.raises(InputError) as error:
        read_table("año,b\n1,2\n".encode("cp1252"), encoding=encoding)
    assert error.value.field == "encoding"
