"""A widget that draws a role's live pane. `PaneView` adds the keyboard and the mouse to it."""

import asyncio
import contextlib
import contextvars
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rich.style import Style
from textual.geometry import Offset, Region
from textual.message import Message
from textual.reactive import reactive, var
from textual.strip import Strip
from textual.widget import Widget

from forge_tui.cockpit.terminal.feed import Feed
from forge_tui.cockpit.terminal.frame import Frame
from forge_tui.cockpit.terminal.hub import PaneHub
from forge_tui.cockpit.terminal.paint import Palette, marked, paint, with_cursor
from forge_tui.cockpit.terminal.selection import Selection
from forge_tui.text import one_line
from forge_tui.tmux import sgr

_SELECTED = Style(reverse=True)


class PaneDisplay(Widget):
    """Shows the pane of `role`, and sizes it to fit. Borders, titles and layout are the app's.

    To zoom, make the view larger. A view that is not displayed costs nothing. `frame` is what is shown:
    `frame.pane` (None without one), `frame.stale`, and `frame.first_row` when scrolled back.
    """

    DEFAULT_CSS = "PaneDisplay { width: 1fr; height: 1fr; background: $background; color: $foreground; }"
    ALLOW_SELECT = False

    typing = var(False, init=False)
    """Set it to focus the view and give the pane every key but the `release_keys`."""
    placeholder = reactive("Not started")
    """Shown while the role has no pane."""
    selection: reactive[Selection | None] = reactive(None)
    """What a drag has marked."""

    class _Updated(Message, bubble=False):
        def can_replace(self, message: Message) -> bool:
            return isinstance(message, type(self))

    def __init__(self, role: str, hub: PaneHub, **options: Any) -> None:
        super().__init__(**options)
        self.role, self.hub = role, hub
        self.frame = Frame()
        self._feed = Feed(
            role,
            updated=lambda: self._from_hub(lambda: self.post_message(self._Updated())),
            failed=lambda reason: self._from_hub(lambda: self._report_failure(reason)),
        )
        self._origin = Offset()
        self._strips: list[Strip] = []
        self._palette: Palette | None = None
        self._painted: tuple[object, list[Strip]] = (None, [])

    @property
    def text(self) -> str:
        """What the view shows, as plain text."""
        return "\n".join(strip.text.rstrip() for strip in self._draw())

    def on_mount(self) -> None:
        self._event_loop, self._app_context = asyncio.get_running_loop(), contextvars.copy_context()
        self.hub.add(self._feed)

    def on_unmount(self) -> None:
        self.hub.discard(self._feed)

    def on_hide(self) -> None:
        self._set_options(visible=False)

    def on_resize(self) -> None:
        self.selection = None
        self._set_options(visible=True, size=tuple(self.size))

    def notify_style_update(self) -> None:
        super().notify_style_update()
        if self._palette:
            self._palette = None
            self.refresh()

    def on_pane_display__updated(self) -> None:
        if not self.app.screen_stack:  # The app is closing.
            return
        before, self.frame = self.frame, self._feed.frame
        self._follow_frame(before)
        front = self.app.screen
        if self.screen is not front and (front.styles.background.a == 1 or not self.screen.is_current):
            self._set_options(visible=False)  # Until it is next drawn; a covered widget gets no event.
            self.refresh()
        else:
            self._refresh_changed_rows()

    def _follow_frame(self, before: Frame) -> None:
        """Called when `frame` has been replaced, before it is drawn."""

    def _report_failure(self, reason: str) -> None:
        """Called when input did not reach the pane."""

    def _refresh_changed_rows(self) -> None:
        """Redraws only the rows that changed, so that an echoed key costs one row."""
        before, self._strips = self._strips, self._draw()
        if len(before) != len(self._strips):
            self.refresh()
        elif rows := [y for y, strip in enumerate(self._strips) if strip is not before[y]]:
            self.refresh(Region(0, rows[0], self.size.width, rows[-1] - rows[0] + 1))
        elif self.typing:
            # The terminal's cursor moves only with a redraw.
            self.refresh(Region(0, 0, 1, 1))

    def render_lines(self, crop: Region) -> list[Strip]:
        self._set_options(visible=True, size=tuple(self.size))
        self._strips = self._draw()
        if self.typing and self.has_focus and (pane := self.frame.pane):
            # An input method puts its window at the terminal's cursor, even a hidden one.
            cursor = Offset(pane.cursor_x, pane.cursor_y) - self._origin
            self.app.cursor_position = self.content_region.offset + cursor.clamp(*self.size)
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        return self._strips[y] if y < len(self._strips) else Strip.blank(self.size.width)

    def _draw(self) -> list[Strip]:
        """Returns the painted rows. They are cached, because each update asks for them twice."""
        self._palette = self._palette or Palette.of(self)
        inputs = (self.frame, self._palette, self.size, self.typing, self.placeholder, self.selection)
        if inputs != self._painted[0]:
            self._painted = inputs, self._paint(self.frame, self._palette, *self.size)
        return self._painted[1]

    def _paint(self, frame: Frame, palette: Palette, width: int, height: int) -> list[Strip]:
        rows = range(height)
        if frame.pane is None:
            words = one_line(self.placeholder).center(width)
            middle = (sgr.Run(words, sgr.Style(dim=True)),)
            return [paint(middle if y == (height - 1) // 2 else (), palette, 0, width) for y in rows]
        note = "stale: no connection to tmux" if frame.stale else ""
        if not note and frame.first_row is not None:
            note = "history: scroll down to return"
        left, top = frame.left(width) if self.typing else 0, frame.top(height - bool(note))
        self._origin = Offset(left, top)
        lines = [frame.lines[top + y] if top + y < len(frame.lines) else () for y in rows]
        strips = [paint(line, palette, left, width) for line in lines]
        if self.selection:
            for y, line in enumerate(lines):
                start, end = self.selection.columns(frame.row_of(top + y), sgr.plain(line).rstrip())
                strips[y] = marked(strips[y], start - left, end - left, _SELECTED)
        if note and strips:
            strips[-1] = paint((sgr.Run(f" {note} ", sgr.Style(reverse=True)),), palette, 0, width)
        elif self.typing and (cursor := frame.cursor) and cursor[1] - top in rows:
            strips[cursor[1] - top] = with_cursor(strips[cursor[1] - top], cursor[0] - left)
        return strips

    def _from_hub(self, post: Callable[[], object]) -> None:
        """Passes a callback from the hub's thread to the UI loop. Posting directly could raise there."""
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            self._event_loop.call_soon_threadsafe(post, context=self._app_context)

    def _set_options(self, **changes: Any) -> None:
        self.hub.update(self._feed, replace(self._feed.wish, **changes))
