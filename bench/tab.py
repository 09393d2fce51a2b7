"""Whether a tab that is left playing stops growing."""

import argparse
from time import sleep

import psutil

from .browsing import open_lesson
from .devtools import Chromium, Tab, start_chromium
from .report import format_verdict, print_heading, print_row
from .servers import start_fitscope_server

SAMPLES = 10
# How far the second half's peak may pass the first half's.
MAX_GROWTH = {"Heap and arrays, MB": 1.0, "DOM nodes": 100, "Listeners": 10, "Renderers, MB": 30.0}


def read_memory_usage(tab: Tab, browser: Chromium) -> list[float]:
    tab.send("HeapProfiler.collectGarbage")
    heap, dom = tab.send("Runtime.getHeapUsage"), tab.send("Memory.getDOMCounters")
    processes = browser.session.send("SystemInfo.getProcessInfo")["processInfo"]
    renderers = [psutil.Process(p["id"]) for p in processes if p["type"] == "renderer"]
    return [
        (heap["usedSize"] + heap["backingStorageSize"]) / 1e6,
        dom["nodes"],
        dom["jsEventListeners"],
        sum(renderer.memory_info().rss for renderer in renderers) / 1e6,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=0.5)
    parser.add_argument("--lesson", default="logistic-regression")
    arguments = parser.parse_args()
    with start_fitscope_server() as server, start_chromium() as browser, browser.open_tab() as page:
        lesson_page = open_lesson(page, f"{server.url}/lessons/{arguments.lesson}")
        lesson_page.read("(window.drawn = 0, void player.drawRequested.on(() => window.drawn++))")
        page.evaluate("bench.loop(true)")
        samples, drawn = [], 0
        for _ in range(SAMPLES):
            sleep(60 * arguments.minutes / SAMPLES)
            samples.append(read_memory_usage(page, browser))
            before, drawn = drawn, page.evaluate("window.drawn")
            assert drawn > before, "the tab stopped playing"
    print(f"{arguments.lesson} played {arguments.minutes:g} minutes and drew {drawn:,} pictures.\n")
    print_heading("What", "First half's peak", "Second half's peak", "Growth allowed", "Target")
    for (name, allowed), series in zip(MAX_GROWTH.items(), zip(*samples, strict=True), strict=True):
        early, late = max(series[: SAMPLES // 2]), max(series[SAMPLES // 2 :])
        print_row(name, early, late, allowed, format_verdict(late <= early + allowed))


if __name__ == "__main__":
    main()
