"""Keeps each trigger's stored state, and starts its tasks within its daily cap."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from forge_tui.config.triggers import Trigger
from forge_tui.engine import transitions, trust
from forge_tui.engine.new_task import insert_task, target_and_tip
from forge_tui.engine.settings import Settings
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline.alert import Alert
from forge_tui.pipeline.alert_kinds import TRIGGER_CAP
from forge_tui.pipeline.task import Task
from forge_tui.pipeline.trigger import TriggerState
from forge_tui.store.audit import DAEMON
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.store.store import Store
from forge_tui.text import count, slug

_TWO_DAYS = 2 * 86400


@dataclass(frozen=True)
class Occasion:
    """What one event adds to its trigger's task."""

    name: str
    cause: str
    """For the audit log."""
    text: str = ""
    facts: Mapping[str, str] = field(default_factory=dict)


def state_of(store: Store, trigger: Trigger, now: float) -> TriggerState:
    """The trigger's state. A new or changed one begins when it was trusted, and one that returns, now."""
    source = f"{trigger.schedule.expression} {trigger.zone}" if trigger.schedule else trigger.label.lower()
    known = store.triggers.state(trigger.name).get() or TriggerState(trigger.name, "", 0.0)
    if known.source == source:
        return known
    trusted = store.triggers.trusted_at(trust.trigger_line(trigger)).get() or 0.0
    return replace(known, source=source, since=trusted if trusted > known.since else max(known.since, now))


def align(store: Store, triggers: Sequence[Trigger], now: float) -> list[str]:
    """Store the state of each trigger of the config. Returns the names of those that have left it."""
    names = [trigger.name for trigger in triggers]
    gone = [name for name in store.triggers.names.get() or () if name not in names]
    if names or gone:
        with store.transaction():
            for trigger in triggers:
                save(store, state_of(store, trigger, now))
            for name in gone:
                if state := store.triggers.state(name).get():
                    save(store, replace(state, source="", since=max(state.since, now)))
                store.resolve(TRIGGER_CAP, name)
            store.triggers.names.set(names or None)
    return gone


def save(store: Store, state: TriggerState) -> None:
    store.triggers.state(state.name).set(state)


def started_today(trigger: Trigger, state: TriggerState, now: float) -> int:
    return sum(trigger.day_of(start) == trigger.day_of(now) for start in state.starts)


def is_capped(store: Store, trigger: Trigger, now: float) -> bool:
    return started_today(trigger, state_of(store, trigger, now), now) >= trigger.daily_cap


def tell_of_cap(store: Store, trigger: Trigger, now: float) -> None:
    """Tell the operator, once, that the cap holds something back."""
    today = trigger.day_of(now)
    if state_of(store, trigger, now).capped_on == today:
        return
    text = (
        f'The trigger "{trigger.name}" has reached its daily cap of {count(trigger.daily_cap, "task")}. '
        "The rest waits until tomorrow, or until you raise daily_cap in forge.toml"
    )
    with store.transaction():
        save(store, replace(state_of(store, trigger, now), capped_on=today))
        store.alert(Alert(TRIGGER_CAP, trigger.name, text))


def start_task(
    workspace: Workspace, settings: Settings, trigger: Trigger, occasion: Occasion, now: float
) -> Task:
    """Add the task and count it. The caller's transaction also records that the event has had its run."""
    store, name = workspace.store, f"{trigger.name} {occasion.name}"
    pack = settings.usable_pack(trigger.pack)
    target, tip = target_and_tip(workspace, trigger.target or settings.config.target)
    text = "\n\n".join(filter(None, (trigger.text, occasion.text)))
    task = Task(name, slug(name), text, 0, target, facts=occasion.facts)
    if not pack.stages[0].is_role:
        task = replace(task, base=tip, commit=tip)
    with store.transaction():
        task = insert_task(workspace, task, pack, DAEMON)
        store.audit.record(AuditKind.TRIGGERED, DAEMON, occasion.cause, task, trigger=trigger.name)
        state = state_of(store, trigger, now)
        starts = (*(start for start in state.starts if start > now - _TWO_DAYS), now)
        save(store, replace(state, starts=starts, last_task=task.id, capped_on=""))
        store.resolve(TRIGGER_CAP, trigger.name)
        return transitions.release(workspace, task)
