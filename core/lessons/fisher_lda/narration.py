"""A projection as a sentence, a formula, metrics and a table."""

import numpy as np

from fitscope.scene import Cell, Formula, Narration, Table, Text, make_metrics
from fitscope.text import Message

from .projection import LabeledData, Projection, messages

_MEAN_GAP_TEX = r"\mu_1 - \mu_0"


def narrate_projection(projection: Projection) -> Narration:
    classes, keyframe, scatter = projection.classes, projection.keyframe, projection.classes.scatter
    between = float(scatter.between_along(projection.w))
    within = float(scatter.within_along(projection.w))
    error_count = int((projection.predicted_labels != classes.data.labels).sum())
    values = {
        "gap": between**0.5,
        "spread": within**0.5,
        "J": between / within,
        "errors": error_count,
    }
    if keyframe.name == "stopped" and keyframe.ascent:
        say = keyframe.ascent.run.track.outcome.message
    else:
        say = messages(f"say.{keyframe.name}", top=classes.max_criterion, **values)
    return Narration(
        say,
        _make_formula(projection, values),
        make_metrics(messages.get_section("stats"), **values),
        _make_projection_table(projection, values["spread"]) if classes.sample.is_small else None,
    )


def _make_formula(projection: Projection, values: dict[str, float]) -> Formula:
    classes, keyframe, w = projection.classes, projection.keyframe, projection.w
    if classes.count == classes.data.d == 2 and keyframe.name in ("means", "scatter", "direction"):
        return _make_closed_form(keyframe.name, classes)
    numerator = rf"(w^\top({_MEAN_GAP_TEX}))^2" if classes.count == 2 else r"w^\top S_B w"
    tex = rf"J(w) = \frac{{{numerator}}}{{w^\top S_W w}} = \frac{{#gap^2}}{{#spread^2}} = #J"
    if keyframe.ascent and classes.data.d == 2:
        tex += r" \qquad w = #w \qquad \nabla J = #slope"
    return Formula(tex, **values, w=w, slope=classes.scatter.gradient(w).round(12))


def _make_closed_form(stage: str, classes: LabeledData) -> Formula:
    """One stage of w = S_W⁻¹(μ₁ − μ₀), for two classes and two features."""
    (a, b), (_, c) = classes.scatter.within
    first, second = classes.scatter.means
    (p, q), (u, v) = second - first, classes.solution.fitted.coef
    within = r"\begin{bmatrix}#a & #b \\ #b & #c\end{bmatrix}"
    gap = r"\begin{bmatrix}#p \\ #q\end{bmatrix}"
    pooled = r"\frac{1}{n - 2}\sum_i (x_i - \mu_{y_i})(x_i - \mu_{y_i})^\top"
    definition = pooled if classes.setup.controls.within == "pooled" else r"\Sigma_0 + \Sigma_1"
    tex = {
        "means": rf"{_MEAN_GAP_TEX} = #second - #first = {gap}",
        "scatter": f"S_W = {definition} = {within}",
        "direction": rf"{within}w = {gap} \quad\Rightarrow\quad w = S_W^{{-1}}({_MEAN_GAP_TEX})"
        r" = \begin{bmatrix}#u \\ #v\end{bmatrix}",
    }[stage]
    return Formula(tex, a=a, b=b, c=c, p=p, q=q, u=u, v=v, first=first, second=second)


def _make_projection_table(projection: Projection, spread: float) -> Table:
    classes, predicted = projection.classes, projection.predicted_labels
    z, deviations = classes.data.X @ projection.w, projection.z - projection.means[classes.labels]
    deviations[np.abs(deviations) < 1e-10 * spread] = 0
    names = [Cell(name, k) for k, name in enumerate(classes.names)]
    rows = [
        [i + 1, names[k], z[i], z[i] - deviation, deviation, deviation**2, names[predicted[i]]]
        for i, (k, deviation) in enumerate(zip(classes.labels, deviations, strict=True))
    ]
    header: list[Text] = [Message("scene.row"), messages("table.class"), "z = wᵀx"]
    header += [messages("table.mean"), "z − m", "(z − m)²", messages("table.nearest")]
    misclassified = np.flatnonzero(predicted != classes.labels).tolist()
    return Table(header, rows, misclassified, row_headers=True)
