"""A proxy on loopback that delays and counts the bytes between a browser and a server."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from threading import Event, Thread
from time import monotonic


class LatencyProxy:
    def __init__(self, port: int, latency: float) -> None:
        self.port = port
        self.latency = latency  # seconds for a round trip
        self.transferred_bytes = 0  # bytes in both directions, headers and socket messages included
        self.url: Future[str] = Future()

    async def serve(self, stop: Event) -> None:
        server = await asyncio.start_server(self._connect_upstream, "127.0.0.1", 0)
        self.url.set_result(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}")
        await asyncio.to_thread(stop.wait)
        server.close()

    async def _connect_upstream(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        with suppress(asyncio.CancelledError):
            upstream_reader, upstream_writer = await asyncio.open_connection("127.0.0.1", self.port)
            await asyncio.gather(
                self._forward_stream(reader, upstream_writer),
                self._forward_stream(upstream_reader, writer),
            )

    async def _forward_stream(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        pending: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

        async def read_chunks() -> None:
            with suppress(ConnectionError):
                while data := await reader.read(2**20):
                    self.transferred_bytes += len(data)
                    pending.put_nowait((monotonic() + self.latency / 2, data))
            pending.put_nowait((0, b""))

        async def write_chunks() -> None:
            while (item := await pending.get())[1] and not writer.is_closing():
                await asyncio.sleep(item[0] - monotonic())
                writer.write(item[1])
            writer.close()

        await asyncio.gather(read_chunks(), write_chunks())


@contextmanager
def start_latency_proxy(port: int, latency_ms: float) -> Iterator[LatencyProxy]:
    link, stop = LatencyProxy(port, latency_ms / 1000), Event()
    thread = Thread(target=asyncio.run, args=[link.serve(stop)])
    thread.start()
    try:
        yield link
    finally:
        stop.set()
        thread.join()
