"""Export a lesson's scene as tables, a fitted model, or scripts that reproduce a run."""

from typing import Any, Literal, NamedTuple

import orjson
from pydantic import Field

from fitscope.data.training_data import Data
from fitscope.errors import InputError, make_unknown_name_error
from fitscope.params import StrictModel
from fitscope.scene import Scene, Setup, Snapshot
from fitscope.text import Message

from .csv_files import (
    make_data_csv,
    make_history_csv,
    make_snapshot_csv,
    make_table_json,
    make_working_csv,
)
from .experiment_spec import dump_fitted, make_experiment_spec
from .scripts import make_curl_script, make_python_script
from .sklearn_scripts import make_sklearn_script

__all__ = ["ExportOptions", "ExportedFile", "export"]

ExportKind = Literal["data", "table", "history", "working", "fitted", "curl", "python", "sklearn"]

_MEDIA_TYPES = {
    "csv": "text/csv",
    "json": "application/json",
    "sh": "text/x-sh",
    "py": "text/x-python",
}


class ExportOptions(StrictModel):
    what: ExportKind  # "table" is the lesson's input rows, in the form that /api/tables gives
    tick: int = Field(0, ge=0)
    track: str | None = None  # by default the scene's first
    server: str = Field("http://127.0.0.1:8000/", pattern=r"^https?://[!-~]+$", max_length=2000)


class ExportedFile(NamedTuple):
    name: str
    type: str
    text: str


def export(
    request: ExportOptions, slug: str, setup: Setup[Any] | None, scene: Scene, language: str
) -> ExportedFile:
    """Export what `scene` shows at `request.tick`."""
    if request.tick >= len(scene.timeline.at):
        raise InputError("tick", Message("own_data.no_tick", last=len(scene.timeline.at) - 1))
    if request.what in ("data", "table", "working"):
        extension, text = _export_scene(request, setup, scene, language)
    else:
        extension, text = _export_run(request, scene, language)
    return ExportedFile(f"{slug}-{request.what}.{extension}", _MEDIA_TYPES[extension], text)


def _export_scene(
    request: ExportOptions, setup: Setup[Any] | None, scene: Scene, language: str
) -> tuple[str, str]:
    if request.what == "working":
        if (working := scene.frame(request.tick).working) is None:
            raise InputError("what", Message("own_data.no_working"))
        return "csv", make_working_csv(working, language)
    data = _get_input_data(setup, scene, request.tick)
    if setup is None or data is None or not data.n:
        raise InputError("what", Message("scene.no_rows"))
    if request.what == "table":
        return "json", orjson.dumps(make_table_json(data, setup.task)).decode()
    if "data" in scene.idle:
        raise InputError("what", Message("scripts.no_data"))
    snapshot = _get_snapshot(request, scene)
    text = make_snapshot_csv(snapshot, setup.task) if snapshot else make_data_csv(data, setup.task)
    return "csv", text


def _export_run(request: ExportOptions, scene: Scene, language: str) -> tuple[str, str]:
    if (snapshot := _get_snapshot(request, scene)) is None:
        raise InputError("what", Message("own_data.no_run"))
    if request.what == "history":
        return "csv", make_history_csv(snapshot)
    if request.what == "fitted":
        return "json", orjson.dumps(dump_fitted(snapshot)).decode()
    if request.what == "sklearn":
        return "py", make_sklearn_script(snapshot, language)
    if request.what == "curl":
        return "sh", make_curl_script(make_experiment_spec(snapshot), request.server, language)
    return "py", make_python_script(make_experiment_spec(snapshot), language)


def _get_input_data(setup: Setup[Any] | None, scene: Scene, tick: int) -> Data | None:
    if setup is None:
        return None
    return scene.generated_data or setup.moment(scene.timeline.at[tick]).sample.data


def _get_snapshot(request: ExportOptions, scene: Scene) -> Snapshot | None:
    if not scene.run_names:
        return None
    run_name = scene.run_names[0] if request.track is None else request.track
    if run_name not in scene.run_names:
        raise make_unknown_name_error("track", run_name, dict.fromkeys(scene.run_names))
    return scene.get_snapshot(request.tick, run_name)
