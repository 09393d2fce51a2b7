"""An experiment as a curl command or a Python script. A user's text appears only in literals."""

import shlex
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

import orjson

from fitscope.text import Message

from .experiment_spec import ExperimentSpec

MAX_LINE_LENGTH = 96
# The fields of `fitted` that a script prints.
PARAMETER_NAMES = (
    "coef", "intercept", "threshold", "directions", "priors", "means", "covariances", "variances",
    "tables", "centroids", "k", "p", "scale",
)  # fmt: skip


def make_curl_script(spec: ExperimentSpec, server: str, language: str) -> str:
    requests, notes = {"train": spec.experiment}, list(spec.notes)
    if spec.prediction:
        requests = {"predict": spec.prediction} | requests
        notes.append(Message("scripts.two_requests"))
    if spec.scored_rows:
        notes.append(Message("scripts.training_only"))
    # Some interactive shells do not accept comments, so the notes go in a here-document.
    lines = [": <<'NOTE'", *format_comments(notes, language), "NOTE"] if notes else []
    for endpoint, body in requests.items():
        url = shlex.quote(f"{server.rstrip('/')}/api/{endpoint}")
        options = r"-w '\n' -H 'Content-Type: application/json' --data-binary @-"
        # The shell expands nothing in a quoted here-document, and one line of JSON cannot end it.
        lines += [f"curl -sS {url} {options} <<'JSON'", orjson.dumps(body).decode(), "JSON"]
    return "\n".join([*lines, ""])


def make_python_script(spec: ExperimentSpec, language: str) -> str:
    """The script leaves the model on screen in `fitted`, and prints its parameters."""
    experiment = spec.experiment
    data, edits = experiment["data"], experiment.get("edits")
    lines = [
        "import pandas as pd",
        "",
        "import fitscope",
        "",
        *format_comments(spec.notes, language),
    ]
    lines += [
        format_list_assignment("rows", data["X"]),
        f"X = pd.DataFrame(rows, columns={data['features']!r})",
    ]
    arguments = [repr(experiment["model"]), "X"]
    if "y" in data:
        lines.append(format_list_assignment("y", data["y"]))
        arguments.append("y")
    arguments += format_keywords(experiment["params"] | {"seed": experiment["seed"]})
    if edits:
        lines += [
            *format_comments([Message("own_data.script.edits")], language),
            format_list_assignment("edits", edits),
        ]
        arguments.append("edits=edits")
    lines += ["", "result = fitscope.train(", *wrap_items(arguments), ")", "print(result)", ""]
    if spec.prediction:
        fields = (f"{name!r}: {value!r}" for name, value in spec.prediction["fitted"].items())
        lines += format_comments([Message("scripts.literal_model")], language)
        lines += ["fitted = {", *wrap_items(fields), "}"]
        lines.append(f"print({Message('scripts.on_screen').render(language)!r})")
    else:
        lines.append("fitted = result.fitted")
    parameter_names = [name for name in PARAMETER_NAMES if name in spec.fitted_names]
    lines += [f'print("{name}:", fitted["{name}"])' for name in parameter_names]
    if experiment["params"].get("standardize") and "basis" in spec.fitted_names:
        lines.append('print("standardized:", fitted["basis"])')
    for subset, rows in spec.scored_rows.items():
        lines += ["", *_make_scoring_lines(subset, rows, "classes" in spec.fitted_names)]
    return "\n".join([*lines, ""])


def _make_scoring_lines(subset: str, rows: Mapping[str, Any], has_classes: bool) -> list[str]:
    metric, term = ("accuracy", "predicted == ") if has_classes else ("mse", "predicted - ")
    values = f"({term}y_{subset})" + ("" if has_classes else ".pow(2)")
    return [
        format_list_assignment(f"X_{subset}", rows["X"]),
        format_list_assignment(f"y_{subset}", rows["y"]),
        f'predicted = pd.Series(fitscope.predict(fitted, X_{subset})["predictions"])',
        f'print("{subset} {metric}:", {values}.mean())',
    ]


def format_keywords(values: Mapping[str, Any]) -> list[str]:
    return [f"{name}={value!r}" for name, value in values.items()]


def format_list_assignment(name: str, items: Iterable[object]) -> str:
    return "\n".join([f"{name} = [", *wrap_items(map(repr, items)), "]"])


def wrap_items(items: Iterable[str]) -> list[str]:
    """Indented lines with as many items on each as fit."""
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) + 2 <= MAX_LINE_LENGTH:
            lines[-1] += f" {item},"
        else:
            lines.append(f"    {item},")
    return lines


def format_comments(notes: Iterable[Message], language: str) -> list[str]:
    return [
        f"# {line}"
        for note in notes
        for line in textwrap.wrap(note.render(language), MAX_LINE_LENGTH)
    ]
