"""The REST routes. Bodies stay raw bytes here: parsing a large one would stall the event loop."""

from functools import cache
from inspect import getdoc
from typing import Any

from fastapi import APIRouter, Request, Response

from fitscope.app.transport.jobs import respond_with_job
from fitscope.datasets import describe_datasets
from fitscope.models.registry import MODELS, find_model
from fitscope.training.experiment import Experiment

from . import examples, tasks
from .schemas import (
    ERROR_RESPONSES,
    DatasetInfo,
    Health,
    ModelInfo,
    PredictReply,
    TrainReply,
    describe_json_body,
)

router = APIRouter()


@router.get("/healthz", name="health")
async def get_health() -> Health:
    """Answers whenever the server is up, however busy its workers are."""
    return Health()


@router.get("/api/models")
async def list_models() -> list[ModelInfo]:
    """Every model, with the JSON Schema of its parameters."""
    return describe_models()


@router.get("/api/datasets", response_model=list[DatasetInfo])
def list_datasets() -> Any:
    """Every built-in data set, with the JSON Schema of its options."""
    return describe_datasets()


@router.post("/api/train", response_model=TrainReply, responses=ERROR_RESPONSES)
async def train(request: Request) -> Response:
    """Run an experiment. Every `status`, `diverged` and `timeout` too, is a result, with 200."""
    return await respond_with_job(request, tasks.run_training, await request.body())


@router.post("/api/predict", response_model=PredictReply, responses=ERROR_RESPONSES)
async def predict(request: Request) -> Response:
    """Predict from the `fitted` of a result. The server keeps no model."""
    return await respond_with_job(request, tasks.run_prediction, await request.body())


@cache
def describe_models() -> list[ModelInfo]:
    return [
        ModelInfo(
            name=model.name,
            task=model.task,
            summary=(getdoc(model) or "").partition("\n")[0],
            params=model.params_type.model_json_schema(),
        )
        for model in map(find_model, MODELS)
    ]


def describe_request_bodies() -> dict[str, dict[str, Any]]:
    """OpenAPI's entries for the raw bodies, by path. An example takes a training run to make."""
    return {
        "/api/train": describe_json_body(Experiment, examples.make_experiment_examples()),
        "/api/predict": describe_json_body(
            tasks.PredictRequest, examples.make_prediction_examples()
        ),
    }
