"""Adding, moving or erasing a row leaves every seeded draw as it was for the other rows."""

import numpy as np
import pytest
from pytest import approx

from fitscope.scene import Handle, Line, Points
from fitscope.text import format_value
from tests.lessons.scenes import (
    build_preset_scene,
    find_layers,
    get_displayed_metrics,
    get_last_frame,
)

ADDED_ROW = {"id": -1, "values": {"0": 0.5, "1": 0.5}}
ROW_CHANGES = [[ADDED_ROW], [{"id": 3, "values": {"0": 1.0}}], [{"id": 0, "values": None}]]
RANDOM_INITS = ["random", "kmeans++", "farthest", "random_partition"]


def get_start_centroids(scene):
    return np.array([handle.xy for handle in find_layers(scene, scene.frame(0), "data", Handle)])


def get_clusters_by_id(scene):
    points = find_layers(scene, scene.frame(0), "data", Points)[0]
    return dict(zip(points.ids.tolist(), points.groups.tolist(), strict=True))


def test_a_local_minimum_persists_when_a_row_is_added():
    frame = get_last_frame(build_preset_scene("k-means", "stuck", rows=[ADDED_ROW]))
    assert get_displayed_metrics(frame)["SSE"] == approx(453, rel=0.05)


@pytest.mark.parametrize("init", RANDOM_INITS)
@pytest.mark.parametrize(
    "controls",
    [{}, {"algorithm": "macqueen"}, {"algorithm": "hartigan_wong"}, {"view": "race"}],
)
def test_k_means_keeps_its_start(init, controls):
    controls, options = controls | {"init": init}, {"n": 30}
    before = build_preset_scene("k-means", "stuck", controls, options=options)
    for rows in ROW_CHANGES:
        after = build_preset_scene("k-means", "stuck", controls, options=options, rows=rows)
        # A random partition's centroids are means, which follow their members.
        tolerance = 1.5 if init == "random_partition" else 1e-12
        assert get_start_centroids(after) == approx(get_start_centroids(before), abs=tolerance)
        old, new = get_clusters_by_id(before), get_clusters_by_id(after)
        assert all(new[row_id] == old[row_id] for row_id in old.keys() - {rows[0]["id"]})
        assert str(after.frame(0).label) == str(before.frame(0).label)


def test_erasing_the_row_under_a_centroid_keeps_the_centroid():
    before = build_preset_scene("k-means", "stuck")
    picks = [pick.row for pick in before.tracks["run"].models[0].iterate_seed_picks()]
    after = build_preset_scene(
        "k-means", "stuck", rows=[{"id": row, "values": None} for row in picks]
    )
    assert (get_start_centroids(after) == get_start_centroids(before)).all()
    assert "keeps its random start" in format_value(after.frame(0).say)


def test_added_rows_allow_more_clusters_than_the_source_has_rows():
    rows = [{"id": -k, "values": {"0": 2.0 + k, "1": 1.0}} for k in (1, 2, 3)]
    starts = [
        get_start_centroids(
            build_preset_scene(
                "k-means", "hartigan", {"init": "random", "k": 6}, rows=rows[:count], edits=[]
            )
        )
        for count in (2, 3)
    ]
    assert len(starts[0]) == 6 and (starts[0] == starts[1]).all()


@pytest.mark.parametrize("view", ["seeding", "seeds", "elbow"])
def test_the_other_k_means_views_keep_their_starts(view):
    before, after = (
        build_preset_scene("k-means", "stuck", {"view": view}, rows=rows)
        for rows in ([], [ADDED_ROW])
    )
    tick = {"seeding": 10, "seeds": 7, "elbow": 4}[view]
    for name in before.run_names:
        old, new = (scene.get_snapshot(tick, name).track.states[0] for scene in (before, after))
        assert new.centroids == approx(old.centroids)


def test_the_elbow_moves_when_added_rows_form_a_cluster():
    rows = [{"id": -k, "values": {"0": 60 + k / 10, "1": 60}} for k in range(1, 11)]
    scene = build_preset_scene("k-means", "stuck", {"view": "elbow"}, rows=rows)
    assert sorted(scene.get_snapshot(5, "run").state.sizes.tolist()) == [10, 30, 30, 30, 30, 30]


def test_shuffled_perceptrons_are_unchanged_by_erasing_a_row_that_is_never_a_mistake():
    before = build_preset_scene("perceptron", "order")
    data = before.tracks["run"].models[0].data
    updated_rows = {state.row for track in before.tracks.values() for state in track.states}
    idle_row = min(set(range(data.n)) - updated_rows)
    after = build_preset_scene("perceptron", "order", rows=[{"id": idle_row, "values": None}])
    for name, track in before.tracks.items():
        assert after.tracks[name].get_series("weights") == approx(track.get_series("weights"))


def test_a_shuffled_perceptron_keeps_its_order_and_its_row_numbers_with_an_added_row():
    before = build_preset_scene("perceptron", "mistakes", {"order": "shuffled"})
    rows = [{"id": -1, "values": {"0": 0.1, "1": 1.5, "y": 1}}]
    after = build_preset_scene("perceptron", "mistakes", {"order": "shuffled"}, rows=rows)
    old, new = (scene.tracks["run"].models[0].X[:, :2].tolist() for scene in (before, after))
    assert [row for row in new if row != [0.1, 1.5]] == old
    listed_xy = find_layers(after, after.frame(0), "data", Points)[0].xy
    for tick in range(len(after.timeline.at) - 1):
        frame = after.frame(tick)
        assert frame.formula.values["x"][:2] == approx(listed_xy[frame.say[0].values["row"] - 1])
        weights = frame.formula.values
        assert np.abs(weights["there"] - weights["here"]) == approx(np.abs(weights["x"]))


def get_ids_by_color(scene, tick, color):
    layers = find_layers(scene, scene.frame(tick), "fit", Points)
    return {row_id for layer in layers if layer.color == color for row_id in layer.ids.tolist()}


@pytest.mark.parametrize(
    "change", [{"id": -1, "values": {"0": 0, "y": 0}}, {"id": 5, "values": None}]
)
def test_a_row_change_preserves_the_folds_and_the_learning_curve_order(change):
    before, after = (
        build_preset_scene("overfitting", "k-fold", rows=rows) for rows in ([], [change])
    )
    for tick in range(1, 6):
        old, new = (get_ids_by_color(scene, tick, 2) for scene in (before, after))
        assert old ^ new <= {change["id"]}
    before, after = (
        build_preset_scene("overfitting", "more-data", rows=rows) for rows in ([], [change])
    )
    old, new = (get_ids_by_color(scene, 3, 0) - {change["id"]} for scene in (before, after))
    assert old <= new or new <= old


@pytest.mark.parametrize(("source", "row"), [("sine", {"0": 0, "y": 0}), ("faithful", {})])
def test_adding_a_row_preserves_the_resampled_noise(source, row):
    offsets = []
    for rows in ([], [{"id": -1, "values": row}]):
        scene = build_preset_scene(
            "overfitting", "bias-variance", source=source, options={}, rows=rows
        )
        fits, mean_fit = find_layers(scene, scene.frame(0), "fit", Line)[-2:]
        offsets.append(np.nan_to_num(fits.xy[:, 1] - np.interp(fits.xy[:, 0], *mean_fit.xy.T)))
    assert np.corrcoef(*offsets)[0, 1] > 0.95


@pytest.mark.parametrize("algorithm", ["macqueen", "hartigan_wong"])
def test_transfers_begin_from_the_source_partition(algorithm):
    controls = {"algorithm": algorithm, "init": "random_partition"}
    runs = []
    for rows in ([], [ADDED_ROW]):
        scene = build_preset_scene("k-means", "stuck", controls, rows=rows)
        states = [state for state in scene.tracks["run"].states if state.step]
        runs.append([(state.phase, state.point, state.target) for state in states[:60]])
        assert all(format_value(scene.frame(tick).say) for tick in range(len(scene.timeline.at)))
        assert scene.tracks["run"].last.is_centered
    assert runs[0] == runs[1]
