"""A widget that shows a role's live pane, passes keys and the mouse on to it, and copies from it."""

import asyncio
from dataclasses import dataclass
from typing import Any

from textual import events
from textual.message import Message

from forge_tui.cockpit.terminal import strokes
from forge_tui.cockpit.terminal.display import PaneDisplay
from forge_tui.cockpit.terminal.frame import Frame
from forge_tui.cockpit.terminal.hub import PaneHub
from forge_tui.cockpit.terminal.selection import Cell, Selection
from forge_tui.text import count
from forge_tui.tmux.client import TmuxError

_WHEEL_ROWS = 3


@dataclass
class _ViewMessage(Message):
    view: "PaneView"

    @property
    def control(self) -> "PaneView":
        return self.view


class PaneView(PaneDisplay, can_focus=True):
    """A drag selects and copies, unless the pane has the keyboard and its program has asked for the mouse."""

    shift_enter = b"\n"
    """What Shift+Enter sends. Agents read a line feed as a new line that does not submit."""

    class Released(_ViewMessage):
        """`typing` has ended: by the release key, a loss of focus, or the app."""

    class Changed(_ViewMessage):
        """The pane appeared, was replaced, died or went, or the view became stale or live."""

    @dataclass
    class Undelivered(_ViewMessage):
        """Input did not reach the pane."""

        reason: str

    def __init__(self, role: str, hub: PaneHub, **options: Any) -> None:
        super().__init__(role, hub, **options)
        self._live_top = 0
        self._pressed: Cell | None = None
        """Where the button went down, for as long as it is held."""
        self._dragged = False

    @property
    def release_keys(self) -> list[str]:
        return ["ctrl+]"]

    def on_focus(self) -> None:
        self._set_options(focused=True)

    def on_blur(self) -> None:
        self._set_options(focused=False)
        # Switching to another window blurs the view too, and must not turn the next keys into commands.
        if self.app.app_focus and self.screen.focused is not self:
            self.typing = False

    def watch_typing(self, typing: bool) -> None:
        self.selection = None
        self.set_class(typing, "-typing")
        if typing and self.is_mounted:
            self.screen.set_focus(self)
        elif not typing:
            self.post_message(self.Released(self))
        self.refresh()
        self.refresh_bindings()

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return self.typing

    def take_key(self, event: events.Key) -> None:
        """Queue a key for the pane, whatever it is bound to."""
        self.post_message(event)

    def on_key(self, event: events.Key) -> None:
        if self.typing:
            event.stop().prevent_default()
            if any(strokes.same_key(event.key, key) for key in self.release_keys):
                self.typing = False
            else:
                self._type(strokes.key_stroke(event, self.shift_enter))

    def on_paste(self, event: events.Paste) -> None:
        if self.typing:
            event.stop()
            self._type(strokes.Pasted(event.text))

    def on_mouse_down(self, event: events.MouseEvent) -> None:
        self.selection, self._dragged = None, False
        if self.typing and (report := self._report(event)):
            self._type(report)
        elif event.button == 1 and self.frame.pane:
            self._pressed = self._cell_at(event)
            self.capture_mouse()

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        if self._pressed and not event.button:  # It was let go where this view could not see it.
            self._end_drag()
        elif self._pressed:
            self._drag_to(event)
            y = event.screen_y - self.content_region.y
            if beyond := min(y, 0) or max(y - self.size.height + 1, 0):
                self._scroll_history(beyond)
        elif self.typing and (report := self._report(event)):
            self.hub.send(self._feed, report)

    def on_mouse_up(self, event: events.MouseEvent) -> None:
        if self._pressed:
            self._drag_to(event)
            self._end_drag()
        elif self.typing:
            self._type(self._report(event))

    def on_click(self, event: events.Click) -> None:
        """Textual ends a drag with a click, which would give the pane the keyboard."""
        if self._dragged:
            event.stop()

    def on_mouse_scroll_up(self, event: events.MouseEvent) -> None:
        self._wheel(event, -_WHEEL_ROWS)

    def on_mouse_scroll_down(self, event: events.MouseEvent) -> None:
        self._wheel(event, _WHEEL_ROWS)

    def _follow_frame(self, before: Frame) -> None:
        if _identity(before) != _identity(self.frame):
            self.selection = None
            self._set_options(pinned=None)
            self.post_message(self.Changed(self))
        elif self.selection and not self._pressed:
            rows = self.selection.rows
            if before.lines_in(rows) != self.frame.lines_in(rows):
                self.selection = None

    def _report_failure(self, reason: str) -> None:
        self.post_message(self.Undelivered(self, reason))

    def _cell_at(self, event: events.MouseEvent) -> Cell:
        """Returns the cell under the pointer. Beyond the right edge lies all that the tile cuts off."""
        x, y = event.screen_offset - self.content_region.offset
        pane, (width, height) = self.frame.pane, self.size
        column = pane.width if pane and x >= width else max(0, self._origin.x + x)
        return Cell(self.frame.row_of(self._origin.y + max(0, min(y, height - 1))), column)

    def _drag_to(self, event: events.MouseEvent) -> None:
        cell = self._cell_at(event)
        if self._pressed and (self._dragged or cell != self._pressed):
            self.selection, self._dragged = Selection(self._pressed, cell), True

    def _end_drag(self) -> None:
        self._pressed = None
        self.release_mouse()
        if self.selection:
            self.run_worker(self._copy(self.selection))

    async def _copy(self, selection: Selection) -> None:
        try:
            text = await asyncio.wrap_future(self.hub.ask(self.role, selection.read))
        except TmuxError as error:
            self.app.notify(f"Not copied: {error}", severity="error")
            return
        if text:
            self.app.copy_to_clipboard(text)
            self.app.notify(f"Copied {count(len(text), 'character')}.", timeout=2)

    def _type(self, stroke: strokes.Stroke | None) -> None:
        if stroke:
            self.selection = None
            self._set_options(pinned=None)
            self.hub.send(self._feed, stroke)

    def _report(self, event: events.MouseEvent) -> bytes | None:
        pane, place = self.frame.pane, event.get_content_offset(self)
        if pane is None or pane.dead or place is None or self.frame.first_row is not None:
            return None
        return strokes.mouse_stroke(event, pane, *(place + self._origin))

    def _wheel(self, event: events.MouseEvent, rows: int) -> None:
        event.stop()
        if not self._pressed and (report := self._report(event)):
            self.hub.send(self._feed, report)
        else:
            self._scroll_history(rows)

    def _scroll_history(self, rows: int) -> None:
        if pane := self.frame.pane:
            if self.frame.first_row is None:
                self._live_top = self.frame.top(self.size.height)
            live, pinned = pane.history_size + self._live_top, self._feed.wish.pinned
            row = max(0, (live if pinned is None else pinned) + rows)
            self._set_options(pinned=row if row < live else None)


def _identity(frame: Frame) -> object:
    return frame.stale, frame.pane and (
        frame.pane.id,
        frame.pane.pid,
        frame.pane.dead,
        frame.pane.exit_status,
    )
