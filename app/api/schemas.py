"""The response schemas for OpenAPI. Tests validate real responses against them."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from fitscope.data.training_data import Label, Task
from fitscope.engine.model import Status
from fitscope.params import StrictModel


class Health(StrictModel):
    status: Literal["ok"] = "ok"


class ModelInfo(StrictModel):
    name: str
    task: Task
    summary: str
    params: dict[str, Any] = Field(description="The JSON Schema of the model's parameters.")


class DatasetInfo(BaseModel, extra="allow"):
    name: str
    title: str
    summary: str
    tasks: list[Task]
    credit: str | None = Field(description="Where a real data set comes from.")
    options: dict[str, Any] = Field(description="The JSON Schema of the data set's options.")


class Note(StrictModel):
    code: str
    message: str


class Frame(BaseModel, extra="allow"):
    """One step. Each model adds its own fields, such as `loss`, `coef` or `centroids`."""

    step: int
    phase: str
    samples_seen: int


class TrainReply(StrictModel):
    status: Status
    code: str = Field(description="A stable name for `message`.")
    message: str = Field(description="Why the run ended, and what to try.")
    steps: int
    notes: list[Note]
    fitted: dict[str, Any] | None = Field(
        description="The trained model: all that /api/predict needs. Null, with a note, if it is"
        " too large for that route."
    )
    metrics: dict[str, Any] = Field(description="On the training rows. Undefined ones are null.")
    test_metrics: dict[str, Any] | None = Field(None, description="With `test_fraction` only.")
    labels: list[int] | None = Field(None, description="Each row's cluster, in clustering only.")
    history: list[Frame] | None = Field(None, description="With `history` only.")


class PredictReply(StrictModel):
    predictions: list[Label | None]
    probabilities: list[list[float | None]] | None = Field(description="n×K, in `classes` order.")
    notes: list[Note] = Field(description="Cells that were ignored, or read as another spelling.")


class Refusal(StrictModel):
    code: str = Field(description="A stable name for the cause.")
    field: str = Field(description='The path of the input at fault, such as "params.k".')
    message: str


ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    413: {"model": Refusal, "description": "The input is past a stated limit."},
    422: {"model": Refusal, "description": "The input cannot be used."},
    503: {"model": Refusal, "description": "Overload. Try again after Retry-After seconds."},
}


def describe_json_body(schema: type[BaseModel], examples: dict[str, Any]) -> dict[str, Any]:
    """OpenAPI for a route that takes its body as raw bytes, where FastAPI cannot see its type."""
    document = schema.model_json_schema()
    content = {
        "schema": _inline_references(document, document.pop("$defs", {})),
        "examples": {name: {"value": value} for name, value in examples.items()},
    }
    return {"requestBody": {"required": True, "content": {"application/json": content}}}


def _inline_references(node: Any, definitions: dict[str, Any]) -> Any:
    if isinstance(node, list):
        return [_inline_references(item, definitions) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return _inline_references(definitions[node["$ref"].rpartition("/")[2]], definitions)
    return {key: _inline_references(value, definitions) for key, value in node.items()}
