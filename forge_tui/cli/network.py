"""The `network` commands, which show the fence's hosts and answer its refusals."""

from forge_tui.cli.layout import table
from forge_tui.cli.registry import Invocation, argument, command
from forge_tui.commands import network
from forge_tui.engine.settings import load_settings

_HOST = argument("host", help="HOST or HOST:PORT; `*.` before a name stands for its subdomains")


@command("network list", "List the hosts that fenced roles and checks may reach.")
def listing(call: Invocation) -> None:
    found = network.listing(call.workspace, load_settings(call.workspace.root))
    rows = ((entry.host, "allowed" if entry.allowed else "denied", entry.source) for entry in found or ())
    empty = (
        'The network is open. Fence it with network = "listed".' if found is None else "No host is listed."
    )
    data = {"fenced": found is not None, "hosts": [vars(entry) for entry in found or ()]}
    call.report(data, table(("host", "is", "by"), rows, empty))


@command("network allow", "Let roles and checks reach a host, at once.", _HOST)
def allow(call: Invocation) -> None:
    host = network.allow(call.workspace, call.args.host)
    call.report({"host": str(host), "allowed": True}, network.confirmation(call.workspace, host))


@command("network deny", "Take back `network allow`, and stop asking about a host.", _HOST)
def deny(call: Invocation) -> None:
    host = network.deny(call.workspace, call.args.host)
    text = f"Denied {host}. That does not hold for a registry, an agent's own host or one in `allow_hosts`."
    call.report({"host": str(host), "allowed": False}, text)
