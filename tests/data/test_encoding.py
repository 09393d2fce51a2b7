"""Inputs of `train` and `predict`: lists, arrays and data frames."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fitscope
from fitscope.data.encoding import make_data
from fitscope.errors import TooLargeError

ROWS, Y = [[0, 1], [1, 0], [5, 7], [7, 6]], [0, 0, 1, 1]
FRAME = pd.DataFrame({"size": [0, 1, 5, 7], "colour": ["red", "blue", "red", "green"]})


@pytest.mark.parametrize(
    "X",
    [
        tuple(map(tuple, ROWS)),
        np.array(ROWS, dtype=np.uint8),
        np.array(ROWS, dtype=np.float16, order="F"),
        np.array(ROWS, dtype=object),
        np.ma.array(ROWS),
        list(np.array(ROWS)),
        [pd.Series(row) for row in ROWS],
        [[False, True], [Decimal(1), 0], [Fraction(5), 7.0], [np.int8(7), 6]],
        pd.DataFrame(ROWS, index=[9, 3, 3, 1]),
        pd.DataFrame(ROWS).astype({0: "Int64", 1: "Float32"}),
    ],
)
def test_every_container_gives_the_same_numbers(X):
    data = make_data(X, Y, "classification")
    assert (data.X.dtype, data.X.tolist()) == (np.float64, ROWS)


@pytest.mark.parametrize("row", [[3], [3, 4, 5], [3, "4"], [3, None], [3, [4]], [3, 10**400], 3])
def test_an_invalid_row_gives_the_same_error_after_floats_and_integers(row):
    def get_error_message(first):
        with pytest.raises(fitscope.InputError, match=r"[Rr]ow 2") as error_info:
            fitscope.train("linear_regression", [first, row], [0, 1])
        return str(error_info.value)

    assert get_error_message([1.0, 2.0]) == get_error_message([1, 2])


def test_the_callers_array_is_not_shared():
    X = np.array(ROWS, dtype=float)
    data = make_data(X, X[:, 0], "regression")
    assert not np.shares_memory(data.X, X)
    assert not np.shares_memory(data.y, X)


def test_a_flat_list_is_one_column_and_a_series_keeps_its_name():
    assert make_data(range(4), Y, "regression").features == ("x",)
    data = make_data(FRAME["size"], pd.DataFrame({"price": Y}), "regression")
    assert (data.features, data.target) == (("size",), "price")


@pytest.mark.parametrize("container", [list, np.array, pd.Series, pd.Categorical, pd.array])
@pytest.mark.parametrize(
    "pair",
    [(-1, 1), (1, 2), (False, True), ("否", "是"), (0.5, 1.0), ("10", "9"), (2**60, 2**60 + 1)],
)
def test_labels_round_trip(container, pair):
    y = [pair[1], pair[1], pair[0], pair[0]]
    fitted = fitscope.train("gda", ROWS, container(y)).fitted
    assert repr(fitted["classes"]) == repr(list(pair))
    assert repr(fitscope.predict(fitted, ROWS)["predictions"]) == repr(y)


@pytest.mark.parametrize(
    ("X", "y", "message_pattern"),
    [
        ([], [], "data.X: There are no rows"),
        (pd.DataFrame({"a": []}), [], "no rows"),
        ([[], []], [0, 1], "at least one column"),
        (np.zeros((2, 0)), [0, 1], "at least one column"),
        ("abcd", Y, "list of rows"),
        ({"a": Y}, Y, "list of rows"),
        (np.float64(1), Y, "list of rows"),
        (np.zeros((4, 2, 2)), Y, "3 dimensions"),
        ([[1, 2], [3]], [0, 1], "Row 2 has length 1, but row 1 has length 2"),
        ([np.ones(2), np.ones(3)], [0, 1], "Row 2 has length 3"),
        ([[1], 2], [0, 1], "Row 2 is 2"),
        ([[1, [2]], [3, [4]]], [0, 1], r"Row 1, column x2 holds \[2\]"),
        ([[1, 2], [3, None]], [0, 1], "Row 2, column x2 has a missing"),
        ([[1, 2], [np.nan, 4]], [0, 1], "Row 2, column x1 has a missing"),
        (np.ma.masked_equal([1, 2], 2), [0, 1], "Row 2, column x has a missing"),
        (pd.DataFrame({"a": pd.array([1, None]), "b": 1}), [0, 1], "Row 2, column a has a missing"),
        (pd.DataFrame({"a": ["u", None, "v", "u"]}), Y, "Row 2, column a has a missing"),
        (pd.DataFrame({"a": ["u", " ", "v", "u"]}), Y, "Row 2, column a has a missing"),
        (
            pd.DataFrame({"a": ["u", "v", 3, "w"]}),
            Y,
            "Row 3, column a holds 3, but the column is text",
        ),
        (pd.DataFrame({"a": ["1.5", "2", "?", "4"]}), Y, r"Row 3, column a holds '\?'"),
        (pd.DataFrame({"a": [*"0000011111", "?", "-", "na"]}), [0, 1] * 6 + [0], "Row 11"),
        ([[1, 2], [3, "oops"]], [0, 1], "Row 2, column x2 holds 'oops'"),
        ([["1", "2"], ["3", "4"]], [0, 1], "without quotes"),
        ([1, 2j], [0, 1], "Row 2, column x holds 2j, which is not a number"),
        ([1, -np.inf], [0, 1], "Row 2.*must be finite"),
        ([1, 10**400], [0, 1], "Row 2.*must be finite"),
        (np.array([1, 2], dtype="datetime64[ns]"), [0, 1], "Dates"),
        (ROWS, None, "data.y: This model needs y"),
        (ROWS, [0, 1], "X has 4 rows but y has 2"),
        (ROWS, ROWS, "one column, not 2"),
        (ROWS, ["a"] * 4, "one class, a"),
        (ROWS, [0, 1, None, 1], "data.y: Row 3, column y has a missing"),
        (ROWS, [None, "a", "b", "b"], "Row 1, column y has a missing"),
        (ROWS, ["a", 1, "b", "b"], "Row 2, column y holds 1"),
        (ROWS, [0, 1, "b", 1], "Row 3, column y holds 'b'"),
        (range(200), range(200), "200 different values"),
    ],
)
def test_errors_name_the_row_column_and_cause(X, y, message_pattern):
    with pytest.raises(fitscope.InputError, match=message_pattern):
        fitscope.train("gda", X, y)


@pytest.mark.parametrize(
    "X", [range(10**9), [[0] * 10**4] * 10**4, np.broadcast_to(0.0, (10**6, 10**6))]
)
def test_oversized_input_is_rejected_before_it_is_copied(X):
    with pytest.raises(TooLargeError):
        make_data(X, None, "clustering")


@pytest.mark.parametrize(
    ("coding", "features", "last_row"),
    [
        ("contrasts", ("colour=green", "colour=red"), [1, 0]),
        ("indicators", ("colour=blue", "colour=green", "colour=red"), [0, 1, 0]),
        ("codes", ("colour",), [1]),
    ],
)
@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_text_columns(coding, features, last_row, dtype):
    data = make_data(FRAME.astype({"colour": dtype}), Y, "classification", coding)
    assert (data.features[1:], data.X[-1, 1:].tolist()) == (features, last_row)


def test_naive_bayes_accepts_digit_strings_as_categories_but_rejects_an_invalid_cell():
    X = np.array([[1, "S"], [1, "M"], [2, "M"], [2, "S"]])
    assert fitscope.train("naive_bayes", X, Y).predict(X).tolist() == Y
    with pytest.raises(ValueError, match="Row 3, column x holds 'oops'"):
        fitscope.train("naive_bayes", [1, 2, "oops", 4], Y)


@pytest.mark.parametrize(
    "y",
    [
        [151.5, 180.2, 228.9, 240.1],
        [151, 180, 228, 240, 285, 322, 180],
        [*np.linspace(4.3, 7.9, 35)] * 5,
    ],
)
@pytest.mark.parametrize("container", [list, np.array, pd.Series])
def test_a_quantity_is_rejected_as_a_class(y, container):
    with pytest.raises(fitscope.InputError, match=r"y is a quantity.*use regression"):
        fitscope.train("logistic_regression", range(len(y)), container(y))


@pytest.mark.parametrize(
    "y",
    [
        [0.5, 1.5],
        [10, 20, 30],
        [*range(10)],
        [float(digit) for digit in (0, 1, 3, 5, 8, 9)],
        [*np.arange(0.5, 5.1, 0.5)] * 3,
        [200, 301, 302, 400, 404, 500] * 2,
        ["151.5", "180.2", "228.9"],
        pd.Categorical([151.5, 180.2, 228.9]),
    ],
)
def test_labels_are_not_detected_as_a_quantity(y):
    assert fitscope.train("knn", range(len(y)), y, k=1).fitted["classes"] == sorted(set(y))


def test_predict_finds_a_frames_columns_by_name():
    result = fitscope.train("knn", FRAME, Y, k=1)
    for X in (FRAME.assign(extra=0).iloc[:, ::-1], FRAME.values, pd.DataFrame(FRAME.values)):
        assert result.predict(X).tolist() == Y


@pytest.mark.parametrize(
    ("X", "message_pattern"),
    [
        (FRAME.rename(columns={"size": "age"}), "no column named size"),
        ([[1, "pink"]], "Row 1, column colour holds 'pink', which is not among"),
        (np.array([[1, 2]]), "Row 1, column colour holds 2, but the column is text"),
        ([[None, "red"]], "Row 1, column size has a missing"),
        ([1, 2], r"2 columns \(size, colour\), but these rows have 1"),
    ],
)
def test_predict_rejects_invalid_rows(X, message_pattern):
    with pytest.raises(fitscope.InputError, match=message_pattern):
        fitscope.train("knn", FRAME, Y, k=1).predict(X)


@pytest.mark.parametrize("fitted", [None, [], {}, {"model": "gda"}, {"model": "gda", "format": 2}])
def test_predict_requires_a_fitted_model(fitted):
    with pytest.raises(fitscope.InputError, match=r"^fitted"):
        fitscope.predict(fitted, ROWS)


CELL = st.one_of(
    st.integers(0, 2),
    st.sampled_from(["a", "b", "1", "", None, True, [], {}, [1], 10**30]),
    st.floats(),
)
COLUMN = st.lists(CELL, min_size=3, max_size=3)


@settings(max_examples=300)
@given(COLUMN | st.lists(st.lists(CELL, min_size=1, max_size=2), min_size=3, max_size=3), COLUMN)
def test_any_json_gives_finite_data_or_an_input_error(X, y):
    for task, coding in (
        ("classification", "codes"),
        ("clustering", "codes"),
        ("regression", "contrasts"),
    ):
        try:
            data = make_data(X, y, task, coding)
        except fitscope.InputError as error:
            assert str(error).startswith("data.")
        else:
            assert np.isfinite(np.c_[data.X, data.y]).all()
