"""The home screen: it keeps its parts up to date, and opens what they point at."""

from functools import partial

from textual import events

from forge_tui.cockpit.actions.home import HOME, ROLE
from forge_tui.cockpit.actions.offers import key_of
from forge_tui.cockpit.home import navigation
from forge_tui.cockpit.home.bell import rings
from forge_tui.cockpit.home.endings import Endings
from forge_tui.cockpit.home.header import halt_of
from forge_tui.cockpit.home.mood import mood_of
from forge_tui.cockpit.home.need_keys import NeedKeys
from forge_tui.cockpit.home.pane_keys import PaneKeys
from forge_tui.cockpit.home.role_keys import RoleKeys
from forge_tui.cockpit.home.snapshot import Snapshot
from forge_tui.cockpit.home.snapshot_loader import SnapshotLoader
from forge_tui.commands import log, notices, swarm
from forge_tui.commands.overview import bell
from forge_tui.commands.since_you_left import ended_tasks
from forge_tui.daemon.embedded import EmbeddedDaemon
from forge_tui.engine.workspace import Workspace

_TICK, _MARK_SEEN = 5.0, 30.0


class HomeScreen(RoleKeys, Endings, NeedKeys, PaneKeys):
    SCOPE = HOME
    first_task = False
    """Set-up has just ended, so the new-task dialog opens by itself."""

    def __init__(self, workspace: Workspace, host: EmbeddedDaemon, *, demo: bool = False) -> None:
        super().__init__(workspace, demo=demo)
        self._host = host
        self._loader = SnapshotLoader(workspace)
        self._resumed = False
        self._reading = self._outdated = self._watching = self._awaits_first_alert = False
        self._missed: list[int] = []

    def on_mount(self) -> None:
        self.work(lambda: (log.unseen(self.workspace), ended_tasks(self.workspace)), self._welcome)
        self.set_interval(_TICK, self.look)
        self.set_interval(_MARK_SEEN, partial(self.work, lambda: log.mark_seen(self.workspace)))

    def look(self) -> None:
        """Loads a new snapshot. Any calls that come meanwhile cause one more load."""
        self._outdated = self._reading
        if not self._reading:
            self._reading = True
            self.work(self._load, self._show, self._fail)

    def on_outdated(self) -> None:
        self.look()

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        if not self._resumed:
            self._resumed, event.refresh_styles = True, False  # It has only just been styled.
        self.look()

    def why_not(self, action: str) -> str | None:
        if action == "back":
            return None if self.zoomed else ""
        if action in ("failure", "diff", "undo"):
            return super().why_not(action)
        if self.snapshot is None:
            waits = action in ("start", "approve", "reject", "pause") or action in (
                row.name for row in ROLE.actions
            )
            return "Still loading." if waits else None
        stopped = self.snapshot.overview.stopped
        if action in ("approve", "reject") and not self._gate:
            return "The selected row has no gate waiting." if self.needs.gate else "No gate is waiting."
        if action == "start" and not stopped:
            return "The swarm is not stopped."
        if action in ("interrupt", "restart") and not (self.panes.display or self.zoomed):
            return "Select a role first."  # These two ask nothing, and its pane is out of sight.
        if action == "restart" and stopped:
            return f"The swarm is stopped. Press {key_of(self, HOME, 'start')} to start it."
        return self.why_not_for_role(action) if action in (row.name for row in ROLE.actions) else None

    async def action_new_task(self, first: bool = False) -> None:
        from forge_tui.cockpit.home.new_task import NewTask

        snapshot = self.snapshot
        pack = snapshot.settings.pack.name if snapshot and snapshot.settings else "the project's"
        live = [view.task.name for view in snapshot.overview.tasks if view.task.live] if snapshot else []
        await self.app.push_screen(NewTask(self.workspace, pack, live, first=first))

    async def action_new_goal(self) -> None:
        from forge_tui.cockpit.home.new_goal import new_goal

        await self.app.push_screen(new_goal(self.workspace))

    def action_pause(self) -> None:
        pausing = not (self.snapshot and self.snapshot.overview.paused)
        self.command(partial(swarm.pause, self.workspace, pausing))

    def action_start(self) -> None:
        self.command(self._host.start_swarm, "Starting the swarm.")

    def action_packs(self) -> None:
        navigation.packs(self.app, self.workspace)

    def action_memory(self) -> None:
        navigation.memory(self.app, self.workspace)

    def action_notices(self) -> None:
        navigation.notices(self.app, self.workspace)

    def action_forge(self) -> None:
        navigation.forge(self.app, self.workspace)

    def action_trust(self) -> None:
        navigation.trust(self.app, self.workspace)

    async def action_theme(self) -> None:
        await self.app.run_action("choose_theme")

    def show_task(self, task_id: int) -> None:
        """Lights a task in the list of tasks. One that is not listed opens on its own page."""
        self.tasks.filter_by("")
        listed = [view.task.id for view in self.tasks.items]
        if task_id in listed:
            self.tasks.select(listed.index(task_id))
            self.go_to(self.tasks)
        else:
            navigation.task(self.app, self.workspace, task_id)

    def _load(self) -> tuple[Snapshot, bool]:
        return self._loader.take(), notices.take_bells(self.workspace)

    def _watch_once_drawn(self) -> None:
        """Starts the watcher and the daemon after the first frame, which they would hold up."""
        if not self._watching:
            self._watching = True
            self.call_after_refresh(lambda: self.run_worker(self._watch(), group="watch"))

    async def _watch(self) -> None:
        self._host.go_ahead.set()
        try:
            async for _ in rings(bell(self.workspace)):
                self.look()
        except (OSError, RuntimeError) as error:
            self.app.notify(f"Changes cannot be watched ({error}), so they are polled.", severity="warning")
            self.set_interval(0.5, self.look)

    @property
    def _how_to_hide(self) -> str:
        return f"({key_of(self, HOME, 'back')} hides this)"

    def _welcome(self, unseen: tuple[str, list[int]]) -> None:
        summary, self._missed = unseen
        if summary:
            self.absence.say(f"Since you left: {summary}. {self._how_to_hide}", "back")
        self._sum_up_absence()

    def _sum_up_absence(self) -> None:
        """Reads the card only after the first frame, which its diffs would hold up."""
        if self._missed and self.snapshot:
            self.call_after_refresh(self.announce, self._missed, "Since you left")
            self._missed = []

    def _show(self, taken: tuple[Snapshot, bool]) -> None:
        snapshot, ring = self.with_keyboard_alert(taken[0]), taken[1]
        if (words := snapshot.unconfined) != (self.snapshot.unconfined if self.snapshot else ""):
            self.caution.say(words and f"{words} {self._how_to_hide}", "back")
        before, self.snapshot, self._reading = self.snapshot, snapshot, False
        for part in (self.header, self.roles, self.needs, self.tasks, self.panes, self.dock):
            part.show(snapshot)
        self.follow_selection()
        self.notice_endings(before or snapshot, snapshot)
        self._sum_up_absence()
        self.halt.say(*self._halt_words(snapshot))
        mood = mood_of(snapshot.overview)
        self.app.title = f"{mood.face} {mood.words} · {snapshot.project} · forge-tui"
        if self.first_task:
            self.first_task, self._awaits_first_alert = False, True
            self.app.call_later(self.action_new_task, True)
        self._light_first_alert(snapshot)
        if ring:
            self.app.bell()
        self._watch_once_drawn()
        if self._outdated:
            self.look()

    def _light_first_alert(self, snapshot: Snapshot) -> None:
        """After the set-up, lights the first role that asks something, so that Enter goes to its pane."""
        role = next((alert.role for alert in snapshot.overview.alerts if alert.role), None)
        if role and self._awaits_first_alert:
            self._awaits_first_alert = False
            if self.typing_in is None:
                self.roles.select_named(role)

    def _fail(self, problem: str) -> None:
        self._reading = False
        self._watch_once_drawn()
        self.halt.say(f"✗ The project cannot be read, so this screen is out of date: {problem}")

    def _halt_words(self, snapshot: Snapshot) -> tuple[str, str]:
        """What to say under the header while nothing moves, and the action that a click on it runs."""
        halt, problem = halt_of(snapshot.overview), self._host.problem
        if halt == "stopped":
            return (
                f"The swarm is stopped; its work is kept. Press {key_of(self, HOME, 'start')} to start it.",
                "start",
            )
        if halt == "paused":
            return f"The swarm is paused. Press {key_of(self, HOME, 'pause')} to let it go on.", "pause"
        if halt and problem and self._host.needs_trust:
            return (
                f"The config names new commands. Press {key_of(self, HOME, 'trust')} to review them.",
                "trust",
            )
        return f"No daemon can start: {problem}" if halt and problem else "", ""
