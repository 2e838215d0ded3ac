"""Which proxy leads to a server, by the rules of Go, which kubectl follows and the Python client does not."""

import ipaddress
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from repair.bad_input import BadInput
from repair.model.urls import is_http

_Address = ipaddress.IPv4Address | ipaddress.IPv6Address


def from_environment(server: str, environ: Mapping[str, str]) -> str:
    """Empty if the server is to be reached directly."""

    def variable(name: str) -> str:
        return environ.get(name.upper()) or environ.get(name.lower(), "")

    url = urlsplit(server)
    host, port = url.hostname or "", str(url.port or (443 if url.scheme == "https" else 80))
    address, proxy = _address(host), variable(f"{url.scheme}_proxy")
    rules = ["127.0.0.0/8", "::1", *(rule.strip().lower() for rule in variable("no_proxy").split(","))]
    if (
        not proxy
        or host == "localhost"
        or any(rule == "*" or _excludes(rule, host, address, port) for rule in rules if rule)
    ):
        return ""
    return proxy if "://" in proxy else f"http://{proxy}"


def checked(proxy: object, context: str) -> str:
    """The message leaves the address out, since it may hold a password."""
    if not is_http(str(proxy), "socks5", "socks5h"):
        raise BadInput(f"the proxy for context {context!r} is not an http, https or socks5 address")
    return str(proxy)


def _excludes(rule: str, host: str, address: _Address | None, port: str) -> bool:
    with suppress(ValueError):
        # One address is a network too.
        network = ipaddress.ip_network(rule, strict=False)
        return address is not None and address in network
    name, colon, only_port = rule.rpartition(":")
    if not colon:
        name, only_port = rule, ""
    if only_port not in ("", port) or not name:
        return False
    if address:
        return address == _address(name.strip("[]"))
    # `example.com` stands for itself and its subdomains. `.example.com` and `*.example.com`, for the subdomains.
    suffix = name.removeprefix("*") if name.startswith(("*.", ".")) else f".{name}"
    return host == name or host.endswith(suffix)


def _address(host: str) -> _Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
