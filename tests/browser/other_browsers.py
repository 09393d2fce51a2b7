"""Drivers for Debian's Firefox and WebKitGTK, which Playwright cannot control.

Each uses a proxy port that the test owns and that refuses connections, so no request can leave
loopback.
"""

import base64
import json
import os
import re
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import httpx
from websockets.sync.client import connect

from tests.app.test_load import wait_until
from tests.serving import find_free_port

WIDTH, HEIGHT = 1366, 768
TOOLBAR_HEIGHT = 38
TIMEOUT_SECONDS = 90

# In addition to the preferences that Firefox sets for automation, which stop most services.
FIREFOX_PREFERENCES = {
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disablePrefetch": True,
    "network.proxy.allow_bypass": False,
    "network.proxy.failover_direct": False,
    "network.proxy.type": 1,
    "network.proxy.http": "127.0.0.1",
    "network.proxy.ssl": "127.0.0.1",
    "network.trr.mode": 5,
    "media.gmp-manager.updateEnabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}

# WebKit's driver has no console log and no preload script. To see errors during a load, the page
# is written into a window that already has listeners.
_LOAD_WITH_ERROR_LISTENERS = """async (url) => {
  const html = await (await fetch(url)).text();
  history.replaceState(null, "", url);
  document.open();
  window.scriptErrors = [];
  console.error = (message) => scriptErrors.push(String(message));
  addEventListener("error", ({ message, target }) => console.error(message ?? target.src), true);
  addEventListener("unhandledrejection", (event) => console.error(event.reason));
  const loaded = new Promise((resolve) => addEventListener("load", resolve));
  document.write(html);
  document.close();
  await loaded;
}"""


@contextmanager
def reserve_closed_port():
    """A port that is bound but does not listen."""
    with socket.socket() as reservation:
        reservation.bind(("127.0.0.1", 0))
        yield reservation.getsockname()[1]


@contextmanager
def run_process_group(command, directory, **environment):
    """Run `command` with `directory` as its home, and yield the path of its output."""
    log_path = directory / "output.log"
    with (
        log_path.open("w") as log,
        subprocess.Popen(
            command,
            stdout=log,
            stderr=log,
            env=os.environ | {"HOME": str(directory), "TMPDIR": str(directory)} | environment,
            start_new_session=True,
        ) as process,
    ):
        try:
            yield log_path
        finally:
            os.killpg(process.pid, signal.SIGTERM)


def make_call_expression(function, arguments):
    """JavaScript for a promise of the JSON of `function(...arguments)`."""
    call = f"await ({function})(...{json.dumps(arguments)})"
    return f"(async () => JSON.stringify(({call}) ?? null))()"


class Firefox:
    """A tab, controlled through WebDriver BiDi."""

    def __init__(self, connection):
        self._connection = connection
        self._command_ids = count()
        self._errors = []
        self.version = self._send("session.new", capabilities={})["capabilities"]["browserVersion"]
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = self._send("browsingContext.create", type="tab")["context"]
        viewport = {"width": WIDTH, "height": HEIGHT}
        self._send("browsingContext.setViewport", context=self._context, viewport=viewport)

    def _send(self, method, **params):
        command_id = next(self._command_ids)
        self._connection.send(json.dumps({"id": command_id, "method": method, "params": params}))
        while (message := json.loads(self._connection.recv(TIMEOUT_SECONDS)))["type"] == "event":
            if message["params"]["level"] == "error":
                self._errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def goto(self, url):
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, function, *arguments):
        result = self._send(
            "script.evaluate",
            expression=make_call_expression(function, arguments),
            target={"context": self._context},
            awaitPromise=True,
        )
        assert result["type"] == "success", result["exceptionDetails"]["text"]
        return json.loads(result["result"]["value"])

    def take_screenshot(self):
        result = self._send("browsingContext.captureScreenshot", context=self._context)
        return base64.b64decode(result["data"])

    def get_errors(self):
        return self._errors


class WebKit:
    """A MiniBrowser window, controlled through classic WebDriver."""

    def __init__(self, client, proxy_port):
        self._client = client
        self._session_path = "/session"
        proxy = f"127.0.0.1:{proxy_port}"
        capabilities = {
            "proxy": {
                "proxyType": "manual",
                "httpProxy": proxy,
                "sslProxy": proxy,
                "noProxy": ["127.0.0.1"],
            },
            "timeouts": {"script": 1000 * TIMEOUT_SECONDS},
            "webkitgtk:browserOptions": {
                "binary": str(next(Path("/usr/lib").glob("*/webkit2gtk-4.1/MiniBrowser"))),
                "args": ["--automation"],
            },
        }
        session = self._send("POST", "", {"capabilities": {"alwaysMatch": capabilities}})
        self._session_path += f"/{session['sessionId']}"
        self.version = session["capabilities"]["browserVersion"]
        self._send("POST", "/window/rect", {"width": WIDTH, "height": HEIGHT + TOOLBAR_HEIGHT})

    def _send(self, method, path, body=None):
        response = self._client.request(method, self._session_path + path, json=body)
        assert response.is_success, response.text
        return response.json()["value"]

    def goto(self, url):
        self._send("POST", "/url", {"url": str(httpx.URL(url).join("/healthz"))})
        self.evaluate(_LOAD_WITH_ERROR_LISTENERS, url)

    def evaluate(self, function, *arguments):
        script = f"return {make_call_expression(function, arguments)}"
        return json.loads(self._send("POST", "/execute/sync", {"script": script, "args": []}))

    def take_screenshot(self):
        return base64.b64decode(self._send("GET", "/screenshot"))

    def get_errors(self):
        return self.evaluate("() => scriptErrors")


@contextmanager
def open_firefox(directory, proxy_port):
    ports = dict.fromkeys(["network.proxy.http_port", "network.proxy.ssl_port"], proxy_port)
    preferences = (FIREFOX_PREFERENCES | ports).items()
    lines = [f'user_pref("{name}", {json.dumps(value)});' for name, value in preferences]
    (directory / "user.js").write_text("\n".join(lines))
    command = ["firefox-esr", "--headless", "--profile", directory, "--remote-debugging-port=0"]
    # Without this variable, a release build ignores services.settings.server.
    with run_process_group(command, directory, MOZ_REMOTE_SETTINGS_DEVTOOLS="1") as log_path:
        wait_until(lambda: "ws://" in log_path.read_text())
        url = re.search(r"ws://\S+", log_path.read_text())[0]
        with connect(f"{url}/session", max_size=None) as connection:
            yield Firefox(connection)


@contextmanager
def open_webkit(directory, proxy_port):
    port = find_free_port()
    screen = f"--server-args=-screen 0 {WIDTH}x{HEIGHT + TOOLBAR_HEIGHT}x24 -nolisten tcp"
    command = ["xvfb-run", "--auto-servernum", screen, "WebKitWebDriver", f"--port={port}"]
    with (
        run_process_group(command, directory, NO_AT_BRIDGE="1"),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=TIMEOUT_SECONDS) as client,
    ):

        def is_listening():
            with suppress(httpx.TransportError):
                return client.get("/status").is_success

        wait_until(is_listening)
        yield WebKit(client, proxy_port)
