"""The demo's cockpit, with a guide on each page that says what is happening and which key to press."""

import time

from textual.content import Content
from textual.widgets import Static

from forge_tui.cockpit.actions.home import HOME
from forge_tui.cockpit.actions.offers import key_of
from forge_tui.cockpit.actions.review import GATE
from forge_tui.cockpit.app import Cockpit
from forge_tui.cockpit.base import Page, is_shown
from forge_tui.cockpit.glyphs import plain
from forge_tui.cockpit.home.screen import HomeScreen
from forge_tui.cockpit.review import GateScreen
from forge_tui.daemon.embedded import EmbeddedDaemon
from forge_tui.demo.script import TASK
from forge_tui.demo.story import Scene, scene_of
from forge_tui.engine import daemon_lock
from forge_tui.engine.workspace import Workspace

_ABOUT_THE_TASK = (Scene.CAUGHT, Scene.SURVIVED, Scene.MERGING, Scene.LANDED)
_OFF_SCRIPT = "The coupons task has ended early. Press {quit}, and run `forge-tui demo` to start again."
_START_UP = 30.0


class Guide(Static):
    DEFAULT_CSS = "Guide { height: auto; min-height: 2; padding: 0 1; background: $accent 25%; }"
    ALLOW_SELECT = False


class DemoHost(EmbeddedDaemon):
    """Starts its daemon before the first frame, so that the demo never opens without one."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.go_ahead.set()

    def open(self) -> None:
        super().open()
        deadline = time.monotonic() + _START_UP
        while not (self.problem or daemon_lock.holder(self._workspace.state)) and time.monotonic() < deadline:
            time.sleep(0.01)


class DemoCockpit(Cockpit):
    scene: Scene | None = Scene.SEATS

    def on_mount(self) -> None:
        self.screen_change_signal.subscribe(self, lambda _: self._guide())
        self.set_interval(0.2, self._guide)

    def _guide(self) -> None:
        if not (self.home and self.home.snapshot and self.screen_stack):
            return
        view = next((it for it in self.home.snapshot.overview.tasks if it.task.name == TASK[0]), None)
        scene = scene_of(view) if view else None
        if view and scene is not self.scene:
            self._lead(self.home, view.task.id, scene)
        self.scene = scene
        if isinstance(page := self.screen, Page) and is_shown(page):
            guide, words = next(iter(page.query_children(Guide)), None), self._words(self.home)
            if guide is None:
                page.mount(Guide(words), before=0)
            elif guide.content != words:
                guide.update(words)

    def _lead(self, home: HomeScreen, task_id: int, scene: Scene | None) -> None:
        """Shows what a scene is about, unless the operator has gone to look at something else."""
        if home.zoomed or home.focused not in (home.roles, home.tasks) or not home.is_current:
            return
        if scene in _ABOUT_THE_TASK:
            home.show_task(task_id)
        else:
            home.roles.select_named("architect" if scene is Scene.KILLED else "coder")
            home.go_to(home.roles)

    def _words(self, home: HomeScreen) -> Content:
        keys = {name: key_of(home, HOME, name) for name in ("approve", "failure", "quit", "back")}
        if self.screen is home:
            words = (self.scene.value if self.scene else _OFF_SCRIPT).format(**keys)
        elif isinstance(self.screen, GateScreen):
            words = (
                f"This is a gate, and only you can open it. Press {key_of(home, GATE, 'approve')} to approve."
            )
        else:
            words = f"Look around. The agents carry on, and {keys['back']} takes you back to them."
        place = f" {list(Scene).index(self.scene) + 1}/{len(Scene)}" if self.scene else ""
        return plain(f" Demo{place} ", "bold reverse") + plain(f" {words}", "bold")
