"""The k-means lesson: its preset answers, layers, metrics and narration."""

import numpy as np
import pytest

from fitscope.datasets import load_dataset
from fitscope.lessons import find_lesson
from fitscope.scene import Field, Handle, Line, Points
from fitscope.text import format_number, format_value, get_entry
from tests.lessons.scenes import (
    build_preset_scene,
    build_scene_on_data,
    find_layers,
    get_displayed_metrics,
    get_last_frame,
)

SLUG = "k-means"


def list_frames(scene):
    return [scene.frame(tick) for tick in range(len(scene.timeline.at))]


def render_narration(frame):
    return format_value(frame.say)


def is_quoted_in_answer(preset, *numbers):
    answer = get_entry(f"{SLUG}.presets.{preset}.answer")
    return all(format_number(value, 3) in answer for value in numbers)


def load_source(source):
    rows = load_dataset(find_lesson(SLUG).sources[source].data, "clustering", 0)
    return np.asarray(rows["X"]), np.asarray(rows["y"])


def compute_sse(X, labels):
    return sum(np.square(X[labels == j] - X[labels == j].mean(0)).sum() for j in set(labels))


def test_no_step_raises_sse_on_old_faithful():
    scene = build_preset_scene(SLUG, "faithful")
    run = scene.tracks["run"]
    losses = run.get_series("loss")
    assert (np.diff(losses) <= 1e-9).all() and is_quoted_in_answer(
        "faithful", losses[0], losses[-1]
    )
    assert run.last.passes == 7
    assert run.last.sizes[run.last.centroids[:, 0].argsort()].tolist() == [98, 174]
    x_std, y_std = load_source("faithful")[0].std(axis=0)
    plot = scene.panels["data"]
    assert plot.equal and plot.aspect == pytest.approx(y_std / x_std, rel=0.011)
    assert "standard deviations" in str(scene.notes[0])


def test_each_parabola_is_the_cluster_sse_along_the_line_to_its_mean():
    scene = build_preset_scene(SLUG, "faithful")
    state, frame = scene.tracks["run"].states[3], scene.frame(3)
    for j, parabola in enumerate(find_layers(scene, frame, "why", Line)):
        Z = state.points.Z[state.labels == j]
        offset, sse = find_layers(scene, frame, "why", Points)[j].xy[0]
        positions = Z.mean(0) + np.outer(parabola.xy[:, 0] / offset, state.centers[j] - Z.mean(0))
        assert parabola.xy[:, 1] == pytest.approx(
            np.square(Z - positions[:, None]).sum(axis=(1, 2))
        )
        assert sse == pytest.approx(np.square(Z - state.centers[j]).sum())
        assert parabola.xy[parabola.xy[:, 1].argmin(), 0] == pytest.approx(0)


def test_the_regions_agree_with_each_assignment():
    scene = build_preset_scene(SLUG, "faithful")
    for frame in list_frames(scene)[1::2]:
        points = find_layers(scene, frame, "data", Points)[0]
        scores = [
            score.coef[0] + (points.xy - score.center) / score.scale @ score.coef[1:]
            for score in find_layers(scene, frame, "data", Field)[0].scores
        ]
        assert (np.argmax(scores, axis=0) == points.groups).all()


def test_dragging_a_centroid_escapes_a_local_minimum():
    last = build_preset_scene(SLUG, "stuck").tracks["run"].last
    X, blob = load_source("five_blobs")
    blobs_by_cluster = [set(blob[last.labels == j]) for j in range(5)]
    assert sorted(map(len, blobs_by_cluster)) == [1, 1, 1, 1, 2]
    redundant_cluster = next(
        j for j in range(5) if blobs_by_cluster.count(blobs_by_cluster[j]) == 2
    )
    for merged_blob in max(blobs_by_cluster, key=len):
        edit = {
            "at": last.step,
            "moves": {str(redundant_cluster): X[blob == merged_blob].mean(0).tolist()},
        }
        edited_state = build_preset_scene(SLUG, "stuck", edits=[edit]).tracks["run"].last
        assert is_quoted_in_answer("stuck", last.loss, edited_state.loss) and edited_state.loss < 64


def test_hartigan_wong_improves_on_where_lloyd_stopped():
    lloyd = build_preset_scene(SLUG, "hartigan", edits=[]).tracks["run"]
    assert (lloyd.last.step, lloyd.last.loss, lloyd.outcome.status) == (3, 26.5, "converged")
    scene = build_preset_scene(SLUG, "hartigan")
    assert is_quoted_in_answer(
        "hartigan", 26.5, get_displayed_metrics(get_last_frame(scene))["SSE"]
    )
    transfer = scene.frame(4)
    assert render_narration(transfer).startswith("Point 1 moves from cluster 1 to 2")
    slot_values = [transfer.formula.values[name] for name in ("a", "old", "b", "new", "value")]
    assert slot_values == pytest.approx([2, 6.25, 3, 8, 6.5])
    assert [row[3] for row in transfer.layers["why"][0].rows] == pytest.approx([12.5, 6])
    table = [[cell.value for cell in row[2:4]] for row in scene.frame(1).working.rows]
    assert table == [[0, 4], [4, 0], [5, 1], [29, 25], [25, 29]]


def test_kmeans_plus_plus_reaches_the_minimum_sse_more_often():
    scene = build_preset_scene(SLUG, "seeds")
    shares = {
        name: str(share) for name, share in get_displayed_metrics(get_last_frame(scene)).items()
    }
    assert shares == {"Random": "11 of 30", "k-means++": "25 of 30"}
    metrics = {metric.name: metric.value for metric in get_last_frame(scene).metrics}
    assert metrics == {"random_hits": 11, "plus_hits": 25}
    assert scene.tracks["kmeans++"].last.loss == pytest.approx(
        compute_sse(*load_source("five_blobs"))
    )


def test_splitting_both_rings_has_lower_sse_than_the_true_labels():
    last = build_preset_scene(SLUG, "rings").tracks["run"].last
    X, ring = load_source("rings")
    for j in (0, 1):
        assert 0.3 < last.labels[ring == j].mean() < 0.7
        assert np.linalg.norm(X[ring == j].mean(0)) < 0.15
    assert last.loss < compute_sse(X, ring)


def test_all_algorithms_split_the_widest_blob_from_the_same_start():
    scene = build_preset_scene(SLUG, "unequal")
    X, true_labels = load_source("unequal")
    assert np.bincount(true_labels).tolist() == [30, 30, 120]
    table = get_last_frame(scene).layers["score"][0]
    for run, row in zip(scene.tracks.values(), table.rows, strict=True):
        last = run.last
        assert (run.states[0].centers == scene.tracks["lloyd"].states[0].centers).all()
        assert last.sizes.min() > 40 and last.sizes.max() < 100
        assert row[1:5] == [last.loss, last.passes, last.distances, last.sizes.tolist()]
        assert last.loss == pytest.approx(compute_sse(X, last.labels)) and last.loss < compute_sse(
            X, true_labels
        )


@pytest.mark.parametrize(
    ("algorithm", "init"),
    [("lloyd", "random"), ("macqueen", "first_k"), ("hartigan_wong", "random_partition")],
)
def test_each_algorithm_defaults_to_its_textbook_init(algorithm, init):
    scene = build_preset_scene(SLUG, "stuck", {"algorithm": algorithm})
    assert scene.tracks["run"].models[0].params.init == init
    assert all(render_narration(frame) for frame in list_frames(scene))
    assert render_narration(get_last_frame(scene)).startswith("Converged")


def test_macqueen_formula_is_consistent_and_each_phase_is_narrated():
    scene = build_preset_scene(SLUG, "faithful", {"algorithm": "macqueen", "k": 4}, edits=[])
    say_keys = {frame.say[0].key.split(".")[-1] for frame in list_frames(scene)}
    assert {"join", "transfer", "stay"} <= say_keys
    for values in (frame.formula.values for frame in list_frames(scene)):
        if "gap" in values:
            assert values["old"] + values["gap"] / values["n"] == pytest.approx(values["new"])


@pytest.mark.parametrize("algorithm", ["lloyd", "macqueen", "hartigan_wong"])
def test_refilling_an_empty_cluster_is_narrated(algorithm):
    edits = [{"at": 0, "moves": {"1": (90, 90)}}]
    scene = build_preset_scene(SLUG, "hartigan", {"algorithm": algorithm}, edits=edits)
    assert any(
        "Cluster 2 is empty, so it takes point" in render_narration(frame)
        for frame in list_frames(scene)
    )


def test_rows_changed_after_the_run_has_ended_are_drawn_with_their_labels():
    edits = [{"at": 500, "rows": [{"id": -1, "values": {"0": 3, "1": 60}}]}]
    scene = build_preset_scene(SLUG, "faithful", edits=edits)
    point_layers = [find_layers(scene, frame, "data", Points)[0] for frame in list_frames(scene)]
    assert all(len(points.xy) == len(points.groups) for points in point_layers)
    assert (len(point_layers[0].xy), len(point_layers[-1].xy)) == (272, 273)


def test_with_more_features_no_regions_are_drawn():
    X = np.random.RandomState(0).randn(30, 4)
    scene = build_scene_on_data(SLUG, {"X": X})
    assert not find_layers(scene, scene.frame(1), "data", Field)
    assert [h.name for h in find_layers(scene, scene.frame(1), "data", Handle)] == ["0", "1"]
    assert "all 4 features" in format_value(list(scene.notes))


def test_seeding_point_areas_are_proportional_to_squared_distances():
    scene = build_preset_scene(SLUG, "stuck", {"view": "seeding"})
    points, *centroids = find_layers(scene, scene.frame(4), "data", Points)
    d2 = np.min([np.square(points.xy - c.xy[0]).sum(axis=1) for c in centroids], axis=0)
    visible = points.size > 1.2
    assert points.size[visible] ** 2 / points.size.max() ** 2 == pytest.approx(
        d2[visible] / d2.max()
    )
    third = find_layers(scene, scene.frame(5), "data", Points)[3].xy[0]
    picked_d2 = d2[(points.xy == third).all(axis=1)][0]
    assert scene.frame(5).formula.values["chance"] == pytest.approx(picked_d2 / d2.sum())


def test_the_elbow_of_five_blobs_is_at_five():
    scene = build_preset_scene(SLUG, "stuck", {"view": "elbow"})
    sse = np.array([get_displayed_metrics(frame)["SSE"] for frame in list_frames(scene)])
    assert (np.diff(sse) < 0).all() and (sse[:-1] / sse[1:]).argmax() + 2 == 5


@pytest.mark.parametrize("view", ["run", "race", "seeding", "seeds", "elbow"])
def test_each_view_of_a_few_rows_ends_with_their_distances(view):
    frame = get_last_frame(build_preset_scene(SLUG, "hartigan", {"view": view}, edits=[]))
    assert len(frame.working.rows) == 5
    assert "‖x − c₂‖²" in frame.working.header


def test_a_run_that_changes_algorithm_names_both():
    names = build_preset_scene(SLUG, "hartigan").elements["algorithm"].values.values()
    assert [str(name) for name in names] == ["Lloyd", "Hartigan-Wong"]
