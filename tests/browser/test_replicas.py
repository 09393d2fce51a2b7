"""compose.yaml's arrangement as processes on loopback: the shipped nginx, two replicas, Redis."""

import os
import shutil
import ssl
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from string import Template

import httpx
import psutil
import pytest
import yaml
from playwright.sync_api import expect
from websockets import InvalidStatus

from tests.app.test_load import wait_until
from tests.browser.pages import LessonPage, open_visitor_page
from tests.browser.test_room import (
    LONG_TIMEOUT,
    OFFLINE_ERRORS,
    wait_for_follower_count,
    wait_until_joined,
    wait_until_synchronized,
)
from tests.serving import fetch_metrics, find_free_port, open_socket, run_redis_server, run_server

ROOT = Path(__file__).parents[2]
NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
CERTIFY = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 "
    "-subj /CN=fitscope.test -addext subjectAltName=IP:127.0.0.1 "
    "-keyout privkey.pem -out fullchain.pem"
)
PREFIX = "/ml"


def is_responding(url):
    with suppress(httpx.TransportError):
        return httpx.get(url, verify=False).is_success


@contextmanager
def run_nginx(directory, replicas, prefix, tls):
    """Fills the template in as the official image does, with the names that compose.yaml sets."""
    port = find_free_port()
    environment = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]["nginx"][
        "environment"
    ]
    lines = [
        environment["NGINX_REPLICAS"].replace("fitscope:8000", f"127.0.0.1:{replica.port}")
        for replica in replicas
    ]
    values = {
        "NGINX_LISTEN": f"127.0.0.1:{port}" + " ssl" * tls,
        "NGINX_REPLICAS": "".join(lines),
        "FITSCOPE_ROOT_PATH": prefix,
    }
    assert values.keys() <= environment.keys()
    template = Template((ROOT / "deploy" / "nginx.conf.template").read_text())
    (directory / "nginx.conf").write_text(template.safe_substitute(values))
    if tls:
        shutil.copy(ROOT / "deploy" / "tls.conf", directory)
        (certificates := directory / "certificates").mkdir()
        subprocess.run(CERTIFY.split(), cwd=certificates, check=True, capture_output=True)
    command = [NGINX, "-p", directory, "-c", "nginx.conf", "-e", "stderr", "-g", "daemon off;"]
    with (directory / "log").open("a") as log, subprocess.Popen(command, stdout=log) as process:
        try:
            origin = f"{'https' if tls else 'http'}://127.0.0.1:{port}"
            wait_until(
                lambda: process.poll() is not None or is_responding(f"{origin}{prefix}/healthz")
            )
            assert process.poll() is None, "nginx did not start"
            yield origin
        finally:
            process.terminate()


def test_nginx_with_no_prefix_and_no_tls(server, tmp_path):
    replica = httpx.URL(server)
    with run_nginx(tmp_path, [replica], "", tls=False) as origin:
        assert httpx.get(f"{origin}/lessons/k-means").is_success
        assert httpx.get(f"{origin}/metrics").status_code == 404
        with open_socket(origin, origin=origin) as socket:
            assert socket.response.status_code == 101
        with pytest.raises(InvalidStatus, match="403"), open_socket(origin, origin="http://x.test"):
            pass


def test_a_class_behind_tls_and_a_prefix_outlives_a_replica(browser, tmp_path):
    with ExitStack() as stack:
        settings = {
            "FITSCOPE_REDIS_URL": stack.enter_context(run_redis_server()).url,
            "FITSCOPE_ROOT_PATH": PREFIX,
        }
        replicas = [stack.enter_context(run_server(**settings)) for _ in range(2)]
        origin = stack.enter_context(run_nginx(tmp_path, replicas, PREFIX, tls=True))
        trusted = ssl.create_default_context(cafile=tmp_path / "certificates" / "fullchain.pem")
        client = stack.enter_context(httpx.Client(base_url=origin, verify=trusted, timeout=60))
        check_api(client)

        def open_page():
            options = {"ignore_https_errors": True}
            return stack.enter_context(
                open_visitor_page(browser, origin, OFFLINE_ERRORS, **options)
            )

        # With one replica stopped, every socket goes to the other: the one that will be killed.
        doomed, spare = replicas
        spare.stop()
        page = open_page()
        page.goto(f"{PREFIX}/lessons/logistic-regression")
        lecturer = LessonPage(page)
        lecturer.press("Room")
        code = page.locator("#room-dialog .code").text_content()
        invitation = page.locator("#room-dialog .qr").get_attribute("data-link")
        assert invitation.startswith(page.url.partition("lessons")[0] + "join")
        page.keyboard.press("Escape")
        (phone := open_page()).goto(invitation)
        student = wait_until_joined(phone)
        wait_for_follower_count(lecturer, 1)
        spare = stack.enter_context(run_server(port=spare.port, **settings))
        healthy = 'fitscope_requests_total{route="/healthz",status="200"}'
        wait_until(lambda: client.get(f"{PREFIX}/healthz") and healthy in fetch_metrics(spare.url))

        page.evaluate(NOTE_FRAMES)
        page.select_option("#speed", "0.25")
        lecturer.press("Play")
        page.wait_for_function("() => shell.player.tick > 3")
        assert fetch_metrics(doomed.url)['fitscope_sockets{route="/ws/lesson"}'] == 2
        psutil.Process(doomed.process.pid).kill()
        page.wait_for_function("() => window.resumed", **LONG_TIMEOUT)
        resumed = page.evaluate("resumed")
        assert resumed["playing"] and resumed["before"] > 3
        assert resumed["after"] == resumed["before"]
        assert resumed["frame"] == resumed["held"]
        page.wait_for_function("(tick) => shell.player.tick > tick", arg=resumed["after"])

        page.evaluate("shell.player.pause()")
        lecturer.seek(0.5)
        wait_until_synchronized(lecturer, student)
        expect(page.locator("#room")).to_contain_text(code)
        assert fetch_metrics(spare.url)['fitscope_sockets{route="/ws/room"}'] == 2
    log = (tmp_path / "log").read_text()
    assert '"status":101' in log
    assert code not in log and "lang=" not in log


# Notes the frame at which the page stood when it asked again, and the one that it then got.
NOTE_FRAMES = """() => {
  const { player } = shell;
  const said = (frame) => JSON.stringify([frame.label, frame.say, frame.stats]);
  let before, held;
  player.client.socket.opened.on(() => {
    before = player.tick;
    held = said(player.frame);
  });
  player.client.sceneArrived.on(({ first }) => {
    const frame = said(player.client.frames.get(first));
    if (held) window.resumed = { before, held, after: first, frame, playing: player.playing };
  });
}"""


def check_api(client):
    assert client.get(PREFIX).headers["location"] == f"{PREFIX}/"
    assert client.get(f"{PREFIX}/docs/").headers["location"] == f"{client.base_url}{PREFIX}/docs"
    assert client.get(f"{PREFIX}/openapi.json").json()["servers"][-1] == {"url": "."}
    assert client.get(f"{PREFIX}/metrics").status_code == 404
    table = "x,y\n" + "".join(f"{x},{2 * x}\n" for x in range(100_000))  # past nginx's usual 1 MB
    form = {"data": {"model": "linear_regression"}, "files": {"file": table}}
    fitted = client.post(f"{PREFIX}/api/train/file", **form).json()["fitted"]
    assert fitted["coef"] == pytest.approx([2])
