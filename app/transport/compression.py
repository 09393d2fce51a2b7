"""Uvicorn's WebSocket protocol, with permessage-deflate tuned for a stream of frames."""

from typing import Any

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.extensions.permessage_deflate import ServerPerMessageDeflateFactory

# Consecutive frames are similar: an 8 kB window covers the previous one, and uvicorn's 4 kB does
# not. Level 1 takes half the time of zlib's default level, for 25% more bytes.
DEFLATE = ServerPerMessageDeflateFactory(
    server_max_window_bits=13,
    client_max_window_bits=12,
    compress_settings={"level": 1, "memLevel": 5},
)


class FastDeflateProtocol(WebSocketsSansIOProtocol):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.conn.available_extensions = [DEFLATE]
