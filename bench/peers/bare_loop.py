"""The limit for a lecture hall: FastAPI sends recorded replies, and computes nothing."""

import os
from pathlib import Path

import orjson
from fastapi import FastAPI, WebSocket

from .hosting import serve_app

app = FastAPI()
# By lesson, the reply to "scene" and to "frames" at each tick that a student asks for.
RECORDED = orjson.loads(Path(os.environ["RECORDED"]).read_bytes())


@app.websocket("/ws/lesson")
async def serve_lesson(websocket: WebSocket) -> None:
    await websocket.accept()
    async for text in websocket.iter_text():
        request = orjson.loads(text)
        if "state" in request:
            replies = RECORDED[request["state"]["lesson"]]
        await websocket.send_text(replies[str(request.get("at", "scene"))])


if __name__ == "__main__":
    serve_app(app)
