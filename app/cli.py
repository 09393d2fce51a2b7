"""The `fitscope` command."""

import argparse
import errno
import gc
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import suppress

import uvicorn
from threadpoolctl import threadpool_limits

from fitscope.app.common.limits import CLIENT_TIMEOUT_SECONDS, MAX_MESSAGE_BYTES
from fitscope.app.common.logs import configure_logging
from fitscope.app.common.network import WILDCARD_TO_LOOPBACK, format_url, list_lan_addresses
from fitscope.app.common.settings import Settings, get_settings
from fitscope.errors import InputError, validate
from fitscope.text import Message


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        options = _make_parser().parse_args(arguments)
        validate(Settings, {"host": options.host, "port": options.port})
    except InputError as error:
        sys.exit(str(error))
    listener = _open_listener(options.host, options.port)
    port = listener.getsockname()[1]
    server = _make_server(options.host)
    url = format_url(WILDCARD_TO_LOOPBACK.get(options.host, options.host), port)
    print(Message("server.running", url=url), flush=True)
    if options.host in WILDCARD_TO_LOOPBACK:
        lines = [
            Message("server.students", network=network, url=format_url(address, port))
            for network, address in list_lan_addresses()
        ]
        print(*lines or [Message("server.no_network")], sep="\n", flush=True)
    if not options.no_browser:
        # A text-mode browser would block the calling thread.
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run([listener])


def _make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("fitscope", description=str(Message("server.about")))
    for name, default in (("host", get_settings().host), ("port", get_settings().port)):
        help_text = str(Message(f"server.help_{name}", default=default))
        parser.add_argument(f"--{name}", type=type(default), default=default, help=help_text)
    help_text = str(Message("server.help_browser"))
    parser.add_argument("--no-browser", action="store_true", help=help_text)
    return parser


def _open_listener(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server(
            (host, port), family=family, backlog=2048, dualstack_ipv6=host == "::"
        )
    except (OSError, ValueError) as error:
        is_port_in_use = getattr(error, "errno", None) == errno.EADDRINUSE
        key = "server.port_taken" if is_port_in_use else "server.cannot_listen"
        sys.exit(str(Message(key, host=host, port=port, reason=str(error))))
    # Connections inherit this. Without it a small reply can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    if sys.platform == "linux":
        # Closing waits for unsent data, so only the kernel can end a client that never reads.
        listener.setsockopt(
            socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * CLIENT_TIMEOUT_SECONDS
        )
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, CLIENT_TIMEOUT_SECONDS)
    return listener


def _make_server(host: str) -> uvicorn.Server:
    # Imported lazily: each worker process imports this module and does not need FastAPI.
    from fitscope.app.main import create_app
    from fitscope.app.transport.compression import FastDeflateProtocol
    from fitscope.lessons import list_lessons

    configure_logging(get_settings().log_level)
    _raise_open_file_limit()
    list_lessons()  # import the lessons now, outside the first request's deadline
    threadpool_limits(1)  # this process runs only small jobs, many at a time
    sys.setswitchinterval(0.001)  # the longest that the event loop waits for a computing thread
    config = uvicorn.Config(
        create_app(host),
        root_path=get_settings().root_path.rstrip("/"),
        log_config=None,
        access_log=False,  # URLs contain users' experiments
        server_header=False,
        ws=FastDeflateProtocol,
        # A message of up to twice the limit gets an error reply; a larger one closes the socket.
        ws_max_size=2 * MAX_MESSAGE_BYTES,
        # Longer than clients keep an idle connection, or one could reuse it just as it closes.
        timeout_keep_alive=CLIENT_TIMEOUT_SECONDS,
        timeout_graceful_shutdown=3,
    )
    gc.freeze()  # exclude the imported libraries from later garbage collections
    # Only the garbage collector frees closed connections. Its default threshold of 2,000 retains up
    # to 45 MB more.
    gc.set_threshold(700)
    # uvicorn re-raises SIGTERM after a graceful shutdown, which would give a nonzero exit code.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    return uvicorn.Server(config)


def _raise_open_file_limit() -> None:
    """Raise the soft RLIMIT_NOFILE, which can be as low as 256, to 3 * `max_sockets`."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        required_count = min(3 * get_settings().max_sockets, hard if hard > 0 else 10_240)
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, required_count), hard))
