"""Parameters are declared once. Validation, OpenAPI, controls and docs derive from that."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from fitscope.text import Message

# {"solver": ["sgd", "minibatch"]}: each named parameter has one of the listed values.
Condition = Mapping[str, Sequence[object]]


class StrictModel(BaseModel):
    """Frozen, finite, and with no unknown fields."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def param(
    default: Any, help: str, *, when: Condition | None = None, fixed: bool = False, **bounds: Any
) -> Any:
    """Declare a parameter. It has an effect only if `when` holds; `fixed` forbids a change
    in mid-run; `bounds` are pydantic's (ge, gt, le, lt, max_length)."""
    extra: dict[str, Any] = {"x-when": when, "x-fixed": fixed}
    extra = {key: value for key, value in extra.items() if value}
    return Field(default, description=help, json_schema_extra=extra, **bounds)


class Params(StrictModel):
    @classmethod
    def get_schema_extra(cls, name: str, trait: str) -> Any:
        extra = cls.model_fields[name].json_schema_extra
        return extra.get(f"x-{trait}") if isinstance(extra, dict) else None

    def find_disabling_param(self, name: str) -> str | None:
        """The parameter whose value leaves `name` without effect, if there is one."""
        for other, values in (self.get_schema_extra(name, "when") or {}).items():
            if getattr(self, other) not in values:
                return str(other)
            if indirect := self.find_disabling_param(other):
                return indirect
        return None

    def make_unused_param_notes(self) -> list[Message]:
        """A note for each parameter that was provided but has no effect."""
        return [
            Message("run.no_effect", name=name, other=other, value=getattr(self, other))
            for name in sorted(self.model_fields_set)
            if (other := self.find_disabling_param(name))
        ]
