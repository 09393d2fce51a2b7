"""The result of a training run."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fitscope.engine.driver import Run
from fitscope.engine.model import Fitted, Status
from fitscope.text import format_value

from .prediction import predict_rows, transform_rows

_JSON_FIELDS = (
    "status", "code", "message", "steps", "notes", "fitted", "metrics",
    "test_metrics", "labels", "history",
)  # fmt: skip


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """The same JSON values that POST /api/train returns."""

    status: Status
    code: str
    message: str
    steps: int
    notes: list[dict[str, str]]
    metrics: dict[str, Any]
    _run: Run[Any]
    _fitted_model: Fitted
    test_metrics: dict[str, Any] | None = None
    labels: list[int] | None = None
    history: list[dict[str, Any]] | None = None

    @cached_property
    def fitted(self) -> dict[str, Any]:
        """Serialized on first access, because for kNN it contains every training row."""
        return self._fitted_model.model_dump(exclude_none=True)

    def predict(self, X: Any) -> NDArray[Any]:
        """One value for each row. A skipped row of a table is NaN in regression, else None."""
        is_regression = self._run.model.task == "regression"
        output = predict_rows(self._fitted_model, X)
        _emit_warnings(output.notes)
        return np.array(output.predictions, float if is_regression else None)

    def predict_proba(self, X: Any) -> NDArray[np.float64] | None:
        """(n, K) in the order of fitted["classes"], or None if the model has no probabilities."""
        output = predict_rows(self._fitted_model, X)
        _emit_warnings(output.notes)
        return output.probabilities

    def transform(self, X: Any) -> NDArray[np.float64]:
        """(n, m) the rows in the model's coordinates. A skipped row of a table is NaN."""
        output = transform_rows(self._fitted_model, X)
        _emit_warnings(output.notes)
        return output.transformed

    def to_json(self) -> dict[str, Any]:
        return {name: value for name in _JSON_FIELDS if (value := getattr(self, name)) is not None}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.to_json() == other.to_json()

    def figure(self) -> Any:
        """The run, replayed as an animated Plotly figure."""
        # Plotly is slow to import, and most programs never draw.
        from fitscope.notebook.figure import to_figure
        from fitscope.notebook.overview import build_overview_scene
        from fitscope.scene.track import Track

        return to_figure(build_overview_scene(Track(self._run.initial_model, self._run.edits)))

    def __repr__(self) -> str:
        lines = [f"{self.fitted['model']}: {self.status}. {self.message}"]
        field_names = ("classes", "terms", "coef", "intercept", "centroids")
        values = {
            name: self.fitted[name] for name in field_names if name in self.fitted
        } | self.metrics
        values |= {f"test {name}": value for name, value in (self.test_metrics or {}).items()}
        lines += [f"  {name:<15}{_format_value(value)}" for name, value in values.items()]
        return "\n".join(lines + [f"  note: {note['message']}" for note in self.notes])


def _emit_warnings(notes: list[dict[str, str]]) -> None:
    """An array cannot hold notes, so each becomes a UserWarning in the caller of `Result`."""
    for note in notes:
        warnings.warn(note["message"], stacklevel=3)


def _format_value(value: Any) -> str:
    if not isinstance(value, list):
        return format_value(value).replace("−", "-")
    return f"[{', '.join(map(_format_value, value[:8]))}{', ...' if len(value) > 8 else ''}]"
