"""The data sets that a lesson offers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import orjson

from fitscope.data.training_data import Data, Task, TextCoding
from fitscope.datasets import load_dataset, resolve
from fitscope.errors import validate

from .controls import Controls, control
from .user_table import make_data_from_rows


class Options(Controls):
    """What a learner may change about generated data."""

    n: int = control(100, ge=4, le=3000, log=True, place="more")
    noise: float = control(0.0, ge=0, le=1000, place="more")
    balance: float = control(0.5, ge=0.01, le=0.99, step=0.01, place="more")
    seed: int = control(0, ge=0, lt=2**32, place="hidden")


@dataclass(frozen=True)
class Source:
    # As in an experiment: {"dataset": name, ...options}, or {"X", "y", "features", "target"}.
    data: Mapping[str, Any]
    controls: Mapping[str, Any] = field(default_factory=dict)  # set when this source is chosen
    task: Task | None = None  # if it is not the lesson's

    def get_adjustable_options(self, task: Task) -> dict[str, Any]:
        """The options of a generator, with their values in this source."""
        if "dataset" not in self.data:
            return {}
        values = resolve(self.data, self.task or task, 0)[1].model_dump()
        return {name: values[name] for name in Options.model_fields if values.get(name) is not None}

    def make_spec(self, options: Mapping[str, Any]) -> dict[str, Any]:
        provided = validate(Options, options, "options").model_dump(exclude_unset=True)
        return {**self.data, **provided}

    def load_data(self, options: Mapping[str, Any], task: Task, coding: TextCoding) -> Data:
        task = self.task or task
        if "dataset" not in self.data:
            return make_data_from_rows(self.data, task, coding)
        return _load_builtin_data(orjson.dumps(self.make_spec(options)), task, coding)


@lru_cache(maxsize=32)
def _load_builtin_data(spec: bytes, task: Task, coding: TextCoding) -> Data:
    """Cached, because every scene of a drag and every student loads the same rows."""
    data = make_data_from_rows(load_dataset(orjson.loads(spec), task, 0), task, coding)
    data.X.flags.writeable = data.y.flags.writeable = False
    return data
