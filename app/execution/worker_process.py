"""The main loop of a worker process: receive calls from a pipe and send one reply to each."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from threading import Lock, Thread, Timer
from typing import Any, NamedTuple

import psutil
from threadpoolctl import threadpool_limits

from fitscope.app.common.logs import WorkerError, format_trace
from fitscope.deadline import Deadline
from fitscope.errors import InputError, TooLargeError
from fitscope.text import Message

from .timeout_fallback import TimeoutFallback, timeout_fallbacks

WATCHDOG_DELAY_SECONDS = 2  # after the deadline, before the timeout fallback replies
OUT_OF_MEMORY_EXIT_CODE = 12


class FinalReply(NamedTuple):
    """A timeout fallback's reply. The job is still running, so the process must be killed."""

    reply: object


def is_starved(cpu_seconds: float, time_limit: float) -> bool:
    """Whether a job that passed its `time_limit` did so for lack of CPU time, not for its size."""
    return cpu_seconds < time_limit / 2


def serve_calls(pipe: Any, blas_threads: int, memory_bytes: int) -> None:
    Thread(target=_exit_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server to handle
    if sys.platform != "win32":
        os.nice(10)  # lower priority than the server process
    if sys.platform == "linux":
        # Add to the current usage: BLAS reserves a large, mostly unused buffer for each core.
        limit = psutil.Process().memory_info().data + memory_bytes
        with suppress(psutil.AccessDenied):  # a lower limit is in force
            psutil.Process().rlimit(psutil.RLIMIT_DATA, (limit, limit))
    threadpool_limits(blas_threads)
    try:
        with suppress(EOFError, OSError):
            while True:
                _handle_call(pipe, *pipe.recv())
    except MemoryError:  # in the transfer of a request or a reply, so the pipe is unusable
        os._exit(OUT_OF_MEMORY_EXIT_CODE)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def _handle_call(
    pipe: Any, function: Callable[..., object], args: tuple[Any, ...], seconds: float
) -> None:
    fallbacks: list[TimeoutFallback] = []
    reply_lock = Lock()

    def send_fallback_reply() -> None:
        if fallbacks and (reply := fallbacks[-1]()) and reply_lock.acquire(blocking=False):
            pipe.send(FinalReply(reply))

    token = timeout_fallbacks.set(fallbacks)
    watchdog = Timer(seconds + WATCHDOG_DELAY_SECONDS, send_fallback_reply)
    watchdog.start()
    reply = _call_with_deadline(function, args, seconds)
    watchdog.cancel()
    timeout_fallbacks.reset(token)
    if reply_lock.acquire(blocking=False):
        pipe.send(reply)


def _call_with_deadline(
    function: Callable[..., object], args: tuple[Any, ...], seconds: float
) -> object:
    try:
        with Deadline(seconds):
            return function(*args)
    except InputError as error:
        return error
    except MemoryError:
        return TooLargeError("data", Message("server.no_memory"))
    except Exception as error:
        return WorkerError(*format_trace(error))
