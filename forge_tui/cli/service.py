"""The `service` command, which helps to keep a daemon running without a terminal."""

from dataclasses import asdict

from forge_tui.cli.registry import Invocation, argument, command, warn
from forge_tui.commands import service


@command(
    "service print",
    "Print a systemd user unit or a launchd agent for this project. It installs nothing.",
    argument(
        "--for", dest="manager", choices=list(map(str, service.Manager)), help="by default, this machine's"
    ),
    reads_only=True,
)
def show(call: Invocation) -> None:
    found = service.describe(call.workspace, call.args.manager and service.Manager(call.args.manager))
    call.report(asdict(found), found.text.rstrip())
    if not call.args.json:
        warn(f"Save this as ~/{found.path}, and run: {found.start}")
        if found.lacks:
            place = f"{found.keys_file}, as NAME=value" if found.keys_file else "its EnvironmentVariables"
            warn(f"It will not have this shell's {', '.join(found.lacks)}. Put what it needs into {place}.")
