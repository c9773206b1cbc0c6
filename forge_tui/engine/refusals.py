"""Shows the operator what the network fence has refused, and records their answers."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from forge_tui.engine.fence import ledger_of
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline.alert import Alert
from forge_tui.pipeline.alert_kinds import NETWORK
from forge_tui.pipeline.hosts import Host
from forge_tui.pipeline.result import Fault, Result
from forge_tui.sandbox.fence.ledger import Refusal
from forge_tui.store.audit import DAEMON
from forge_tui.store.audit_kinds import AuditKind

MOST_ALERTS = 10
_MOST_NAMED = 3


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
    why = f", a private address of {refusal.name}," if refusal.name else ""
    detail = f"To allow it: forge-tui network allow {host}\nDismiss this alert to keep it refused."
    return Alert(
        NETWORK, str(host), f"{host}{why} was refused to {who}", role=refusal.role or None, detail=detail
    )


def met_by(workspace: Workspace, marks: Iterable[str]) -> list[Host]:
    """The hosts that these commands were refused. The operator is told of them."""
    hosts = list(dict.fromkeys(refusal.host for refusal in ledger_of(workspace).met_by(marks)))
    if hosts:
        collect(workspace)
    return hosts


def cause(hosts: Sequence[Host]) -> str:
    more = f" and {len(hosts) - _MOST_NAMED} more" if hosts[_MOST_NAMED:] else ""
    return f"the network fence refused {', '.join(map(str, hosts[:_MOST_NAMED]))}{more}"


def advice(hosts: Sequence[Host]) -> str:
    return f"Run `forge-tui network allow {hosts[0]}`, or `network deny` if it is not needed."


def excuse(result: Result, hosts: Sequence[Host]) -> Result:
    """Take the blame for a failure off the role, until the operator has answered for these hosts."""
    if not hosts:
        return result
    # A role reads the summary, and its code could spell out a hidden test in the name of a host.
    untold = result.private or cause(hosts) in result.summary
    summary = result.summary if untold else f"{result.summary}; {cause(hosts)}"
    return replace(
        result, summary=summary, fault=Fault.SETUP, preexisting=False, operator_advice=advice(hosts)
    )
