import re

import httpx
import segno

from fitscope.app.common.network import list_lan_addresses
from fitscope.app.web.share import MAX_QR_BYTES
from tests.serving import run_server


def test_a_qr_code_has_the_link_s_modules(client):
    link = "http://192.168.1.20:8000/lessons/k-means#1.abc"
    reply = client.post("/share/qr", content=link)
    assert reply.headers["content-type"] == "image/svg+xml"
    runs = re.findall(r"h(\d+)", re.search(r'stroke="#000" d="([^"]+)"', reply.text)[1])
    assert sum(map(int, runs)) == sum(map(sum, segno.make_qr(link).matrix))
    assert client.post("/share/qr", content="x" * MAX_QR_BYTES).status_code == 200
    assert client.post("/share/qr", content="x" * (MAX_QR_BYTES + 1)).status_code == 413


def test_only_a_direct_loopback_client_gets_the_lan_urls(client):
    assert client.get("/share/addresses").json() == []  # it listens on loopback alone
    with run_server(host="0.0.0.0") as server:
        url = f"{server.url}/share/addresses"
        lan_urls = [address["url"] for address in httpx.get(url).json()]
        assert lan_urls == [
            f"http://{address}:{server.port}" for _, address in list_lan_addresses()
        ]
        assert httpx.get(url, headers={"X-Forwarded-For": "127.0.0.1"}).json() == []
