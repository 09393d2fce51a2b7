"""The contract between an algorithm and the driver that runs it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Self, get_args

import numpy as np

from fitscope.arrays import Bools, Floats, Ints
from fitscope.data.encoding import make_default_names
from fitscope.data.training_data import Column, Data, Label, Task, TextCoding
from fitscope.errors import InputError
from fitscope.metrics.scores import compute_metrics
from fitscope.params import Params, StrictModel
from fitscope.text import Message

Status = Literal["converged", "max_steps", "diverged", "separated", "timeout"]


class Outcome(NamedTuple):
    status: Status
    message: Message


@dataclass(frozen=True, kw_only=True)
class State:
    """Everything that an algorithm needs to continue. Its arrays must not be mutated."""

    step: int = 0
    phase: str = "start"
    samples_seen: int = 0

    def replace(self, **changes: Any) -> Self:
        """Like `dataclasses.replace`, which would take longer than a step on small data."""
        state, values, fields = object.__new__(type(self)), vars(self), self.__dataclass_fields__
        if len(values) > len(fields):  # drop cached properties, which would be stale
            values = {name: values[name] for name in fields}
        vars(state).update(values | changes)
        return state


class Prediction(NamedTuple):
    values: Floats | Ints  # (n,) targets, indices into `classes`, or cluster indices
    probabilities: Floats | None = None  # (n, K)


class Fitted(StrictModel):
    """A trained model as JSON.

    A subclass overrides `predict`, `transform`, both or neither, and adds the fields they need.
    """

    format: Literal[1] = 1
    model: str
    columns: list[Column]
    classes: list[Label] | None = None
    named: bool | None = None  # True if x1, x2, ... are the caller's names, not the defaults

    @classmethod
    def has_method(cls, name: Literal["predict", "transform"]) -> bool:
        """Whether the subclass implements the optional method `name`."""
        return getattr(cls, name) is not getattr(Fitted, name)

    @classmethod
    def is_applicable_to_new_rows(cls) -> bool:
        return cls.has_method("predict") or cls.has_method("transform")

    def predict(self, X: Floats) -> Prediction:
        raise InputError("fitted", Message("run.no_predict", model=self.model))

    def transform(self, X: Floats) -> Floats:
        """(n, m) the rows of X in the model's coordinates."""
        raise InputError("fitted", Message("run.no_transform", model=self.model))

    def decision_scores(self, X: Floats) -> Floats:
        """(n, K) class scores whose argmax is the prediction.

        They are log-probabilities (-inf for 0) if the model has probabilities. Otherwise this
        default gives 1 to the predicted class and 0 to the others.
        """
        labels, probabilities = self.predict(X)
        if probabilities is None:
            return np.eye(len(self.classes or ())).take(np.asarray(labels, np.intp), axis=0)
        with np.errstate(divide="ignore"):
            return np.log(probabilities)

    def find_ignored_values(self, X: Floats) -> dict[int, Bools]:
        """By column index, (n,) whether `predict` ignores each row's value."""
        return {}


# Given the current step, returns how many steps may run before the driver needs a state.
StepBudget = Callable[[int], int]
type Steps[S: State] = Generator[S, None, Outcome]


class Model[P: Params, S: State](ABC):
    """An algorithm bound to its data and parameters. The docstring's first line is its summary."""

    name: ClassVar[str]
    # "clustering" is any task without a target. A model for several tasks declares a fixed `task`
    # parameter of type Literal[...]: the class then holds the default, an instance the selected.
    task: Task
    params_type: ClassVar[type[Params]]
    fitted_type: ClassVar[type[Fitted]]
    text_coding: ClassVar[TextCoding] = "contrasts"

    def __init__(self, data: Data, params: P, seed: int, previous: Self | None = None) -> None:
        """A subclass precomputes here. `previous` is the model that ran up to an edit."""
        _check_classes(data)
        self.data = data
        self.params = params
        self.seed = seed
        self.task = getattr(params, "task", self.task)
        self.notes: list[Message] = []

    @classmethod
    def resolve_task(cls, params: object) -> Task:
        """The task that the unvalidated `params` select, or the default if they select none."""
        field = cls.params_type.model_fields.get("task")
        requested = params.get("task") if isinstance(params, Mapping) else None
        tasks: tuple[Task, ...] = get_args(field.annotation) if field else ()
        return next((task for task in tasks if task == requested), cls.task)

    @classmethod
    def estimate_cost(cls, row_count: int, column_count: int, params: Mapping[str, Any]) -> int:
        """Roughly how many multiplications the longest step takes, scoring included.

        A deadline cannot interrupt a step, so the server uses this to choose between a thread
        and a process. It does so before validation: `params` may hold any JSON values.
        """
        return row_count * column_count

    @abstractmethod
    def start(self) -> S:
        """The state at step 0."""

    @abstractmethod
    def steps(self, state: S, step_budget: StepBudget) -> Steps[S]:
        """Yield the states after `state`, and return the outcome if the algorithm ends.

        Yielding every step is always correct. A per-sample method may skip up to
        `step_budget(state.step)` steps at once, if that does not change the result.
        """

    @abstractmethod
    def make_frame(self, state: S) -> dict[str, Any]:
        """The history's record of `state`, in the units of the data."""

    @abstractmethod
    def make_fitted(self, state: S) -> Fitted: ...

    @property
    def max_steps(self) -> int | None:
        return getattr(self.params, "max_steps", None)

    def get_step_limit_outcome(self, state: S) -> Outcome:
        """The outcome of a run that has reached `max_steps`."""
        return Outcome("max_steps", Message("run.max_steps", count=state.step))

    def resume(self, state: S, move: Mapping[str, Any]) -> S:
        """Adapt `state` to this model's data and parameters, and apply the values in `move`."""
        raise InputError("edits", Message("run.no_edits", model=self.name))

    def compute_metrics(self, state: S, fitted: Fitted) -> dict[str, Any]:
        return self.score(fitted, self.data)

    def score(self, fitted: Fitted, data: Data) -> dict[str, Any]:
        """Metrics on any rows, such as held-out ones. Without a target, the default has none."""
        if self.task == "clustering":
            return {}
        return compute_metrics(data, fitted.predict(data.X).values)

    def get_labels(self, state: S) -> Ints | None:
        """Each row's cluster, if the model assigns clusters."""
        return None

    def make_common_fields(self) -> dict[str, Any]:
        """The fields that every `Fitted` has."""
        classes = list(self.data.classes) or None
        columns = list(self.data.columns)
        fields = {"model": self.name, "columns": columns, "classes": classes}
        if self.data.has_names and [c.name for c in columns] == make_default_names(len(columns)):
            return fields | {"named": True}
        return fields


def _check_classes(data: Data) -> None:
    if not data.classes:
        return
    counts = np.bincount(data.labels, minlength=len(data.classes))
    if np.count_nonzero(counts) < 2:
        raise InputError("data.y", Message("data.one_class", label=data.classes[counts.argmax()]))
    if not counts.all():
        raise InputError("data.y", Message("data.empty_class", label=data.classes[counts.argmin()]))
