"""k nearest neighbors under a sweep of p, of k, or of the feature scaling."""

import numpy as np

from fitscope.numerics.scaling import Scaling
from fitscope.plots.curve_panel import Curve, CurvePanel
from fitscope.scene import (
    Axis,
    LegendEntry,
    Line,
    Metric,
    Narration,
    Plot,
    Scene,
    Setup,
    Snapshot,
    compute_axis_range,
    make_sweep_timeline,
    remembered,
    stack_xy,
)
from fitscope.text import Message

from .knn_scene import KnnView, Vote
from .neighbors import MAX_SCORED_ROWS, NeighborSearch, encode_order
from .settings import (
    MAX_K,
    ORDERS,
    Settings,
    get_order_name,
    make_order_axis,
    make_order_timeline,
    messages,
)

MAX_DISTANCE_CURVES = 8
CURVE_MARGIN = (
    0.4  # a row has a curve if, at some p, it is within this fraction of the k-th distance
)
SCALING_STEP_COUNT = 12  # from the data's units to standard units


def make_order_scene(setup: Setup[Settings]) -> Scene:
    k = setup.controls.k
    view = KnnView(setup, k, setup.controls.standardize)
    searches = [NeighborSearch(view.sample, k, p, view.scaling) for p in ORDERS]
    distances = np.array([search.compute_distances(view.query) for search in searches])
    # Only the rows near the k-th distance can enter or leave the vote as p changes.
    kth_distances = np.partition(distances, k - 1, axis=1)[:, [k - 1]]
    gaps = np.abs(distances - kth_distances)
    rows = np.argsort(gaps.min(axis=0), kind="stable")[:MAX_DISTANCE_CURVES]
    rows = rows[(gaps[:, rows] <= CURVE_MARGIN * kth_distances).any(axis=0)]
    x, labels = np.arange(len(ORDERS)), view.data.labels.tolist()
    curves = [
        Curve(Line(stack_xy(x, distances[:, i]), labels[i], width=2), _get_tick) for i in rows
    ]

    def narrate(vote: Vote) -> Narration:
        p = vote.search.p
        return view.narrate_vote(vote, [Metric("p", p, messages("distance"), get_order_name(p))])

    y = Axis(messages("distance"), compute_axis_range(distances[:, rows]))
    plot = Plot(messages("titles.rivals"), make_order_axis(), y, tap=("timeline", None))
    return view.make_scene(
        CurvePanel(plot, curves),
        make_order_timeline().map_cursor(lambda tick: Vote(view, tick, searches[tick], k)),
        narrate,
        lambda vote: Snapshot(view.train_model(p=encode_order(vote.search.p))),
    )


def make_votes_scene(setup: Setup[Settings]) -> Scene:
    """Sweeps odd k only, so that two classes cannot tie."""
    ks = range(1, max(min(MAX_K + 1, setup.data.n), 2), 2)
    view = KnnView(setup, min(setup.controls.k, ks[-1]), setup.controls.standardize)
    view.notes += _make_scoring_notes(view)
    search = NeighborSearch(view.sample, ks[-1], view.p, view.scaling)
    errors = remembered(search.cache_key, lambda: search.compute_error_percents(ks))

    def narrate(vote: Vote) -> Narration:
        training = _make_percent_metric("training_error", errors[vote.tick, 0], "seen")
        left_out = _make_percent_metric("leave_one_out_error", errors[vote.tick, 1], "unseen")
        say = messages("say.errors", k=vote.k, seen=training.text, unseen=left_out.text)
        return view.narrate_vote(vote, [training, left_out], say)

    legend = [
        LegendEntry(messages("seen"), "muted", "dash"),
        LegendEntry(messages("unseen"), "accent", "line"),
    ]
    x, y = (
        Axis("k", compute_axis_range(0, ks[-1], pad=0.04)),
        Axis(messages("wrong"), compute_axis_range(0, 10, errors)),
    )
    plot = Plot(messages("titles.errors"), x, y, legend=legend, tap=("timeline", None))
    lines = (
        Line(stack_xy(ks, errors[:, 0]), "muted", dash=True),
        Line(stack_xy(ks, errors[:, 1]), "accent"),
    )
    timeline = make_sweep_timeline(ks, 1.5, lambda tick: messages("count", k=ks[tick]), at=ks)
    return view.make_scene(
        CurvePanel(plot, [Curve(line, _get_tick) for line in lines]),
        timeline.map_cursor(lambda tick: Vote(view, tick, search, ks[tick])),
        narrate,
        lambda vote: Snapshot(view.train_model(k=vote.k)),
    )


def make_scaling_scene(setup: Setup[Settings]) -> Scene:
    """Divides each feature by its standard deviation raised to a power from 0 to 1."""
    k, powers = setup.controls.k, np.linspace(0, 1, SCALING_STEP_COUNT + 1)
    view = KnnView(setup, k, True)
    view.notes = [messages("scaling.note"), *view.notes[1:], *_make_scoring_notes(view)]
    scalings = [Scaling(view.scaling.center, view.scaling.scale**power) for power in powers]
    searches = [NeighborSearch(view.sample, k, view.p, scaling) for scaling in scalings]
    accuracies = remembered(
        searches[-1].cache_key,
        lambda: np.array([100 - search.compute_error_percents([k])[0, 1] for search in searches]),
    )
    metrics = [_make_percent_metric("accuracy", value, "accuracy") for value in accuracies]

    def get_label(tick: int) -> Message:
        key = {0: "raw", SCALING_STEP_COUNT: "standard"}.get(tick, "between")
        return messages(f"scaling.{key}", percent=round(100 * powers[tick]))

    def narrate(vote: Vote) -> Narration:
        x_scale, y_scale = vote.search.scaling.scale[:2]
        say = messages(
            "scaling.say",
            x=setup.get_column_label(0),
            y=setup.get_column_label(1),
            across=x_scale,
            up=y_scale,
        )
        return view.narrate_vote(vote, [metrics[vote.tick]], say)

    def make_snapshot(vote: Vote) -> Snapshot:
        if vote.tick in (0, SCALING_STEP_COUNT):
            return Snapshot(view.train_model(standardize=vote.tick > 0))
        return Snapshot(view.track, override=view.track.last.replace(scaling=vote.search.scaling))

    end_labels = [(0.0, messages("scaling.raw")), (1.0, messages("scaling.standard"))]
    x = Axis(messages("scaling.axis"), (-0.2, 1.25), ticks=end_labels)
    y = Axis(messages("right"), compute_axis_range(60, 100, accuracies))
    line = Line(stack_xy(powers, accuracies), "accent")
    curve = Curve(line, _get_tick, lambda vote: metrics[vote.tick].text)
    timeline = make_sweep_timeline(powers, 1.5, get_label)
    return view.make_scene(
        CurvePanel(Plot(messages("titles.accuracy"), x, y, tap=("timeline", None)), [curve]),
        timeline.map_cursor(lambda tick: Vote(view, tick, searches[tick], k)),
        narrate,
        make_snapshot,
    )


def _get_tick(vote: Vote) -> int:
    return vote.tick


def _make_scoring_notes(view: KnnView) -> list[Message]:
    is_sampled = view.data.n > MAX_SCORED_ROWS
    return [messages("scored_sample", count=MAX_SCORED_ROWS)] if is_sampled else []


def _make_percent_metric(name: str, percent: float, label_key: str) -> Metric:
    text = messages("percent", value=round(float(percent), 1))
    return Metric(f"{name}_percent", float(percent), messages(label_key), text)
