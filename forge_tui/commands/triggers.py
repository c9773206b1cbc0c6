"""Lists the project's triggers, and examines them for `doctor`."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from forge_tui.actions.pull_request.remote_host import RemoteHost
from forge_tui.commands.diagnosis import Diagnosis, Level
from forge_tui.config.triggers import Trigger
from forge_tui.engine import trust
from forge_tui.engine.new_task import target_and_tip
from forge_tui.engine.settings import Settings, load_settings
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.pipeline.task import Task
from forge_tui.triggers import issue_runs, scheduled, states


@dataclass(frozen=True)
class TriggerStatus:
    trigger: Trigger
    trusted: bool
    next_time: float | None
    """In the past if a run is due. A trigger with a label has none."""
    last_task: Task | None
    today: int
    waiting: int
    """The events that have come and have no task yet."""


def listing(workspace: Workspace) -> list[TriggerStatus]:
    return [_status(workspace, it, time.time()) for it in load_settings(workspace.root).config.triggers]


def _status(workspace: Workspace, trigger: Trigger, now: float) -> TriggerStatus:
    store = workspace.store
    state = states.state_of(store, trigger, now)
    return TriggerStatus(
        trigger,
        trusted=not trust.untrusted(workspace, [trust.trigger_line(trigger)]),
        next_time=scheduled.next_time(store, trigger, now),
        last_task=store.tasks.lookup(state.last_task),
        today=states.started_today(trigger, state, now),
        waiting=len(issue_runs.waiting(store, trigger.name)) + scheduled.is_due(store, trigger, now),
    )


def describe(trigger: Trigger) -> str:
    if trigger.schedule:
        return f"cron {trigger.table.word('cron')} ({trigger.zone})"
    return f'label "{trigger.label}"'


def examine_triggers(workspace: Workspace, settings: Settings) -> Iterator[Diagnosis]:
    """Say of each trigger whether it could start a task. Nothing is sent to the host."""
    for trigger in settings.config.triggers:
        try:
            settings.usable_pack(trigger.pack)
            target_and_tip(workspace, trigger.target or settings.config.target)
            if trigger.label:
                RemoteHost.to(settings.config).hosted()
        except ForgeError as error:
            yield Diagnosis("trigger", Level.ERROR, f"{trigger.name}: {error}", 1)
        else:
            text = f"{trigger.name}: {describe(trigger)}, at most {trigger.daily_cap} a day"
            yield Diagnosis("trigger", Level.OK, text)
