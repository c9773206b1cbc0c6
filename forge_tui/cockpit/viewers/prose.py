"""Shows Markdown that an agent wrote: rendered, with HTML left visible and no link opened unasked."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from rich.style import Style
from textual.events import Click
from textual.message import Message

from forge_tui.cockpit.viewers import markdown_rows
from forge_tui.cockpit.viewers.line_cursor import CursorView
from forge_tui.cockpit.viewers.markdown_rows import LOOKS
from forge_tui.cockpit.viewers.notes import Note, annotated
from forge_tui.cockpit.viewers.sheet import Sheet, SheetLine, Tone, code
from forge_tui.text import clean

_MOST_LINES = 4000
_WIDEST = 110


@dataclass(frozen=True)
class Prose:
    text: str
    links: tuple[str, ...]
    notes: tuple[Note, ...] | None = None
    """Only a document that is under review has them, and with them a line cursor."""

    @property
    def source(self) -> Sheet:
        return _sheet(code("", self.text).lines, self.notes)


def document(path: str, text: str, notes: Sequence[Note] | None = None) -> Prose | Sheet:
    """Markdown is rendered, and anything else is coloured as code."""
    text = clean(text)
    if not path.lower().endswith((".md", ".markdown")):
        return _sheet(code(path, text).lines, notes)
    if text.count("\n") > _MOST_LINES:
        remark = SheetLine("Too long to render, so this is its source.", Tone.QUIET)
        return _sheet((remark, *code(path, text).lines), notes)
    inline = (child for token in markdown_rows.parse(text) for child in token.children or ())
    links = (str(child.attrs.get("href") or child.attrs.get("src") or "") for child in inline)
    return Prose(text, tuple(dict.fromkeys(filter(None, links))), None if notes is None else tuple(notes))


def _sheet(lines: Sequence[SheetLine], notes: Sequence[Note] | None) -> Sheet:
    sheet = Sheet(tuple(annotated(lines, notes or ())))
    first = next((n for n, line in enumerate(sheet.lines) if not line.is_gap), 0)
    return sheet if notes is None else replace(sheet, cursor=first)


class ProseView(CursorView):
    COMPONENT_CLASSES: ClassVar = {f"prose--{look}" for look in LOOKS}
    DEFAULT_CSS = """
    ProseView {
        & > .prose--heading { color: $primary; text-style: bold; }
        & > .prose--link { color: $secondary; text-style: underline; }
        & > .prose--code { color: $accent; }
        & > .prose--quiet { color: $foreground 65%; }
    }
    """

    @dataclass
    class LinkClicked(Message):
        address: str

    def __init__(self) -> None:
        super().__init__()
        self._prose = Prose("", ())
        self._asked: object = None

    def show(self, prose: Prose) -> None:
        """Shows a document. If only its notes have changed, the place in it is kept."""
        if prose.text != self._prose.text:
            self.open(Sheet(()))
        self._prose, self._asked = prose, None
        self._render_later()

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.call_after_refresh(self._render_later))

    def on_resize(self) -> None:
        self._render_later()

    def on_click(self, event: Click) -> None:
        if address := event.style.meta.get("address"):
            self.post_message(self.LinkClicked(address))

    def _render_later(self) -> None:
        prose = self._prose
        width = min(_WIDEST, self.size.width - (3 if prose.notes is None else 5))
        styles = {look: self.get_component_rich_style(f"prose--{look}") for look in LOOKS}
        # Without their background, so that the cursor's shows.
        looks = {look: style.without_color + Style(color=style.color) for look, style in styles.items()}
        asked = (prose.text, width, looks, self.app.current_theme.dark)

        async def draw() -> None:
            rows = await asyncio.to_thread(markdown_rows.rows, *asked)
            self.open(_sheet(rows, prose.notes), keep_place=True)

        if width > 0 and asked != self._asked:
            self._asked = asked
            self.run_worker(draw, exclusive=True)  # type: ignore[arg-type]
