"""Runs the daemon's two loops: one scans the store and the outboxes, and one supervises the seats.

Every pass looks at everything. A hint, such as a file event, only makes the next pass come sooner.
"""

import contextlib
import logging
import logging.handlers
import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial

from forge_tui.agent_requests.outbox import OutboxReader
from forge_tui.config.forge import forge_settings
from forge_tui.daemon.dispatch import dispatch
from forge_tui.daemon.notices import Announcer, PhoneLine
from forge_tui.daemon.reload import Reloader
from forge_tui.daemon.surroundings import Surroundings
from forge_tui.daemon.watcher import RELAXED, Watcher
from forge_tui.engine import clock_steps, confinement, daemon_lock, refusals, size_caps
from forge_tui.engine.check_runs import end_orphans
from forge_tui.engine.effects import Effects
from forge_tui.engine.jobs import Jobs, report
from forge_tui.engine.leases import leases
from forge_tui.engine.settings import Settings
from forge_tui.engine.settling import Answerer
from forge_tui.engine.swarmforge import leftovers
from forge_tui.engine.swarmforge.seat_places import place_seats
from forge_tui.engine.teardown import tear_down_orphans
from forge_tui.engine.workspace import Workspace, has_worktree, mailbox_of
from forge_tui.pipeline.task import Phase
from forge_tui.projects import agent_cap
from forge_tui.seats.overlaps import OverlapWatch
from forge_tui.seats.supervisor import Supervisor
from forge_tui.store.audit import DAEMON
from forge_tui.store.audit_kinds import AuditKind
from forge_tui.store.database import Damaged
from forge_tui.triggers.watch import TriggerWatch

SCAN_EVERY = 1.0
LOOK_EVERY = 0.5
GLANCE_EVERY = 1.0
"""While every role is idle. A dialog must still be reported within two seconds."""
REST_EVERY = 3.0
"""With no live task, hints bring all that matters, and the scan is only a safety net."""
CAP_EVERY = 600.0
"""Logs and caches are measured this often, unless nothing has happened since."""
_PAUSE = 0.04
"""The pause after each pass, which folds a burst of changes into one more. A request cuts it short."""


class Daemon:
    """Runs once, until `end` is called from any thread or a signal handler. The roles keep running."""

    def __init__(
        self, workspace: Workspace, settings: Settings, mode: daemon_lock.Mode, phone: PhoneLine | None = None
    ) -> None:
        self._workspace, self._store, self._mode = workspace, workspace.store, mode
        self._reloader = Reloader(workspace, settings)
        self._scan_now, self._look_now = threading.Event(), threading.Event()
        self._requested = threading.Event()
        self._ending = False
        self._damage: Damaged | None = None
        self._answerer = Answerer(self._store.bell, 2, self._is_idle)
        self._jobs = Jobs(self._store, self._on_activity)
        self._effects = Effects(workspace)
        self._outbox_reader = OutboxReader(workspace, self._jobs, self._effects)
        self._supervisor = Supervisor(workspace, self._jobs)
        self._overlaps = OverlapWatch(workspace, self._jobs)
        self._triggers = TriggerWatch(workspace, self._jobs)
        self._announcer = Announcer(
            workspace, settings, rings=mode is daemon_lock.Mode.FOREGROUND and os.isatty(1), phone=phone
        )
        self._bell, self._outboxes = Watcher(self._hint, step=RELAXED), Watcher(self._on_request)
        self._failing: set[str] = set()
        self._maintained = 0.0
        self._capped = (-math.inf, 0)

    def end(self) -> None:
        self._ending = True

    def run(self, started: Callable[[], None] = lambda: None, *, successor: bool = False) -> None:
        """Run until it is ended. Raises `Displaced` when a new process must take over, as its `successor`."""
        with daemon_lock.claim(self._workspace.state, self._mode) as me, self._logging():
            # Read under the lock: a `stop` is either seen here, or finds this daemon and ends it.
            if self._mode is daemon_lock.Mode.FOREGROUND and not successor:
                self._store.values.stopped.set(False)
            elif self._store.values.stopped.get():
                return
            with Surroundings(self._workspace) as surroundings:
                self._serve(me, surroundings, started)
                if surroundings.has_changed():
                    raise surroundings.hand_over()
        if self._damage:
            raise self._damage

    def _serve(self, me: daemon_lock.Holder, surroundings: Surroundings, started: Callable[[], None]) -> None:
        self._begin(me)
        supervising = threading.Thread(
            target=self._supervise, args=[surroundings], name="supervisor", daemon=True
        )
        supervising.start()
        started()
        try:
            self._loop(me, surroundings)
        finally:
            self._ending = True
            self._hint()
            supervising.join(30)
            self._jobs.close()
            self._supervisor.close()
            self._bell.close()
            self._outboxes.close()
            self._announcer.close()
            self._store.listeners.remove(self._on_activity)
            self._store.audit.record(AuditKind.DAEMON_ENDED, DAEMON, "the roles are left as they are")

    def _begin(self, me: daemon_lock.Holder) -> None:
        self._store.verify()
        self._workspace.worktrees.exclude()
        self._store.add_indexes()
        end_orphans(self._workspace)
        clock_steps.catch_up(self._store)
        if not any(seat.mark for seat in self._store.seats.all()):
            # Whatever runs there was launched from a database that has been lost.
            self._workspace.server.stop()
        with self._store.transaction():
            self._store.audit.record(AuditKind.DAEMON_STARTED, DAEMON, f"in the {me.mode}", pid=me.pid)
            for alert in self._store.open_alerts():
                if alert.kind == "error":
                    self._store.resolve(alert.kind, alert.subject)
            for task in self._store.tasks.in_phases(Phase.WORKING):
                self._store.values.progress(task.id).set(None)
            self._seat_roles()
        leftovers.pick_up(self._workspace, self._reloader.settings)
        self._store.listeners.append(self._on_activity)
        if leases(self._workspace.state):
            config = self._reloader.settings.config
            self._jobs.start("tearing down", lambda _: tear_down_orphans(self._workspace, config))

    def _seat_roles(self) -> None:
        place_seats(self._workspace, self._reloader.settings.pack)
        self._supervisor.begin(self._reloader.settings)

    def _hint(self) -> None:
        self._scan_now.set()
        self._look_now.set()

    def _on_activity(self) -> None:
        self._answerer.note_activity()
        self._hint()

    def _is_idle(self) -> bool:
        """Whether no job runs, no step is failing, no effect is owed and no request is unread."""
        outboxes = (mailbox_of(seat).waiting() for seat in self._store.seats.all() if has_worktree(seat))
        return not (self._jobs.names() or self._failing or self._store.effects.all() or any(outboxes))

    def _on_request(self) -> None:
        self._hint()
        self._requested.set()

    def _loop(self, me: daemon_lock.Holder, surroundings: Surroundings) -> None:
        while (
            not (self._ending or surroundings.has_changed()) and self._store.values.evicted.get() != me.token
        ):
            self._requested.clear()
            self._scan_now.clear()
            with self._answerer.one_pass() as asked:
                self._guard("scanning", self._scan)
                self._guard("announcing", lambda: self._announcer.tick(self._reloader.settings))
                if asked or time.monotonic() - self._maintained >= SCAN_EVERY:
                    self._maintained = time.monotonic()
                    self._guard("tending", self._maintain)
                self._guard("triggers", lambda: self._triggers.tick(self._reloader.settings))
            self._requested.wait(_PAUSE)
            self._scan_now.wait(LOOK_EVERY if self._store.tasks.count_live() else REST_EVERY)

    def _scan(self) -> None:
        settings, seats = self._reloader.settings, self._store.seats.all()
        for seat in seats:
            self._guard(f"the mailbox of {seat.name}", partial(self._outbox_reader.scan, seat, settings))
        self._effects.drain()
        self._jobs.cancel_unwanted()
        dispatch(self._workspace, settings.config, self._jobs, forge_settings(settings.user).max_checks)
        self._bell.follow([self._store.bell])
        self._outboxes.follow(mailbox_of(seat).outbox.path for seat in seats if has_worktree(seat))

    def _maintain(self) -> None:
        confinement.refresh(self._workspace)
        if self._reloader.refresh():
            self._seat_roles()
        for seat in self._store.seats.all():
            self._effects.mend(seat)
        self._overlaps.tick()
        self._guard("the network fence", partial(refusals.collect, self._workspace))
        capped_at, log_length = self._capped
        if time.monotonic() - capped_at > CAP_EVERY and log_length != self._store.audit.length():
            self._capped = (time.monotonic(), self._store.audit.length())
            self._jobs.start("capping logs and caches", lambda _: size_caps.enforce(self._workspace))

    def _supervise(self, surroundings: Surroundings) -> None:
        while not (self._ending or surroundings.has_changed()):
            self._look_now.clear()
            with self._answerer.one_pass():
                self._guard(
                    "the cap on agents",
                    lambda: agent_cap.renew_tickets(self._workspace, self._reloader.settings),
                )
                self._guard("supervision", lambda: self._supervisor.tick(self._reloader.settings))
            time.sleep(_PAUSE)
            self._look_now.wait(GLANCE_EVERY if self._supervisor.at_rest else LOOK_EVERY)
        # `end` may run in a signal handler, where it cannot set an event itself.
        self._ending = True
        self._hint()

    def _guard(self, what: str, step: Callable[[], None]) -> None:
        """Run a step. If it fails, raise an alert and carry on, so that the next pass tries it again."""
        try:
            step()
            if what in self._failing:
                self._failing.discard(what)
                self._store.resolve("error", what)
        except Damaged as damage:
            self._damage, self._ending = damage, True
        except Exception as error:
            self._failing.add(what)
            report(self._store, what, error)
            time.sleep(0.1)

    @contextlib.contextmanager
    def _logging(self) -> Iterator[None]:
        (self._workspace.state / "logs").mkdir(exist_ok=True)
        path = self._workspace.state / "logs" / "daemon.log"
        handler = logging.handlers.RotatingFileHandler(path, maxBytes=2_000_000, backupCount=1, delay=True)
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        logging.getLogger("forge_tui").addHandler(handler)
        try:
            yield
        finally:
            logging.getLogger("forge_tui").removeHandler(handler)
            handler.close()
