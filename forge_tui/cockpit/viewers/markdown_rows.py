"""Renders Markdown as rows, each of which knows the lines of the source that it shows.

Rich lays it out in a thread. Textual's own Markdown makes a widget of every block, which takes seconds.
"""

import io
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, Self

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich import markdown
from rich.console import Console, ConsoleOptions, RenderResult
from rich.segment import Segment
from rich.style import Style
from rich.syntax import Syntax
from rich.table import Table
from rich.theme import Theme

from forge_tui.cockpit.viewers.sheet import SheetLine
from forge_tui.text import clean

LOOKS = {
    "heading": ("h1", "h2", "h3", "h4", "h5", "h6", "table.header"),
    "link": ("link", "link_url"),
    "code": ("code",),
    "quiet": ("block_quote", "hr", "item.bullet", "item.number", "table.border"),
}


def parse(text: str) -> list[Token]:
    # With HTML on, a comment or a <details> would be dropped from what the operator approves.
    return MarkdownIt("gfm-like", {"html": False, "linkify": False}).parse(text)


def rows(text: str, width: int, looks: Mapping[str, Style], dark: bool) -> list[SheetLine]:
    """Each piece of text is given a style that holds its line's number, which survives the wrapping."""
    numbered = {f"line{n}": _from_line(n) for n in range(1, text.count("\n") + 2)}
    styles = {name: looks[look] for look, names in LOOKS.items() for name in names} | numbered
    parsed = _Markdown("", code_theme="ansi_dark" if dark else "ansi_light")
    parsed.parsed, parsed.inlines = parse(text), {*parsed.inlines, *numbered}
    for token in parsed.parsed:
        if token.children and token.map:
            token.children = list(_tagged(token.children, *token.map))
    theme = Theme({f"markdown.{name}": style for name, style in styles.items()})
    console = Console(file=io.StringIO(), width=width, theme=theme)
    return [_row(segments) for segments in console.render_lines(parsed, pad=False)]


def _from_line(number: int) -> Style:
    return Style.from_meta({"line": number})


def _tagged(pieces: Sequence[Token], start: int, end: int) -> Iterator[Token]:
    number = start + 1
    for piece in pieces:
        if piece.type in ("text", "code_inline", "image"):
            tag = f"line{min(number, end)}"
            yield from (Token("line_open", tag, 1), piece, Token("line_close", tag, -1))
        else:
            yield piece
        number += piece.type in ("softbreak", "hardbreak")


def _row(segments: Sequence[Segment]) -> SheetLine:
    found = [number for it in segments if it.style and (number := it.style.meta.get("line"))]
    drawn = tuple(map(_tamed, segments))
    numbers = range(min(found), max(found) + 1) if found else range(0)
    return SheetLine("".join(it.text for it in drawn).strip(), numbers=numbers, drawn=drawn)


def _tamed(segment: Segment) -> Segment:
    """Removes a segment's terminal link, since the terminal would open it without asking."""
    style = segment.style and segment.style.clear_meta_and_links()
    if style is not None and segment.style and segment.style.link:
        style += Style.from_meta({"address": segment.style.link})
    return Segment(clean(segment.text), style)


class _Heading(markdown.Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        self.text.stylize(Style(underline=self.tag == "h1", italic=self.tag > "h2"))
        yield self.text


class _Code(markdown.CodeBlock):
    first_line = 1

    @classmethod
    def create(cls, document: markdown.Markdown, token: Token) -> Self:
        block = cls((token.info or "").partition(" ")[0] or "text", document.code_theme)
        block.first_line = (token.map or [0])[0] + 1 + (token.type == "fence")
        return block

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = str(self.text).rstrip()
        syntax = Syntax(code, self.lexer_name, theme=self.theme, word_wrap=True, padding=(0, 2))
        for index, line in enumerate(code.expandtabs(syntax.tab_size).split("\n")):
            syntax.stylize_range(_from_line(self.first_line + index), (index + 1, 0), (index + 1, len(line)))
        yield syntax


class _Table(markdown.TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for part in super().__rich_console__(console, options):
            for column in part.columns if isinstance(part, Table) else ():
                column.overflow = "fold"
            yield part


class _Markdown(markdown.Markdown):
    elements: ClassVar = {
        **markdown.Markdown.elements,
        **{"heading_open": _Heading, "fence": _Code, "code_block": _Code, "table_open": _Table},
    }
