"""The lesson socket's requests and their handler, which runs in a thread or a scene worker."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from pydantic import Field

from fitscope.app.common.json_codec import dump_json, parse_json
from fitscope.errors import InputError, validate
from fitscope.export import ExportOptions, export
from fitscope.params import StrictModel
from fitscope.scene.state import LessonState
from fitscope.scene.user_table import TableId, UserTable
from fitscope.text import Message

from .delta_encoding import DeltaEncoder
from .frame_cache import SCENE_TICK, get_packed_frames
from .scene_cache import CachedScene, find_tick

MAX_FRAMES = 60


class Request(StrictModel):
    type: Literal["scene", "frames", "table", "export"]
    id: int = Field(0, ge=0, lt=2**53)  # of the scene; the reply repeats it


class FramesRequest(Request):
    state: LessonState | None = None
    at: int = Field(0, ge=0)  # a position on the timeline for a scene, and a tick for frames
    count: int = Field(1, ge=1, le=MAX_FRAMES)
    working: bool = False  # whether frames include their `working` tables


class TableRequest(Request):
    name: TableId  # the `id` in the options of the states that use it
    table: Any  # {"columns", "rows"}
    first: int = Field(0, ge=0)  # the index of this chunk's first row
    last: bool = True


class ExportRequest(Request, ExportOptions):
    pass


class SceneQuery(NamedTuple):
    body: bytes
    scene_body: bytes  # the scene request that `body` refers to; may equal `body`


class SceneReply(NamedTuple):
    text: bytes
    tick_count: int  # the length of the scene's timeline


def handle_query(
    query: SceneQuery,
    encoder: DeltaEncoder,
    get_scene: Callable[[LessonState, UserTable | None], CachedScene],
    table: UserTable | None,
) -> SceneReply:
    """Return the reply to `query`. `get_scene` returns a state's scene, cached or newly built."""
    request, scene_request = _parse_request(query.body), None
    if query.scene_body:
        scene_request = (
            request if query.scene_body == query.body else _parse_request(query.scene_body)
        )
    if (
        not isinstance(scene_request, FramesRequest)
        or not scene_request.state
        or scene_request.id != request.id
    ):
        raise InputError("id", Message("scene.not_asked"))
    cached = get_scene(scene_request.state, table)
    scene, tick_count = cached.scene, len(cached.scene.timeline.at)
    reply: dict[str, Any] = {"type": request.type, "id": request.id}
    if isinstance(request, ExportRequest):
        file = export(request, scene_request.state.lesson, cached.setup, scene, encoder.language)
        return SceneReply(dump_json(reply | {"file": file._asdict()}), tick_count)
    is_scene_request = request is scene_request
    cached.open_count += is_scene_request
    reply["first"] = first = (
        find_tick(scene, request.at) if is_scene_request else min(request.at, tick_count)
    )
    ticks = [SCENE_TICK] * is_scene_request + [
        *range(first, min(first + request.count, tick_count))
    ]
    frames = get_packed_frames(cached, ticks, encoder.language, scene_request.working)
    return SceneReply(
        encoder.encode(reply, frames.pop(0) if is_scene_request else None, frames), tick_count
    )


def _parse_request(body: bytes) -> FramesRequest | ExportRequest:
    message = parse_json(body)
    if isinstance(message, dict) and message.get("type") == "export":
        return validate(ExportRequest, message)
    return validate(FramesRequest, message)
