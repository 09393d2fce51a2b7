"""The join page and the room routes. No room code or secret appears in a URL."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache

from fastapi import APIRouter, FastAPI, Request, Response, WebSocket, WebSocketDisconnect
from pydantic import Field

from fitscope.app.common.language import get_language
from fitscope.app.common.settings import get_settings
from fitscope.app.web.assets import Asset
from fitscope.app.web.pages import render_page
from fitscope.errors import InputError, validate
from fitscope.params import StrictModel

from .connection import RoomConnection, make_unavailable_error
from .hub import Hub
from .messages import MAX_STUDENT_MESSAGE_BYTES, parse_message
from .store import MemoryStore, Store, StoreError


def _make_store() -> Store:
    if not get_settings().redis_url:
        return MemoryStore()
    from .redis_store import RedisStore  # slow to import, and most servers never need it

    return RedisStore(get_settings().redis_url)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[dict[str, Hub]]:
    hub = Hub(_make_store())
    subscription_task = asyncio.create_task(hub.store.subscribe(hub.handle_notification))
    yield {"hub": hub}
    subscription_task.cancel()
    await asyncio.wait([subscription_task], timeout=1)


router = APIRouter(include_in_schema=False, lifespan=_lifespan)


class JoinRequest(StrictModel):
    code: str = Field(max_length=100)


@cache
def _render_join_page(language: str) -> Asset:
    return render_page("join.html", language, "./")


@router.get("/join")
def get_join_page(request: Request) -> Response:
    return _render_join_page(get_language(request)).make_response(request)


@router.post("/join")
async def find_room(request: Request) -> dict[str, str]:
    """Return {"room", "lesson"}, or an error object. A mistyped code also gets status 200."""
    join_request = validate(
        JoinRequest, parse_message(await request.body(), MAX_STUDENT_MESSAGE_BYTES)
    )
    hub: Hub = request.state.hub
    try:
        return await hub.find_room(join_request.code)
    except InputError as error:
        return error.to_json(get_language(request))
    except StoreError:
        return make_unavailable_error().to_json(get_language(request))


@router.websocket("/ws/room")
async def serve_room_socket(websocket: WebSocket) -> None:
    await websocket.accept()
    with suppress(WebSocketDisconnect):
        with suppress(StoreError, TimeoutError):
            await RoomConnection(websocket, websocket.state.hub).run()
        await websocket.close()
