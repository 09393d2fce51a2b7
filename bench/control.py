"""From moving a control until the new picture shows, beside Dash with scikit-learn."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from random import Random
from statistics import median
from time import sleep

import numpy as np

from tests.browser.pages import LessonPage

from .browsing import read_script
from .devtools import Chromium, Tab, start_chromium
from .latency_proxy import start_latency_proxy
from .report import format_ratio, format_verdict, print_heading, print_row
from .servers import start_fitscope_server, start_peer_server

TARGET = 2.5
K_VALUES = (3, 4, 5, 2)
FINAL_SSE = """async () => {
  const { player } = shell;
  player.seek(player.lastTick);
  await shown(() => player.frame === player.client.frames.get(player.lastTick));
  return player.frame.layers.loss[0].xy.at(-1);
}"""


@contextmanager
def open_page(browser: Chromium, port: int, path: str, latency: float) -> Iterator[Tab]:
    with (
        start_latency_proxy(port, latency) as link,
        browser.open_tab(read_script("shown.js")) as page,
    ):
        page.goto(link.url.result() + path)
        page.evaluate("firstPicture")
        yield page


def measure_latency(page: Tab, moves: int) -> float:
    """The median, after a round that warms up. Uneven pauses spread moves over a refresh."""
    delays, random = [], Random(0)
    for round_index in range(len(K_VALUES) + moves):
        sleep(random.uniform(0.06, 0.11))
        delays.append(float(page.evaluate("(k) => setK(k)", K_VALUES[round_index % len(K_VALUES)])))
    return median(delays[len(K_VALUES) :])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--moves", type=int, default=20)
    moves = parser.parse_args().moves
    print(f"Target: {TARGET}× sooner without latency. k changes in k-means on Old Faithful.\n")
    print_heading("Round trip, ms", "Fitscope, ms", "Dash, ms", "Ratio", "Target")
    with (
        start_fitscope_server() as server,
        start_peer_server("dash_app") as peer,
        start_chromium() as browser,
    ):
        for latency in (0, 50):
            with open_page(browser, server.port, "/lessons/k-means", latency) as page:
                LessonPage(page).set(init="first_k")
                ours, sse = measure_latency(page, moves), page.evaluate(FINAL_SSE)
            with open_page(browser, peer.port, "/", latency) as page:
                theirs = measure_latency(page, moves)
                peer_sse = page.evaluate("document.getElementById('sse').textContent")
                np.testing.assert_allclose(sse, float(peer_sse), 1e-5)
            meets_target = "–" if latency else format_verdict(theirs >= TARGET * ours)
            print_row(latency, ours, theirs, format_ratio(theirs / ours), meets_target)


if __name__ == "__main__":
    main()
