"""A lesson's controls are declared like parameters. The page builds its widgets from them."""

from collections.abc import Sequence
from typing import Any, Literal

from fitscope.params import Condition, Params, param
from fitscope.text import get_entry

# When a control changes: "replay" recomputes the run under the playhead; "live" does too, but
# during play applies from the playhead on; "restart" goes back to the start and drops the edits;
# "view" changes only what is shown.
Change = Literal["replay", "live", "restart", "view"]
Placement = Literal["main", "more", "hidden"]


def control(
    default: Any,
    *,
    change: Change = "replay",
    place: Placement = "main",
    when: Condition | None = None,
    step: float | None = None,
    log: bool = False,
    **bounds: Any,
) -> Any:
    """A number with `ge` and `le` is a slider, a bool a switch, and a Literal a choice. A hidden
    control is set by a handle, a tap or a preset. It is shown only if `when` holds."""
    declaration = param(default, "", when=when, **bounds)
    declaration.json_schema_extra.update({"x-change": change, "x-place": place})
    declaration.json_schema_extra.update({"x-step": step, "x-log": log})
    return declaration


class Controls(Params):
    def pick(self, *names: str) -> dict[str, Any]:
        """The named controls, to pass on as a model's parameters."""
        return {name: getattr(self, name) for name in names}


def describe_controls(
    declaration: type[Params], topics: Sequence[str], language: str
) -> list[dict[str, Any]]:
    """Each control for the page. Its text comes from the first of `topics` that has it."""

    def get_text(path: str) -> Any:
        return next(
            filter(None, (get_entry(f"{topic}.{path}", language) for topic in topics)), None
        )

    descriptions = []
    for name, schema in declaration.model_json_schema()["properties"].items():
        schema = schema | next(iter(schema.get("anyOf", [])), {})
        choices = [
            {"value": value, "label": get_text(f"{name}.options.{value}") or str(value)}
            for value in schema.get("enum", [])
        ]
        descriptions.append(
            {
                "name": name,
                "label": get_text(f"{name}.label"),
                "help": get_text(f"{name}.help"),
                "type": "choice" if choices else schema.get("type"),
                "choices": choices,
                "min": schema.get("minimum"),
                "max": schema.get("maximum"),
                **{key[2:]: value for key, value in schema.items() if key.startswith("x-")},
            }
        )
    return descriptions
