"""Reads hosts as `allow_hosts` spells them, and decides which of them a fenced command may reach."""

import contextlib
import ipaddress
import re
import socket
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlsplit

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_NAME = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}")
_NUMBER = re.compile(r"[0-9]+|0x[0-9a-f]*")
_WITH_PORT = re.compile(r"(\[[^\]]*\]|[^:]*)(?::([0-9]{1,5}))?")
_LONGEST = 253
_USUAL_PORTS = {"http": 80, "https": 443}
_INTERNET_V6 = ipaddress.IPv6Network("2000::/3")
_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")


@dataclass(frozen=True)
class Host:
    name: str
    """A name in lower case, which may begin with `*.`, or an address in its usual spelling."""
    port: int | None = None
    """None stands for every port."""

    @classmethod
    def parse(cls, text: str) -> "Host":
        """Read `HOST` or `HOST:PORT`. Raises ValueError for anything else."""
        found = _WITH_PORT.fullmatch(text.lower()) if len(text) < 2 * _LONGEST and text.isascii() else None
        if found is None:
            return cls(_ipv6(text))
        name, port = found[1], int(found[2]) if found[2] else None
        if port is not None and not 0 < port < 1 << 16:
            raise ValueError(text)
        return cls(_ipv6(name[1:-1]) if name.startswith("[") else _name_or_ipv4(name), port)

    @classmethod
    def of_url(cls, url: str) -> "Host | None":
        """The one host and port that an HTTP or HTTPS address names, if it is one."""
        with contextlib.suppress(ValueError, KeyError):
            parts = urlsplit(url)
            usual, host = _USUAL_PORTS[parts.scheme], cls.parse(parts.netloc.rpartition("@")[2])
            return None if host.is_wildcard else cls(host.name, host.port or usual)
        return None

    def __str__(self) -> str:
        name = f"[{self.name}]" if ":" in self.name else self.name
        return f"{name}:{self.port}" if self.port else name

    @property
    def is_wildcard(self) -> bool:
        return self.name.startswith("*.")

    @property
    def address(self) -> Address | None:
        try:
            return ipaddress.ip_address(self.name)
        except ValueError:
            return None

    def covers(self, other: "Host") -> bool:
        below = self.is_wildcard and other.name.endswith(self.name[1:])
        return self.port in (None, other.port) and (below or self.name == other.name)

    def is_in(self, listed: Iterable["Host"]) -> bool:
        return any(each.covers(self) for each in listed)


def is_public(address: Address) -> bool:
    """Whether an address is on the internet, and so neither this machine's nor a private network's."""
    if isinstance(address, ipaddress.IPv4Address):
        return address.is_global and not address.is_multicast
    if address in _NAT64:
        return is_public(ipaddress.IPv4Address(address.packed[-4:]))
    return address in _INTERNET_V6 and address.is_global and not (address.sixtofour or address.teredo)


def reachable(addresses: Iterable[Host], listed: Iterable[Host]) -> list[Host]:
    """Of the addresses that a listed name has, keep those that are public or are listed themselves."""
    rules = tuple(listed)
    return [each for each in addresses if (each.address and is_public(each.address)) or each.is_in(rules)]


def _ipv6(text: str) -> str:
    address = ipaddress.IPv6Address(text)
    if address.scope_id:
        raise ValueError(text)
    return str(address.ipv4_mapped or address)


def _name_or_ipv4(text: str) -> str:
    name = text.removesuffix(".")
    if len(name) > _LONGEST or not _NAME.fullmatch(name.removeprefix("*.")):
        raise ValueError(text)
    if not _NUMBER.fullmatch(name.rpartition(".")[2]):
        return name
    try:
        # The system reads 127.1, 0x7f.0.0.1 and 2130706433 as addresses too.
        return socket.inet_ntoa(socket.inet_aton(name))
    except OSError:
        raise ValueError(text) from None
