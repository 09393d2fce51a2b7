"""On PYTHONPATH, this makes every Python process run as if Numba were not installed."""

import sys

sys.modules["numba"] = None  # type: ignore[assignment]
