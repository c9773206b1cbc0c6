"""The `run`, `stop`, `pause` and `resume` commands, which act on the whole swarm."""

import argparse
import os
import signal

from forge_tui.cli.registry import Invocation, argument, command, say, warn
from forge_tui.commands import swarm
from forge_tui.commands.phone.line import Line
from forge_tui.daemon.embedded import await_turn, run_argv
from forge_tui.daemon.loop import Daemon
from forge_tui.daemon.surroundings import Displaced, await_installation
from forge_tui.engine.daemon_lock import Mode
from forge_tui.engine.preflight import preflight

_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@command(
    "run",
    "Run the daemon without a UI. A signal ends it and leaves the roles running.",
    argument("--standby", action="store_true", help="if a daemon runs already, wait to take over from it"),
    argument("--background", action="store_true", help=argparse.SUPPRESS),
    argument("--successor", action="store_true", help=argparse.SUPPRESS),
)
def run(call: Invocation) -> None:
    workspace, mode = call.workspace, Mode.BACKGROUND if call.args.background else Mode.FOREGROUND
    if call.args.standby and not await_turn(workspace):
        say("The swarm was stopped.")
        return
    settings = preflight(workspace)
    daemon = Daemon(workspace, settings, mode, Line(workspace))
    for number in _ENDING:
        signal.signal(number, lambda *_: daemon.end())
    text = (
        f"The daemon runs {settings.pack.name} as process {os.getpid()}. Follow it with `forge-tui log -f`."
    )
    try:
        daemon.run(lambda: say(text), successor=call.args.successor)
    except Displaced as displaced:
        for number in _ENDING:
            signal.signal(number, signal.SIG_DFL)
        if not (displaced.root and await_installation(workspace)):
            raise
        say(str(displaced))
        argv = run_argv(displaced.root, "--background" if call.args.background else "--successor")
        os.execv(argv[0], argv)


@command("stop", "Stop the daemon and every role. Work is kept.")
def stop(call: Invocation) -> None:
    if problem := swarm.stop(swarm.find_to_stop(call.folder)):
        warn(f"forge-tui: everything has stopped, but that could not be recorded. {problem}")
    call.report({"stopped": True}, "Stopped. Worktrees, mail and gates are kept.")


@command("pause", "Interrupt every role and start nothing new.")
def pause(call: Invocation) -> None:
    swarm.pause(call.workspace)
    call.report({"paused": True}, "Paused. `forge-tui resume` carries on.")


@command("resume", "Carry on after a pause.")
def resume(call: Invocation) -> None:
    swarm.pause(call.workspace, paused=False)
    call.report({"paused": False}, "Resumed.")
