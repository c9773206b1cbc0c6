"""Lists the hosts that the network fence lets through, and takes the operator's answers to its refusals."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from forge_tui.commands.diagnosis import Diagnosis, Level
from forge_tui.config.network import SPELLING
from forge_tui.engine import stalls
from forge_tui.engine.fence import Fence, backend_hosts, ledger_of
from forge_tui.engine.settings import Settings
from forge_tui.engine.workspace import Workspace, is_alive
from forge_tui.errors import ConfigError, ForgeError
from forge_tui.pipeline.alert_kinds import NETWORK
from forge_tui.pipeline.hosts import Host
from forge_tui.sandbox.fence.ledger import Answers
from forge_tui.sandbox.fence.routes import proxies_in, upstream_of
from forge_tui.sandbox.fence.wrapping import is_fenced
from forge_tui.store.audit import OPERATOR
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.text import count, one_line

_LOOPBACK = ("127.0.0.1", "::1")
"""The addresses that commands call without the proxy."""


@dataclass(frozen=True)
class Entry:
    host: str
    allowed: bool
    source: str
    """Why it is on the list."""


def allow(workspace: Workspace, host: str) -> Host:
    """Let the project's roles and checks reach a host, from their next connection on."""
    return _answer(workspace, host, AuditKind.HOST_ALLOWED)


def confirmation(workspace: Workspace, host: Host) -> str:
    """Say that a host has been allowed, and from when on."""
    when = "A running role reaches it after `forge-tui role restart`." if host.name in _LOOPBACK else ""
    return f"Allowed {host}. {_caveat(host, ledger_of(workspace).answers().allowed) or when}".rstrip()


def deny(workspace: Workspace, host: str) -> Host:
    """Take back `allow`, and stop asking about a host. A check that needs it then fails as any other."""
    return _answer(workspace, host, AuditKind.HOST_DENIED)


def _answer(workspace: Workspace, text: str, kind: AuditKind) -> Host:
    try:
        host = Host.parse(text.strip())
    except ValueError:
        raise ConfigError(f'"{one_line(text, 80)}" is not a host. {SPELLING}') from None
    store, ledger, allows = workspace.store, ledger_of(workspace), kind is AuditKind.HOST_ALLOWED
    # The transaction is also what keeps two answers from overwriting each other.
    with store.transaction():
        before = ledger.answers()
        allowed = tuple(each for each in before.allowed if not host.covers(each))
        denied = tuple(each for each in before.denied if not host.covers(each))
        if not allows and (wider := next((each for each in allowed if each.covers(host)), None)):
            raise ForgeError(f"You have allowed {wider}, which covers {host}. Deny that instead.")
        store.audit.record(kind, OPERATOR, str(host), host=str(host))
        for alert in store.open_alerts():
            if alert.kind == NETWORK and host.covers(Host.parse(alert.subject)):
                store.resolve(NETWORK, alert.subject)
        stalls.retry_all(store)
        ledger.save(Answers((*allowed, host), denied) if allows else Answers(allowed, (*denied, host)))
    return host


def _caveat(host: Host, listed: Iterable[Host]) -> str:
    """Say what listing a host of this machine's loopback still leaves to do, or nothing."""
    local = Host("127.0.0.1", host.port) if host.name == "localhost" else host
    if local.name not in _LOOPBACK or (local.port and local in listed):
        return ""
    needed = local if local.port else f"{local}:PORT"
    return f"Loopback is private behind the fence, so {host} alone reaches nothing. Allow {needed}."


def listing(workspace: Workspace, settings: Settings) -> list[Entry] | None:
    """What the fence lets through, and what the operator has denied. None if there is no fence."""
    if (fence := Fence.of(workspace, settings.config)) is None:
        return None
    answers, found = ledger_of(workspace).answers(), []
    for stage in (stage for stage in settings.pack.stages if stage.is_role):
        backend, env = settings.backend(stage), {**os.environ, **settings.role_at(stage).env}
        found += [Entry(str(host), True, f"agent {backend.name}") for host in backend_hosts(backend, env)]
    sources = {"registry": fence.registries, "allow_hosts": fence.allow_hosts, "you": answers.allowed}
    found += [Entry(str(host), True, source) for source, hosts in sources.items() for host in hosts]
    untrusted = (host for host in settings.config.network.allow_hosts if host not in fence.allow_hosts)
    found += [Entry(str(host), False, "allow_hosts, until `forge-tui trust`") for host in untrusted]
    return list(dict.fromkeys([*found, *(Entry(str(host), False, "you") for host in answers.denied)]))


def examine_network(workspace: Workspace, settings: Settings) -> Iterator[Diagnosis]:
    """Say for `doctor` how the fence stands."""
    if (entries := listing(workspace, settings)) is None:
        level = Level.WARNING if settings.config.network.allow_hosts else Level.OK
        yield Diagnosis("network", level, 'open. With network = "listed", only listed hosts are reached.')
        return
    allowed = dict.fromkeys(Host.parse(entry.host) for entry in entries if entry.allowed)
    hosts, proxies = count(len(allowed), "host"), proxies_in(os.environ)
    upstream = upstream_of(proxies, "https") or upstream_of(proxies, "http")
    proxy = upstream and Host.of_url(upstream.url)
    way = f", through your proxy {proxy}" if proxy else ""
    yield Diagnosis("network", Level.OK, f"fenced{way}: `forge-tui network list` shows the {hosts} allowed.")
    for text in filter(None, (_caveat(host, allowed) for host in allowed)):
        yield Diagnosis("network", Level.WARNING, text)
    for seat in workspace.store.seats.all():
        if seat.pid and is_alive(seat) and not is_fenced(seat.pid):
            text = f"{seat.name} was started before the fence. Run `forge-tui role restart {seat.name}`."
            yield Diagnosis("network", Level.WARNING, text)
    if upstream and not proxy:
        text = "Your proxy's address does not begin with http:// or https://, so the fence cannot use it."
        yield Diagnosis("network", Level.WARNING, text)
