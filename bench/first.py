"""The first picture of a lesson, cold and then for the next lesson, beside Dash."""

import argparse
from time import sleep

import numpy as np

from tests.browser.pages import LessonPage

from .browsing import read_script
from .devtools import Chromium, Tab, start_chromium
from .latency_proxy import start_latency_proxy
from .report import format_ratio, format_verdict, print_heading, print_row
from .servers import start_fitscope_server, start_peer_server

TARGET_MB, TARGET_NEXT = 1.7, 2
# Each visit's name, and the lesson that is loaded for it. None follows the link to the next.
VISITS = {"cold": "k-means", "next lesson": None, "next, by a page load": "logistic-regression"}


def sum_drawn_points(page: Tab) -> list[float]:
    """The sum of each coordinate of the rows in the main panel."""
    if "/lessons/" in page.evaluate("location.pathname"):
        xy = LessonPage(page).read("[...panelGrid.panels.get('data').rowLayers[0].xy]")
        return [sum(xy[::2]), sum(xy[1::2])]
    trace = page.evaluate("document.querySelector('.js-plotly-plot').data[1]")
    return [sum(trace["x"]), sum(trace["y"])]


def measure_visits(
    browser: Chromium, port: int, path_prefix: str, latency: float
) -> list[list[float]]:
    """For each visit in turn, from an empty cache: milliseconds, megabytes, and what is drawn."""
    measurements = []
    with (
        start_latency_proxy(port, latency) as link,
        browser.open_tab(read_script("shown.js")) as page,
    ):
        for slug in VISITS.values():
            before = link.transferred_bytes
            if slug:
                page.goto(f"{link.url.result()}/{path_prefix}{slug}?loaded")
            milliseconds = page.evaluate("firstPicture" if slug else "nextPicture()")
            sleep(0.3)  # what is still loading counts towards the bytes
            measurements.append(
                [milliseconds, (link.transferred_bytes - before) / 1e6, *sum_drawn_points(page)]
            )
    return measurements


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--latency", type=float, default=0, help="a round trip, in ms")
    arguments = parser.parse_args()
    print(f"Target: sooner when cold, on {TARGET_MB} MB; {TARGET_NEXT}× sooner for the next.\n")
    print_heading(
        "Visit", "Fitscope, ms", "Dash, ms", "Ratio", "Fitscope, MB", "Dash, MB", "Target"
    )
    with (
        start_fitscope_server() as server,
        start_peer_server("dash_app") as peer,
        start_chromium() as browser,
    ):
        sides = (server.port, "lessons/"), (peer.port, "")
        rounds = [
            [measure_visits(browser, *side, arguments.latency) for side in sides]
            for _ in range(1 + arguments.repeats)
        ]
    ours, theirs = np.median(rounds[1:], axis=0)  # the first round warms the servers
    np.testing.assert_allclose(ours[:, 2:], theirs[:, 2:], 1e-5)
    ratios = theirs[:, 0] / ours[:, 0]
    meets_target = ratios[0] > 1 and ours[0, 1] <= TARGET_MB, ratios[1] >= TARGET_NEXT
    verdicts = *map(format_verdict, meets_target), "–"
    for i, name in enumerate(VISITS):
        sizes = f"{ours[i, 1]:.3f}", f"{theirs[i, 1]:.3f}"
        print_row(name, ours[i, 0], theirs[i, 0], format_ratio(ratios[i]), *sizes, verdicts[i])


if __name__ == "__main__":
    main()
