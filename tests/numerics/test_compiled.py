"""The per-sample kernels give the same numbers with and without Numba, and compile when due."""

import os
import subprocess
import sys
from inspect import getsource
from math import inf
from unittest.mock import patch

import numpy as np
import pytest

import fitscope
from fitscope import compiled
from fitscope.compiled import compiling
from fitscope.deadline import Deadline
from fitscope.engine.driver import Run
from fitscope.training.experiment import Training

RANDOM = np.random.RandomState(0)
X = RANDOM.standard_normal((150, 9))
SCORE = X @ RANDOM.standard_normal(9) + RANDOM.standard_normal(150)
GRID = RANDOM.randint(0, 3, (150, 9)) * 0.1  # full of ties
SGD = {"solver": "sgd", "max_steps": 400}
BATCHES = {"solver": "minibatch", "max_steps": 60, "schedule": "decay"}
ELASTIC = {"penalty": "elastic_net", "lam": 0.05}
MORE_ROWS = [{"step": 170, "data": {"X": np.vstack([GRID[:90], X[:9], GRID[90:]])}}]
CASES = [
    ("linear_regression", X, SCORE, SGD),
    ("linear_regression", X, SCORE, BATCHES | ELASTIC),
    ("linear_regression", X, SCORE, SGD | {"learning_rate": 50}),
    ("linear_regression", X, SCORE, SGD | ELASTIC | {"optimizer": "momentum"}),
    ("linear_regression", X, SCORE, {"solver": "batch"} | ELASTIC),
    ("logistic_regression", X, SCORE > 0, SGD | {"optimizer": "adam"}),
    ("logistic_regression", X, SCORE > 0, BATCHES | ELASTIC | {"optimizer": "adam"}),
    ("perceptron", X, SCORE > 0, {"max_steps": 300, "shuffle": True}),
    ("perceptron", GRID, np.digitize(SCORE, [-1, 1]), {"max_steps": 200, "pocket": True}),
    ("perceptron", X, X[:, 0] > 0, {}),
    ("kmeans", GRID, None, {"algorithm": "macqueen", "k": 7, "n_init": 1, "edits": MORE_ROWS}),
    ("kmeans", X + 3e8, None, {"algorithm": "macqueen", "k": 4, "n_init": 2}),
    ("kmeans", GRID, None, {"algorithm": "hartigan_wong", "k": 40, "init": "random_partition"}),
    ("kmeans", X[:, :2], None, {"algorithm": "hartigan_wong", "k": 5}),
]


@pytest.fixture(autouse=True)
def empty_kernel_cache():
    with patch.dict(compiled.COMPILED_KERNELS, clear=True):
        yield


@pytest.fixture
def compile_requests(monkeypatch):
    """The kernels that were submitted for compilation."""
    kernels = []
    monkeypatch.setattr(
        compiled, "_compile_kernel", lambda kernel, _: kernels.append(kernel) or kernel
    )
    monkeypatch.setattr(compiled, "COMPILE_DELAY", 0)
    return kernels


def make_line_experiment(row_count):
    x = np.linspace(0, 1, row_count)
    return {"model": "linear_regression", "params": SGD, "data": {"X": x, "y": 2 * x}}


def run_python(code, **environment):
    command = [sys.executable, "-c", code]
    process = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout.split()


@pytest.mark.parametrize(("model", "X", "y", "params"), CASES)
def test_results_and_frames_are_identical(model, X, y, params):
    pytest.importorskip("numba")

    def train_with_delay(after):
        with compiling(after):
            return [
                fitscope.train(model, X, y, history=history, **params) for history in (True, False)
            ]

    expected = train_with_delay(inf)
    assert not compiled.COMPILED_KERNELS
    assert train_with_delay(0) == expected
    assert [len(kernel.signatures) for kernel in compiled.COMPILED_KERNELS.values()] == [1]


def test_only_a_large_job_far_from_its_deadline_compiles(compile_requests, monkeypatch):
    experiment = make_line_experiment(compiled.MIN_ROWS_TO_COMPILE)
    Training(make_line_experiment(compiled.MIN_ROWS_TO_COMPILE - 1)).finish()
    Run(Training(experiment).run.model).finish()  # as a lesson runs it
    list(Training(experiment).iterate_frames())  # as the WebSocket runs it
    with Deadline(5):
        Training(experiment).finish()
    with monkeypatch.context() as patcher:
        patcher.setattr(compiled, "COMPILE_DELAY", 60)
        Training(experiment).finish()
    assert not compile_requests
    Training(experiment).finish()
    Training(experiment).finish()
    assert len(compile_requests) == 1


def test_a_large_job_runs_without_numba(monkeypatch):
    expected = Training(make_line_experiment(200)).finish()
    monkeypatch.setitem(sys.modules, "numba", None)
    monkeypatch.setitem(sys.modules, "numba.extending", None)
    monkeypatch.setattr(compiled, "_import_numba", compiled._import_numba.__wrapped__)
    with compiling(after=0):
        assert Training(make_line_experiment(200)).finish() == expected


def print_cache_statistics():
    """Runs in a new process. Prints the kernel's counts of disk cache hits and signatures."""
    arguments = "perceptron", [1, 2, 3, 4], [0, 0, 1, 1]
    expected = fitscope.train(*arguments)
    assert "numba" not in sys.modules
    with compiled.compiling(after=0):
        assert fitscope.train(*arguments) == expected
    (kernel,) = compiled.COMPILED_KERNELS.values()
    print(len(kernel.stats.cache_hits), len(kernel.signatures))


def test_compiled_code_is_cached_on_disk_if_the_directory_is_writable(tmp_path):
    pytest.importorskip("numba")
    # SciPy is blocked because Numba must not require it.
    setup = "import sys; sys.modules['scipy'] = None; import fitscope.compiled"
    setup += "; compiled = fitscope.compiled"
    code = f"{setup}\n{getsource(print_cache_statistics)}\nprint_cache_statistics()"
    locator = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    assert run_python(code, NUMBA_CACHE_DIR=str(tmp_path), **locator) == ["0", "1"]
    assert run_python(code, NUMBA_CACHE_DIR=str(tmp_path), **locator) == ["1", "1"]
    (tmp_path / "file").touch()  # a directory cannot be created under a file, even by root
    assert run_python(code, NUMBA_CACHE_DIR=str(tmp_path / "file" / "cache"), **locator) == [
        "0",
        "1",
    ]
