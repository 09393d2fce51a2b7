"""What every built-in data set declares."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from fitscope.arrays import Floats
from fitscope.data.training_data import Task
from fitscope.params import Params

Rows = dict[str, Any]  # "X", "y", "features" and "target"


@dataclass(frozen=True)
class Dataset[Options: Params]:
    options: type[Options]
    tasks: tuple[Task, ...]
    load_rows: Callable[[Options, Task], Rows]
    # Options whose default depends on the task.
    defaults: Mapping[Task, Mapping[str, Any]] = field(default_factory=dict)
    # For a regression generator: y without its noise, at any (n, d) X.
    evaluate_true_function: Callable[[Options, Floats], Floats] | None = None
