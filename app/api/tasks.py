"""The API's jobs. Each maps bytes to bytes, so it runs wholly in a thread or a worker process."""

from typing import Any

import orjson
from pydantic import Field

from fitscope.app.common.json_codec import dump_json, parse_json
from fitscope.app.common.limits import MAX_BODY_BYTES, MB
from fitscope.app.execution.cost_estimate import is_heavy_experiment, is_heavy_prediction
from fitscope.app.execution.threads import abort_short_job_if
from fitscope.app.execution.timeout_fallback import register_timeout_fallback
from fitscope.errors import validate
from fitscope.params import StrictModel
from fitscope.text import Message
from fitscope.training.experiment import Training
from fitscope.training.prediction import predict_from_json
from fitscope.training.result import Result

MAX_FITTED_BYTES = MAX_BODY_BYTES - 10 * MB  # the rest of a request to /api/predict is for X


class PredictRequest(StrictModel):
    fitted: dict[str, Any] = Field(description="The `fitted` of a training result, unchanged.")
    X: Any = Field(description="Rows with the columns that the model was trained on.")


def run_training(body: bytes) -> bytes:
    experiment = parse_json(body)
    abort_short_job_if(is_heavy_experiment, experiment)
    return finish_training(Training(experiment))


def finish_training(training: Training) -> bytes:
    register_timeout_fallback(training, lambda result: dump_json(to_reply(result)))
    return dump_json(to_reply(training.finish()))


def to_reply(result: Result) -> dict[str, Any]:
    """Return `result` as a reply. `fitted` is null, with a note, above MAX_FITTED_BYTES."""
    reply, fitted_json = result.to_json(), dump_json(result.fitted)
    # Many clients send it back with a space after each comma.
    byte_count = len(fitted_json) + fitted_json.count(b",")
    if byte_count <= MAX_FITTED_BYTES:
        return reply | {"fitted": orjson.Fragment(fitted_json)}
    sizes = {"size": -(-byte_count // MB), "limit": MAX_FITTED_BYTES // MB}
    note = Message("run.fitted_too_large", **sizes)
    notes = [*result.notes, {"code": note.key, "message": str(note)}]
    return reply | {"fitted": None, "notes": notes}


def run_prediction(body: bytes) -> bytes:
    request = validate(PredictRequest, parse_json(body))
    abort_short_job_if(is_heavy_prediction, request.fitted, request.X)
    return dump_json(predict_from_json(request.fitted, request.X)._asdict())
