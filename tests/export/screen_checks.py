"""For each lesson, the numbers on screen recomputed from the exported rows and model alone."""

import numpy as np
import pandas as pd
from pytest import approx

import fitscope
from fitscope.scene import Bars, Ellipse, Handle, Line, Points, Rule, Table
from tests.lessons.scenes import find_layers, get_displayed_metrics


def get_layers(exports, panel, kind):
    return find_layers(exports.scene, exports.frame, panel, kind)


def parse_percent(text):
    return approx(float(str(text).rstrip("%")) / 100, abs=0.00051)


def sort_rows(xy):
    return np.array(sorted(map(tuple, np.asarray(xy, dtype=float).tolist())))


def assert_same_points(actual, expected):
    np.testing.assert_allclose(sort_rows(actual), sort_rows(expected), rtol=1e-12)


def get_row_layers(exports, panel):
    return [layer for layer in get_layers(exports, panel, Points) if layer.ids is not None]


def check_drawn_rows(exports, panel, columns=(0, 1)):
    """The panel's points are the exported rows. `columns` are indices into the file, or "y"."""
    layers = get_row_layers(exports, panel)
    exported = [exports.get_targets() if j == "y" else exports.rows.iloc[:, j] for j in columns]
    assert_same_points(np.vstack([layer.xy for layer in layers]), np.column_stack(exported))


def predict_query(exports, panel):
    """The exported model's prediction at the query handle."""
    (handle,) = get_layers(exports, panel, Handle)
    return fitscope.predict(exports.fitted, [list(handle.xy)])


def check_norms(exports):
    check_drawn_rows(exports, "data")
    values, (label,) = (
        get_displayed_metrics(exports.frame),
        predict_query(exports, "data")["predictions"],
    )
    assert str(values["Prediction"]).removeprefix("Class ") == str(label)
    # The hollow points are the neighbours of the query under the exported distance.
    (query,), fitted = get_layers(exports, "data", Handle), exports.fitted
    X = np.array(fitted["X"])
    distances = np.linalg.norm((X - query.xy) / fitted["scale"], float(fitted["p"]), axis=1)
    (rings,) = [layer for layer in get_layers(exports, "data", Points) if layer.hollow]
    ring_distances = np.linalg.norm((rings.xy - query.xy) / fitted["scale"], float(fitted["p"]), 1)
    assert ring_distances == approx(np.sort(distances)[: fitted["k"]])
    (outline,) = get_layers(exports, "data", Line)
    radii = np.linalg.norm((outline.xy - query.xy) / fitted["scale"], float(fitted["p"]), axis=1)
    assert radii == approx(np.full(len(radii), ring_distances[-1]), rel=1e-5)
    if "Training" in values:
        assert exports.count_errors() / len(X) == parse_percent(values["Training"])


def check_least_squares(exports):
    view, name, frame = exports.setup.controls.view, exports.run_name, exports.frame
    panel = {"scaled": "scaled", "fit": "data", "without": "data"}.get(name, name)
    if view == "quartet" and name == "fit":
        panel = f"set{exports.tick or 1}"
    if name == "fit":
        assert exports.compute_mse() == approx(get_displayed_metrics(frame)["MSE"])
    if "space" in exports.scene.panels:
        (points,) = get_layers(exports, "space", Points)
        assert_same_points(points.xy, exports.rows)
        assert exports.fitted["coef"] == approx(get_layers(exports, "bowl", Handle)[0].xy)
        return
    points = [layer for layer in get_layers(exports, panel, Points) if layer.shape is None]
    points = get_row_layers(exports, panel) if name == "without" else points
    if view != "quartet" or int(panel[-1]) <= exports.tick:
        assert_same_points(np.vstack([layer.xy for layer in points]), exports.rows)
    color = "muted" if name == "without" else "accent"
    (line,) = [rule for rule in get_layers(exports, panel, Rule) if rule.color == color]
    assert (*exports.fitted["coef"], -1, exports.fitted["intercept"]) == approx(line.abc)


def check_gradient_descent(exports):
    name, controls = exports.run_name, exports.setup.controls
    if "fit" in exports.scene.panels:
        check_drawn_rows(exports, "fit", (0, "y"))
    assert (
        len(exports.rows)
        == exports.setup.moment(exports.scene.timeline.at[exports.tick]).sample.data.n
    )
    is_classifier = "classes" in exports.fitted
    predicted = exports.predict(part="probabilities")[:, 1] if is_classifier else exports.predict()
    loss = list(get_displayed_metrics(exports.frame).values())[controls.run_names.index(name)]
    assert np.mean((predicted - exports.get_targets()) ** 2) / 2 == approx(loss)


def check_overfitting(exports):
    check_drawn_rows(exports, "fit", (0, "y"))
    values, view = get_displayed_metrics(exports.frame), exports.setup.controls.view
    if view == "resample":
        (curve,) = [line for line in get_layers(exports, "fit", Line) if line.width == 3.5]
    else:
        (curve,) = [line for line in get_layers(exports, "fit", Line) if line.width == 3]
    if view != "steps":  # there the model's features are Legendre polynomials
        x, y = curve.xy[60:-60].T  # its ends may be clipped
        assert exports.predict(pd.DataFrame({exports.rows.columns[0]: x})) == approx(y, abs=1e-6)
    expected = {"training": values.get("Training MSE"), "held_out": values.get("Held-out MSE")}
    if view == "folds":
        expected["held_out"] = values.get("Test MSE")
        if exports.tick <= exports.setup.controls.folds:
            expected["validation"] = exports.frame.say.values["error"]
    else:
        assert view == "resample" or None not in expected.values()
    for subset, mse in expected.items():
        if mse is not None:
            assert exports.compute_mse(exports.get_subset(subset)) == approx(mse)
            exports.expected_output[f"{subset} mse"] = mse


def check_regularization(exports):
    fitted, formula = exports.fitted, exports.frame.formula.values
    X = exports.get_features(exports.rows).to_numpy(dtype=float)
    weights = fitted["coef"] * X.std(axis=0)
    is_first = exports.run_name == exports.scene.run_names[0]
    if is_first:
        assert exports.compute_mse() / 2 == approx(formula["loss"])
    if "weights" in exports.scene.panels:
        drawn = get_layers(exports, "weights", Bars)[-1].end[:, 0]
        assert np.sort(weights) == approx(np.sort(drawn))
        return
    assert_same_points(get_layers(exports, "features", Points)[0].xy, X)
    assert weights == approx(get_layers(exports, "left" if is_first else "right", Points)[-1].xy[0])


def check_perceptron(exports):
    check_drawn_rows(exports, "data")
    signs = np.where(exports.get_targets() == exports.fitted["classes"][1], 1, -1)
    scores = (
        exports.get_features(exports.rows) @ exports.fitted["coef"] + exports.fitted["intercept"]
    )
    mistakes = int(np.sum(signs * scores <= 1e-12))
    if exports.run_name == "run":
        expected = list(get_displayed_metrics(exports.frame).values())[
            -1 if exports.setup.controls.pocket else 0
        ]
        assert mistakes == expected
        return
    # A rival has only its boundary on screen.
    weights = np.append(exports.fitted["coef"], exports.fitted["intercept"])
    boundaries = [rule.abc for rule in get_layers(exports, "data", Rule)]
    assert not weights.any() or any(np.allclose(weights, abc) for abc in boundaries)


def check_logistic_regression(exports):
    values, name, y = get_displayed_metrics(exports.frame), exports.run_name, exports.get_targets()
    is_curve = len(exports.fitted["columns"]) == 1
    drawn = np.vstack([layer.xy for layer in get_row_layers(exports, "data")])
    assert_same_points(drawn[:, : 2 - is_curve], exports.get_features(exports.rows))
    numbers = list(values.values())
    if name == "least_squares":
        assert np.sum((exports.predict() >= 0.5) != y) == numbers[1]
    elif name in ("logistic", "cross_entropy", "squared"):
        assert exports.count_errors() == numbers[name == "squared"]
    elif name in ("held", "free"):
        scale = exports.get_features(exports.rows).std(ddof=0)
        norm = np.linalg.norm(exports.fitted["coef"] * scale)
        assert norm == approx(numbers[exports.scene.run_names.index(name)])
    else:
        probabilities = exports.predict(part="probabilities")
        true_class_probabilities = probabilities[np.equal.outer(y, exports.fitted["classes"])]
        assert -np.log(true_class_probabilities).mean() == approx(values["Cross-entropy"])
        assert exports.count_errors() == values["Mistakes"]


def check_precision_recall(exports):
    (points, *_), (handle,) = (
        get_layers(exports, "scores", Points),
        get_layers(exports, "scores", Handle),
    )
    assert exports.predict(part="probabilities")[:, 1] == approx(points.xy[:, 0])
    assert exports.fitted["threshold"] == handle.xy[0]
    y, predicted = exports.get_targets(), exports.predict()
    counts = [[int(np.sum((y == a) & (predicted == b))) for b in (0, 1)] for a in (0, 1)]
    (matrix,) = get_layers(exports, "matrix", Table)
    assert [[c.value.values["count"] for c in row[1:]] for row in matrix.rows[::-1]] == counts
    exports.expected_output["confusion"] = counts


def check_fisher_lda(exports):
    X, y = exports.get_features(exports.rows).to_numpy(), exports.get_targets()
    if X.shape[1] == 2:
        check_drawn_rows(exports, "data")
    if exports.run_name == "fisher" and exports.tick < len(exports.scene.timeline.at) - 1:
        return  # the solution, which the stages reach at the last tick
    values = get_displayed_metrics(exports.frame)
    assert exports.count_errors() == values["Errors"]
    if len(exports.fitted["classes"]) == 2:
        z = X @ exports.fitted["coef"]
        first, second = (z[y == label] for label in exports.fitted["classes"])
        pooled = (len(first) * first.var() + len(second) * second.var()) / (len(z) - 2)
        criterion = (first.mean() - second.mean()) ** 2 / pooled
        assert criterion == approx(values["Criterion J"], rel=1e-4)


def check_gaussian_discriminant(exports):
    check_drawn_rows(exports, "data")
    ellipses = [ellipse for ellipse in get_layers(exports, "data", Ellipse) if ellipse.width == 2]
    assert [ellipse.center.tolist() for ellipse in ellipses] == exports.fitted["means"]
    assert ellipses[-1].axes.T @ ellipses[-1].axes / 4 == approx(
        np.array(exports.fitted["covariances"][-1])
    )
    if (accuracy := get_displayed_metrics(exports.frame)["Training accuracy"]) != "–":
        assert 1 - exports.count_errors() / len(exports.rows) == parse_percent(accuracy)
        (table,) = get_layers(exports, "rule", Table)
        (probabilities,) = predict_query(exports, "data")["probabilities"]
        assert probabilities == approx([row[-1] for row in table.rows[:-1]])


def check_naive_bayes(exports):
    if is_plane := "data" in exports.scene.panels:
        check_drawn_rows(exports, "data")
    else:
        drawn_labels = np.take(
            exports.fitted["classes"], get_layers(exports, "rows", Points)[0].groups
        )
        assert drawn_labels.tolist() == exports.get_targets().tolist()
    if exports.tick < len(exports.scene.timeline.at) - 1:
        return  # every stage uses the same model, and the last shows its scores
    accuracy = 1 - exports.count_errors() / len(exports.rows)
    assert accuracy == parse_percent(get_displayed_metrics(exports.frame)["Training accuracy"])
    if is_plane:
        (probabilities,) = predict_query(exports, "data")["probabilities"]
    else:
        probabilities = exports.predict(part="probabilities")[exports.setup.controls.row - 1]
    assert max(probabilities) == parse_percent(exports.frame.say.values["chance"])


def check_compare_classifiers(exports):
    check_drawn_rows(exports, "gda")
    held_out, values = exports.get_subset("held_out"), get_displayed_metrics(exports.frame)
    assert_same_points(get_row_layers(exports, "gda")[0].xy, held_out.iloc[:, :2])
    assert len(exports.get_subset("training")) == values["Training"]
    correct_count = len(held_out) - exports.count_errors(held_out)
    exports.expected_output["held_out accuracy"] = correct_count / len(held_out)
    if exports.run_name == "current" and exports.tick:
        assert correct_count == exports.frame.formula.values["hits"]
    elif exports.frame.layers.get(exports.run_name):
        assert (
            len(get_layers(exports, exports.run_name, Points)[-1].xy)
            == len(held_out) - correct_count
        )


def check_k_means(exports):
    panels = {"macqueen": "macqueen", "hartigan_wong": "hartigan_wong", "kmeans++": "plus"}
    panel = panels.get(exports.run_name, "data")
    check_drawn_rows(exports, panel)
    groups = get_row_layers(exports, panel)[0].groups
    groups = np.full(len(exports.rows), -1) if groups is None else groups
    assert exports.rows["cluster"].tolist() == [f"c{k + 1}" if k >= 0 else "" for k in groups]
    centroids = [handle.xy for handle in get_layers(exports, panel, Handle)]
    for layer in get_layers(exports, panel, Points):
        if layer.shape == "cross" or (layer.size == 10 and layer.label and not layer.hollow):
            centroids.extend(layer.xy)
    assert np.array(exports.fitted["centroids"]) == approx(np.array(centroids))


CHECKS = {
    "norms": check_norms,
    "least-squares": check_least_squares,
    "gradient-descent": check_gradient_descent,
    "overfitting": check_overfitting,
    "regularization": check_regularization,
    "perceptron": check_perceptron,
    "logistic-regression": check_logistic_regression,
    "precision-recall": check_precision_recall,
    "fisher-lda": check_fisher_lda,
    "gaussian-discriminant": check_gaussian_discriminant,
    "naive-bayes": check_naive_bayes,
    "compare-classifiers": check_compare_classifiers,
    "k-means": check_k_means,
}
