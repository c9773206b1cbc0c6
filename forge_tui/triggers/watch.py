"""Starts a job for each trigger that is due. The daemon's loop calls it, so it never waits for a host."""

import threading
import time
from functools import partial

from forge_tui.config.triggers import Trigger
from forge_tui.engine.jobs import Jobs
from forge_tui.engine.settings import Settings
from forge_tui.engine.workspace import Workspace
from forge_tui.triggers import scheduled, states
from forge_tui.triggers.issue_poller import IssuePoller

_POLLING = "looking for labelled issues"


class TriggerWatch:
    def __init__(self, workspace: Workspace, jobs: Jobs) -> None:
        self._workspace, self._store, self._jobs = workspace, workspace.store, jobs
        self._settings: Settings | None = None
        self._poller: IssuePoller | None = None

    def tick(self, settings: Settings) -> None:
        now = time.time()
        if settings is not self._settings or self._poller is None:
            for name in states.align(self._store, settings.config.triggers, now):
                self._store.resolve("error", _job(name))
            self._poller, self._settings = IssuePoller(self._workspace, settings), settings
        if self._poller.is_due:
            self._jobs.start(_POLLING, self._poller.poll, lambda: settings is self._settings)
        for trigger in settings.config.triggers:
            scheduled.follow_clock(self._store, trigger, now)
            if not scheduled.is_due(self._store, trigger, now) or self._store.values.paused.get():
                continue
            if states.is_capped(self._store, trigger, now):
                states.tell_of_cap(self._store, trigger, now)
            else:
                self._jobs.start(_job(trigger.name), partial(self._run, settings, trigger))

    def _run(self, settings: Settings, trigger: Trigger, _cancel: threading.Event) -> None:
        if settings is self._settings:
            scheduled.run(self._workspace, settings, trigger, time.time())


def _job(name: str) -> str:
    return f'the trigger "{name}"'
