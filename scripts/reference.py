"""Writes docs/reference.md from the registry: .venv/bin/python scripts/reference.py"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fitscope.app.api.routes import describe_models
from fitscope.datasets import DATASETS, describe_datasets

OUTPUT_PATH = Path(__file__).parents[1] / "docs" / "reference.md"
INTRODUCTION = """# Models and data sets

`scripts/reference.py` writes this page from the declarations in `core/`, and a test keeps it in
step. `GET /api/models` and `GET /api/datasets` give the same as JSON Schema. [The API](api.md)
shows how to send an experiment.

A parameter that is given where it has no effect gets a note in the result."""
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}

Schema = dict[str, Any]


def render_page() -> str:
    return "\n\n".join([INTRODUCTION, *_render_models(), *_render_datasets()]) + "\n"


def _render_models() -> Iterator[str]:
    yield "## Models"
    for model in describe_models():
        yield f"### `{model.name}`\n\n{model.summary} Task: {model.task}."
        yield _render_table("Parameter", model.params)


def _render_datasets() -> Iterator[str]:
    yield '## Data sets\n\nOptions sit beside the name: `{"dataset": "moons", "n": 500}`.'
    for dataset in describe_datasets():
        sentences = [
            dataset["summary"],
            f"Tasks: {', '.join(dataset['tasks'])}.",
            dataset["credit"],
        ]
        for task, defaults in DATASETS[dataset["name"]].defaults.items():
            sentences += [
                f"For {task}, `{k}` defaults to {_format_code(v)}." for k, v in defaults.items()
            ]
        yield f"### `{dataset['name']}`\n\n{' '.join(filter(None, sentences))}"
        yield _render_table("Option", dataset["options"])


def _render_table(heading: str, schema: Schema) -> str:
    rows = [[heading, "Default", "Values", "Meaning"], ["---"] * 4]
    for name, field in schema["properties"].items():
        default = _format_code(field["default"]) if "default" in field else "required"
        rows.append(
            [f"`{name}`", default, _format_allowed_values(field), _format_description(field)]
        )
    cells = ([cell.replace("|", r"\|") for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def _format_allowed_values(field: Schema) -> str:
    if "enum" in field or "const" in field:
        return ", ".join(map(_format_code, field.get("enum") or [field["const"]]))
    if "anyOf" in field:
        return ", or ".join(map(_format_allowed_values, field["anyOf"]))
    if field["type"] == "array":
        return f"list of ({_format_allowed_values(field['items'])})"
    bounds = [f"{sign} {field[key]:.10g}" for key, sign in BOUNDS.items() if key in field]
    return f"{field['type']} {', '.join(bounds)}".strip()


def _format_description(field: Schema) -> str:
    conditions = [
        f"`{other}` is {' or '.join(map(_format_code, values))}"
        for other, values in field.get("x-when", {}).items()
    ]
    when = f" Applies when {' and '.join(conditions)}." if conditions else ""
    fixed = " Cannot change in mid-run." if field.get("x-fixed") else ""
    return f"{field['description']}{when}{fixed}"


def _format_code(value: object) -> str:
    return f"`{json.dumps(value, ensure_ascii=False)}`"


if __name__ == "__main__":
    OUTPUT_PATH.write_text(render_page(), "utf-8", newline="\n")
