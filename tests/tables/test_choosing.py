"""Column inference, selection, training and JSON round trips."""

import json

import pytest

import fitscope
from fitscope import InputError, Table, read_table
from tests.published import REFERENCE_DIRECTORY, needs_reference

HOMES = read_table(
    b"id,owner,area,town,note,price,sold\n"
    b"7,Ann,50,north,,110,1\n3,Bo,60,south,,150,0\n9,Cy,?,north,,170,1\n"
    b"4,Di,80,north,new,170,0\n5,Ed,90,south,,210,1\n"
)


@needs_reference
@pytest.mark.parametrize(
    ("file", "task", "target", "unused"),
    [
        ("wild/Auto.csv", "regression", "mpg", {"name"}),
        ("wild/watermelon_3_gbk.csv", "classification", "好瓜", {"编号"}),
        ("wild/winequality-red.csv", "regression", "quality", set()),
        ("wild/ex1data1.txt", "regression", "x2", set()),
        ("wild/ex2data1.txt", "classification", "x3", set()),
        ("wild/iris.data", "clustering", None, {"x5"}),
        ("penguins.csv", "classification", "species", set()),
    ],
)
def test_guesses(file, task, target, unused):
    table = read_table(REFERENCE_DIRECTORY / file)
    guess = table.guess(task)
    assert guess.target == target
    assert set(table.names) - {*guess.features, target} == unused


def test_ids_names_and_mostly_empty_columns_are_never_guessed():
    assert HOMES.guess("classification") == (["area", "town", "price"], "sold")


def test_a_counter_is_a_row_number_unless_it_is_the_only_feature():
    with_row_numbers = "pupil,a,b\n" + "".join(f"{i},{i * i},{i / 3}\n" for i in range(1, 7))
    assert read_table(with_row_numbers.encode()).guess("regression") == (["a"], "b")
    with_single_feature = "hours,b\n" + "".join(f"{i},{i / 3}\n" for i in range(1, 7))
    assert read_table(with_single_feature.encode()).guess("regression") == (["hours"], "b")


def test_rows_are_dropped_only_for_selected_columns():
    assert HOMES.select(["town"], "price", "regression").dropped == 0
    data, dropped, _ = HOMES.select([2, "3"], "sold", "classification")
    assert dropped == 1
    assert data["X"].tolist() == [[50, "north"], [60, "south"], [80, "north"], [90, "south"]]
    assert json.dumps(data["y"].tolist()) == "[1, 0, 0, 1]"


def test_training_on_a_table():
    result = fitscope.train("linear_regression", HOMES, y="price", features=["area", "town"])
    assert result.fitted["terms"] == ["area", "town=south"]
    assert result.fitted["coef"] == pytest.approx([2, 20])
    assert result.notes[0]["message"].startswith("1 row of 5 was dropped")


@pytest.mark.parametrize(
    ("features", "target", "message_pattern"),
    [
        (["aera"], "price", "area"),
        ([7], "price", "0 to 6"),
        ([-1], "price", "0 to 6"),
        (["area"], [1, 2], "name or number"),
        (["area", 2], "price", "twice"),
        (["price"], "price", "is the target"),
        (["area"], "town", "holds text"),
        ([], "price", "at least one"),
    ],
)
def test_invalid_selections_are_rejected(features, target, message_pattern):
    with pytest.raises(InputError, match=message_pattern):
        HOMES.select(features, target, "regression")


@pytest.mark.parametrize(
    ("change", "message_pattern"),
    [
        ({"format": 2}, "table.format"),
        ({"rows": []}, "no rows"),
        ({"rows": [[1, "a"], [2]]}, "Row 2"),
        ({"rows": [[True, "a"]]}, "not a finite number"),
        ({"rows": [[10**400, "a"]]}, "not a finite number"),
        ({"rows": [[1, 2]]}, "not text"),
        ({"columns": [{"name": "a", "type": "text"}] * 2}, "same name"),
        ({"columns": [{"name": "a", "type": "date"}]}, "table.columns"),
    ],
)
def test_invalid_json_is_rejected(change, message_pattern):
    with pytest.raises(InputError, match=message_pattern):
        Table.from_json(read_table(b"x,y\n1,a\n").to_json() | change)


@pytest.mark.parametrize("categories", [("None", "Mild"), ("NA", "EU"), ("true", "false")])
def test_categories_that_the_reader_keeps_reach_the_model(categories):
    table = read_table(("a,b\n" + "{0},{0}\n{1},{1}\n".format(*categories) * 2).encode())
    fitted = fitscope.train("naive_bayes", table).fitted
    assert fitted["classes"] == fitted["columns"][0]["categories"] == sorted(categories)


def test_a_column_that_was_read_as_text_trains_as_categories():
    levels = ["0", "1", "2", "3+"] * 6
    lines = [f"{level},{10 * int(level[0]) ** 2}" for level in levels]
    table = fitscope.read_table("\n".join(["children,cost", *lines]).encode())
    result = fitscope.train("linear_regression", table, y="cost")
    assert result.fitted["terms"] == ["children=1", "children=2", "children=3+"]
    assert result.predict([["3+"], ["1"]]) == pytest.approx([90, 10])
    # Once typed as text it stays so, even if the remaining rows hold only numerals.
    rows = [row for row in table.rows if row[0] != "3+"]
    filtered_table = fitscope.Table.from_json(table.to_json() | {"rows": rows})
    assert (
        fitscope.train("linear_regression", filtered_table, y="cost").fitted["terms"][1]
        == "children=2"
    )
