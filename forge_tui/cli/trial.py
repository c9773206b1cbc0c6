"""Runs a trial and prints its findings, for `init` and `doctor --trial`."""

import argparse
import math
import threading

from forge_tui.cli import colour, progress, shapes
from forge_tui.cli.layout import wrapped
from forge_tui.cli.registry import Invocation, argument, say, warn
from forge_tui.commands.diagnosis import Diagnosis
from forge_tui.commands.trial.steps import PATIENCE, Trial, TrialListener, try_config


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not seconds > 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0.")
    return min(seconds, threading.TIMEOUT_MAX)


TIMEOUT = argument(
    "--trial-timeout",
    metavar="SECONDS",
    type=_seconds,
    default=PATIENCE,
    help=f"how long one step of the trial may take ({PATIENCE:g} unless given)",
)


def show_trial(call: Invocation) -> Trial:
    """Runs the trial. Its steps go to standard error and, without --json, its findings to standard output."""

    def step(what: str) -> None:
        progress.clear()
        warn(f"Trying {what}…")

    def found(finding: Diagnosis) -> None:
        progress.clear()
        if not call.args.json:
            detail = wrapped(f"{finding.name}: {finding.detail}", 11)
            say(colour.joined(["  ", colour.state(f"{finding.status:<9}"), detail]))

    if not call.args.json:
        say("\nA trial of the commands on HEAD, in a scratch checkout. Ctrl-C skips the rest.")
    trial = try_config(call.workspace, TrialListener(step, progress.show, found), call.args.trial_timeout)
    progress.clear()
    if not call.args.json:
        closing = (
            "found no problem." if trial.ok else "is only advice. `forge-tui doctor --trial` repeats it."
        )
        say(f"The trial took {trial.seconds:.1f} s, and {closing}")
    return trial


def finding_shape(it: Diagnosis) -> shapes.Json:
    return {"name": it.name, "status": it.status, "detail": it.detail}


def trial_shape(it: Trial | None) -> shapes.Json | None:
    if it is None:
        return None
    plain = {key: value for key, value in vars(it).items() if key not in ("results", "findings")}
    lists = {
        "checks": list(map(shapes.result, it.results)),
        "findings": list(map(finding_shape, it.findings)),
    }
    return {"ok": it.ok, **plain, **lists}
