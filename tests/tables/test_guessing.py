"""The confidence of a guessed target, and columns that only resemble features."""

import numpy as np
import pandas as pd
import pytest

import fitscope
from fitscope import Table, read_table

ROW_COUNT = 60
RANDOM = np.random.default_rng(0)
A, B, C = RANDOM.normal(5, 2, (3, ROW_COUNT)).round(2)
COUNTER = np.arange(1, ROW_COUNT + 1)
CODES = COUNTER * 7 % 3
LONG_INTEGERS = RANDOM.integers(100_000, 999_999, ROW_COUNT)


def draw_labels(levels):
    return np.resize(list(levels), ROW_COUNT)


def build_table(has_header=True, **columns):
    return read_table(pd.DataFrame(columns).to_csv(index=False, header=has_header).encode())


@pytest.mark.parametrize(
    ("columns", "task", "target", "confident"),
    [
        ({"a": A, "b": B, "c": C}, "regression", "c", True),
        ({"target": A, "b": B, "c": C}, "regression", "target", True),
        ({"a": A, "b": B, "c": draw_labels("pq")}, "classification", "c", True),
        ({"a": A, "b": B, "c": CODES}, "classification", "c", True),
        ({"a": A, "b": B, "train": draw_labels("TTF")}, "regression", "b", False),
        ({"a": A, "Salary": B, "c": draw_labels("AN")}, "regression", "Salary", False),
        ({"a": draw_labels("AN"), "b": B, "c": draw_labels("NAA")}, "classification", "c", False),
        ({"a": draw_labels("ep"), "b": draw_labels("uvw")}, "classification", "a", False),
        ({"sex": draw_labels("fm"), "b": draw_labels("uvw")}, "classification", "b", False),
        ({"class": draw_labels("ep"), "b": draw_labels("uv")}, "classification", "class", False),
        ({"price": A, "x": B, "y": C, "z": A + B}, "regression", "price", False),
    ],
)
def test_target_and_confidence(columns, task, target, confident):
    guess = build_table(**columns).to_json()["guesses"][task]
    assert (guess["target"], guess["confident"]) == (target, confident)
    assert "train" not in guess["features"]


def test_training_on_a_weak_guess_names_the_other_candidates():
    table = build_table(first=A, second=B, third=C, train=draw_labels("TF"))
    note = fitscope.train("linear_regression", table).notes[0]
    assert note["code"] == "tables.target_uncertain"
    assert "third is only a weak guess. Other candidates: first, second." in note["message"]


def test_a_stored_table_without_confidence_loads():
    stored = {
        "format": 1,
        "columns": [{"name": name, "type": "number", "missing": 0} for name in "ab"],
        "rows": [[1, 2.5], [3, 4.5]],
        "guesses": {"regression": {"features": ["a"], "target": "b"}},
    }
    assert Table.from_json(stored).guess("regression") == (["a"], "b")


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"a": A, "b": B, "code": CODES}, "a b"),
        ({"x1": CODES, "x2": A, "x3": B}, "x2 x3"),
        ({"x1": A, "y": CODES, "x2": B}, "x1 x2"),
        ({"a": A, "quality": CODES + 4, "b": B}, "a b"),
        ({"label": CODES, "a": A, "b": draw_labels("pq")}, "a"),
        ({"a": draw_labels("pq"), "class": draw_labels("uv")}, "a"),
        ({"x": A, "y": CODES}, "x y"),
        ({"a": A, "b": B, "bedrooms": CODES}, "a b bedrooms"),
        ({"a": CODES, "b": CODES[::-1], "c": np.sort(CODES)}, "a b c"),
    ],
)
def test_clustering_omits_labels_but_not_measurements(columns, expected):
    assert build_table(**columns).guess("clustering").features == expected.split()


@pytest.mark.parametrize(
    ("name", "target", "is_feature"),
    [
        ("week", B, True),
        ("Laufzeit", COUNTER + 3 * B, True),
        ("Laufzeit", B, False),
        ("Zeile", np.sort(B), False),
        ("student", COUNTER + 3 * B, False),
    ],
)
def test_a_counter_is_a_feature_by_its_name_or_its_effect(name, target, is_feature):
    table = build_table(**{name: COUNTER, "a": A, "b": target})
    assert (name in table.guess("regression").features) == is_feature


@pytest.mark.parametrize(
    ("task", "target", "expected"),
    [
        ("classification", CODES, ["x2"]),
        ("regression", B, ["x2"]),
        ("classification", (LONG_INTEGERS > 500_000) * 1, ["x1", "x2"]),
        ("regression", (LONG_INTEGERS / 1e5 + B / 4).round(2), ["x1", "x2"]),
    ],
)
def test_unnamed_long_integers_are_identifiers_unless_they_predict(task, target, expected):
    table = build_table(has_header=False, first=LONG_INTEGERS, a=A, target=target)
    assert table.guess(task) == (expected, "x3")


def test_a_quantity_is_rejected_as_a_class_unless_its_column_is_text():
    table = build_table(a=A, cost=B)
    with pytest.raises(fitscope.InputError, match=r"cost is a quantity.*regression"):
        fitscope.train("logistic_regression", table, y="cost")
    result = fitscope.train("knn", table.with_categories(["cost"]), y="cost")
    assert len(result.fitted["classes"]) == len(set(B))
