"""Lays out the screen that shows every project, and keeps it up to date. Its keys are in screen.py."""

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.events import ScreenResume
from textual.screen import Screen
from textual.widgets import OptionList, Static

from forge_tui.cockpit.base import KeyFooter, _Front
from forge_tui.cockpit.choices import Choices
from forge_tui.cockpit.forge import words
from forge_tui.cockpit.forge.pane import LieutenantPane
from forge_tui.cockpit.glyphs import IDLE, line
from forge_tui.commands.projects_overview import Need, ProjectsOverview, read_projects
from forge_tui.config.forge import Project
from forge_tui.projects.status import ProjectStatus, StatusReader

_REFRESH = 1.5
_WAIT = 1.0
"""How many seconds a refresh waits for its slowest project."""
_NO_PROJECTS = "No project is on this list yet. Make a new one, or add a repository that you have."


class ForgeView(_Front, Screen[None]):
    DEFAULT_CSS = """
    ForgeView {
        #top { height: 1; padding: 0 1; background: $panel; text-wrap: nowrap; }
        .panel {
            width: 1fr; padding: 0 1; background: $background; background-tint: transparent;
            border: round $idle 50%; border-title-color: $foreground; border-subtitle-color: $idle;
            &:focus { border: heavy $primary; border-title-color: $primary; border-title-style: bold; }
        }
        #projects { height: auto; max-height: 45%; }
        #needs { height: auto; max-height: 32%; }
        #needs.-calling { border-title-color: $needs-you; }
        #board { height: 1fr; }
        Choices > .option-list--option-highlighted {
            background: $panel; color: $foreground; text-style: none;
        }
        Choices:focus > .option-list--option-highlighted { background: $primary 22%; text-style: bold; }
        Choices:focus:nocolor > .option-list--option-highlighted { text-style: bold underline; }
        &.-narrow LieutenantPane, &.-narrow.-talking #lists { display: none; }
        &.-narrow.-talking LieutenantPane { display: block; }
    }
    """
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (150, "-wide")]  # noqa: RUF012
    AUTO_FOCUS = "#projects"

    def __init__(self) -> None:
        super().__init__()
        self.forge: ProjectsOverview | None = None
        self.projects: Choices[Project] = Choices("projects", "panel")
        self.needs: Choices[tuple[str, bool, int]] = Choices("needs", "panel")
        self.lieutenant = LieutenantPane()
        self._reader, self._reading, self._again = StatusReader(), False, False
        self._wanted: Project | None = None

    def compose(self) -> ComposeResult:
        self.projects.border_title, self.needs.border_title = "Projects", "Needs you"
        yield Static(line("forge-tui", "bold $accent"), id="top")
        with Horizontal():
            with Vertical(id="lists"):
                yield from (self.projects, self.needs)
                yield VerticalScroll(Static(id="cards"), id="board", classes="panel")
            yield self.lieutenant
        yield KeyFooter()

    def on_mount(self) -> None:
        self.set_interval(_REFRESH, self._tick)

    def on_screen_resume(self, event: ScreenResume) -> None:
        self.reload()

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw)

    def on_pane_view_released(self) -> None:
        if not (self.lieutenant.view and self.lieutenant.view.typing):
            self.remove_class("-talking")
            if self.focused in (self.lieutenant.view, None):
                self.set_focus(self.projects)
            self.call_after_refresh(self._draw)

    @property
    def selected(self) -> ProjectStatus | None:
        return self.forge.glance(self.projects.selected) if self.forge else None

    @property
    def need(self) -> Need | None:
        return (
            next((it for it in self.forge.needs if it.key == self.needs.selected), None)
            if self.forge
            else None
        )

    def reload(self, select: Project | None = None) -> None:
        """Reads every project again now, with its config. Call it after a command."""
        self._wanted = select or self._wanted
        self._reader.forget_verdicts()
        self._again = self._reading
        self._tick()

    def _tick(self) -> None:
        if self.is_active and not self._reading:
            self._reading = True
            self.work(lambda: read_projects(self._reader, _WAIT), self._loaded, self._failed)

    def _loaded(self, forge: ProjectsOverview) -> None:
        self.forge, self._reading = forge, False
        self._draw()
        if self._again:
            self.reload()

    def _failed(self, problem: str) -> None:
        self.forge, self._reading = None, False
        self.projects.fail(problem)
        self.needs.say("Unknown, until the list of projects can be read.")
        self._draw_board()

    def _draw(self) -> None:
        if (forge := self.forge) is None:
            return
        self.query_one("#top", Static).update(words.top(forge, self.size.width - 2))
        self.lieutenant.show(forge.lieutenant)
        width, needs = self._width, forge.needs
        if forge.listed:
            self.projects.show(words.project_rows(forge, width), self._wanted)
            self._wanted = None if self._wanted in forge.listed else self._wanted
        else:
            self.projects.say(_NO_PROJECTS)
        if needs:
            self.needs.show((need.key, words.need_row(need, forge, width)) for need in needs)
        else:
            self.needs.say("Nothing, for now.")
        self.needs.border_title = f"Needs you ({len(needs)})" if needs else "Needs you"
        self.needs.set_class(bool(needs), "-calling")
        self._draw_board()

    @property
    def _width(self) -> int:
        """Inside a panel, with room for its scrollbar."""
        return (self.size.width // 2 if self.has_class("-wide") else self.size.width) - 5

    @on(OptionList.OptionHighlighted)
    @on(Choices.FilterChanged)
    def _draw_board(self) -> None:
        status, panel = self.selected, self.query_one("#board")
        panel.border_title = line(status.project.name) if status else None
        panel.border_subtitle = line(words.whereabouts(status.project), IDLE) if status else None
        self.query_one("#cards", Static).update(words.board(status, self._width) if status else Content())
        self.refresh_bindings()
