"""Lesson pages in a tab with a throttled CPU."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.browser.pages import LessonPage

from .devtools import Tab

CPU_THROTTLE_RATE = 4

_LOADED = """document.readyState === "complete" ||
  new Promise((resolve) => addEventListener("load", () => resolve()))"""


def read_script(name: str) -> str:
    return (Path(__file__).parent / name).read_text()


def open_lesson(tab: Tab, url: str) -> LessonPage:
    """With pictures.js, which plays and drags."""
    tab.goto(url)
    tab.evaluate(_LOADED)
    lesson = LessonPage(tab)
    tab.evaluate(read_script("pictures.js"))
    return lesson


@contextmanager
def throttle_cpu(tab: Tab) -> Iterator[None]:
    tab.send("Emulation.setCPUThrottlingRate", rate=CPU_THROTTLE_RATE)
    yield
    tab.send("Emulation.setCPUThrottlingRate", rate=1)


def get_worker_cpu_seconds() -> float:
    """The processor time of the open pages' workers, which Chromium's throttle does not reach."""
    threads = (
        thread
        for process in psutil.Process().children(recursive=True)
        for thread in Path(f"/proc/{process.pid}/task").glob("*")
    )
    nanoseconds = 0
    for thread in threads:
        with suppress(OSError):  # it has just ended
            if (thread / "comm").read_text().startswith("DedicatedWorker"):
                nanoseconds += int((thread / "schedstat").read_text().split()[0])
    return nanoseconds / 1e9
