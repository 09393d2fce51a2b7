"""The least-squares formulas, with the learner's numbers in them."""

from collections.abc import Sequence

import numpy as np

from fitscope.arrays import Floats
from fitscope.scene import (
    Block,
    Card,
    Formula,
    FunctionPanel,
    Narration,
    Note,
    Setup,
    format_factor,
    format_signed_term,
)
from fitscope.text import Message

from .fit import Fit, FitCursor, Settings, Solution, messages

GRAM, MOMENT = r"\tilde{X}^\top\tilde{X}", r"\tilde{X}^\top y"
VISIBLE_INDICES = [0, 1, -1]  # of more than two weights: the first two, and the intercept


def _format_matrix(rows: Sequence[Sequence[str]]) -> str:
    return r"\begin{bmatrix}" + r" \\ ".join(" & ".join(row) for row in rows) + r"\end{bmatrix}"


def _format_array(name: str, values: Floats) -> tuple[str, dict[str, float]]:
    """TeX for a vector or matrix, and its slots. Dots stand for the features after the second."""
    is_truncated = len(values) > 3
    if is_truncated:
        values = (
            values[VISIBLE_INDICES]
            if values.ndim == 1
            else values[np.ix_(VISIBLE_INDICES, VISIBLE_INDICES)]
        )
    cells = values.reshape(len(values), -1)
    slots = {f"{name}{i}{j}": float(cell) for (i, j), cell in np.ndenumerate(cells)}
    rows = [[f"#{name}{i}{j}" for j in range(cells.shape[1])] for i in range(len(cells))]
    if is_truncated and values.ndim == 2:
        rows = [[*row[:2], r"\cdots", row[2]] for row in rows]
    if is_truncated:
        rows.insert(2, [r"\vdots"])
    return _format_matrix(rows), slots


def _format_unknowns(d: int) -> str:
    names = ["w"] if d == 1 else ["w_1", "w_2", r"\vdots"][:d]
    return _format_matrix([[name] for name in (*names, "b")])


def make_model_formula(fit: Fit) -> Formula:
    terms = "#w x" if len(fit.w) == 1 else r"#w x_1 \; #v x_2" + r" + \cdots" * (len(fit.w) > 2)
    return Formula(
        rf"\hat{{y}} = {terms} \; #b \qquad \mathrm{{MSE}} = \frac{{\sum r_i^2}}{{n}}"
        r" = \frac{#total}{#n} = #mse",
        w=float(fit.w[0]),
        v=format_signed_term(fit.w[:2][-1]),
        b=format_signed_term(fit.b),
        total=fit.scores["mse"] * fit.solution.data.n,
        n=fit.solution.data.n,
        mse=fit.scores["mse"],
    )


def make_gradient_card(fit: Fit) -> list[Block]:
    if len(fit.w) == 1:
        gradient_w, gradient_b = fit.gradient
        tex = (
            r"\displaystyle \frac{\partial J}{\partial w} = \frac{1}{n}\sum r_i x_i = #w \qquad"
            r" \frac{\partial J}{\partial b} = \frac{1}{n}\sum r_i = #b"
        )
        return [Note(messages("card.slopes")), Formula(tex, w=gradient_w, b=gradient_b)]
    vector, slots = _format_array("g", fit.gradient)
    tex = rf"\nabla J = \frac{{1}}{{n}}\tilde{{X}}^\top(\tilde{{X}}\tilde{{w}} - y) = {vector}"
    return [Note(messages("card.gradient")), Formula(tex, **slots)]


def _make_intercept_formula(fit: Fit) -> Formula:
    return Formula(
        r"b = \bar{y} - w\bar{x} = #y - #w \cdot #x = #b",
        y=fit.height,
        w=format_factor(fit.w[0]),
        x=format_factor(fit.solution.means[0]),
        b=fit.b,
    )


def make_means_card(fit: Fit) -> list[Block]:
    tex = r"\displaystyle \frac{\partial J}{\partial b} = w\bar{x} + b - \bar{y} = 0"
    return [Note(messages("card.means")), Formula(tex), _make_intercept_formula(fit)]


def make_slope_card(fit: Fit) -> list[Block]:
    solution = fit.solution
    x, y = solution.centered[:, 0], solution.data.y - solution.mean_y
    slope = Formula(
        r"\displaystyle w = \frac{\sum (x_i - \bar{x})(y_i - \bar{y})}{\sum (x_i - \bar{x})^2}"
        r" = \frac{#xy}{#xx} = #w",
        xy=0.0 if solution.is_singular else float(x @ y),
        xx=0.0 if solution.is_singular else float(x @ x),
        w=None if solution.is_singular else float(fit.w[0]),
    )
    return [Note(messages("card.slope")), slope, _make_intercept_formula(fit)]


def make_normal_card(solution: Solution, fit: Fit | None = None) -> list[Block]:
    """X̃ᵀX̃w̃ = X̃ᵀy, with `fit` in place of the unknowns if there is one."""
    X, d = solution.model.objective.augmented, solution.data.d
    gram, slots = _format_array("a", X.T @ X)
    moment, moment_slots = _format_array("c", X.T @ solution.data.y)
    unknowns = _format_unknowns(d)
    if fit:
        unknowns, weight_slots = _format_array("w", np.append(fit.w, fit.b))
        slots |= weight_slots
    equation = rf"{GRAM}\,\tilde{{w}} = {MOMENT}"
    if fit and solution.is_singular:
        equation += rf" \qquad \det({GRAM}) = 0"
    elif fit:
        equation += rf" \quad\Rightarrow\quad \tilde{{w}} = ({GRAM})^{{-1}}{MOMENT}"
    blocks: list[Block] = [
        Formula(equation),
        Formula(f"{gram}{unknowns} = {moment}", **slots, **moment_slots),
    ]
    return [Note(messages("card.matrix")), *blocks] if d == 1 else blocks


def make_r2_formula(fit: Fit) -> Formula:
    return Formula(
        r"R^2 = 1 - \frac{\mathrm{MSE}}{\mathrm{Var}(y)} = 1 - \frac{#mse}{#var} = #r2",
        var=fit.solution.constant.scores["mse"],
        **fit.scores,
    )


def make_scores_card(fit: Fit) -> list[Block]:
    squared = r"\mathrm{MSE} = \frac{1}{n}\sum r_i^2 = #mse"
    root = r"\mathrm{RMSE} = \sqrt{\mathrm{MSE}} = #rmse"
    return [
        Formula(rf"{squared} \qquad {root}", **fit.scores),
        Formula(r"\mathrm{MAE} = \frac{1}{n}\sum |r_i| = #mae", **fit.scores),
        make_r2_formula(fit),
    ]


def _make_card(cursor: FitCursor) -> list[Block]:
    match cursor.stage:
        case "guess" | "moved" | "tilt":
            return make_gradient_card(cursor.fit)
        case "means":
            return make_means_card(cursor.fit)
        case "slope":
            return make_slope_card(cursor.fit)
        case "scores":
            return make_scores_card(cursor.fit)
    return make_normal_card(cursor.fit.solution, None if cursor.stage == "system" else cursor.fit)


CARD_PANEL = FunctionPanel(Card(messages("panels.card")), _make_card)


def narrate_fit(say: Message, fit: Fit, setup: Setup[Settings] | None = None) -> Narration:
    return Narration(say, make_model_formula(fit), fit.metrics, fit.make_working(setup))
