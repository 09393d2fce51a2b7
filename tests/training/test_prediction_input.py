"""How `predict` matches columns and categories, and what its notes say."""

import json

import numpy as np
import pandas as pd
import pytest

import fitscope
from fitscope.models.registry import MODELS

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

FRAME = pd.DataFrame({"x1": [1.0, 2, 3, 4, 5], "x2": [2.0, 1, 5, 3, 9]})
Y = 10 * FRAME["x1"] + FRAME["x2"]
WEATHER = pd.DataFrame({"sky": ["Rain", "Sun", "Snow"] * 4, "wind": np.arange(12.0) % 5})
LABELS = ["bus", "bike", "bus"] * 4
TRAIN_CSV = b"""day,size,kind,price
2024-01-01,1,oak,12
2024-01-02,4,elm,41
2024-01-04,2,oak,25
2024-01-08,3,elm,37
2024-01-09,7,oak,80
2024-01-12,5,elm,61
"""  # price = days since 2024-01-01 + 10 size + 2 for oak


def get_note_codes(reply):
    return [note["code"].removeprefix("data.prediction.") for note in reply["notes"]]


def train_on_table():
    table = fitscope.read_table(TRAIN_CSV)
    return fitscope.train("linear_regression", table, "price", features=["day", "size", "kind"])


def test_columns_really_named_x1_and_x2_are_matched_by_name():
    fitted = json.loads(json.dumps(fitscope.train("linear_regression", FRAME, Y).fitted))
    for X in (FRAME[["x2", "x1"]].assign(x3=0), FRAME.to_numpy(), pd.DataFrame(FRAME.to_numpy())):
        reply = fitscope.predict(fitted, X)
        assert (reply["predictions"], reply["notes"]) == (pytest.approx(Y.tolist()), [])
    with pytest.raises(fitscope.InputError, match="no column named x1"):
        fitscope.predict(fitted, FRAME.set_axis(["x2", "x3"], axis=1))
    named = fitscope.train("linear_regression", FRAME.set_axis(["a", "b"], axis=1), Y)
    with pytest.raises(fitscope.InputError, match="no column named a"):
        named.predict(FRAME)


def test_a_model_without_names_matches_by_position_with_a_note():
    fitted = fitscope.train("linear_regression", FRAME.to_numpy(), Y).fitted
    assert "named" not in fitted  # as in every model that was stored before that field existed
    reply = fitscope.predict(fitted, FRAME.set_axis(["a", "b"], axis=1))
    assert reply["predictions"] == pytest.approx(Y.tolist())
    assert get_note_codes(reply) == ["by_position"]


@pytest.mark.parametrize("levels", [[1, 2, 10], [0.5, 1.0, 2.0], [2**60, 2**60 + 1, 2**60 + 2]])
def test_a_categorical_of_numbers_is_categories(levels):
    values, y = levels * 2, [5, 0, 7] * 2
    frame = pd.DataFrame({"grade": pd.Categorical(values)})
    for X in (frame, frame["grade"], pd.Categorical(values)):
        result = fitscope.train("linear_regression", X, y)
        assert len(result.fitted["columns"][0]["categories"]) == 3
        for query in (X, values, np.array(values)):
            assert result.predict(query) == pytest.approx(y, abs=1e-12)
    with pytest.raises(fitscope.InputError, match="holds 77, which is not among"):
        result.predict([77])


def test_categoricals_of_intervals_and_booleans_and_missing_values():
    frame = pd.DataFrame({"bin": pd.cut(FRAME["x1"], 2), "flag": pd.Categorical(FRAME["x2"] > 2)})
    y = [0, 0, 1, 3, 3]
    result = fitscope.train("linear_regression", frame, y)
    assert result.predict(frame.astype({"flag": bool})) == pytest.approx(y, abs=1e-12)
    with pytest.raises(fitscope.InputError, match="Row 2, column x has a missing"):
        fitscope.train("linear_regression", pd.Categorical([1, None, 2]), [1, 2, 3])
    numeric = fitscope.train("linear_regression", FRAME, Y)
    assert numeric.predict(FRAME.astype("category")) == pytest.approx(Y.tolist())


@pytest.mark.parametrize(
    "content",
    [
        b"day,size,kind\n2024-01-21,2,oak\n2024-02-01,1,elm\n",
        b"kind,id,price,size,day\noak,7,,2,2024-01-21\nelm,8,5,1,2024-02-01\n",
    ],
)
def test_a_table_is_matched_by_name(content):
    assert train_on_table().predict(fitscope.read_table(content)) == pytest.approx([42, 41])


def test_a_table_without_a_header_is_matched_by_position():
    result = fitscope.train("linear_regression", FRAME.set_axis(["a", "b"], axis=1), Y)
    assert result.predict(fitscope.read_table(b"1,2\n3,4\n")) == pytest.approx([12, 34])


def test_a_tables_unusable_rows_have_no_prediction_and_the_rest_stay_aligned():
    table = fitscope.read_table(
        b"day,size,kind\n2024-01-21,,oak\n2024-01-21,2,oak\n2024-01-21,2,ash\n2024-02-01,1,elm\n"
    )
    result = train_on_table()
    reply = fitscope.predict(result.fitted, table)
    assert reply["predictions"] == [None, pytest.approx(42), None, pytest.approx(41)]
    assert get_note_codes(reply) == ["missing", "unseen"]
    assert "'ash', in row 3" in reply["notes"][1]["message"]
    with pytest.warns(UserWarning, match="1 row has no prediction"):
        assert np.isnan(result.predict(table)).tolist() == [True, False, True, False]


@pytest.mark.parametrize("model", sorted(set(MODELS) - {"linear_regression"}))
def test_every_model_predicts_a_table_as_it_does_a_frame(model):
    fitted = fitscope.train(model, WEATHER, LABELS).fitted
    table = fitscope.read_table(b"wind,sky\n1,Sun\n2,\n3,Rain\n")
    expected = fitscope.predict(fitted, [["Sun", 1], ["Rain", 3]])
    reply = fitscope.predict(fitted, table)
    assert reply["predictions"] == [expected["predictions"][0], None, expected["predictions"][1]]
    if expected["probabilities"]:
        np.testing.assert_allclose(reply["probabilities"][::2], expected["probabilities"])
        assert reply["probabilities"][1] == [None, None]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"day,kind\n2024-01-21,oak\n2024-01-22,elm\n", "no column named size"),
        (b"day,size,kind\n2024-01-21,2,oak\n2024-01-21,3,oak\n2024-01-21,2x,oak\n", "'2x'"),
    ],
)
def test_a_table_that_does_not_fit_is_rejected(content, cause):
    with pytest.raises(fitscope.InputError, match=cause):
        train_on_table().predict(fitscope.read_table(content))


@pytest.mark.parametrize("model", MODELS)
def test_another_case_of_a_category_is_that_category(model):
    fitted = fitscope.train(model, WEATHER, [0, 1, 0] * 4).fitted
    expected = fitscope.predict(fitted, [["Rain", 1], ["Sun", 1]])
    reply = fitscope.predict(fitted, [["rain", 1], [" SUN", 1]])
    assert reply | {"notes": []} == expected
    assert "'rain' was read as 'Rain'" in reply["notes"][0]["message"]


def test_a_spelling_that_fits_two_categories_is_unseen():
    result = fitscope.train("knn", pd.DataFrame({"code": ["ab", "AB"]}), [0, 1], k=1)
    with pytest.raises(fitscope.InputError, match=r"'Ab', which is not among.*AB, ab"):
        result.predict(["Ab"])


def test_naive_bayes_names_each_value_that_it_ignores():
    result = fitscope.train("naive_bayes", WEATHER, LABELS, categorical=[1])
    reply = fitscope.predict(result.fitted, [["Sun", 1], ["Fog", 9]])
    assert get_note_codes(reply) == ["ignored", "ignored"]
    assert "'Fog', in row 2" in reply["notes"][0]["message"]
    assert reply["probabilities"][1] == pytest.approx([1 / 3, 2 / 3])
    with pytest.warns(UserWarning, match="Column sky was ignored in 1 row,"):
        result.predict_proba([["Fog", 1]])
