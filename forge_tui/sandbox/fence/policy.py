"""Decides where one proxy may connect, and reports what it refuses."""

import contextlib
import json
import socket
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from forge_tui.errors import ForgeError
from forge_tui.pipeline.hosts import Host, reachable
from forge_tui.sandbox.fence.ledger import Answers, Ledger, Refusal

PROXY = Host("127.0.0.1", 19_128)
"""Where the proxy is on each private loopback. The port is below those of slots."""


class Refused(Exception):
    """The fence does not let this connection through."""


@dataclass(frozen=True)
class Policy:
    ledger: Ledger
    hosts: tuple[Host, ...]
    role: str = ""
    quiet: tuple[Host, ...] = ()
    """These are refused without a word to the operator."""
    upstream: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The operator's own proxies, under `http`, `https`, `all` and `no`."""
    launch: str = ""
    """The mark of the command."""

    def dump(self) -> str:
        hosts = {"hosts": list(map(str, self.hosts)), "quiet": list(map(str, self.quiet))}
        return json.dumps({**vars(self), **hosts, "ledger": str(self.ledger.folder)})

    @classmethod
    def load(cls, text: str) -> "Policy":
        data = json.loads(text)
        hosts = {key: tuple(map(Host.parse, data[key])) for key in ("hosts", "quiet")}
        return cls(**{**data, **hosts, "ledger": Ledger(Path(data["ledger"]))})

    def listed(self) -> tuple[Host, ...]:
        """The hosts of the launch, and those that the operator has allowed up to this moment."""
        return (*self.hosts, *self._answers().allowed)

    def addresses(self, host: Host) -> list[Host]:
        """Look a host up, once, and return the addresses that may be used. Raises `Refused`.

        The list is empty for a name that has no address here.
        """
        listed = self.listed()
        # A name that is not listed is not looked up either, since a question to DNS can carry data out.
        if not host.is_in(listed):
            self._refuse(Refusal(host, self.role))
        found = [host] if host.address else resolve(host)
        if found and not reachable(found, listed):
            self._refuse(Refusal(found[0], self.role, host.name))
        return reachable(found, listed)

    def _answers(self) -> Answers:
        try:
            return self.ledger.answers()
        except ForgeError:
            return Answers()

    def _refuse(self, refusal: Refusal) -> NoReturn:
        told = not refusal.host.is_in((*self.quiet, *self._answers().denied))
        if told:
            with contextlib.suppress(OSError):
                self.ledger.report(refusal, self.launch)
        why = f"it is a private address of {refusal.name}" if refusal.name else "it is not a listed host"
        then = " The operator can allow it, and it then works at once." if told else ""
        raise Refused(f"forge-tui's network fence refused {refusal.host}: {why}.{then}")


def resolve(host: Host) -> list[Host]:
    """The addresses of a name, with its port. Those of IPv4 come first."""
    try:
        found = socket.getaddrinfo(host.name, host.port, type=socket.SOCK_STREAM)
    except OSError:
        return []
    names = (str(place[0]).partition("%")[0] for *_, place in sorted(found, key=lambda entry: entry[0]))
    return [Host(Host.parse(name).name, host.port) for name in dict.fromkeys(names)]
