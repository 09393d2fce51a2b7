"""Prints what the figures were measured on."""

import os
import platform
import re
from pathlib import Path

import numpy as np
import psutil
from threadpoolctl import threadpool_info

if __name__ == "__main__":
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    kernels = [pool["architecture"] for pool in threadpool_info() if "architecture" in pool]
    print(
        f"{named[1] if named else platform.machine()}, {len(os.sched_getaffinity(0))} cores,",
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB; Python {platform.python_version()},",
        f"NumPy {np.__version__} (OpenBLAS kernel: {', '.join(kernels)});",
        f"load average {os.getloadavg()[0]:.1f} at the start",
    )
