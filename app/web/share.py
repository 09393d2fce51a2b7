"""Routes for sharing a link: the server's LAN addresses, and QR codes."""

from io import BytesIO

import segno
from fastapi import APIRouter, Request, Response

from fitscope.app.common.network import WILDCARD_TO_LOOPBACK, format_url, list_lan_addresses
from fitscope.app.execution.threads import run_in_thread
from fitscope.errors import TooLargeError
from fitscope.text import Message

router = APIRouter(include_in_schema=False)

MAX_QR_BYTES = 1500  # bytes; a phone cannot read a denser code off a screen


def _render_qr_code(link: bytes) -> bytes:
    svg = BytesIO()
    segno.make_qr(link).save(svg, kind="svg", light="white", omitsize=True, xmldecl=False)
    return svg.getvalue()


@router.post("/share/qr")
async def create_qr_code(request: Request) -> Response:
    """Render the link in the body. It is not a query parameter, because proxies log URLs."""
    link = await request.body()
    if len(link) > MAX_QR_BYTES:
        raise TooLargeError("body", Message("rooms.long_link", limit=MAX_QR_BYTES))
    return Response(await run_in_thread(_render_qr_code, link), media_type="image/svg+xml")


@router.get("/share/addresses")
def list_addresses(request: Request) -> list[dict[str, str]]:
    """Return the server's LAN URLs to a direct loopback client, and [] to any other."""
    client = request.client.host.removeprefix("::ffff:") if request.client else ""
    is_local = client in WILDCARD_TO_LOOPBACK.values() and "x-forwarded-for" not in request.headers
    if not is_local or request.app.state.host not in WILDCARD_TO_LOOPBACK:
        return []
    port = request.scope["server"][1]
    return [
        {"network": name, "url": format_url(address, port)}
        for name, address in list_lan_addresses()
    ]
