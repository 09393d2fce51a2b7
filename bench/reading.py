"""Reading a 50 MB CSV, beside pandas.read_csv. Each reading has a process of its own."""

import argparse
import re
from concurrent.futures import ProcessPoolExecutor
from io import BytesIO
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import fitscope

from .report import format_ratio, format_verdict, print_heading, print_row

TARGET_TIME, TARGET_MEMORY = 1.5, 6
BLOCK_ROWS = 20_000
SIDES = ["fitscope", "pandas", "pandas on all cores"]


class Reading(NamedTuple):
    seconds: float
    peak: int  # bytes, of the whole process
    summary: list[float]  # each column's sum, or its count of one word


def make_frame(kind: str) -> pd.DataFrame:
    random = np.random.RandomState(0)
    frame = pd.DataFrame(random.normal(size=(BLOCK_ROWS, 10)).round(6)).add_prefix("x")
    if kind == "numbers, words and gaps":
        frame["x0"] = frame["x0"].mask(random.rand(BLOCK_ROWS) < 0.05)
        frame["x1"] = random.randint(10_000, size=BLOCK_ROWS)
        for name in ("x7", "x8", "x9"):
            frame[name] = random.choice(["Adelie", "Chinstrap", "Gentoo"], BLOCK_ROWS)
    return frame


def measure_read(side: str, path: Path) -> Reading:
    reader: Any = fitscope.read_table if side == "fitscope" else pd.read_csv
    if side != "pandas on all cores":
        pd.set_option("mode.max_threads", 1)
    reader(BytesIO(b"a,b\n1,2\n3,4\n"))  # imports are not timed
    start = perf_counter()
    table = reader(path)
    seconds = perf_counter() - start
    peak = 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    columns = table.columns if side == "fitscope" else [table[name] for name in table]
    arrays = [np.asarray(column.values) for column in columns]
    sums = [(a == "Gentoo").sum() if a.dtype == object else np.nansum(a) for a in arrays]
    return Reading(seconds, peak, sums)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=50)
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    print(f"Target: within {TARGET_TIME}× the time, at a peak of {TARGET_MEMORY}× the file.\n")
    measures = "Fitscope, s", "pandas, s", "Ratio", "Peak ÷ file", "pandas' peak", "Target"
    print_heading("File", *measures, "pandas on all cores, s")
    processes = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with TemporaryDirectory() as directory, processes:
        path = Path(directory, "table.csv")
        for kind in ("numbers", "numbers, words and gaps"):
            header, _, rows = make_frame(kind).to_csv(index=False).partition("\n")
            size = path.write_text(
                f"{header}\n{rows * round(arguments.megabytes * 1e6 / len(rows))}"
            )
            sides = SIDES * arguments.repeats
            readings = [processes.submit(measure_read, side, path).result() for side in sides]
            ours, theirs, parallel = (min(readings[i :: len(SIDES)]) for i in range(len(SIDES)))
            np.testing.assert_allclose(ours.summary, theirs.summary, 1e-9)
            ratio, peaks = ours.seconds / theirs.seconds, (ours.peak / size, theirs.peak / size)
            meets_target = format_verdict(ratio <= TARGET_TIME and peaks[0] <= TARGET_MEMORY)
            name = f"{size / 1e6:.0f} MB of {kind}"
            ratios = map(format_ratio, (ratio, *peaks))
            print_row(name, ours.seconds, theirs.seconds, *ratios, meets_target, parallel.seconds)


if __name__ == "__main__":
    main()
