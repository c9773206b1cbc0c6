"""The base classes of the cockpit's screens and widgets, which give them keys and workers.

    class GateScreen(Page[None]):
        SCOPE = GATE                            # its rows of the action table

        def compose(self):
            ...
            yield KeyFooter()

        def why_not(self, action):              # a disabled key says this, and leaves the footer
            return "Still loading." if action == "approve" and not self.review else None

        def action_approve(self):
            self.work(lambda: gates.approve(self.workspace, ...), lambda _: self.dismiss())

A widget with keys of its own is `class Board(Keyed, Widget)`, with a `SCOPE` likewise.
"""

import asyncio
import contextlib
import sqlite3
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from textual.dom import DOMNode
from textual.events import ScreenResume
from textual.geometry import Region
from textual.screen import ModalScreen, Screen
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Static

from forge_tui.cockpit.actions.action import Action, Scope
from forge_tui.cockpit.actions.common import EVERYWHERE
from forge_tui.cockpit.footer import KeyFooter
from forge_tui.cockpit.glyphs import plain
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ForgeError

__all__ = ["Dialog", "KeyFooter", "Keyed", "Page"]

Value = TypeVar("Value")


if TYPE_CHECKING:
    _Node = DOMNode
else:
    # Textual inherits CSS only from the first base that is a node, so a mixin must not be one.
    _Node = object


class Keyed(_Node):
    """Takes its bindings from `SCOPE`, and runs commands off the UI loop. List it first among the bases."""

    SCOPE: ClassVar[Scope]
    scopes: ClassVar[tuple[Scope, ...]] = ()
    """Its own scope, then those that it inherits."""

    def __init_subclass__(cls, **options: Any) -> None:
        cls.scopes = tuple(vars(base)["SCOPE"] for base in cls.__mro__ if "SCOPE" in vars(base))
        nodes = [base for base in cls.__bases__ if issubclass(base, DOMNode)]
        bound = {scope for base in nodes for scope in getattr(base, "scopes", ())}
        new = [binding for scope in cls.scopes if scope not in bound for binding in scope.bindings()]
        cls.BINDINGS = [*vars(cls).get("BINDINGS", ()), *new]
        super().__init_subclass__(**options)

    def why_not(self, action: str) -> str | None:
        """Why an action cannot run now, as a sentence. It is asked often, so it does no I/O.

        An empty one lets the action run, and only keeps it out of the footer.
        """
        return None

    def reworded(self, action: Action) -> Action:
        """Returns the action with the label and help that are true here. Most screens keep the table's."""
        return action

    def clear_first(self) -> bool:
        """Clears what going back must clear before it goes anywhere, and says whether there was any."""
        return False

    async def action_act(self, name: str, *arguments: int) -> None:
        await _catch_up(focused := self.app.focused)
        if name in ("back", "cancel") and isinstance(focused, Keyed) and focused.clear_first():
            return
        if reason := self.why_not(name):
            self.app.notify(reason, severity="warning")
        else:
            await self.app.run_action(f"{name}({', '.join(map(str, arguments))})", self)

    def work(
        self,
        command: Callable[[], Value],
        done: Callable[[Value], object] | None = None,
        failed: Callable[[str], object] | None = None,
        *,
        latest: str | None = None,
    ) -> None:
        """Run `command` in a thread, then `done` or `failed` on the UI loop if this is still shown.

        A failure that nothing handles is a toast. Of calls that share `latest`, only the newest reports.
        """

        async def run() -> None:
            try:
                value = await asyncio.to_thread(command)
            except (ForgeError, OSError, sqlite3.Error) as error:
                if failed and is_shown(self):
                    failed(str(error))
                else:
                    app.notify(str(error), severity="error", timeout=12)
            else:
                if done and is_shown(self):
                    done(value)

        app = self.app
        work: Callable[[], Any] = run
        app.run_worker(work, group=f"{id(self)} {latest}", exclusive=latest is not None)


def is_shown(widget: DOMNode) -> bool:
    """Says whether a widget is still shown. One that is being removed stays attached for a moment."""
    return widget.is_attached and not widget._pruning


async def _catch_up(box: Widget | None) -> None:
    """Waits until a text box has the letters typed so far, which a key with priority would overtake."""
    if box and box.is_running and box.check_consume_key("a", "a") and asyncio.current_task() is not box.task:
        reached = asyncio.Event()
        if box.call_later(reached.set):
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(reached.wait(), 5)


class _Front(Keyed):
    """Gives a screen the keys that work everywhere, and a safe way to close."""

    SCOPE = EVERYWHERE
    _pending_result: tuple[object, ...] = ()

    def close(self, value: object = None) -> None:
        """Dismisses the screen with a result. While another screen covers it, that waits its turn."""
        front: Any = self.app.screen
        if front is self:
            self.app.screen.dismiss(value)
        else:
            self._pending_result = (value,)

    def on_screen_resume(self, event: ScreenResume) -> None:
        if self._pending_result:
            self.close(*self._pending_result)

    async def action_help(self) -> None:
        await self.app.run_action("show_help")

    async def action_palette(self) -> None:
        await self.app.run_action("command_palette")

    async def action_quit(self) -> None:
        await self.app.run_action("quit")


class Page(_Front, Screen[Value]):
    """A whole screen about one workspace. Compose a `KeyFooter` last."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace


class Dialog(_Front, ModalScreen[Value]):
    """A box over the screen. Compose a container with the class `dialog`, and a `KeyFooter`."""

    DEFAULT_CSS = """
    Dialog { align: center middle; background: $background 60%; }
    Dialog .dialog {
        width: 72; max-width: 100%; height: auto; max-height: 100%; padding: 1 2;
        border: round $primary; border-title-style: bold; background: $surface;
        scrollbar-background: $surface;
    }
    Dialog .problem { width: 1fr; margin-top: 1; color: $failed; display: none; }
    Dialog .buttons { height: 1; margin-top: 1; align-horizontal: right; }
    Dialog .buttons Button { margin-left: 2; min-width: 0; padding: 0 1; }
    Dialog .buttons Button.-plain { background: $panel; }
    """

    def render_lines(self, crop: Region) -> list[Strip]:
        """Textual tells only the front dialog of a change behind it, so a covered one keeps no rows."""
        if not self.is_active:
            self._set_dirty()
        return super().render_lines(crop)

    def complain(self, problem: str) -> None:
        """Show an error in the dialog's `Static(classes="problem")`."""
        label = self.query_one(".problem", Static)
        label.update(plain(f"✗ {problem}"))
        label.display = True
        label.scroll_visible()
