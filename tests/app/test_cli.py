import os
import socket
import subprocess
from types import SimpleNamespace

import httpx
import pytest

from fitscope.app import cli
from fitscope.app.common import network
from tests.serving import SERVER_COMMAND, open_socket, run_server


@pytest.fixture
def opened_urls(monkeypatch):
    """Stub the server and the browser. Return the list of URLs that the browser opens."""
    urls = []
    listener = SimpleNamespace(getsockname=lambda: ("", 8123))
    monkeypatch.setattr(cli, "_open_listener", lambda host, port: listener)
    monkeypatch.setattr(cli, "_make_server", lambda host: SimpleNamespace(run=lambda sockets: None))
    monkeypatch.setattr(cli.webbrowser, "open", urls.append)

    def make_inline_thread(target, args, daemon):
        return SimpleNamespace(start=lambda: target(*args))

    monkeypatch.setattr(cli, "threading", SimpleNamespace(Thread=make_inline_thread))
    return urls


def test_the_browser_opens_unless_disabled(opened_urls, capsys):
    cli.main(["--no-browser"])
    assert opened_urls == []
    cli.main([])
    assert opened_urls == ["http://127.0.0.1:8123"]
    assert "Students" not in capsys.readouterr().out


def test_a_wildcard_host_prints_the_lan_urls(opened_urls, capsys, monkeypatch):
    networks = {"lo": "127.0.0.1", "Wi-Fi": "192.0.2.7", "off": "192.0.2.8", "new": "169.254.0.9"}
    addresses = {
        name: [SimpleNamespace(family=socket.AF_INET, address=address)]
        for name, address in networks.items()
    }
    states = {name: SimpleNamespace(isup=name != "off") for name in networks}
    monkeypatch.setattr(network.psutil, "net_if_addrs", lambda: addresses)
    monkeypatch.setattr(network.psutil, "net_if_stats", lambda: states)
    cli.main(["--host", "0.0.0.0"])
    lines = capsys.readouterr().out.splitlines()
    assert lines[1:] == ["Students on your network (Wi-Fi) open http://192.0.2.7:8123"]
    assert opened_urls == ["http://127.0.0.1:8123"]


def test_a_port_in_use_is_reported():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        with pytest.raises(SystemExit, match=f"Port {port} is in use"):
            cli.main(["--port", str(port), "--no-browser"])


def test_a_bad_setting_is_named():
    environment = os.environ | {"FITSCOPE_WORKERS": "0"}
    process = subprocess.run(
        SERVER_COMMAND, env=environment, capture_output=True, text=True, timeout=60
    )
    assert process.returncode == 1
    assert process.stderr.startswith("FITSCOPE_WORKERS: workers must be at least 1")


def test_a_configured_site_may_call_the_api_and_connect():
    site = "https://course.test"
    with run_server(FITSCOPE_ORIGINS=f"{site}/, https://slides.test") as server:
        for origin, allowed in [(site, site), ("https://other.test", None)]:
            reply = httpx.post(f"{server.url}/api/train", headers={"Origin": origin})
            assert reply.headers.get("access-control-allow-origin") == allowed
        preflight_headers = {"Origin": site, "Access-Control-Request-Method": "POST"}
        preflight = httpx.options(f"{server.url}/api/train", headers=preflight_headers)
        assert preflight.is_success
        assert "content-security-policy" in preflight.headers
        with open_socket(server.url, origin=site) as connection:
            assert connection.response.status_code == 101
