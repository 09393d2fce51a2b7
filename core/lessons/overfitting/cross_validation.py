"""k-fold validation of the degree and λ, one fold at a time, with the test rows excluded."""

from typing import NamedTuple

import numpy as np

from fitscope.arrays import Floats, Ints
from fitscope.data.splitting import assign_folds
from fitscope.scene import (
    Axis,
    Bars,
    Color,
    Formula,
    FunctionPanel,
    Label,
    Layers,
    Layout,
    LegendEntry,
    Line,
    Mark,
    Metric,
    Narration,
    Panel,
    Plot,
    Points,
    Scene,
    Snapshot,
    Stage,
    Text,
    compose_scene,
    make_metrics,
    make_stage_timeline,
    stack_xy,
)
from fitscope.scene.snapshot import Subset

from .holdout import (
    HELD_OUT_COLOR,
    TRAINING_COLOR,
    Split,
    clip_errors,
    make_degree_axis,
    make_error_axis,
)
from .polynomials import Fit, messages

LAMBDA_COLORS: dict[float, Color] = {0.0: "muted", 0.001: 3, 0.1: 4}
LAMBDAS = list(LAMBDA_COLORS)
VALIDATION_COLOR: Color = 2


class FoldCursor(NamedTuple):
    stage: str  # "split", "fold", "choose" or "test"
    fold: int  # the validation fold, or −1 outside the "fold" stages
    scored_count: int  # of folds so far
    degree: int  # of the best candidate so far, like the next two
    lam_index: int
    fit: Fit


class CrossValidation:
    def __init__(self, split: Split, max_degree: int, k: int) -> None:
        self.split, self.k, self.max_degree, train = split, k, max_degree, split.train
        self.folds = assign_folds(
            split.training_ids, split.source_training_count, k, split.setup.seed
        )
        self.fits = []  # by fold, degree and λ, like `errors` and `running_means`
        for fold in range(k):
            subsets = train.select_rows(self.folds != fold), train.select_rows(self.folds == fold)
            fitters = (split.make_fitter(degree, *subsets) for degree in range(1, max_degree + 1))
            self.fits.append([[fitter.compute_fit(lam) for lam in LAMBDAS] for fitter in fitters])
        self.errors = np.array(
            [[[fit.held_out_mse for fit in row] for row in t] for t in self.fits]
        )
        self.running_means: Floats = self.errors.cumsum(axis=0) / np.arange(1, k + 1)[:, None, None]
        self.best_indices = [divmod(int(m.argmin()), len(LAMBDAS)) for m in self.running_means]
        degree_index, lam_index = self.best_indices[-1]
        fitter, lam = split.make_fitter(degree_index + 1), LAMBDAS[lam_index]
        self.final_fit, self.final_track = fitter.compute_fit(lam), fitter.make_track(lam)

    def get_cursor(self, stage: Stage) -> FoldCursor:
        fold, scored_count = stage.tick - 1 if stage.name == "fold" else -1, min(stage.tick, self.k)
        degree_index, lam_index = self.best_indices[max(scored_count - 1, 0)]
        fit = self.fits[fold][degree_index][lam_index] if fold >= 0 else self.final_fit
        return FoldCursor(stage.name, fold, scored_count, degree_index + 1, lam_index, fit)

    def partition_rows(self, cursor: FoldCursor) -> tuple[Ints, Ints]:
        """The indices of the training rows and of the validation rows."""
        rows, is_validation = self.split.training_rows, self.folds == cursor.fold
        return rows[~is_validation], rows[is_validation]

    def make_fit_layers(self, cursor: FoldCursor) -> Layers:
        split, (training_rows, validation_rows) = self.split, self.partition_rows(cursor)
        opacity = 1.0 if cursor.stage == "test" else 0.2
        return [
            split.make_points(split.held_out_rows, HELD_OUT_COLOR, opacity=opacity),
            split.make_points(training_rows, TRAINING_COLOR),
            split.make_points(validation_rows, VALIDATION_COLOR),
            *([split.make_line(cursor.fit.curve, width=3)] if cursor.scored_count else []),
        ]

    def make_error_panel(self) -> Panel[FoldCursor]:
        means, degrees = self.running_means, np.arange(1.0, self.max_degree + 1)
        means, limit_rules = clip_errors(means, means[-1].min(), self.split.setup.data.y)

        def make_layers(cursor: FoldCursor) -> Layers:
            if not cursor.scored_count:
                return []
            errors, colors = means[cursor.scored_count - 1], LAMBDA_COLORS.values()
            lines = [
                Line(stack_xy(degrees, errors[:, j]), c, width=2) for j, c in enumerate(colors)
            ]
            best_xy = cursor.degree, errors[cursor.degree - 1, cursor.lam_index]
            return [*lines, Points([best_xy], size=8, shape="star", label=messages("best"))]

        legend = [
            LegendEntry(messages("at.lam", value=lam), c, "line")
            for lam, c in LAMBDA_COLORS.items()
        ]
        x, y = make_degree_axis(self.max_degree), make_error_axis(means)
        plot = Plot(messages("validation_error"), x, y, limit_rules, legend=legend)
        return FunctionPanel(plot, make_layers)

    def make_fold_bars(self, cursor: FoldCursor) -> Layers:
        """The folds side by side, and then the test rows."""
        bars: list[tuple[int, Text, Color, float]] = [
            (
                size,
                str(i + 1),
                *((VALIDATION_COLOR, 0.7) if i == cursor.fold else (TRAINING_COLOR, 0.3)),
            )
            for i, size in enumerate(np.bincount(self.folds).tolist())
        ]
        if self.split.test.n:
            key, fill = ("test", 0.7) if cursor.stage == "test" else ("locked", 0.08)
            bars.append((self.split.test.n, messages(key), HELD_OUT_COLOR, fill))
        marks: list[Mark] = []
        left, gap = 0, self.split.setup.data.n / 250
        for size, text, color, fill in bars:
            corners = stack_xy(left + gap, 0.1), stack_xy(left + size - gap, 0.95)
            marks.append(Bars(*corners, color, fill=fill))
            marks.append(Label((left + size / 2, 0.52), text, centered=True))
            left += size
        return marks

    def narrate_stage(self, cursor: FoldCursor) -> Narration:
        split, (stage, fold, scored_count, degree, lam_index, fit) = self.split, cursor
        lam = LAMBDAS[lam_index]
        score = float(self.running_means[max(scored_count - 1, 0), degree - 1, lam_index])
        values = {"k": self.k, "fold": fold + 1, "degree": degree, "lam": lam, "score": score}
        values |= {"training": split.train.n, "held": split.test.n, "error": fit.held_out_mse}
        say = messages(f"say.{stage if scored_count or split.test.n else 'no_test'}", **values)
        tex = r"\mathrm{CV} = \tfrac{1}{k}\sum_i \mathrm{MSE}_i"
        if not scored_count:
            return Narration(say, Formula(tex, done=0, score=score))
        errors = self.errors[:scored_count, degree - 1, lam_index].tolist()
        slots = {f"e{i}": error for i, error in enumerate(errors)}
        tex += rf" = ({' + '.join(f'#{name}' for name in slots)}) / #done = #score"
        metrics = [Metric("degree", degree, messages("degree")), Metric("lam", lam, "λ")]
        metrics += make_metrics(messages, validation_mse=score)
        if stage == "test":
            metrics += make_metrics(messages, test_mse=fit.held_out_mse)
        working = split.make_residual_table(fit, self.partition_rows(cursor)[0])
        return Narration(
            say, Formula(tex, done=scored_count, score=score, **slots), metrics, working
        )

    def make_snapshot(self, cursor: FoldCursor) -> Snapshot | None:
        if not cursor.scored_count:
            return None
        split, (training_rows, validation_rows) = self.split, self.partition_rows(cursor)
        subsets: dict[Subset, Ints] = {"training": training_rows, "validation": validation_rows}
        subsets["held_out" if cursor.stage == "test" else "unscored"] = split.held_out_rows
        fitter = split.make_fitter(cursor.degree, split.setup.data.select_rows(training_rows))
        track = fitter.make_track(LAMBDAS[cursor.lam_index])
        return Snapshot(track, data=split.setup.data, subsets=subsets)


def make_cross_validation_scene(split: Split, max_degree: int, k: int) -> Scene:
    validation = CrossValidation(split, max_degree, min(k, split.train.n))
    stages = ["split", *["fold"] * validation.k, "choose"]
    legend = [
        LegendEntry(messages("training"), TRAINING_COLOR),
        LegendEntry(messages("validation"), VALIDATION_COLOR),
    ]
    if split.test.n:
        stages.append("test")
        legend.append(LegendEntry(messages("test"), HELD_OUT_COLOR))
    x, y = Axis("", (0, split.setup.data.n), ticks=[]), Axis("", (0, 1), ticks=[])
    timeline = make_stage_timeline(stages, lambda s: messages(f"stages.{s.name}", fold=s.tick))
    return compose_scene(
        {
            "fit": FunctionPanel(split.make_plot("fit", [], legend), validation.make_fit_layers),
            "errors": validation.make_error_panel(),
            "folds": FunctionPanel(Plot(messages("dealt"), x, y), validation.make_fold_bars),
        },
        Layout("fit errors / fit folds", (1.1, 1), (3.8, 1)),
        timeline.map_cursor(validation.get_cursor),
        validation.narrate_stage,
        {"fit": validation.make_snapshot},
        notes=[messages("few_folds", count=split.train.n)] if k > split.train.n else [],
        tracks={"fit": validation.final_track},
    )
