"""Markdown that an agent wrote: rendered, with HTML left visible and no link opened unasked."""

from dataclasses import dataclass
from typing import ClassVar

from markdown_it import MarkdownIt
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Markdown

from forge_tui.cockpit.viewers.pager import SCROLL_KEYS
from forge_tui.cockpit.viewers.sheet import Line, Sheet, Tone, code
from forge_tui.text import clean

_MOST_LINES = 1000
"""Each block becomes a widget, so a longer document would hold up the cockpit."""


@dataclass(frozen=True)
class Prose:
    path: str
    text: str
    links: tuple[str, ...]


def document(path: str, text: str) -> Prose | Sheet:
    """Markdown is rendered, and anything else is coloured as code."""
    text = clean(text)
    if not path.lower().endswith((".md", ".markdown")):
        return code(path, text)
    if text.count("\n") + text.count("|") // 2 > _MOST_LINES:
        return Sheet(
            (Line("Too long to render, so this is its source.", Tone.QUIET), *code(path, text).lines)
        )
    inline = (child for token in _parser().parse(text) for child in token.children or ())
    links = (str(child.attrs.get("href") or child.attrs.get("src") or "") for child in inline)
    return Prose(path, text, tuple(dict.fromkeys(filter(None, links))))


def _parser() -> MarkdownIt:
    # With HTML on, a comment or a <details> would be dropped from what the operator approves.
    return MarkdownIt("gfm-like", {"html": False, "linkify": False})


class ProseView(VerticalScroll):
    BINDINGS: ClassVar = SCROLL_KEYS
    DEFAULT_CSS = """
    ProseView {
        background: $background; scrollbar-size-vertical: 1; scrollbar-background: $background;
        Markdown { padding: 0 1; max-width: 110; }
        MarkdownHeader { margin: 0 0 1 0; }
        MarkdownH1 { content-align: left middle; }
        MarkdownFence { margin: 0 0 1 0; background: $surface; }
        MarkdownFence > Label { width: 1fr; padding: 0 1; }
    }
    """

    def compose(self) -> ComposeResult:
        yield Markdown(parser_factory=_parser, open_links=False)

    async def show(self, prose: Prose) -> None:
        await self.query_one(Markdown).update(prose.text)
        self.scroll_home(animate=False)
