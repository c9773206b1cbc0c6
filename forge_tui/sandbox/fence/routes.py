"""Connects to a host that the policy allows, directly or through the operator's own proxy."""

import base64
import contextlib
import ipaddress
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from forge_tui.pipeline.hosts import Host

PATIENCE = 30.0
_FOR_EACH_ADDRESS = 10.0


@dataclass(frozen=True)
class Upstream:
    url: str

    @property
    def headers(self) -> list[tuple[bytes, bytes]]:
        parts = urlsplit(self.url)
        if parts.username is None:
            return []
        login = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
        return [(b"Proxy-Authorization", b"Basic " + base64.b64encode(login.encode()))]

    def connect(self) -> socket.socket:
        if (host := Host.of_url(self.url)) is None:
            raise OSError("the upstream proxy's address must begin with http:// or https://")
        link = socket.create_connection((host.name, host.port), PATIENCE)
        if urlsplit(self.url).scheme == "http":
            return link
        import ssl

        return ssl.create_default_context().wrap_socket(link, server_hostname=host.name)


def proxies_in(env: Mapping[str, str]) -> dict[str, str]:
    """The proxy variables that are set, by their first word. A name in lower case wins, as in curl."""
    kinds = ("http", "https", "all", "no")
    found = {kind: env.get(f"{kind}_proxy") or env.get(f"{kind.upper()}_PROXY") for kind in kinds}
    return {kind: value for kind, value in found.items() if value}


def upstream_of(proxies: Mapping[str, str], scheme: str) -> Upstream | None:
    url = proxies.get(scheme) or proxies.get("all")
    return Upstream(url if "://" in url else f"http://{url}") if url else None


def upstream_for(proxies: Mapping[str, str], scheme: str, host: Host) -> Upstream | None:
    """The proxy that the operator's own tools would use for this host."""
    exempt = proxies.get("no", "").replace(",", " ").split()
    return None if any(_exempts(entry, host) for entry in exempt) else upstream_of(proxies, scheme)


def _exempts(entry: str, host: Host) -> bool:
    """Whether an entry of NO_PROXY, which is `*`, a domain, an address or a network, covers a host."""
    with contextlib.suppress(ValueError):
        if "/" in entry:
            return host.address is not None and host.address in ipaddress.ip_network(entry, strict=False)
        named = Host.parse(entry.lstrip("*."))
        return host.is_in([named, Host(f"*.{named.name}", named.port)])
    return entry == "*"


def connect(addresses: Sequence[Host]) -> socket.socket:
    """Connect to the first of these addresses that answers."""
    failure = OSError("its name has no address")
    for address in addresses:
        try:
            return socket.create_connection((address.name, address.port), _FOR_EACH_ADDRESS)
        except OSError as error:
            failure = error
    raise failure
