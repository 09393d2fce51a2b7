"""Every preset's exports reproduce its screen, at several playheads."""

import io

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import fitscope
from fitscope.datasets import load_dataset
from fitscope.lessons import SLUGS, find_lesson
from fitscope.scene.user_table import USER_TABLE_SOURCE
from tests.export.files import Exports, run_script
from tests.export.screen_checks import CHECKS, get_row_layers
from tests.lessons.scenes import build_preset_setup_and_scene

# scikit-learn warns where classes are separable, or its iteration limit is the page's.
pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore:Mind that for 0 < p < 1"
)

PRESETS = [(slug, preset, {}) for slug in SLUGS for preset in find_lesson(slug).presets]
# Views that no preset opens, and models moved by hand.
VARIANTS = [
    ("k-means", "stuck", {"controls": {"view": "seeding"}}),
    ("k-means", "stuck", {"controls": {"view": "elbow"}}),
    ("fisher-lda", "iris", {"controls": {"view": "climb"}}),
    ("fisher-lda", "rivals", {"source": "petals", "options": {}}),
    ("fisher-lda", "turn", {"edits": [{"at": 2, "moves": {"angle": (150, 0)}}]}),
    ("least-squares", "squares", {"edits": [{"at": 4, "moves": {"left": (1, 7)}}]}),
    ("perceptron", "order", {"edits": [{"at": 9, "rows": [{"id": -1, "values": {"y": 1}}]}]}),
]
# A preset that shows no model, and the error for its data if it shows none.
WITHOUT_MODEL = {
    ("norms", "ball"): "uses no data",
    ("norms", "shortcut"): "uses no data",
    ("precision-recall", "dip"): None,
}
PARAMETERS = ("coef", "intercept", "centroids", "means", "covariances", "variances", "k")
DISCLAIMERS = ("can differ", "other weights")


def get_parameters(model):
    return {name: np.ravel(model[name]) for name in PARAMETERS if name in model}


def assert_same_parameters(actual, expected, rel=1e-7):
    actual, expected = get_parameters(actual), get_parameters(expected)
    assert actual and actual.keys() <= expected.keys()
    for name, values in actual.items():
        assert values == approx(
            expected[name], rel=rel, abs=rel * np.abs(expected[name]).max(initial=1e-6)
        )


def encode_labels(predictions, model):
    """Classes by index, since a script may number them. Other predictions are unchanged."""
    classes = list(model.get("classes", ()))
    return [classes.index(label) for label in predictions] if classes else predictions


def check_output(exports, printed):
    for name, expected in exports.expected_output.items():
        if name.startswith(("held_out", "validation")) or name in printed:
            np.testing.assert_allclose(printed[name], expected, rtol=1e-5)


def check_fitscope_scripts(exports):
    variables, printed = run_script(exports.get_text("python"))
    assert get_parameters(printed).keys() == get_parameters(exports.fitted).keys()
    assert_same_parameters(printed, exports.fitted)
    check_output(exports, printed)
    features = exports.get_features(exports.rows)
    for fitted in (variables["fitted"], exports.run_curl()):
        assert_same_parameters(fitted, exports.fitted)
        predictions = fitscope.predict(fitted, features)["predictions"]
        expected = encode_labels(exports.predict().tolist(), exports.fitted)
        assert encode_labels(predictions, fitted) == approx(expected)


def check_history(exports):
    row, fitted = exports.last_history_row, exports.fitted
    for name in ("coef", "centroids", "means", "scale"):
        prefix = "pocket_coef" if name == "coef" and "pocket_mistakes" in row else name
        if values := [float(value) for key, value in row.items() if key.startswith(f"{prefix}[")]:
            assert values == approx(np.ravel(fitted[name]))
            return
    assert float(row["priors[0]"]) == fitted["priors"][0]


def check_sklearn_script(exports):
    """Return whether the script claims to reproduce the model on screen, as it then must."""
    script = exports.get_text("sklearn")
    variables, printed = run_script(script)
    assert get_parameters(printed) or "standardized_coef" in printed or "tables" in printed
    comments = " ".join(line[2:] for line in script.splitlines() if line.startswith("# "))
    if any(disclaimer in comments for disclaimer in DISCLAIMERS):
        return False
    check_output(exports, printed)
    expected = encode_labels(
        exports.predict(exports.get_subset("training")).tolist(), exports.fitted
    )
    classes = np.unique(variables["y"]) if "classes" in exports.fitted else ()
    predictions = encode_labels(variables["predictions"].tolist(), {"classes": classes})
    assert sorted(predictions) == approx(sorted(expected), abs=1e-6)  # the order may be shuffled
    if len(exports.fitted.get("classes", ())) > 2:  # scores are defined up to a common term
        printed.pop("coef", None), printed.pop("intercept", None)
    if get_parameters(printed):
        assert_same_parameters(printed, exports.fitted, rel=1e-4)
    return True


def precedes_model(setup, tick):
    """Whether `tick` is a stage before the first fit, or before the last centroid is drawn."""
    view = getattr(setup.controls, "view", None)
    return tick < 2 * setup.controls.k - 1 if view == "seeding" else view == "folds" and not tick


def check_without_model(exports, data_error):
    with pytest.raises(fitscope.InputError, match="No model"):
        exports.get_text("python")
    if data_error:
        with pytest.raises(fitscope.InputError, match=data_error):
            exports.get_text("data")
    else:
        layers = get_row_layers(exports, next(iter(exports.scene.panels)))
        drawn = np.vstack([layer.xy for layer in layers])
        assert sorted(exports.rows.iloc[:, 0]) == sorted(drawn[:, 0])


@pytest.mark.parametrize(("slug", "preset", "changes"), PRESETS + VARIANTS)
def test_exports_reproduce_the_screen(slug, preset, changes):
    setup, scene = build_preset_setup_and_scene(slug, preset, **changes)
    last = len(scene.timeline.at) - 1
    assert bool(scene.run_names) != ((slug, preset) in WITHOUT_MODEL)
    for tick in sorted({0, min(1, last), last // 2, last}):
        for run_name in scene.run_names or [None]:
            exports = Exports(slug, setup, scene, tick, run_name)
            if run_name is None or precedes_model(setup, tick):
                check_without_model(exports, WITHOUT_MODEL.get((slug, preset)))
                continue
            CHECKS[slug](exports)
            # Scripts are slow, so only the opening preset runs those of tick 0 and of other runs.
            is_opening = preset == next(iter(find_lesson(slug).presets)) and not changes
            is_default = run_name == scene.run_names[0]
            if (is_default and tick in (last // 2, last)) or (
                is_opening and tick == (0 if is_default else last // 2)
            ):
                check_history(exports)
                check_fitscope_scripts(exports)
                is_exact = check_sklearn_script(exports)
                assert is_exact or slug not in ("norms", "regularization", "precision-recall")


@pytest.fixture(scope="module")
def penguin_table():
    """Every third penguin, with text columns and scales from tens to thousands."""
    names = ["bill_length_mm", "flipper_length_mm", "bill_depth_mm", "body_mass_g"]
    spec = {"dataset": "penguins", "features": [*names, "island", "sex"]}
    rows = load_dataset(spec, "classification", 0)
    frame = pd.DataFrame(rows["X"], columns=rows["features"]).assign(species=rows["y"])
    text = io.StringIO()
    frame[::3].to_csv(text, index=False)
    table = fitscope.read_table(text.getvalue().encode()).to_json()
    return {"columns": table["columns"], "rows": table["rows"]}


USER_TABLE_CASES = [
    *((slug, {}) for slug in SLUGS if slug not in ("norms", "gaussian-discriminant")),
    ("norms", {"view": "scaling", "k": 5}),
    ("gaussian-discriminant", {"covariance": "shared"}),
    ("gaussian-discriminant", {"covariance": "per_class"}),
    ("naive-bayes", {"alpha": 0}),
    ("least-squares", {"view": "outlier"}),
]


@pytest.mark.parametrize(("slug", "controls"), USER_TABLE_CASES)
def test_scripts_run_on_a_user_table(slug, controls, penguin_table):
    names = [column["name"] for column in penguin_table["columns"]]
    target = {"regression": "body_mass_g", "classification": "species"}.get(find_lesson(slug).task)
    options = {"id": "t", "table": penguin_table, "target": target}
    options["features"] = [name for name in names if name != target]
    setup, scene = build_preset_setup_and_scene(
        slug, None, controls, source=USER_TABLE_SOURCE, options=options, edits=[]
    )
    assert scene.run_names
    last = len(scene.timeline.at) - 1
    for run_name in scene.run_names:
        exports = Exports(slug, setup, scene, 0 if slug == "overfitting" else last, run_name)
        # The outlier has the mean of each 0/1 column, which is no category.
        assert "island" in exports.rows or controls == {"view": "outlier"}
        check_fitscope_scripts(exports)
        is_exact = check_sklearn_script(exports)
        assert is_exact or slug != "gaussian-discriminant"
