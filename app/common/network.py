"""The network addresses of this machine."""

import socket

import psutil

WILDCARD_TO_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def format_url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def list_lan_addresses() -> list[tuple[str, str]]:
    """Return (interface name, IPv4 address) for each active non-loopback interface."""
    active_interfaces = {name for name, state in psutil.net_if_stats().items() if state.isup}
    addresses = [
        (network, entry.address)
        for network, entries in psutil.net_if_addrs().items()
        for entry in entries
        if network in active_interfaces
        and entry.family == socket.AF_INET
        and not entry.address.startswith(("127.", "169.254."))  # loopback, link-local
    ]
    # Sort container, virtual machine and tunnel interfaces last: students rarely use them.
    virtual_prefixes = (
        "docker",
        "br-",
        "veth",
        "virbr",
        "vmnet",
        "vbox",
        "bridge",
        "tun",
        "utun",
        "wg",
    )
    return sorted(addresses, key=lambda pair: pair[0].lower().startswith(virtual_prefixes))
