"""One pass over every seat: start what should run, notice what died, and wake what has mail."""

import threading
import time
from functools import partial

from forge_tui.clock import back_off, span
from forge_tui.daemon.jobs import Jobs
from forge_tui.daemon.settings import Settings
from forge_tui.daemon.supervision import seats
from forge_tui.daemon.supervision.awake import AwakeClock
from forge_tui.daemon.supervision.concerns import Concern, voice
from forge_tui.daemon.supervision.keyboard import WAKE_UP, Keyboard, person_at
from forge_tui.daemon.supervision.recipe import must_relaunch, upcoming_task
from forge_tui.daemon.supervision.watch import Watch
from forge_tui.daemon.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.masking import mask
from forge_tui.pipeline.seat import RoleState, Seat
from forge_tui.store.audit import DAEMON
from forge_tui.store.rows import EffectKind
from forge_tui.text import tail
from forge_tui.tmux.client import Client, Pane, TmuxError

_TURN_GRACE = 5.0
"""How long a role that was told to end its turn gets to do so before it is relaunched."""
_HEALTHY_RUN = 600.0


class Supervisor:
    def __init__(self, workspace: Workspace, jobs: Jobs) -> None:
        self._workspace, self._store, self._jobs = workspace, workspace.store, jobs
        self._client: Client | None = None
        self._clock = AwakeClock()
        self._watches: dict[str, tuple[int | None, Watch]] = {}

    def begin(self, settings: Settings) -> None:
        """A new daemon, or new settings, give every seat that could not run a new chance."""
        with self._store.transaction():
            for role in settings.pack.roles:
                self._workspace.seat(role)
            for seat in self._store.seats.find():
                if not (seat.halted or seat.relaunch or seats.is_alive(seat)):
                    seats.vacate(self._store, seat, RoleState.STOPPED, "not started", crashes=0)
                    voice(self._store, seat.name, None)

    def close(self) -> None:
        if self._client:
            self._client.close()
            self._client = None

    def tick(self, settings: Settings) -> None:
        if slept := self._clock.tick():
            self._store.audit.record(
                "slept", DAEMON, f"the machine slept for {span(slept)}; timers skip that"
            )
        # In this order, so that a launch that ends meanwhile is never taken for a death.
        busy, every_seat = self._jobs.names(), self._store.seats.find()
        client = self._connect()
        panes = client.panes() if client else {}
        for seat in every_seat:
            pane = panes.get(seat.name)
            if _job(seat) in busy or seat.halted:
                continue
            if seat.relaunch or seat.pid is None:
                self._vacant(settings, seat)
            elif client and pane and not pane.dead and pane.pid == seat.pid:
                self._occupied(settings, client, seat, pane)
            else:
                self._jobs.start(_job(seat), partial(self._bury, settings, seat, pane))

    def _connect(self) -> Client | None:
        if self._client and not self._client.alive:
            self.close()
        if self._client is None and self._workspace.server.is_running():
            self._client = Client(self._workspace.server)
        return self._client

    def _vacant(self, settings: Settings, seat: Seat) -> None:
        limits = settings.config.supervision
        wanted = seat.name in settings.pack.roles or self._store.queue(seat.name)
        crashed = (
            seat.state is RoleState.DEAD and seat.exit_status != 0 and seat.crashes <= limits.max_restarts
        )
        rested = time.time() - seat.since >= back_off(seat.crashes, limits.restart_delay, 300)
        if seat.relaunch or (wanted and (seat.state is RoleState.STOPPED or (crashed and rested))):
            self._jobs.start(_job(seat), partial(self._launch, settings, seat), partial(self._allowed, seat))

    def _allowed(self, seat: Seat) -> bool:
        return not self._store.seats.get(seat.id).halted

    def _launch(self, settings: Settings, seat: Seat, cancel: threading.Event) -> None:
        try:
            seats.launch(self._workspace, settings, seat.name, cancel)
        except ForgeError as error:
            headline, detail = str(error).partition("\n")[0], mask(str(error))
            seats.vacate(self._store, seat, RoleState.BLOCKED, headline, relaunch=False, excerpt=detail)
            voice(self._store, seat.name, Concern("launch", f"{seat.name} cannot start: {headline}", detail))

    def _occupied(self, settings: Settings, client: Client, seat: Seat, pane: Pane) -> None:
        backend = settings.backends.get(seat.agent)
        if backend is None:
            self._store.seats.change(seat.id, relaunch=True)
            return
        if self._watches.get(seat.name, (None,))[0] != seat.pid:
            self._watches[seat.name] = (seat.pid, Watch(self._store, self._clock.now))
        watch, now = self._watches[seat.name][1], self._clock.now
        keyboard = Keyboard(self._store, client, backend, settings.config.role(seat.name))
        need = watch.observe(keyboard, seat, pane, settings.config.supervision, now)
        self._interrupt_if_owed(keyboard, seat, pane, need.state)
        overstayed = seat.called and time.time() - seat.called > _TURN_GRACE and not person_at(seat, pane)
        if (need.line == WAKE_UP or overstayed) and self._outdated(settings, seat):
            self._jobs.start(_job(seat), partial(self._launch, settings, seat), partial(self._allowed, seat))
        elif line := need.line:
            self._jobs.start(_job(seat), lambda _: watch.wake(keyboard, seat.name, line, now))

    def _outdated(self, settings: Settings, seat: Seat) -> bool:
        task = None if self._store.assignment(seat.name) else upcoming_task(self._workspace, seat.name)
        return task is not None and must_relaunch(self._workspace, settings, seat, task, at_once=False)

    def _interrupt_if_owed(self, keyboard: Keyboard, seat: Seat, pane: Pane, state: RoleState) -> None:
        for effect in self._store.effects.find():
            if effect.kind is EffectKind.INTERRUPT and effect.subject == seat.name:
                if state in (RoleState.WORKING, RoleState.STUCK):
                    keyboard.client.keys(pane.id, *keyboard.backend.interrupt_keys)
                self._store.effects.remove(effect.id)

    def _bury(self, settings: Settings, seen: Seat, pane: Pane | None, _: threading.Event) -> None:
        status = pane.exit_status if pane else None
        how = "lost its pane" if pane is None else f"exited with status {status}"
        last_lines = mask(self._last_lines(pane))
        with seats.seat_lock(self._workspace, seen.name):
            seat = self._store.seats.get(seen.id)
            if seat.pid != seen.pid or seat.halted or seat.relaunch:
                return
            seats.end_process(seat)
            crashes = 1 + (seat.crashes if time.time() - seat.launched < _HEALTHY_RUN else 0)
            again = status != 0 and crashes <= settings.config.supervision.max_restarts
            text = f"{seat.name} {how}; {'restarting it' if again else 'restart it when you are ready'}"
            with self._store.transaction():
                fields = {"exit_status": status, "crashes": crashes, "excerpt": last_lines}
                seats.vacate(self._store, seat, RoleState.DEAD, how, **fields)
                self._store.audit.record("role_exited", DAEMON, text, role=seat.name, status=status)
                voice(self._store, seat.name, Concern("dead", text, last_lines))

    def _last_lines(self, pane: Pane | None) -> str:
        try:
            lines = self._client.capture(pane.id, start=-50) if pane and self._client else []
        except TmuxError:
            lines = []
        return tail("\n".join(line for line in lines if line.strip()), 12)


def _job(seat: Seat) -> str:
    return f"seat of {seat.name}"
