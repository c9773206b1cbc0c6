"""Shows the operator what the network fence has refused, and records their answers."""

import contextlib
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from forge_tui.engine.fence import ledger_of
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline.alert import Alert
from forge_tui.pipeline.alert_kinds import NETWORK
from forge_tui.pipeline.result import Fault, Result
from forge_tui.sandbox.fence.ledger import Refusal
from forge_tui.store.audit import DAEMON
from forge_tui.store.audit_kinds import AuditKind

MOST_ALERTS = 10
_MOST_NAMED = 3
_LOG_END = 256 * 1024
_NOBODY_LISTENS = re.compile(rb"connection ?refused|econnrefused|could(?: not|n't) connect to server")
_LOOPBACK_ADVICE = (
    "Behind the fence, 127.0.0.1 is private. If it needs a server on this machine, "
    "run `forge-tui network allow 127.0.0.1:PORT`."
)


def collect(workspace: Workspace) -> None:
    """Raise an alert for each host that was refused. With too many open, the others wait their turn."""
    ledger, store = ledger_of(workspace), workspace.store
    if not ledger.has_waiting():
        return
    with store.transaction():
        shown = {alert.subject for alert in store.open_alerts() if alert.kind == NETWORK}
        answers = ledger.answers()
        for refusal in ledger.take_waiting():
            if str(refusal.host) in shown or refusal.host.is_in((*answers.allowed, *answers.denied)):
                continue
            if len(shown) >= MOST_ALERTS:
                break
            shown.add(str(refusal.host))
            alert = _alert(refusal)
            store.audit.record(
                AuditKind.HOST_REFUSED, DAEMON, alert.text, role=alert.role, host=alert.subject
            )
            store.alert(alert)
    ledger.tidy()


def _alert(refusal: Refusal) -> Alert:
    host, who = refusal.host, refusal.role or "a check or set-up command"
    detail = f"To allow it: forge-tui network allow {host}\nDismiss this alert to keep it refused."
    return Alert(
        NETWORK,
        str(host),
        f"{_named(refusal)} was refused to {who}",
        role=refusal.role or None,
        detail=detail,
    )


def met_by(workspace: Workspace, marks: Iterable[str]) -> list[Refusal]:
    """What these commands were refused. The operator is told of it."""
    met = list({refusal.host: refusal for refusal in ledger_of(workspace).met_by(marks)}.values())
    if met:
        collect(workspace)
    return met


def cause(met: Sequence[Refusal]) -> str:
    more = f" and {len(met) - _MOST_NAMED} more" if met[_MOST_NAMED:] else ""
    return f"the network fence refused {', '.join(map(_named, met[:_MOST_NAMED]))}{more}"


def _named(refusal: Refusal) -> str:
    return f"{refusal.host} (a private address of {refusal.name})" if refusal.name else str(refusal.host)


def excuse(result: Result, met: Sequence[Refusal]) -> Result:
    """Take the blame for a failure off the role, until the operator has answered for these hosts."""
    if not met:
        return _with_loopback_advice(result)
    # A role reads the summary, and its code could spell out a hidden test in the name of a host.
    untold = result.private or cause(met) in result.summary
    summary = result.summary if untold else f"{result.summary}; {cause(met)}"
    advice = f'Answer under "Needs you", or run `forge-tui network allow {met[0].host}` or `network deny`.'
    return replace(result, summary=summary, fault=Fault.SETUP, preexisting=False, operator_advice=advice)


def _with_loopback_advice(result: Result) -> Result:
    """Explain a failure to connect. A call to the private loopback never meets the proxy."""
    with contextlib.suppress(OSError), Path(result.log or os.devnull).open("rb") as log:
        log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_END))
        if _NOBODY_LISTENS.search(log.read().lower()):
            return replace(result, operator_advice=f"{result.operator_advice} {_LOOPBACK_ADVICE}".lstrip())
    return result
