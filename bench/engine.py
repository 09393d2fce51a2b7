"""`fitscope.train` beside scikit-learn and R, and its growth with rows and steps.

    python -m bench.engine [--quick] [--only WORD] [--shape ROWS COLUMNS]

Times are processor time on one thread, the best of several runs. A ratio is the peer's time over
Fitscope's, against the fastest peer whose answer is as good. "Numba" is a process in which a large
job has already compiled the kernels; "NumPy" is one without Numba, or with only small jobs so far.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tracemalloc
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from math import inf
from pathlib import Path
from statistics import geometric_mean
from time import process_time
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

import fitscope
from fitscope import compiled

from .engine_cases import Case, make_cases

TARGETS = {(300, 2): 5, (10_000, 10): 2, (200_000, 20): 2}  # for the geometric mean
OPENBLAS_OVERRIDES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
ROUND_COUNT = 6
HAS_NUMBA = find_spec("numba") is not None


class Measurement(NamedTuple):
    name: str
    peer: str
    peer_seconds: float
    numba: float
    numpy: float
    same_quality: bool


def time_jobs(jobs: Sequence[Callable[[], Any]], budget: float) -> list[tuple[float, Any]]:
    """Each job's least time, and its answer. They alternate, since a shared machine's speed
    drifts. A quick job runs for `budget` seconds in all, and a slow one up to TURNS times."""
    times: list[list[float]] = [[] for _ in jobs]
    answers: list[Any] = [None] * len(jobs)
    for _ in range(ROUND_COUNT):
        for i, job in enumerate(jobs):
            round_budget = sum(times[i]) + budget / ROUND_COUNT
            while sum(times[i]) < min(round_budget, 16 * budget):
                answers[i] = None  # freeing the last answer is not part of the next run
                start = process_time()
                answers[i] = job()
                times[i].append(process_time() - start)
    return list(zip(map(min, times), answers, strict=True))


def run_without_numba(job: Callable[[], Any]) -> Any:
    with patch.dict(compiled.COMPILED_KERNELS, clear=True), compiled.compiling(after=inf):
        return job()


def measure_case(case: Case, budget: float) -> Measurement | None:
    if case.run_in_r and not shutil.which("Rscript"):
        return None
    backends = [partial(run_without_numba, case.run_fitscope)]
    if case.compilable and HAS_NUMBA:
        with compiled.compiling(after=0):
            case.run_fitscope()
        backends.append(case.run_fitscope)
    timings = time_jobs([*backends, *case.peers.values()], budget)
    (numpy, result), (numba, again) = timings[0], timings[len(backends) - 1]
    same = again == result
    peers = dict(zip(case.peers, timings[len(backends) :], strict=True))
    peers |= {"R": case.run_in_r()} if case.run_in_r else {}
    ours = result.metrics[case.metric]
    differs = {name: abs(value / ours - 1) > case.tolerance for name, (_, value) in peers.items()}
    best = min(peers, key=lambda name: (differs[name], peers[name][0]))
    return Measurement(case.name, best, peers[best][0], numba, numpy, same and not differs[best])


def print_header(header: Sequence[str]) -> None:
    print_line(*header)
    print_line(*["---"] * len(header))


def print_line(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def format_milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:.{2 if seconds < 0.01 else 1 if seconds < 0.1 else 0}f}"


def compare_with_peers(n: int, d: int, budget: float, only: str) -> bool:
    """Prints one size's table, and says whether all the answers were of the same quality."""
    backends = ["numba", "numpy"] if HAS_NUMBA else ["numpy"]
    titles = [{"numba": "Numba", "numpy": "NumPy"}[backend] for backend in backends]
    print(f"\n### {n:,}×{d}\n")
    columns = [f"{title}, {unit}" for title in titles for unit in ("ms", "ratio")]
    print_header(["Job", "Fastest peer", "Peer, ms", *columns, "Same quality"])
    rows = []
    for case in make_cases(n, d):
        if only in case.name and (row := measure_case(case, budget)):
            rows.append(row)
            times = [getattr(row, backend) for backend in backends]
            cells = [
                cell
                for t in times
                for cell in (format_milliseconds(t), f"{row.peer_seconds / t:.2f}x")
            ]
            print_line(
                *row[:2],
                format_milliseconds(row.peer_seconds),
                *cells,
                "yes" if row.same_quality else "NO",
            )
    print()
    for backend, title in zip(backends if rows else [], titles, strict=False):
        ratios = {row.name: row.peer_seconds / getattr(row, backend) for row in rows}
        slower = "; ".join(name for name, ratio in ratios.items() if ratio < 1) or "none"
        mean = geometric_mean(ratios.values())
        target = f" (target {TARGETS[n, d]}x)" if (n, d) in TARGETS else ""
        print(f"- {title}: geometric mean {mean:.1f}x{target}. Slower: {slower}.")
    return all(row.same_quality for row in rows)


def measure_growth(rows: int, budget: float) -> None:
    """Iterative jobs make a fixed number of steps, so that only one thing grows."""

    def make_job(model: str, params: dict[str, Any], rows: int, times: int) -> Callable[[], Any]:
        random = np.random.RandomState(0)
        X = random.standard_normal((rows, 10))
        y = X[:, 0] + random.logistic(size=rows)
        y = {"kmeans": None, "linear_regression": y}.get(model, y > 0)
        limit = {"max_steps": times * params["max_steps"]} if "max_steps" in params else {}
        return partial(fitscope.train, model, X, y, **params | limit)

    def measure_cost(job: Callable[[], Any]) -> np.ndarray:
        [(seconds, _)] = time_jobs([job], budget)
        tracemalloc.start()
        job()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return np.array([seconds, peak])

    one_start = {"k": 20, "n_init": 1}
    jobs = [
        ("linear_regression", {}),
        ("linear_regression", {"solver": "batch", "tol": 0, "max_steps": 20}),
        ("linear_regression", {"solver": "sgd", "max_steps": 2000}),
        ("logistic_regression", {}),
        ("perceptron", {"max_steps": 2000}),
        *((model, {}) for model in ("fisher_lda", "gda", "naive_bayes", "knn")),
        ("kmeans", one_start | {"max_steps": 6}),
        ("kmeans", one_start | {"algorithm": "macqueen", "max_steps": 2000}),
        ("kmeans", one_start | {"algorithm": "hartigan_wong", "max_steps": 200}),
    ]
    print(f"\n### Growth from {rows:,}×10, in NumPy\n")
    changes = [f"10x {what}: {cost}" for what in ("rows", "steps") for cost in ("time", "memory")]
    print_header(["Job", "ms", "Peak MB", *changes])
    for model, params in jobs:
        sizes = [(rows, 1), (10 * rows, 1)] + [(rows, 10)] * ("max_steps" in params)
        base, *larger = (
            run_without_numba(partial(measure_cost, make_job(model, params, *s))) for s in sizes
        )
        ratios = [f"{ratio:.1f}x" for more in larger for ratio in more / base]
        name = f"{model} {params.get('solver') or params.get('algorithm', '')}".strip()
        print_line(
            name, format_milliseconds(base[0]), f"{base[1] / 1e6:.1f}", *[*ratios, "", ""][:4]
        )


def main(arguments: Sequence[str] | None = None) -> int:
    """Prints the tables. Returns 1 if two sides' answers differ in quality."""
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="skip the largest size; fewer runs")
    parser.add_argument("--only", default="", help="only the jobs with this in their name")
    parser.add_argument("--shape", type=int, nargs=2, help="rows and columns, without a target")
    options = parser.parse_args(arguments)
    if any(
        name in os.environ for name in OPENBLAS_OVERRIDES
    ):  # OpenBLAS reads them as it is loaded
        free = {name: value for name, value in os.environ.items() if name not in OPENBLAS_OVERRIDES}
        command = [sys.executable, "-m", "bench.engine", *arguments]
        return subprocess.run(command, env=free, cwd=Path(__file__).parents[1]).returncode
    if not HAS_NUMBA:
        print("Numba is not installed, so only NumPy is measured: install fitscope[fast].")
    if not shutil.which("Rscript"):
        print("MacQueen and Hartigan-Wong are skipped: their peer needs Rscript (r-base-core).")
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # for R
    budget, sizes = (0.02, list(TARGETS)[:2]) if options.quick else (0.1, list(TARGETS))
    sizes = [options.shape] if options.shape else sizes
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        agreements = [compare_with_peers(n, d, budget, options.only) for n, d in sizes]
        if not (options.only or options.shape):
            measure_growth(2_000 if options.quick else 20_000, budget / 2)
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main())
