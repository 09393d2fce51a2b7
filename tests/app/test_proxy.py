"""The shipped nginx configuration: errors are JSON, and no request disables the replicas."""

from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import httpx
import pytest

from fitscope.app.common.limits import MAX_BODY_BYTES, MB
from tests.browser.test_replicas import run_nginx

OVERSIZED_LENGTH = MAX_BODY_BYTES + MB


def generate_oversized_body():
    yield from [b"1,2\n" * (MB // 4)] * (OVERSIZED_LENGTH // MB)


def get_error(response):
    assert response.headers["content-type"] == "application/json"
    assert response.json().keys() == {"code", "field", "message"}
    return response.status_code, response.json()["code"]


@pytest.fixture(scope="module")
def proxy(server, tmp_path_factory):
    """A client of nginx. Its two upstream entries have separate failure counts, like replicas."""
    replicas = [httpx.URL(server)] * 2
    with (
        run_nginx(tmp_path_factory.mktemp("nginx"), replicas, "", tls=False) as origin,
        httpx.Client(base_url=origin, timeout=60) as client,
    ):
        yield client


@pytest.mark.parametrize(
    "headers",
    [
        {"Content-Length": str(OVERSIZED_LENGTH)},
        {"Content-Length": str(OVERSIZED_LENGTH), "Connection": "Upgrade", "Upgrade": "h2c"},
        {"Transfer-Encoding": "chunked"},
    ],
    ids=["length", "h2c", "chunked"],
)
def test_oversized_uploads_get_413(proxy, headers):
    for _ in range(2):
        response = proxy.post("/api/tables", content=generate_oversized_body(), headers=headers)
        assert get_error(response) == (413, "server.too_large")
    assert proxy.get("/healthz").status_code == 200


def test_an_oversized_upload_with_connection_close_gets_413_without_a_proxy(server):
    headers = {"Content-Length": str(OVERSIZED_LENGTH), "Connection": "close"}
    with closing(HTTPConnection(server.removeprefix("http://"), timeout=60)) as connection:
        connection.request("POST", "/api/tables", generate_oversized_body(), headers)
        assert connection.getresponse().status == 413


def test_an_h2c_upgrade_request_keeps_its_body(proxy):
    headers = {"Connection": "Upgrade", "Upgrade": "h2c"}
    response = proxy.post("/api/tables", content="a,b\n1,2\n", headers=headers)
    assert response.json()["rows"] == [[1, 2]]


def test_a_redirect_with_a_long_location_passes(proxy):
    query = "a" * 8000
    assert proxy.get(f"/docs/?{query}").headers["location"].endswith(f"/docs?{query}")


def test_errors_from_nginx_are_json(proxy):
    assert get_error(proxy.get("/metrics")) == (404, "server.not_found")
    assert get_error(proxy.request("TRACE", "/")) == (405, "server.method")
    assert get_error(proxy.get("/?" + "a" * 9000)) == (414, "server.bad_request")
    assert get_error(proxy.get("/", headers={"Cookie": "a" * 9000})) == (400, "server.bad_request")


class UnreliableHandler(BaseHTTPRequestHandler):
    """Closes the connection without a response on /fail, which nginx counts as a failure."""

    def do_GET(self):
        if self.path != "/fail":
            self.send_response(204)
            self.end_headers()


def test_failed_requests_get_503_and_do_not_disable_the_replicas(tmp_path):
    with HTTPServer(("127.0.0.1", 0), UnreliableHandler) as replica:
        Thread(target=replica.serve_forever, args=[0.01], daemon=True).start()
        replicas = [httpx.URL(f"http://127.0.0.1:{replica.server_port}")] * 2
        with run_nginx(tmp_path, replicas, "", tls=False) as origin:
            for _ in range(3):
                response = httpx.get(f"{origin}/fail")
                assert get_error(response) == (503, "server.busy")
                assert response.headers["Retry-After"] == "5"
                assert httpx.get(f"{origin}/healthz").status_code == 204
        replica.shutdown()
