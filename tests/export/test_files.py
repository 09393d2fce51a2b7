"""A scene's data, history, working and fitted model as files."""

import csv
import io
import json

import numpy as np
import pytest

import fitscope
from fitscope.export import ExportOptions, export
from fitscope.export.csv_files import format_csv, make_data_csv, make_working_csv
from fitscope.lessons import find_lesson
from fitscope.scene import Cell, Table
from fitscope.scene.build import build_setup_and_scene
from fitscope.scene.user_table import USER_TABLE_SOURCE, make_data_from_rows
from fitscope.text import Message


def parse_csv(text):
    assert text.startswith("\ufeff") and text.endswith("\r\n")
    return list(csv.reader(io.StringIO(text[1:], newline="")))


def build_scene_and_exporter(slug, **changes):
    lesson = find_lesson(slug)
    state = lesson.make_preset_state()
    setup, scene = build_setup_and_scene(
        lesson, type(state).model_validate(state.model_dump() | changes)
    )
    return scene, lambda what, tick=0: export(
        ExportOptions(what=what, tick=tick), slug, setup, scene, "en"
    )


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "＝1", "a;=1"])
def test_no_cell_becomes_a_formula(text):
    for (cell,) in parse_csv(format_csv([text], [[text]])):
        assert cell.replace("'", "") == text
        assert not any(part.lstrip().startswith(tuple("=+-@＝")) for part in cell.split(";"))


def test_the_working_keeps_every_digit():
    row = [Cell(np.float64(1) / 3, strong=True), -1e-300, np.int64(-4), np.nan, 'a, "b"\nc', "-1"]
    actual = parse_csv(make_working_csv(Table([Message("scene.row"), *"abcde"], [row]), "en"))
    assert actual == [["Row", *"abcde"], [repr(1 / 3), "-1e-300", "-4", "", 'a, "b"\nc', "-1"]]


@pytest.mark.parametrize("coding", ["contrasts", "indicators", "codes"])
def test_data_round_trips_through_csv(coding):
    X, y = [[0.1 + 0.2, "北", 1], [-2.5, "south", 2], [1e-9, "west", 3]], ["b", "a", "b"]
    original = {"X": X, "y": y, "features": ["x", "town", "n"], "target": "sold"}
    text = make_data_csv(make_data_from_rows(original, "classification", coding), "classification")
    table = fitscope.read_table(text.encode())
    assert table.names == ["x", "town", "n", "sold"]
    assert table.rows == [[*row, label] for row, label in zip(X, y, strict=True)]


def test_the_model_and_the_data_are_those_at_the_playhead():
    table = {
        "columns": [{"name": name, "type": "number"} for name in "ab"],
        "rows": [[i, i * i % 7] for i in range(12)],
    }
    options = {"id": "t", "features": ["a", "b"], "table": table}
    erased = [{"at": 2, "rows": [{"id": 0, "values": None}]}]
    scene, export_file = build_scene_and_exporter(
        "k-means", source=USER_TABLE_SOURCE, options=options, edits=erased
    )
    last = len(scene.timeline.at) - 1
    assert [row[:2] for row in parse_csv(export_file("data").text)[1:]] == [
        list(map(str, row)) for row in table["rows"]
    ]
    assert len(parse_csv(export_file("data", last).text)) == 1 + 11
    track = next(iter(scene.tracks.values()))
    start, end = (json.loads(export_file("fitted", tick).text)["centroids"] for tick in (0, last))
    assert start == track.states[0].centroids.tolist() != end == track.last.centroids.tolist()
    header, *rows = parse_csv(export_file("history", last).text)
    assert [float(row[header.index("loss")]) for row in rows] == track.get_series("loss").tolist()
    assert float(rows[-1][header.index("centroids[1][0]")]) == end[1][0]


def test_the_cluster_column_is_not_a_feature_of_the_editable_table():
    table = {
        "columns": [{"name": name, "type": "number"} for name in ("a", "cluster")],
        "rows": [[i, i * i % 7] for i in range(12)],
    }
    options = {"id": "t", "features": ["a", "cluster"], "table": table}
    scene, export_file = build_scene_and_exporter(
        "k-means", source=USER_TABLE_SOURCE, options=options, edits=[]
    )
    last = len(scene.timeline.at) - 1
    header, *rows = parse_csv(export_file("data", last).text)
    assert header == ["a", "cluster", "cluster_"]
    assert {row[2] for row in rows} == {"c1", "c2"}
    assert json.loads(export_file("table", last).text)["rows"] == table["rows"]


def test_the_editable_table_has_the_rows_that_the_controls_generate():
    _, export_file = build_scene_and_exporter(
        "regularization", controls={"correlation": -0.7, "w1": 1.5, "w2": -1}
    )
    rows = np.array(json.loads(export_file("table").text)["rows"])
    assert np.corrcoef(rows[:, :2].T)[0, 1] == pytest.approx(-0.7)
    assert np.linalg.lstsq(rows[:, :2], rows[:, 2])[0] == pytest.approx([1.5, -1])
