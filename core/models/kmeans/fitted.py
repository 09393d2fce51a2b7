"""Trained k-means as JSON."""

from typing import Self

from pydantic import model_validator

from fitscope.arrays import Floats, JsonArray
from fitscope.data.encoding import make_feature_names
from fitscope.engine.model import Fitted, Prediction
from fitscope.errors import InputError
from fitscope.numerics.scaling import Scaling
from fitscope.text import Message

from .distances import Points


class FittedKMeans(Fitted):
    centroids: JsonArray  # (k, d) in the data's units
    center: JsonArray  # (d,) distance is measured after (x − center) / scale
    scale: JsonArray  # (d,)

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        row_shape = (len(make_feature_names(self.columns, "indicators")),)
        shapes = {self.centroids.shape[1:], self.center.shape, self.scale.shape}
        if shapes != {row_shape} or not self.centroids.size or self.scale.min() <= 0:
            raise InputError("fitted", Message("errors.damaged_fitted"))
        return self

    def scale_inputs(self, X: Floats) -> tuple[Points, Floats]:
        """The rows and the centers, in the space where distance is measured."""
        scaling = Scaling(self.center, self.scale)
        return Points(X, scaling), scaling.apply(self.centroids)

    def predict(self, X: Floats) -> Prediction:
        points, centers = self.scale_inputs(X)
        return Prediction(points.find_nearest_centroids(centers))
