"""Four minimal models, one for each kind that the model contract must support."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from fitscope.arrays import Floats, JsonArray
from fitscope.engine.model import Fitted, Model, Outcome, Prediction, State
from fitscope.models.registry import ModelEntry
from fitscope.params import Params, param
from fitscope.text import Message


@dataclass(frozen=True, kw_only=True)
class ValuesState(State):
    values: Floats


class FittedValues(Fitted):
    values: JsonArray


class OneStepModel(Model):
    """Computes the array `compute_values()` in one step."""

    params_type = Params

    def start(self):
        return ValuesState(values=np.zeros_like(self.compute_values()))

    def steps(self, state, step_budget):
        yield state.replace(step=1, phase="fit", values=self.compute_values())
        return Outcome("converged", Message("gda.done"))

    def make_frame(self, state):
        return {"values": state.values}

    def make_fitted(self, state):
        return self.fitted_type(**self.make_common_fields(), values=state.values)


class FittedCenterer(FittedValues):
    def transform(self, X):
        return X - self.values


class Centerer(OneStepModel):
    """Transforms, like PCA."""

    name, task, fitted_type = "centerer", "clustering", FittedCenterer

    def compute_values(self):
        return self.data.X.mean(0)


class MedianSplit(OneStepModel):
    """Labels only its training rows, like DBSCAN."""

    name, task, fitted_type = "median_split", "clustering", FittedValues

    def compute_values(self):
        return np.median(self.data.X, axis=0)

    def get_labels(self, state):
        return (self.data.X[:, 0] > state.values[0]).astype(np.intp)


class ConstantParams(Params):
    task: Literal["classification", "regression"] = param("classification", "Task.", fixed=True)


class FittedConstant(FittedValues):
    def predict(self, X):
        if self.classes:
            return Prediction(
                np.full(len(X), self.values.argmax()), np.tile(self.values, (len(X), 1))
            )
        return Prediction(np.full(len(X), self.values[0]))


class Constant(OneStepModel):
    """Serves both tasks, like a tree."""

    name, task, fitted_type = "constant", "classification", FittedConstant
    params_type = ConstantParams

    def compute_values(self):
        if self.task == "classification":
            return np.bincount(self.data.labels) / self.data.n
        return self.data.y.mean(keepdims=True)


class FittedMedoids(FittedValues):
    def predict(self, X):
        return Prediction(np.square(X[:, None] - self.values).sum(2).argmin(1))


class NearestMedoid(OneStepModel):
    """Has a quadratic cost, like an SVM."""

    name, task, fitted_type = "nearest_medoid", "classification", FittedMedoids

    @classmethod
    def estimate_cost(cls, row_count, column_count, params):
        return row_count**2 * column_count

    def compute_values(self):
        groups = [self.data.X[self.data.labels == k] for k in range(len(self.data.classes))]
        return np.array([X[np.abs(X[:, None] - X).sum((1, 2)).argmin()] for X in groups])


EXAMPLE_ENTRIES = {
    model.name: ModelEntry(f"{__name__}:{model.__name__}")
    for model in (Centerer, MedianSplit, Constant, NearestMedoid)
}
