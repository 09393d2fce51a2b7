"""Compile the per-sample kernels with Numba, if it is installed and the job is large enough.

A kernel gives identical results compiled or not, so a run can switch at any step. A compiled
kernel is reused by every later run in the process.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from hashlib import sha256
from inspect import getsource
from math import inf
from threading import Lock
from time import thread_time
from types import FunctionType
from typing import Any

import numpy as np

from fitscope.deadline import get_remaining_seconds

Function = Callable[..., Any]

MIN_ROWS_TO_COMPILE = 10_000  # a smaller job never compiles
COMPILE_DELAY = 0.25  # seconds of CPU time that a job runs before it compiles
MIN_REMAINING_SECONDS = 15  # a deadline cannot interrupt the compiler
# Kernels allocate nothing, and counting references to arrays would take most of their time.
JIT_OPTIONS = {"_nrt": False, "error_model": "numpy", "forceinline": True}

COMPILED_KERNELS: dict[tuple[Function, object], Function] = {}  # by kernel and argument types
_implementations: dict[Function, Function] = {}  # what Numba compiles for each function
_compile_start_time: ContextVar[float | None] = ContextVar("compile_start_time", default=None)
_lock = Lock()


def compilable[F: Function](function: F) -> F:
    """Register a function that Numba can compile unchanged."""
    _implementations[function] = function
    return function


def compiled_as[F: Function](implementation: Function) -> Callable[[F], F]:
    """Register `implementation` as the compiled form of the decorated NumPy function."""

    def register(function: F) -> F:
        _implementations[function] = implementation
        return function

    return register


def can_compile(*functions: Function) -> bool:
    return all(function in _implementations for function in functions)


@contextmanager
def compiling(after: float) -> Iterator[None]:
    """Compile kernels in this block once it has used `after` seconds of CPU time.

    The outermost block takes precedence. Outside any block, as in a lesson, nothing is compiled.
    """
    outer_start_time = _compile_start_time.get()
    token = _compile_start_time.set(
        thread_time() + after if outer_start_time is None else outer_start_time
    )
    try:
        yield
    finally:
        _compile_start_time.reset(token)


def get_compile_delay(row_count: int) -> float:
    return COMPILE_DELAY if row_count >= MIN_ROWS_TO_COMPILE else inf


def run_kernel[T](kernel: Callable[..., T], *arguments: Any) -> T:
    """Call `kernel(*arguments)`, compiled if it already is or if the delay has elapsed."""
    start_time = _compile_start_time.get()
    is_due = start_time is not None and start_time < inf and thread_time() >= start_time
    if COMPILED_KERNELS or is_due:
        key = kernel, _get_type_key(arguments)
        if (
            key not in COMPILED_KERNELS
            and is_due
            and get_remaining_seconds() > MIN_REMAINING_SECONDS
        ):
            with _lock:
                COMPILED_KERNELS[key] = _compile_kernel(kernel, arguments)
        kernel = COMPILED_KERNELS.get(key, kernel)
    return kernel(*arguments)


def _get_type_key(values: tuple[Any, ...]) -> object:
    """The properties of `values` that Numba specializes on: any change would recompile."""
    return tuple(
        (value.dtype, value.ndim, value.flags.c_contiguous, value.flags.writeable)
        if isinstance(value, np.ndarray)
        else _get_type_key(value)
        if isinstance(value, tuple)
        else type(value)
        for value in values
    )


def _compile_kernel(kernel: Any, arguments: tuple[Any, ...]) -> Function:
    if not (numba := _import_numba()):
        return kernel  # type: ignore[no-any-return]
    for function, implementation in _implementations.items():
        _register_overload(function, implementation)
    # Numba's disk cache is keyed by name, and would miss a change to a function in another file.
    closure_names = [cell.cell_contents.__name__ for cell in kernel.__closure__ or ()]
    renamed = FunctionType(kernel.__code__, kernel.__globals__, closure=kernel.__closure__)
    renamed.__qualname__ = "_".join([kernel.__name__, *closure_names, _compute_source_digest()])
    compiled = numba.njit(renamed, nogil=True, **JIT_OPTIONS)
    signature = tuple(map(numba.typeof, arguments))
    with suppress(RuntimeError):  # no cache directory is writable
        compiled.enable_caching()
    with suppress(OSError):  # the disk is full: the code is compiled, but not saved
        compiled.compile(signature)
    return compiled  # type: ignore[no-any-return]


@cache
def _import_numba() -> Any:
    try:
        import numba.extending  # type: ignore[import-not-found, import-untyped, unused-ignore]
    except ImportError:
        return None
    return numba


@cache
def _register_overload(function: Function, implementation: Function) -> None:
    _import_numba().extending.overload(function, jit_options=JIT_OPTIONS, strict=False)(
        lambda *_: implementation
    )


def _compute_source_digest() -> str:
    modules = sorted({__name__} | {function.__module__ for function in _implementations})
    source = "".join(getsource(sys.modules[name]) for name in modules)
    return sha256(source.encode()).hexdigest()[:12]
