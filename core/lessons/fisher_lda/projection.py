"""The labeled rows of Fisher's lesson, and their projection on a direction."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from fitscope.arrays import Floats, Ints
from fitscope.models.gaussian.scatter import Scatter
from fitscope.scene import Controls, Moves, Setup, Snapshot, Track, TrackCursor, control, make_model
from fitscope.text import Message, Messages

MAX_SPREAD_RATIO = 8  # between features; above it, each axis is scaled by its standard deviation

messages = Messages("fisher-lda")


class Settings(Controls):
    view: Literal["climb", "solve", "compare"] = control("climb", change="restart")
    learning_rate: float = control(0.1, ge=0.05, le=1, step=0.05, when={"view": ("climb",)})
    drops: bool = control(True, change="view")
    within: Literal["pooled", "unweighted"] = control("pooled", place="more")


class LabeledData:
    def __init__(self, setup: Setup[Settings]) -> None:
        self.setup, self.sample, self.data = setup, setup.sample, setup.data
        self.model = make_model("fisher_lda", self.data, setup.controls.pick("within"))
        self.solution: Track[Any] = Track(self.model)
        self.scatter: Scatter = self.model.scatter
        self.best_w: Floats = self.solution.last.directions[0]
        self.max_criterion = float(self.scatter.criterion(self.best_w))
        self.count, self.names = len(self.data.classes), setup.class_names
        # The origin and units come from the source, so that dragging a point does not change them.
        X = setup.original.data.X
        self.origin, spread = X.mean(0), (X - X[0]).std(0)
        spread = np.where(spread > 0, spread, spread.max() or 1.0)
        self.is_rescaled = bool(spread.max() > MAX_SPREAD_RATIO * spread.min())
        self.unit: Floats = spread if self.is_rescaled else np.ones(self.data.d)
        self.centered_X = self.data.X[self.sample.drawn_indices] - self.origin  # of the drawn rows
        self.labels = self.data.labels[self.sample.drawn_indices]

    def normalize_directions(self, w: Floats) -> Floats:
        """Each direction with length 1 in the plot's units."""
        return np.asarray(w / np.linalg.norm(w * self.unit, axis=-1, keepdims=True))

    def orient_directions(self, directions: Floats) -> Floats:
        """The first two, with signs that keep each class on the same side in every stage."""
        directions = directions[:2]
        sides = (directions * self.scatter.weighted_offsets[[-1, 0]][: len(directions)]).sum(1)
        return np.where(sides[:, None] < 0, -directions, directions)

    def compute_principal_axes(self, centered_rows: Floats) -> Floats:
        """The two directions of greatest variance."""
        scaled = centered_rows / self.unit
        return np.asarray(np.linalg.eigh(scaled.T @ scaled).eigenvectors.T[:-3:-1] / self.unit)

    @cached_property
    def pca_axes(self) -> Floats:
        return self.compute_principal_axes(self.data.X - self.model.groups.mean)

    def make_notes(self) -> list[Message]:
        notes = [*self.model.notes, *([messages("notes.rescaled")] if self.is_rescaled else [])]
        if self.data.d > 2:
            notes.append(messages("notes.pair" if self.count == 2 else "notes.map", d=self.data.d))
        elif self.count > 2:
            notes.append(messages("notes.classes"))
        return notes


@dataclass(frozen=True)
class Keyframe:
    """What one tick shows."""

    name: str  # its entry under `say` in the lesson's text
    directions: Floats
    references: Mapping[str, Floats]  # named directions that are marked for comparison
    moves: Moves = field(default_factory=dict)  # the drags that set `directions`
    ascent: TrackCursor[Any] | None = None  # None in a stage


class Projection:
    """The cursor: the rows projected on `directions`. The statistics are of the first, `w`."""

    def __init__(self, classes: LabeledData, keyframe: Keyframe, directions: Floats) -> None:
        self.classes, self.sample, self.keyframe = classes, classes.sample, keyframe
        self.directions, self.w = directions, directions[0]
        self.z = classes.centered_X @ self.w
        self.means = (classes.scatter.means - classes.origin) @ self.w

    @cached_property
    def classifier_directions(self) -> Floats:
        return self.classes.scatter.orthonormalize(self.directions[: self.classes.count - 1])

    @cached_property
    def predicted_labels(self) -> Ints:
        """Each row's nearest projected mean."""
        update = {"directions": self.classifier_directions}
        fitted = self.classes.solution.fitted.model_copy(update=update)
        return np.asarray(fitted.predict(self.classes.data.X).values)

    def make_snapshot(self) -> Snapshot:
        """The ascent's state or the solution, overridden if its directions are not those shown."""
        ascent, directions = self.keyframe.ascent, self.classifier_directions
        snapshot = ascent.snapshot if ascent else Snapshot(self.classes.solution)
        state = snapshot.state
        if directions.shape == state.directions.shape:
            signs = np.sign(np.vecdot(directions, state.directions))[:, None]
            if np.allclose(signs * directions, state.directions, rtol=1e-9, atol=0):
                return snapshot
        # A model has a fixed number of directions. Repeating one m times at 1/√m of its length
        # leaves every distance, and so every prediction, the same.
        indices = np.arange(len(state.directions)) % len(directions)
        directions = directions[indices] / np.sqrt(np.bincount(indices)[indices])[:, None]
        return replace(snapshot, override=state.replace(directions=directions, phase="edit"))
