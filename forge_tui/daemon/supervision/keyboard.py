"""Looking at a pane, and typing into it only when that is known to be safe."""

import os
import time
from dataclasses import dataclass

from forge_tui import process
from forge_tui.agents.backend import Backend
from forge_tui.agents.state import Activity, Evidence, Verdict, judge, progress_mark
from forge_tui.config.project import RoleSettings
from forge_tui.pipeline.seat import Seat
from forge_tui.store.store import Store
from forge_tui.tmux.client import Client, Pane

WAKE_UP = "You have mail. Run forge-agent next (or ready_for_next.sh)."
REMINDER = "You still hold an item. Run forge-agent next to see it, and finish it."
_ATTACHED_TYPING = 20.0


@dataclass(frozen=True)
class Sight:
    verdict: Verdict
    mark: str
    """Changes when the screen shows progress."""
    text: str


@dataclass(frozen=True)
class Keyboard:
    store: Store
    client: Client
    backend: Backend
    role: RoleSettings

    def look(self, seat: Seat, pane: Pane) -> Sight:
        screen, now = self.client.capture(pane.id, styled=True), time.time()
        cursor, env = (pane.cursor_x, pane.cursor_y), {**os.environ, **self.role.env}
        evidence = Evidence(screen, pane.title, cursor, pane.pid, seat.hook, now - seat.hook_time, env, now)
        return Sight(judge(self.backend, evidence), progress_mark(self.backend, screen), "\n".join(screen))

    def submit(self, role: str, line: str) -> bool:
        """Paste a line and press Enter, looking again before each. False if the pane was not free."""
        seat, pane, sight = self._look_again(role)
        if not (pane and sight):
            return False
        if not holds_our_line(seat, sight):
            if not sight.verdict.ready:
                return False
            self.store.seats.change(seat.id, pasted=line)
            self.client.paste(pane.id, line)
            time.sleep(self.backend.submit_delay)
            seat, pane, sight = self._look_again(role)
            # A dialog may have opened meanwhile, and Enter would answer it.
            if not (pane and sight) or sight.verdict.state is Activity.BLOCKED:
                return False
        self.client.keys(pane.id, "Enter")
        self.store.seats.change(seat.id, pasted="")
        return True

    def _look_again(self, role: str) -> tuple[Seat, Pane | None, Sight | None]:
        seat, pane = self.store.seats.find("name = ?", role)[0], self.client.panes().get(role)
        if pane is None or pane.dead or pane.pid != seat.pid or person_at(seat, pane):
            return seat, None, None
        return seat, pane, self.look(seat, pane)


def person_at(seat: Seat, pane: Pane) -> bool:
    """Whether somebody has this pane's keyboard in a cockpit, or is using it through a real attach."""
    attached = pane.watched and (pane.in_mode or time.time() - pane.watcher_activity < _ATTACHED_TYPING)
    return attached or (seat.typist is not None and process.birth(seat.typist) is not None)


def holds_our_line(seat: Seat, sight: Sight) -> bool:
    """The input box holds a wake-up whose Enter was never pressed."""
    verdict = sight.verdict
    waiting = bool(seat.pasted) and verdict.draft and verdict.state is Activity.IDLE
    return waiting and seat.pasted[:20] in verdict.excerpt
