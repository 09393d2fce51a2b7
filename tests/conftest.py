import os
import shutil

# Test processes share the cores, so BLAS threads would only add contention.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import httpx
import pytest
from hypothesis import settings

from tests.serving import run_server

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--process-per-site",
    # Students open plain http on a LAN address, which unlike localhost is no secure context.
    "--host-resolver-rules=MAP fitscope.test 127.0.0.1",
]


# A script that is parsed as it streams in is parsed again by every page: half a second for Plotly.
# This list replaces Playwright's own, so it repeats the features that would use the network.
FAST_LOAD_FLAG = (
    "--disable-features=ScriptStreaming,PaintHolding,HttpsUpgrades,MediaRouter,OptimizationHints,"
    "HttpsFirstBalancedModeAutoEnable,NetworkTimeServiceQuerying"
)


def launch_chromium(playwright, *flags):
    """The Chromium on PATH, or else Playwright's own."""
    names = "chromium-headless-shell", "chromium", "chromium-browser"  # the first starts quickest
    path = next(filter(None, map(shutil.which, names)), None)
    return playwright.chromium.launch(executable_path=path, args=[*CHROMIUM_FLAGS, *flags])


@pytest.fixture(scope="session")
def server():
    """The base URL of a running server, such as http://127.0.0.1:40123."""
    with run_server() as running_server:
        yield running_server.url


@pytest.fixture(scope="session")
def client(server):
    """An httpx client for `server`."""
    with httpx.Client(base_url=server, timeout=60) as session:
        yield session


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = launch_chromium(playwright, FAST_LOAD_FLAG)
        yield chromium
        chromium.close()
