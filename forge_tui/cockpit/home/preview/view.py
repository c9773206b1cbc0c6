"""The widget that shows a preview. Its head is drawn at once, and its body is loaded in a thread."""

from collections.abc import Hashable

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from forge_tui.cockpit.base import Keyed
from forge_tui.cockpit.home import pipeline
from forge_tui.cockpit.home.preview.gate import gate_page
from forge_tui.cockpit.home.preview.page import Body, Page
from forge_tui.cockpit.home.preview.task import alert_page, check_page, task_page
from forge_tui.cockpit.home.subject import Subject
from forge_tui.cockpit.viewers.pager import Pager
from forge_tui.cockpit.viewers.sheet import Sheet, Tone, lines_of
from forge_tui.commands.overview import TaskView
from forge_tui.engine.workspace import Workspace

_KEPT = 32
"""How many bodies are remembered, so that going back to a row loads nothing."""
_TALL = 30
"""From this height of the screen on, stages are boxes and a long line of the head may take two rows."""
_LOADING = Body(Sheet(tuple(lines_of("Loading…", Tone.QUIET))))


class Head(Widget):
    DEFAULT_CSS = "Head { height: auto; max-height: 100%; padding: 0 1; text-wrap: nowrap; }"
    _view: TaskView | None = None
    _lines: tuple[Content, ...] = ()

    def show(self, view: TaskView | None, lines: tuple[Content, ...]) -> None:
        before = self._rows(self.size.width)
        self._view, self._lines = view, lines
        after = self._rows(self.size.width)
        if len(before) != len(after) or not all(map(Content.is_same, before, after)):
            self.refresh(layout=len(before) != len(after) or not self.size.width)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._rows(width))

    def render(self) -> Content:
        return Content("\n").join(self._rows(self.size.width))

    def _rows(self, width: int) -> list[Content]:
        tall, width = self.app.size.height >= _TALL, max(width, 10)
        rows = pipeline.picture(self._view, width, boxes=tall) if self._view else []
        for text in self._lines:
            first, *rest = text.wrap(width) if tall and text.cell_length > width else [text]
            parts = (
                (first, Content(" ").join(part.rstrip() for part in rest).pad_left(2)) if rest else (first,)
            )
            rows += [part.truncate(width, ellipsis=True) for part in parts]
        return rows


class Preview(Keyed, Vertical):
    DEFAULT_CSS = """
    Preview {
        height: 1fr; border: round $primary; border-title-style: bold; border-title-color: $foreground;
        border-subtitle-color: $foreground;
        & > Pager { height: 1fr; overflow-y: scroll; scrollbar-color: $panel; }
    }
    """

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._head, self._pager = workspace, Head(), Pager()
        self._pager.can_focus = False
        self._page: Page | None = None
        self._bodies: dict[Hashable, tuple[object, Body]] = {}
        self._drawn: tuple[Hashable, Body] = (None, _LOADING)
        self._title = Content()
        self._loading = False

    def compose(self) -> ComposeResult:
        yield from (self._head, self._pager)

    def show(self, subject: Subject | None, now: float = 0) -> None:
        """With no subject it is out of sight, and loads nothing."""
        self._page = _page_of(self._workspace, subject, now) if subject else None
        self._update()

    def _update(self) -> None:
        """Draws what is known. One load runs at a time, so a held key skips the rows in between."""
        if (page := self._page) is None:
            return
        stamp, body = self._bodies.get(page.key, (_LOADING, _LOADING))
        if not page.title.is_same(self._title):
            self.border_title = self._title = page.title
        self._head.show(page.view, (*page.head, *body.facts))
        if page.key != self._drawn[0] or body is not self._drawn[1]:
            self._pager.show(body.sheet, keep_place=page.key == self._drawn[0])
            self._drawn = page.key, body
        if stamp != page.stamp and not self._loading:
            self._loading = True
            self.work(
                page.load,
                lambda loaded: self._keep(page, loaded),
                lambda problem: self._keep(page, _unreadable(problem)),
            )

    def _keep(self, page: Page, body: Body) -> None:
        others = [item for item in self._bodies.items() if item[0] != page.key]
        self._bodies, self._loading = dict([*others[1 - _KEPT :], (page.key, (page.stamp, body))]), False
        self._update()


def _page_of(workspace: Workspace, subject: Subject, now: float) -> Page | None:
    view = subject.view
    if subject.gate:
        return gate_page(workspace, subject.gate, view)
    if view is None:
        return alert_page(subject.alert) if subject.alert else None
    return (
        check_page(view, subject.check) if subject.check else task_page(workspace, view, now, subject.alert)
    )


def _unreadable(problem: str) -> Body:
    return Body(Sheet(tuple(lines_of(f"✗ It cannot be read: {problem}", Tone.REMOVED))))
