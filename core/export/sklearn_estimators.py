"""The scikit-learn script for each model. Every script prints the fitted parameters and defines
`predictions` for its rows."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fitscope.models.gaussian.class_statistics import RELATIVE_VARIANCE_FLOOR
from fitscope.scene import Snapshot
from fitscope.text import Message

from .scripts import format_keywords, format_list_assignment

STRICT_CONVERGENCE = {"tol": 1e-12, "max_iter": 100_000}  # the defaults stop before the optimum


@dataclass
class Script:
    imports: dict[str, set[str]] = field(default_factory=dict)
    notes: list[Message] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    subsets: list[str] = field(default_factory=list)  # each has X_<subset> and y_<subset> to score
    estimator: str = "model"  # the code for the fitted estimator, without its preprocessing

    def format_call(self, path: str, *code: str, **values: Any) -> str:
        """Return the code that calls `path`, such as "linear_model.Ridge". Omit values of None."""
        module, name = path.split(".")
        self.imports.setdefault(module, set()).add(name)
        provided = {key: value for key, value in values.items() if value is not None}
        return f"{name}({', '.join([*code, *format_keywords(provided)])})"

    def note_difference(self, key: str, **values: object) -> None:
        self.notes.append(Message(f"own_data.script.{key}", **values))

    def note_if_unfinished(self, snapshot: Snapshot) -> None:
        """For an estimator that always runs to convergence."""
        if not snapshot.is_final:
            self.notes.append(Message("scripts.unfinished"))
        elif (status := snapshot.track.outcome.status) != "converged":
            self.note_difference("optimum", status=status)

    def add_fit(self, *steps: str, fit_arguments: str = "X, y") -> None:
        pipeline_steps = "".join(f"\n    {step}," for step in steps) + "\n"
        model = (
            steps[0]
            if len(steps) == 1
            else self.format_call("pipeline.make_pipeline", pipeline_steps)
        )
        self.estimator = "model" if len(steps) == 1 else "model[-1]"
        self.lines += [
            f"model = {model}",
            f"model.fit({fit_arguments})",
            "predictions = model.predict(X)",
        ]

    def print_values(self, **expressions: str) -> None:
        self.lines += [f'print("{name}:", {code})' for name, code in expressions.items()]

    def print_scores(self, metric: str = "accuracy", predict: str = "model.predict") -> None:
        function = {"accuracy": "accuracy_score", "mse": "mean_squared_error"}[metric]
        self.print_values(**{metric: self.format_call(f"metrics.{function}", "y", "predictions")})
        for subset in self.subsets:
            score = self.format_call(f"metrics.{function}", f"y_{subset}", f"{predict}(X_{subset})")
            self.print_values(**{f"{subset} {metric}": score})

    def print_coefficients(self) -> None:
        self.print_values(coef="coef.tolist()", intercept="intercept.tolist()")

    def read_coefficients(self, estimator: str) -> None:
        self.lines.append(f"coef, intercept = {estimator}.coef_, {estimator}.intercept_")

    def make_preprocessing_steps(self, degree: int = 1, standardize: bool = False) -> list[str]:
        steps = []
        if degree > 1:
            terms = self.format_call(
                "preprocessing.PolynomialFeatures", degree=degree, include_bias=False
            )
            steps.append(terms)
        return [*steps, self.format_call("preprocessing.StandardScaler")] if standardize else steps


def _fit_linear(script: Script, snapshot: Snapshot, estimator: str, attribute: str = "") -> None:
    """Fit and print the coefficients, which are under `attribute` of a wrapping `estimator`."""
    params = snapshot.model.params
    script.note_if_unfinished(snapshot)
    # Without a penalty, scaling first changes no prediction and keeps high powers accurate.
    scales_features = params.degree > 1 and not params.resolved_penalty.is_active
    # Of collinear features, the engine gives the least-norm solution in standardized units.
    is_collinear = params.degree == 1 and snapshot.model.problem.basis.rank < snapshot.model.data.d
    scales_terms = params.standardize if params.resolved_penalty.is_active else is_collinear
    steps = script.make_preprocessing_steps(standardize=scales_features)
    script.add_fit(*steps, *script.make_preprocessing_steps(params.degree, scales_terms), estimator)
    script.read_coefficients(script.estimator + attribute)
    if scales_features or scales_terms:
        script.print_values(
            standardized_coef="coef.tolist()", standardized_intercept="intercept.tolist()"
        )
    if scales_terms:
        script.lines.append("coef = coef / model[-2].scale_")
        script.lines.append("intercept = intercept - coef @ model[-2].mean_")
    if scales_features:
        if snapshot.model.data.d > 1 or len(snapshot.model.data.classes) > 2:
            return
        script.lines += [
            "z = np.polynomial.Polynomial([-model[0].mean_[0], 1]) / model[0].scale_[0]",
            "weights = np.polynomial.Polynomial(np.append(intercept, coef))(z).coef",
            "coef, intercept = weights[1:], weights[0]",
        ]
    script.print_coefficients()


def write_linear_regression_script(script: Script, snapshot: Snapshot) -> None:
    params = snapshot.model.params
    penalty = params.resolved_penalty
    if not penalty.is_active:
        # With redundant terms, a lower `tol` would count rounding error towards the rank.
        problem = snapshot.model.problem
        tol = 1e-14 if problem.basis.rank == len(problem.powers) else 1e-10
        estimator = script.format_call("linear_model.LinearRegression", tol=tol)
    elif not penalty.l1:
        estimator = script.format_call(
            "linear_model.Ridge", f"alpha=len(X) * {params.lam!r}", solver="svd"
        )
    elif not penalty.l2:
        estimator = script.format_call("linear_model.Lasso", alpha=params.lam, **STRICT_CONVERGENCE)
    else:
        penalty_options = {"alpha": params.lam, "l1_ratio": params.l1_ratio}
        estimator = script.format_call(
            "linear_model.ElasticNet", **penalty_options, **STRICT_CONVERGENCE
        )
    _fit_linear(script, snapshot, estimator)
    script.print_scores("mse")


def write_logistic_regression_script(script: Script, snapshot: Snapshot) -> None:
    model = snapshot.model
    params, penalty = model.params, model.params.resolved_penalty
    if params.loss == "squared":
        script.note_difference("no_option", name="loss='squared'")
    strength_argument = f"alpha=len(X) * {params.lam!r}" if penalty.is_active else "alpha=0"
    solver: dict[str, Any] = {"solver": "newton-cholesky"}
    if penalty.l1:
        l1_ratio = params.l1_ratio if penalty.l2 else 1.0
        solver = {"solver": "saga", "l1_ratio": l1_ratio, "random_state": 0}
    estimator = script.format_call(
        "linear_model.LogisticRegression", strength_argument, **solver, **STRICT_CONVERGENCE
    )
    attribute = ""
    if params.threshold != 0.5 and len(model.data.classes) == 2:
        wrapper = "model_selection.FixedThresholdClassifier"
        estimator, attribute = (
            script.format_call(wrapper, estimator, threshold=params.threshold),
            ".estimator_",
        )
    _fit_linear(script, snapshot, estimator, attribute)
    script.print_scores()
    script.print_values(
        confusion=script.format_call("metrics.confusion_matrix", "y", "predictions") + ".tolist()"
    )


def write_perceptron_script(script: Script, snapshot: Snapshot) -> None:
    model = snapshot.model
    params, fit_arguments = model.params, "X, y"
    if params.pocket:
        script.note_difference("no_option", name="pocket=True")
    if not snapshot.is_final or snapshot.track.outcome.status != "converged":
        script.note_difference("passes")
    if params.shuffle:
        script.lines.append(f"order = np.random.RandomState({model.seed}).permutation(len(X))")
        fit_arguments = "X[order], y[order]"
    epoch_count = int(snapshot.state.samples_seen) // model.data.n + 1
    options = {"eta0": params.learning_rate, "max_iter": epoch_count, "shuffle": False}
    estimator = script.format_call("linear_model.Perceptron", "tol=None", **options)
    script.add_fit(
        *script.make_preprocessing_steps(params.degree), estimator, fit_arguments=fit_arguments
    )
    script.read_coefficients(script.estimator)
    script.print_coefficients()
    script.print_scores()


def _is_singular(snapshot: Snapshot) -> bool:
    """Whether the engine added its variance floor to a covariance."""
    return any(note.key.endswith(".singular") for note in snapshot.model.notes)


def _define_covariance(script: Script, snapshot: Snapshot, expression: str) -> str:
    """Define a covariance estimator, and return the argument that uses it. It sees standardized
    rows, because the engine's variance floor is relative to each feature's variance."""
    if _is_singular(snapshot):
        script.notes.append(Message("scripts.singular", floor=repr(RELATIVE_VARIANCE_FLOOR)))
        expression += f" + {RELATIVE_VARIANCE_FLOOR!r} * np.eye(rows.shape[1])"
    script.lines += [
        f"class Covariance({script.format_call('base.BaseEstimator').removesuffix('()')}):",
        "    def fit(self, rows):",
        f"        self.covariance_ = {expression}",
        "        return self",
        "",
    ]
    return "covariance_estimator=Covariance()"


def _fit_pooled(script: Script, snapshot: Snapshot, priors: str, divisor: str) -> None:
    """Linear discriminant analysis. The covariance is the sum of the classes' scatter matrices,
    each over `divisor`, in which `part` is the class's rows."""
    name = "discriminant_analysis.LinearDiscriminantAnalysis"
    script.lines += [
        f"Z = {script.format_call('preprocessing.StandardScaler')}.fit_transform(X)",
        "parts = [Z[y == label] - Z[y == label].mean(axis=0) for label in np.unique(y)]",
        f"pooled = sum(part.T @ part / {divisor} for part in parts)",
        "",
    ]
    argument = _define_covariance(script, snapshot, "pooled")
    script.add_fit(
        *script.make_preprocessing_steps(standardize=True),
        script.format_call(name, priors, argument, solver="lsqr"),
    )
    script.lines.append("coef = model[-1].coef_ / model[0].scale_")
    script.lines.append("intercept = model[-1].intercept_ - coef @ model[0].mean_")
    script.print_values(means="model[0].inverse_transform(model[-1].means_).tolist()")
    script.print_coefficients()
    script.print_scores()


def write_fisher_lda_script(script: Script, snapshot: Snapshot) -> None:
    script.note_if_unfinished(snapshot)
    data, class_count = snapshot.model.data, len(snapshot.model.data.classes)
    is_pooled = snapshot.model.params.within == "pooled"
    divisor = str(max(data.n - class_count, 1)) if is_pooled else "len(part)"
    # Equal priors put the boundary midway between the means.
    _fit_pooled(script, snapshot, f"priors=np.full({class_count}, 1 / {class_count})", divisor)


def _fit_builtin_gda(script: Script, covariance: str, priors: list[float] | None) -> None:
    """Fit with scikit-learn's built-in estimate, the maximum-likelihood covariance."""
    kind = "Linear" if covariance == "shared" else "Quadratic"
    name = f"discriminant_analysis.{kind}DiscriminantAnalysis"
    if covariance == "shared":
        script.add_fit(script.format_call(name, priors=priors, tol=1e-12))
        script.read_coefficients("model")
        script.print_coefficients()
    else:
        script.add_fit(script.format_call(name, priors=priors, tol=0, store_covariance=True))
        script.print_values(covariances="np.array(model.covariance_).tolist()")
    script.print_values(means="model.means_.tolist()")
    script.print_scores()


def write_gda_script(script: Script, snapshot: Snapshot) -> None:
    script.note_if_unfinished(snapshot)
    model = snapshot.model
    params, counts = model.params, model.groups.counts
    priors = f"priors={params.priors or model.groups.proportions.tolist()!r}"
    if not params.unbiased and not _is_singular(snapshot):
        _fit_builtin_gda(script, params.covariance, params.priors)
        return
    if params.covariance == "shared":
        divisor = max(model.data.n - params.unbiased * len(counts), 1)
        _fit_pooled(script, snapshot, priors, str(divisor))
        return
    covariance = f"np.atleast_2d(np.cov(rows.T, ddof={int(params.unbiased)}))"
    argument = _define_covariance(script, snapshot, covariance)
    fit_arguments = "X, y"
    if counts.min() == 1:
        script.notes.append(Message("scripts.single_row"))
        single_rows = np.flatnonzero(counts[model.data.labels] == 1).tolist()
        script.lines.append(f"indices = [*range(len(X)), *{single_rows!r}]")
        fit_arguments = "X[indices], y[indices]"
    name = "discriminant_analysis.QuadraticDiscriminantAnalysis"
    estimator = script.format_call(
        name, priors, argument, solver="eigen", tol=0, store_covariance=True
    )
    script.add_fit(
        *script.make_preprocessing_steps(standardize=True), estimator, fit_arguments=fit_arguments
    )
    script.print_values(
        means="model[0].inverse_transform(model[-1].means_).tolist()",
        covariances="(model[-1].covariance_ * np.outer(model[0].scale_, model[0].scale_)).tolist()",
    )
    script.print_scores()


def write_naive_bayes_script(script: Script, snapshot: Snapshot) -> None:
    """scikit-learn has a class for each kind of column, so their log-likelihoods are added."""
    model, state, lines = snapshot.model, snapshot.track.last, script.lines
    params, terms = model.params, []
    script.note_if_unfinished(snapshot)
    lines.append(f"priors = np.array({state.priors.tolist()!r})")
    script.print_values(priors="priors.tolist()")
    if model.gaussian_columns:
        gaussian = script.format_call("naive_bayes.GaussianNB", "priors=priors", var_smoothing=0)
        lines.append(f"gaussian = {gaussian}.fit(X[:, {model.gaussian_columns!r}], y)")
        if params.unbiased:
            lines.append("counts = gaussian.class_count_[:, None]")
            lines.append("gaussian.var_ *= counts / np.maximum(counts - 1, 1)")
        floor = model.groups.floor
        if np.any(state.variances <= floor):
            lines.append(f"gaussian.var_ = np.maximum(gaussian.var_, {floor.tolist()!r})")
        script.print_values(means="gaussian.theta_.tolist()", variances="gaussian.var_.tolist()")
        terms.append(f"gaussian.predict_joint_log_proba(rows[:, {model.gaussian_columns!r}])")
    if model.categorical_columns:
        encoder = script.format_call(
            "preprocessing.OrdinalEncoder", handle_unknown="use_encoded_value", unknown_value=-1
        )
        counter = script.format_call(
            "naive_bayes.CategoricalNB", "class_prior=priors", alpha=params.alpha
        )
        if not params.alpha:
            lines.append('np.seterr(divide="ignore")  # log(0) = -inf')
        columns = f"X[:, {model.categorical_columns!r}]"
        lines.append(f"encoder = {encoder}.fit({columns})")
        lines.append(f"categorical = {counter}.fit(encoder.transform({columns}), y)")
        script.print_values(tables="[np.exp(t).tolist() for t in categorical.feature_log_prob_]")
        # A held-out value is unseen only in a 0/1 column that is constant in training. Code 0 then
        # has the factor 1 in every class.
        codes = f"encoder.transform(rows[:, {model.categorical_columns!r}]).clip(min=0)"
        terms.append(f"categorical.predict_joint_log_proba({codes})")
    lines += ["", "def compute_scores(rows):", "    scores = np.log(priors)"]
    lines += [f"    scores = scores + {term} - np.log(priors)" for term in terms]
    lines += ["    return scores", "", "def predict(rows):"]
    lines += ["    return np.unique(y)[compute_scores(rows).argmax(axis=1)]", ""]
    lines.append("predictions = predict(X)")
    script.print_scores(predict="predict")


def write_knn_script(script: Script, snapshot: Snapshot) -> None:
    params = snapshot.model.params
    p = float(params.p)
    distance = {"metric": "chebyshev"} if p == np.inf else {"p": p}
    name = "neighbors.KNeighborsClassifier"
    estimator = script.format_call(name, n_neighbors=params.k, algorithm="brute", **distance)
    steps = script.make_preprocessing_steps(standardize=params.standardize)
    if not snapshot.is_final:
        script.lines.append(f"scale = np.array({snapshot.state.scaling.scale.tolist()!r})")
        steps = [
            script.format_call("preprocessing.FunctionTransformer", "lambda rows: rows / scale")
        ]
    script.add_fit(*steps, estimator)
    script.print_values(k=f"{script.estimator}.n_neighbors")
    script.print_scores()


def write_kmeans_script(script: Script, snapshot: Snapshot) -> None:
    model, track = snapshot.model, snapshot.track
    params = model.params
    if params.algorithm != "lloyd":
        script.note_difference("no_option", name=f"algorithm={params.algorithm!r}")
    script.note_if_unfinished(snapshot)
    script.note_difference("centres")
    start = track.states[track.models.index(model)]
    script.lines.append(format_list_assignment("centres", start.centroids.tolist()))
    init = "(centres - X.mean(axis=0)) / scale" if params.standardize else "np.array(centres)"
    if params.standardize:
        script.lines.append(
            f"scale = {script.format_call('preprocessing.StandardScaler')}.fit(X).scale_"
        )
    estimator = script.format_call(
        "cluster.KMeans", f"init={init}", n_clusters=params.k, n_init=1, tol=0
    )
    script.add_fit(
        *script.make_preprocessing_steps(standardize=params.standardize),
        estimator,
        fit_arguments="X",
    )
    centroids = f"{script.estimator}.cluster_centers_"
    if params.standardize:
        centroids = f"model[0].inverse_transform({centroids})"
    script.print_values(centroids=f"{centroids}.tolist()", sse="-model.score(X)")
