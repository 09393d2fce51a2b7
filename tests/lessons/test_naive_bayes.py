"""The claims and layers of the lesson on naive Bayes."""

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.naive_bayes import GaussianNB

from fitscope.deadline import Deadline
from fitscope.lessons import find_lesson
from fitscope.scene import Cell, Ellipse, Field, Line, RowChange
from fitscope.scene.build import build_scene
from tests.lessons.fields import compute_field_scores
from tests.lessons.scenes import (
    build_preset_scene,
    build_scene_on_data,
    find_layers,
    get_displayed_metrics,
    get_last_frame,
)
from tests.published import load_case, load_features_and_target, needs_reference

SLUG = "naive-bayes"


def parse_cell(cell):
    value = cell.value if isinstance(cell, Cell) else cell
    return float(str(value).replace("−", "-").removesuffix("%"))


def get_product_table(scene):
    """A row for each class: prior, factors, product, and the posterior in per cent."""
    (table,) = get_last_frame(scene).layers["product"]
    if "data" in scene.panels:
        return np.array([[parse_cell(cell) for cell in row[1:]] for row in table.rows]).T
    return np.array([[parse_cell(cell) for cell in row[1:]] for row in table.rows[1:]])


def get_training_rows(scene):
    data = scene.tracks["naive_bayes"].models[-1].data
    return data.X, data.labels


def test_chinstrap_wins_by_having_no_small_factor():
    scene = build_preset_scene(SLUG, "product")
    table, reference = (
        get_product_table(scene),
        GaussianNB(var_smoothing=0).fit(*get_training_rows(scene)),
    )
    assert table[:, 1:3] == pytest.approx(
        norm.pdf([45, 197], reference.theta_, reference.var_**0.5), rel=1e-3
    )
    assert table[:, -1] == pytest.approx(100 * reference.predict_proba([[45, 197]])[0], abs=0.05)
    assert table[:, :2].argmax(0).tolist() == [0, 2] and table[2, 2] < table[1, 2] / 100
    assert table[:, :3].min(1).argmax() == 1 and round(table[1, -1]) == 81


def test_the_field_and_the_margins_are_the_model_a_factor_at_a_time():
    scene = build_preset_scene(SLUG, "product")
    X, y = get_training_rows(scene)
    for tick, column_count in ((2, 1), (3, 2)):
        reference = GaussianNB(var_smoothing=0).fit(X[:, :column_count], y)
        (field,) = find_layers(scene, scene.frame(tick), "data", Field)
        assert compute_field_scores(field, X) == pytest.approx(
            reference.predict_joint_log_proba(X[:, :column_count])
        )
    heights, x = find_layers(scene, scene.frame(0), "side", Line)[-1].xy.T
    assert heights == pytest.approx(norm.pdf(x, X[y == 2, 1].mean(), X[y == 2, 1].std()))


def test_correlated_features_break_the_assumption():
    scene = build_preset_scene(SLUG, "correlated")
    metrics = get_displayed_metrics(get_last_frame(scene))
    assert [
        round(parse_cell(metrics[name])) for name in ("Training accuracy", "Full covariance")
    ] == [
        85,
        99,
    ]
    assert metrics["Within classes"] == "0.9"
    X, _ = get_training_rows(scene)
    field = find_layers(scene, get_last_frame(scene), "data", Field)[0]
    assert np.mean(compute_field_scores(field, X).argmax(1) == (X[:, 0] > 0)) > 0.95


def test_independent_given_the_class_is_not_independent():
    scene = build_preset_scene(SLUG, "independent")
    metrics, (X, _) = get_displayed_metrics(get_last_frame(scene)), get_training_rows(scene)
    assert parse_cell(metrics["Correlation overall"]) == np.corrcoef(X.T)[0, 1].round(2) == 0.78
    assert metrics["Within classes"] == "0.08"
    axes = find_layers(scene, get_last_frame(scene), "data", Ellipse)[-1].axes
    assert axes.T @ axes == pytest.approx(4 * np.cov(X.T, bias=True))


def test_one_zero_count_zeroes_the_bike_posterior_until_it_is_smoothed():
    unsmoothed = build_preset_scene(SLUG, "zero")
    bike, bus = get_product_table(unsmoothed)
    assert "0/8" in str(unsmoothed.frame(2).say)
    assert bike[[1, -2, -1]].tolist() == [0, 0, 0] and (bike[2:4] > 5 * bus[2:4]).all()
    bike, bus = get_product_table(build_preset_scene(SLUG, "smoothed"))
    assert round(bike[1], 3) == 0.091 < bus[1] and round(bike[-1]) == 74


def test_the_island_factor_changes_the_prediction():
    scene = build_preset_scene(SLUG, "mixed")
    table = get_product_table(scene)
    assert table[:, :5].cumprod(1).argmax(0).tolist()[2:] == [1, 1, 0]
    assert round(table[0, -1]) == 68
    torgersen = scene.panels["counts"].layers[0].rows[-1]
    assert [str(cell.value) for cell in torgersen[1:]] == ["Torgersen", "47/146", "0/68", "0/119"]


def test_picked_categories_change_the_query_until_another_row_is_chosen():
    sun = build_preset_scene(SLUG, "zero").panels["counts"].layers[0].rows[2][1]
    assert get_product_table(build_preset_scene(SLUG, "zero", sun.sets))[:, 1] == pytest.approx(
        [5 / 8, 1 / 6], rel=1e-3
    )
    assert get_product_table(build_preset_scene(SLUG, "zero", sun.sets | {"row": 4}))[0, 1] == 0


def test_a_query_with_zero_likelihood_in_every_class_falls_back_on_the_priors():
    data = {"X": [["a", "c"], ["a", "c"], ["b", "d"]], "y": [0, 0, 1], "features": ["p", "q"]}
    scene = build_scene_on_data(SLUG, data, alpha=0, picks={"q": "d"})
    assert "priors are used" in str(get_last_frame(scene).say)
    assert get_product_table(scene)[:, -1].tolist() == [66.7, 33.3]


def test_thousands_of_features_combine_into_one_factor_without_underflow():
    X, y = np.random.RandomState(0).randn(12, 2000), np.arange(12) % 2
    scene = build_scene_on_data(SLUG, {"X": X, "y": y}, view="features")
    assert len(scene.timeline.at) == 11
    mantissa, exponent = get_last_frame(scene).working.rows[0][2].split("e")
    expected = GaussianNB(var_smoothing=0).fit(X, y).predict_joint_log_proba(X[:1])[0, 0]
    assert np.log10(parse_cell(mantissa)) + parse_cell(exponent) == pytest.approx(
        expected / np.log(10), abs=0.01
    )


@needs_reference
def test_the_first_watermelon_gives_the_books_product():
    book = load_case("watermelon_mixed_nb")
    X, y = load_features_and_target(book)
    scene = build_scene_on_data(
        SLUG, {"X": X, "y": y, "features": book["features"]}, alpha=0, unbiased=True
    )
    table, published = get_product_table(scene), book["published"]
    assert table[:, 1:7] == pytest.approx(np.array(published["query_conditionals"]), abs=5e-5)
    assert (abs(table[:, -2] - published["joint"]) <= book["tolerance"]["joint"]).all()
    assert [parse_cell(cell) for cell in get_last_frame(scene).working.rows[0][2:4]] == table[
        :, -2
    ].tolist()
    assert published["prediction"] in str(get_last_frame(scene).say)


def test_an_overlay_that_timed_out_is_not_cached():
    lesson = find_lesson("naive-bayes")
    state = lesson.make_preset_state("correlated")
    changes = {"rows": [RowChange(id=0, values={"0": 0.123})]}
    state = state.model_copy(update=changes | {"controls": state.controls | {"overlay": "full"}})
    with Deadline(0):
        timed_out = build_scene(lesson, state)
    complete = build_scene(lesson, state)
    accuracies = [get_displayed_metrics(get_last_frame(scene)) for scene in (timed_out, complete)]
    assert accuracies[0]["Full covariance"] != accuracies[1]["Full covariance"]
