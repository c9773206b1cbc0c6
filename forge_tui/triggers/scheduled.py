"""Starts the task of a trigger whose scheduled time has come."""

from dataclasses import replace
from datetime import datetime

from forge_tui.config.triggers import Trigger
from forge_tui.engine.settings import Settings
from forge_tui.engine.workspace import Workspace
from forge_tui.store.store import Store
from forge_tui.triggers import states

_WRONG_CLOCK = 86400
"""A last run that lies further ahead than this was made under a wrong clock."""


def next_time(store: Store, trigger: Trigger, now: float) -> float | None:
    """The first scheduled time that has not had its run. It is in the past if that run is due."""
    if trigger.schedule is None:
        return None
    due = trigger.schedule.next_after(states.state_of(store, trigger, now).since)
    while due is not None and store.triggers.handled(_key(trigger, due)).get():
        due = trigger.schedule.next_after(due)
    return due


def is_due(store: Store, trigger: Trigger, now: float) -> bool:
    due = next_time(store, trigger, now)
    return due is not None and due <= now


def follow_clock(store: Store, trigger: Trigger, now: float) -> None:
    """Go on from now after the clock was set back a long way, instead of waiting for it to catch up."""
    if states.state_of(store, trigger, now).since > now + _WRONG_CLOCK:
        with store.transaction():
            states.save(store, replace(states.state_of(store, trigger, now), since=now))


def run(workspace: Workspace, settings: Settings, trigger: Trigger, now: float) -> None:
    """Start one task for all the times that have come since the last, if the cap allows."""
    store = workspace.store
    with store.transaction():
        due = next_time(store, trigger, now)
        if due is None or due > now or states.is_capped(store, trigger, now):
            return
        local = datetime.fromtimestamp(due, trigger.zone)
        # An hourly schedule meets the same local time twice when daylight saving ends.
        when = f"{local:%Y-%m-%d %H:%M}{' again' if local.fold else ''}"
        states.start_task(workspace, settings, trigger, states.Occasion(when, f"scheduled for {when}"), now)
        states.save(store, replace(states.state_of(store, trigger, now), since=now))
        store.triggers.handled(_key(trigger, due)).set(True)


def _key(trigger: Trigger, due: float) -> str:
    return f"{trigger.name}@{due:.0f}"
