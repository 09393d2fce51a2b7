"""The controls of the gradient-descent lesson, and the runs that they select."""

from typing import Any, Literal

from fitscope.scene import Controls, control
from fitscope.text import Messages

SOLVERS = ("batch", "sgd", "minibatch")
OPTIMIZERS = ("plain", "normalized", "momentum", "adam")
STEP_LENGTH_OPTIMIZERS = ("normalized", "adam")  # their learning rate is a distance
RATE_FACTORS = {"slower": 0.1, "chosen": 1.0, "faster": 10.0}
PLANE = [0, -1]  # the indices of the drawn weights: the first feature's, and b

messages = Messages("gradient-descent")


class Settings(Controls):
    race: Literal["kinds", "samples", "rates", "rules", "none"] = control("kinds", change="restart")
    solver: Literal["batch", "sgd", "minibatch"] = control("batch", change="live")
    optimizer: Literal["plain", "normalized", "momentum", "adam"] = control("plain", change="live")
    learning_rate: float = control(
        0.1, change="live", when={"optimizer": ("plain", "momentum")}, ge=1e-7, le=10, log=True
    )
    step_length: float = control(
        0.2, change="live", when={"optimizer": STEP_LENGTH_OPTIMIZERS}, ge=1e-4, le=1e5, log=True
    )
    standardize: bool = control(True, change="restart")
    view: Literal["fit", "limit"] = control("fit")
    excess: bool = control(True, change="view", place="more")
    batch_size: int = control(8, place="more", ge=1, le=256, log=True)
    schedule: Literal["constant", "decay"] = control("constant", change="live", place="more")
    max_steps: int = control(
        60,
        place="more",
        when={"race": ("kinds", "rates", "rules", "none")},
        ge=1,
        le=1000,
        log=True,
    )
    max_samples: int = control(
        500, place="more", when={"race": ("samples",)}, ge=1, le=3000, log=True
    )
    start_w: float | None = control(None, place="hidden", ge=-1e100, le=1e100)
    start_w2: float = control(0.0, place="more", ge=-100, le=100, step=0.1)
    start_b: float | None = control(None, place="hidden", ge=-1e100, le=1e100)

    @property
    def is_by_samples(self) -> bool:
        return self.race == "samples"

    @property
    def run_length(self) -> int:
        """In the timeline's unit: samples or steps."""
        return self.max_samples if self.is_by_samples else self.max_steps

    @property
    def run_names(self) -> tuple[str, ...]:
        names = {"rates": tuple(RATE_FACTORS), "rules": OPTIMIZERS, "none": ("run",)}
        return names.get(self.race, SOLVERS)

    @property
    def selected_run_name(self) -> str:
        """The run whose step is explained."""
        names = {"rates": "chosen", "rules": self.optimizer, "none": "run"}
        return names.get(self.race, self.solver)

    def make_params(self, run_name: str) -> dict[str, Any]:
        optimizer = run_name if run_name in OPTIMIZERS else self.optimizer
        rate = self.step_length if optimizer in STEP_LENGTH_OPTIMIZERS else self.learning_rate
        return self.pick("standardize", "batch_size", "schedule") | {
            "solver": run_name if run_name in SOLVERS else self.solver,
            "optimizer": optimizer,
            "learning_rate": rate * RATE_FACTORS.get(run_name, 1.0),
        }
