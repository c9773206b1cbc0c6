"""The `trigger` command, which shows what starts tasks by itself."""

from datetime import datetime

from forge_tui.cli.layout import table
from forge_tui.cli.registry import Invocation, command
from forge_tui.clock import iso
from forge_tui.commands import triggers
from forge_tui.commands.triggers import TriggerStatus

_HEADINGS = ("name", "starts on", "next", "last run", "today", "waiting")


@command(
    "trigger list", "List the triggers, with their next time, last run and today's count.", reads_only=True
)
def listing(call: Invocation) -> None:
    found = triggers.listing(call.workspace)
    empty = "There are no triggers. Add one to forge.toml under [[triggers]]."
    call.report(list(map(_as_json, found)), table(_HEADINGS, map(_row, found), empty))


def _row(status: TriggerStatus) -> tuple[object, ...]:
    trigger, task = status.trigger, status.last_task

    def local(moment: float) -> str:
        return f"{datetime.fromtimestamp(moment, trigger.zone):%Y-%m-%d %H:%M}"

    upcoming = status.next_time and f"{'due since ' if status.waiting else ''}{local(status.next_time)}"
    return (
        trigger.name,
        triggers.describe(trigger),
        upcoming if status.trusted else "after `forge-tui trust`",
        task and f"{local(task.created)} ({task.state})",
        f"{status.today} of {trigger.daily_cap}",
        status.waiting,
    )


def _as_json(status: TriggerStatus) -> dict[str, object]:
    trigger, task = status.trigger, status.last_task
    return {
        "name": trigger.name,
        "cron": trigger.table.word("cron") or None,
        "timezone": str(trigger.zone),
        "label": trigger.label or None,
        "allow": sorted(trigger.allow),
        "pack": trigger.pack or None,
        "trusted": status.trusted,
        "next": status.next_time and iso(status.next_time),
        "last_run": task and iso(task.created),
        "last_task": task and task.name,
        "today": status.today,
        "daily_cap": trigger.daily_cap,
        "waiting": status.waiting,
    }
