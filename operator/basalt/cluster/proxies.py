"""Which proxy the environment names for the API server, by the rules that kubectl has from Go.

Python's own rules differ: they know no CIDR in `NO_PROXY`, prefer the lower-case names, and proxy loopback.
"""

from collections.abc import Mapping
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from yarl import URL


def from_environment(server: str, environment: Mapping[str, str]) -> str | None:
    def variable(name: str) -> str:
        return environment.get(name.upper()) or environment.get(name, "")

    url = URL(server)
    proxy, host = variable(f"{url.scheme}_proxy"), url.raw_host or ""
    address = _address(host)
    if not proxy or host == "localhost" or (address and address.is_loopback):
        return None
    if any(_exempts(entry.strip(), host, url.port) for entry in variable("no_proxy").lower().split(",")):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _address(host: str) -> IPv4Address | IPv6Address | None:
    with suppress(ValueError):
        return ip_address(host)
    return None


def _exempts(entry: str, host: str, port: int | None) -> bool:
    """Whether one entry of `NO_PROXY` covers the server."""
    if entry == "*":
        return True
    if ":" in entry and "/" not in entry and not _address(entry):
        entry, _, only_port = entry.rpartition(":")
        if only_port not in ("", str(port)):
            return False
    if address := _address(host):
        with suppress(ValueError):
            return address in ip_network(entry.strip("[]"), strict=False)
        return False
    if entry.startswith((".", "*.")):
        return host.endswith(entry.removeprefix("*"))
    return bool(entry) and (host == entry or host.endswith(f".{entry}"))
