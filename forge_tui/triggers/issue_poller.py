"""Asks the host for labelled issues, starts their tasks and reports on them."""

import contextlib
import threading
import time
from collections.abc import Iterator

from forge_tui.actions.pull_request.remote_host import RemoteHost
from forge_tui.checks.context import Cancelled
from forge_tui.clock import back_off
from forge_tui.config.triggers import Trigger
from forge_tui.engine.settings import Settings
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.hosting.errors import HostError
from forge_tui.hosting.host import Issue
from forge_tui.hosting.issue_tracker import IssueTracker
from forge_tui.hosting.settings import HostingSettings
from forge_tui.pipeline.alert import Alert
from forge_tui.pipeline.alert_kinds import TRIGGER_HOST
from forge_tui.pipeline.trigger import Standing
from forge_tui.triggers import comments, issue_runs

SUBJECT = "issues"
"""Whatever goes wrong with issues is one alert."""
_TIMEOUT = 40
_LONGEST_PAUSE = 300.0
_SETTLED_AFTER = 2.0
"""A host's time of change is in whole seconds, so a second change may at first hide behind the same one."""


class IssuePoller:
    """Serves the issue triggers of one config. One `poll` runs at a time."""

    def __init__(self, workspace: Workspace, settings: Settings) -> None:
        self._workspace, self._store, self._settings = workspace, workspace.store, settings
        self._triggers = {it.name: it for it in settings.config.triggers if it.label}
        self._interval = HostingSettings.parse(settings.config.table.table("hosting")).poll_seconds
        self._due_at, self._outages = 0.0, 0
        self._problems: list[ForgeError] = []
        self._seen: dict[tuple[str, int], tuple[float, float, float]] = {}
        """For a trigger and an issue: the issue's time of change, and when it was first and last examined."""
        self._wanted = bool(self._triggers or issue_runs.followed(self._store))
        if not self._wanted:
            self._store.resolve(TRIGGER_HOST, SUBJECT)

    @property
    def is_due(self) -> bool:
        return self._wanted and time.monotonic() >= self._due_at

    def poll(self, cancel: threading.Event) -> None:
        """Look once. A failure with one issue does not hold up the others."""
        self._problems, pause = [], self._interval
        try:
            tracker = RemoteHost.to(self._settings.config, timeout=_TIMEOUT).hosted()[1].issues
            for trigger in self._triggers.values():
                with self._step(cancel):
                    self._serve(tracker, trigger, cancel)
            self._report(tracker, cancel)
        except ForgeError as error:
            self._problems.insert(0, error)
        troubles = [it for it in self._problems if isinstance(it, HostError) and it.retryable]
        self._outages = self._outages + 1 if troubles else 0
        if troubles:
            asked = max(it.retry_after or 0 for it in troubles)
            pause = max(back_off(self._outages, pause, max(pause, _LONGEST_PAUSE)), asked)
        self._due_at = time.monotonic() + pause
        self._wanted = bool(self._triggers or issue_runs.followed(self._store))
        if self._problems:
            text = f"Triggers are held up, and will try again: {self._problems[0]}"
            self._store.alert(Alert(TRIGGER_HOST, SUBJECT, text))
        else:
            self._store.resolve(TRIGGER_HOST, SUBJECT)

    @contextlib.contextmanager
    def _step(self, cancel: threading.Event) -> Iterator[None]:
        """Note a failure and go on, unless the host does not answer or has asked for a pause."""
        if cancel.is_set():
            raise Cancelled
        try:
            yield
        except ForgeError as error:
            if isinstance(error, HostError) and error.retryable and (error.retry_after or not error.status):
                raise
            self._problems.append(error)

    def _serve(self, tracker: IssueTracker, trigger: Trigger, cancel: threading.Event) -> None:
        current = set()
        for issue in tracker.with_label(trigger.label):
            with self._step(cancel):
                self._examine(tracker, trigger, issue)
                current.add(issue.number)
        for run in issue_runs.waiting(self._store, trigger.name):
            with self._step(cancel):
                if run.issue in current:
                    issue_runs.start(self._workspace, self._settings, trigger, run, time.time())
                # An issue can slip between two pages of a list, so its absence proves nothing.
                elif not tracker.is_open_with(run.issue, trigger.label):
                    issue_runs.refuse(self._store, run, Standing.WITHDRAWN)

    def _examine(self, tracker: IssueTracker, trigger: Trigger, issue: Issue) -> None:
        """Record the issue's labelling if it is new. An issue that has not changed costs no request."""
        key, now = (trigger.name, issue.number), time.monotonic()
        updated, first, last = self._seen.get(key, (issue.updated, now, now))
        if updated == issue.updated and last - first >= _SETTLED_AFTER:
            return
        labelling = tracker.labelling(issue.number, trigger.label)
        if labelling and not issue_runs.is_recorded(self._store, issue, labelling):
            found = tracker.examine(issue.number, labelling)
            if found is None:
                return
            issue_runs.record(self._store, trigger, found, time.time())
        self._seen[key] = (issue.updated, first if updated == issue.updated else time.monotonic(), now)

    def _report(self, tracker: IssueTracker, cancel: threading.Event) -> None:
        for run in issue_runs.followed(self._store):
            if run.standing is Standing.WAITING and run.trigger not in self._triggers:
                issue_runs.refuse(self._store, run, Standing.WITHDRAWN)
        for run in issue_runs.followed(self._store):
            with self._step(cancel):
                comments.report(self._store, tracker, run, time.time())
