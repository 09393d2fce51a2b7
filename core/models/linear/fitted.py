"""A trained linear model as JSON."""

from abc import abstractmethod
from math import comb
from typing import Self

from pydantic import Field, model_validator

from fitscope.arrays import Floats, Ints, JsonArray
from fitscope.engine.model import Fitted, Prediction
from fitscope.errors import InputError
from fitscope.numerics.polynomial_features import expand_polynomial, make_exponent_table
from fitscope.numerics.scaling import Scaling
from fitscope.params import StrictModel
from fitscope.text import Message

from .params import MAX_DEGREE, MAX_WEIGHTS


class Basis(StrictModel):
    """The model as a polynomial in z = (x − center)/scale, which is well conditioned."""

    degree: int = Field(ge=1, le=MAX_DEGREE)
    center: JsonArray = Field(description="One number for each column, after text is coded.")
    scale: JsonArray = Field(description="Likewise; all positive.")
    coef: JsonArray = Field(description="For the terms of z, in the order of `terms`.")
    intercept: JsonArray


class LinearFitted(Fitted):
    terms: list[str] = Field(description="The name of each coefficient's term.")
    coef: JsonArray = Field(description="In the data's units; a row for each of 3 or more classes.")
    intercept: JsonArray
    basis: Basis = Field(description="What predictions are computed from.")

    @abstractmethod
    def predict_from_scores(self, scores: Floats) -> Floats | Ints:
        """The prediction for scores wᵀx + b: (n,), or (K, n) for softmax."""

    def make_prediction(self, scores: Floats) -> Prediction:
        return Prediction(self.predict_from_scores(scores))

    def predict(self, X: Floats) -> Prediction:
        basis = self.basis
        if X.shape[1] != len(basis.center):
            raise _make_shape_error("columns")
        Z = Scaling(basis.center, basis.scale).apply(X)
        terms = expand_polynomial(Z, make_exponent_table(X.shape[1], basis.degree))
        scores = basis.coef @ terms.T + basis.intercept[..., None]
        return self.make_prediction(scores)

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        basis, d = self.basis, self.basis.center.size
        m = comb(d + basis.degree, basis.degree) - 1
        K = len(self.classes or ())
        class_shape = (K,) if K > 2 else ()
        checks = {
            "basis.center": basis.center.shape == (d,) and 0 < m < MAX_WEIGHTS,
            "basis.scale": basis.scale.shape == (d,) and (basis.scale > 0).all(),
            "basis.coef": basis.coef.shape == (*class_shape, m),
            "basis.intercept": basis.intercept.shape == class_shape,
            "terms": len(self.terms) == m,
            "coef": self.coef.shape == (*class_shape, m),
            "intercept": self.intercept.shape == class_shape,
            "classes": K >= 2 if self.model == "logistic_regression" else K == 0,
        }
        for name, is_valid in checks.items():
            if not is_valid:
                raise _make_shape_error(name)
        return self


def _make_shape_error(name: str) -> InputError:
    return InputError(f"fitted.{name}", Message("linear.misshapen", name=name))
