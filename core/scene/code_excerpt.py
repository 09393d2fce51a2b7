"""The engine code that a lesson lists, read from the source of the functions that run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from inspect import getsource
from pkgutil import iter_modules, resolve_name
from textwrap import dedent


@dataclass(frozen=True)
class Excerpt:
    name: str  # within `fitscope`: "models.kmeans.lloyd:move_centroids", or a module or package
    # For each `Frame.phase`, substrings of the lines that are highlighted; "" matches every line.
    phases: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def module(self) -> str:
        return self.name.partition(":")[0]

    def read_lines(self) -> list[str]:
        target = resolve_name(f"fitscope.{self.name}")
        modules = iter_modules(getattr(target, "__path__", []), f"fitscope.{self.name}.")
        parts = [target, *(resolve_name(module.name) for module in modules)]
        return "\n".join(dedent(getsource(part)) for part in parts).splitlines()

    def find_phases(self, line: str) -> list[str]:
        """The phases during which `line` is highlighted."""
        return [
            phase
            for phase, patterns in self.phases.items()
            if any(pattern in line for pattern in patterns)
        ]
