"""Chromium tabs without instrumentation.

Playwright has a page report every socket message and every error's stack. That costs a drag
pictures and Plotly's start half a second, which no user pays. A Tab only evaluates what it is
told to, and answers to as much of Playwright's Page as LessonPage needs.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from time import sleep
from typing import Any, NamedTuple

from playwright.sync_api import CDPSession, sync_playwright
from websockets.sync.client import ClientConnection, connect

from tests.conftest import launch_chromium
from tests.serving import find_free_port

WINDOW = {"width": 1366, "height": 768, "deviceScaleFactor": 1, "mobile": False}


class Tab:
    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket

    def send(self, method: str, **params: Any) -> Any:
        """A command of the DevTools protocol."""
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while "id" not in (reply := json.loads(self._socket.recv(600))):
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def evaluate(self, expression: str, argument: Any = None) -> Any:
        """Its value or, if that is a function, what it returns for `argument`."""
        value = f"(0, eval)({json.dumps(expression)})"
        call = f"((f) => typeof f === 'function' ? f({json.dumps(argument)}) : f)({value})"
        options = {"awaitPromise": True, "returnByValue": True}
        reply = self.send("Runtime.evaluate", expression=call, **options)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def goto(self, url: str) -> None:
        """Returns when the new page has begun."""
        self.evaluate("window.left = true")
        self.send("Page.navigate", url=url)
        while self.evaluate("window.left"):
            sleep(0.01)

    def dispatch_mouse_event(self, event: str, x: float, y: float) -> None:
        """`event` is Moved, Pressed or Released."""
        button = {} if event == "Moved" else {"button": "left", "clickCount": 1}
        self.send("Input.dispatchMouseEvent", type=f"mouse{event}", x=x, y=y, **button)


class Chromium(NamedTuple):
    session: CDPSession
    port: int

    @contextmanager
    def open_tab(self, first_script: str = "") -> Iterator[Tab]:
        """With an empty cache. `first_script` runs before each page's own."""
        profile = self.session.send("Target.createBrowserContext")
        target = self.session.send("Target.createTarget", {"url": "about:blank", **profile})
        address = f"ws://127.0.0.1:{self.port}/devtools/page/{target['targetId']}"
        with connect(address, max_size=None, ping_interval=None) as socket:
            tab = Tab(socket)
            tab.send("Page.enable")
            tab.send("Emulation.setDeviceMetricsOverride", **WINDOW)
            tab.send("Page.addScriptToEvaluateOnNewDocument", source=first_script)
            yield tab
        self.session.send("Target.disposeBrowserContext", profile)


@contextmanager
def start_chromium() -> Iterator[Chromium]:
    port = find_free_port()
    with sync_playwright() as playwright:
        browser = launch_chromium(playwright, f"--remote-debugging-port={port}", "--lang=en-GB")
        yield Chromium(browser.new_browser_cdp_session(), port)
