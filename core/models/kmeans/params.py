"""The parameters of k-means."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from fitscope.arrays import to_json_value
from fitscope.errors import InputError
from fitscope.limits import MAX_STEPS
from fitscope.params import Params, StrictModel, param
from fitscope.text import Message

MAX_CLUSTERS = 1000
RANDOM_STARTS = ["kmeans++", "random", "farthest", "random_partition"]

Init = Literal["kmeans++", "random", "first_k", "farthest", "random_partition"]
# A flat list is one column, as it is for X.
Centroids = Annotated[list[list[float]] | list[float], Field(min_length=1, max_length=MAX_CLUSTERS)]


class KMeansParams(Params):
    k: int = param(
        3, "The number of clusters. A list in `init` sets it.", fixed=True, ge=1, le=MAX_CLUSTERS
    )
    algorithm: Literal["lloyd", "macqueen", "hartigan_wong"] = param(
        "lloyd", "Reassign all rows at once, one at a time, or by the exact change in SSE."
    )
    init: Init | Centroids = param(
        "kmeans++", "How to start, or a list of centres in the data's units.", fixed=True
    )
    n_init: int = param(
        10,
        "How many random starts to try. The one that ends with the least SSE is shown.",
        when={"init": RANDOM_STARTS},
        fixed=True,
        ge=1,
        le=1000,
    )
    standardize: bool = param(False, "Measure distance in each column's standard deviations.")
    max_steps: int | None = param(
        None, "The most steps to take. Default: enough for 10,000 passes.", ge=0, le=MAX_STEPS
    )

    @model_validator(mode="before")
    @classmethod
    def _infer_k_from_init(cls, provided: Any) -> Any:
        init = to_json_value(provided.get("init")) if isinstance(provided, dict) else None
        if isinstance(init, list) and 0 < len(init) <= MAX_CLUSTERS:
            return {"k": len(init), **provided, "init": init}
        return provided

    @model_validator(mode="after")
    def _check_k_matches_init(self) -> Self:
        if isinstance(self.init, list) and len(self.init) != self.k:
            message = Message("kmeans.other_k", k=self.k, count=len(self.init))
            raise InputError("params.init", message)
        return self


class CentroidMove(StrictModel):
    """The schema of an edit's `move`."""

    centroids: Centroids | None = None
