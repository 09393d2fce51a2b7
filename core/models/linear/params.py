"""The parameters that linear and logistic regression share."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from fitscope.errors import InputError
from fitscope.limits import MAX_STEPS
from fitscope.params import Params, param
from fitscope.text import Message

from .penalties import Penalty

MAX_DEGREE = 30
MAX_WEIGHTS = 2_500  # the solvers and the convergence test use a square matrix of this order

DESCENT = ("batch", "sgd", "minibatch")

Weight = Annotated[float, Field(ge=-1e150, le=1e150)]
Init = Literal["zeros"] | list[Weight] | list[list[Weight]]

MAX_STEPS_HELP = (
    "The most updates to make. By default 200 for Newton's method, and otherwise 10,000 or one"
    " pass over the rows, whichever is more."
)
TOL_HELP = (
    "Converged means that the predictions are this close to the optimum's, relative to their"
    " spread. 0 turns the test off."
)
INIT_HELP = (
    'The start: "zeros", or the weights and then the intercept (a row of them for each class, if'
    " there are more than two). With standardize, they are those of the standardized features."
)


class LinearParams(Params):
    degree: int = param(
        1, "Use every product of the features up to this degree.", fixed=True, ge=1, le=MAX_DEGREE
    )
    penalty: Literal["none", "l1", "l2", "elastic_net"] = param(
        "none", "R(w): l1 is the lasso's ‖w‖₁, l2 is ridge's ½‖w‖², and elastic_net mixes them."
    )
    lam: float = param(
        0.1,
        "λ, the weight of the penalty beside the mean loss.",
        when={"penalty": ("l1", "l2", "elastic_net")},
        ge=0,
        le=1e100,
    )
    l1_ratio: float = param(
        0.5, "ρ, the L1 share of the penalty.", when={"penalty": ("elastic_net",)}, ge=0, le=1
    )
    standardize: bool = param(
        False,
        "Let descent and the penalty act on features with mean 0 and standard deviation 1."
        " Coefficients are still reported in the data's units.",
        fixed=True,
    )
    solver: str  # each model lists its own
    optimizer: Literal["plain", "normalized", "momentum", "adam"] = param(
        "plain", "How a gradient becomes a step.", when={"solver": DESCENT}
    )
    learning_rate: float | None = param(
        None,
        "α, or the length η of a normalized step. By default a stable one, from the data.",
        when={"solver": DESCENT},
        gt=0,
    )
    schedule: Literal["constant", "decay"] = param(
        "constant",
        "decay divides the rate by 1 + step/τ, where τ is 100 steps or one pass if that is more.",
        when={"solver": DESCENT},
    )
    batch_size: int = param(32, "Rows in each mini-batch.", when={"solver": ("minibatch",)}, ge=1)
    max_steps: int | None = param(None, MAX_STEPS_HELP, ge=1, le=MAX_STEPS)
    tol: float = param(1e-8, TOL_HELP, ge=0, lt=1)
    init: Init = param("zeros", INIT_HELP)

    @property
    def resolved_penalty(self) -> Penalty:
        return Penalty.from_name(self.penalty, self.lam, self.l1_ratio)

    @model_validator(mode="after")
    def _validate_l1_support(self) -> Self:
        if self.resolved_penalty.l1 > 0:
            if self.solver == "closed_form":
                raise InputError("params.solver", Message("linear.closed_form_l1"))
            if self.solver in DESCENT and self.optimizer == "normalized":
                raise InputError("params.optimizer", Message("linear.normalized_l1"))
        return self
