"""The base of a gate's screen and a task's page. It provides tabs, search, links and check logs."""

from functools import partial

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from forge_tui.cockpit.actions.review import READING
from forge_tui.cockpit.base import KeyFooter, Page
from forge_tui.cockpit.dialogs import Confirm
from forge_tui.cockpit.glyphs import of_result
from forge_tui.cockpit.viewers import sheet
from forge_tui.cockpit.viewers.browser import Browser, BrowserEntry
from forge_tui.cockpit.viewers.deck import Deck
from forge_tui.cockpit.viewers.fields import Questions
from forge_tui.cockpit.viewers.line_cursor import CursorView
from forge_tui.cockpit.viewers.opener import open_outside
from forge_tui.cockpit.viewers.picture import Picture
from forge_tui.cockpit.viewers.prose import Prose, ProseView
from forge_tui.cockpit.viewers.viewer import Viewer
from forge_tui.commands.check_logs import check_log
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.pipeline.gate import Field
from forge_tui.pipeline.result import Result
from forge_tui.text import one_line

CHECKS = "checks"
"""The tab whose entries have results as their subjects."""
_WEB = ("https://", "http://")


class Reading(Page[None]):
    SCOPE = READING
    AUTO_FOCUS = ""
    DEFAULT_CSS = """
    Reading {
        background: $background;
        #heading { height: auto; padding: 0 1; background: $surface; }
        #heading, #flags { text-wrap: nowrap; text-overflow: ellipsis; }
        .banner { display: none; height: auto; max-height: 6; padding: 0 1; text-style: bold; }
        #problem { color: $failed; background: $failed 12%; }
    }
    """
    deck: Deck | None = None

    @property
    def viewer(self) -> Viewer | None:
        return browser.viewer if self.deck and (browser := self.deck.browser) else None

    @property
    def lines(self) -> CursorView | None:
        return browser.lines if self.deck and (browser := self.deck.browser) else None

    @property
    def subject(self) -> object:
        browser = self.deck.browser if self.deck else None
        return browser.selected.subject if browser and browser.selected else None

    def tab(self, name: str) -> Browser | None:
        page = self.deck.pages.get(name) if self.deck else None
        return page if isinstance(page, Browser) else None

    def turn_to(self, name: str) -> None:
        if self.deck:
            self.deck.turn_to(name)

    def banner(self, name: str, words: Content) -> None:
        """Fill the `Static` of that id. Without words it takes no room."""
        banner = self.query_one(f"#{name}", Static)
        if words.plain or banner.display:
            banner.update(words)
            banner.display = bool(words.plain)

    def on_browser_moved(self) -> None:
        self.refresh_bindings()

    def on_cursor_view_moved(self) -> None:
        self.refresh_bindings()

    def why_not(self, action: str) -> str | None:
        viewer = self.viewer
        match action:
            case "next_match" | "previous_match" if not (viewer and viewer.searching):
                return "Search first."
            case "search" if viewer is None or isinstance(viewer.shown, Picture):
                return "There is no text to search here."
            case "next_mark" | "previous_mark" if not self._has_notes():
                return "No line here has a mark or a comment."
            case "link" if not self._links():
                return "There is no link here."
            case "next_tab" | "previous_tab" if not self.deck or len(self.deck.pages) == 1:
                return "There is no other tab."
            case "log" if not self._logged():
                return "No check has left a log here."
            case "findings" if not self._with_findings():
                return "No check has findings."
        return None

    def leave(self) -> None:
        """Close the screen. This is the first release's name for `close`."""
        self.close()

    def action_back(self) -> None:
        if self.lines and self.lines.selecting:
            self.lines.toggle_selection()
        elif self.viewer and self.viewer.searching:
            self.viewer.end_search()
            self.refresh_bindings()
        else:
            self.close()

    def action_next_tab(self) -> None:
        if self.deck:
            self.deck.turn_by(1)

    def action_previous_tab(self) -> None:
        if self.deck:
            self.deck.turn_by(-1)

    def action_next_entry(self) -> None:
        if self.deck and self.deck.browser:
            self.deck.browser.move(1)

    def action_previous_entry(self) -> None:
        if self.deck and self.deck.browser:
            self.deck.browser.move(-1)

    def action_next_mark(self) -> None:
        if self.deck and self.deck.browser:
            self.deck.browser.go_to_note(1)

    def action_previous_mark(self) -> None:
        if self.deck and self.deck.browser:
            self.deck.browser.go_to_note(-1)

    def action_search(self) -> None:
        if self.viewer:
            self.viewer.start_search()

    def action_next_match(self) -> None:
        if self.viewer:
            self.viewer.step(1)

    def action_previous_match(self) -> None:
        if self.viewer:
            self.viewer.step(-1)

    def action_diff(self) -> None:
        self.turn_to("diff")

    def action_log(self) -> None:
        if result := self._logged():
            self.app.push_screen(LogScreen(self.workspace, result))

    def action_findings(self) -> None:
        """Shows a check that has findings. Pressed again, it goes on to the next one."""
        if (checks := self.tab(CHECKS)) and (found := self._with_findings()):
            here = [n for n, entry in enumerate(found) if entry.subject is self.subject]
            checks.select(found[(here[0] + 1) % len(found) if here else 0].key)
            self.turn_to(CHECKS)

    def action_link(self) -> None:
        first, *others = links = self._links()
        if others:
            choice = [Field("link", "Link", first, links)]
            hint = "An agent wrote these addresses. The one you choose opens in your browser."
            self.app.push_screen(Questions("Open a link", hint, choice, "Open", lambda a: _visit(a["link"])))
        else:
            self._offer(first)

    def on_prose_view_link_clicked(self, event: ProseView.LinkClicked) -> None:
        self._offer(event.address)

    def _offer(self, link: str) -> None:
        visit = partial(self.work, partial(_visit, link), self.app.notify)
        if link.lower().startswith(_WEB):
            self.app.push_screen(Confirm("Open this link in your browser?", link, "Open", visit))
        else:
            self.app.notify(_not_web(link), severity="warning")

    def _has_notes(self) -> bool:
        browser = self.deck.browser if self.deck else None
        return any(entry.noted for entry in browser.entries) if browser else False

    def _links(self) -> tuple[str, ...]:
        shown = self.viewer.shown if self.viewer else None
        return shown.links if isinstance(shown, Prose) else ()

    def _checks(self) -> list[tuple[BrowserEntry, Result]]:
        entries = checks.entries if (checks := self.tab(CHECKS)) else ()
        return [(entry, entry.subject) for entry in entries if isinstance(entry.subject, Result)]

    def _with_findings(self) -> list[BrowserEntry]:
        return [entry for entry, result in self._checks() if result.findings]

    def _logged(self) -> Result | None:
        if isinstance(self.subject, Result) and self.subject.log:
            return self.subject
        logged = [result for _, result in self._checks() if result.log]
        return next((result for result in logged if result.blocks), logged[0] if logged else None)


class LogScreen(Reading):
    def __init__(self, workspace: Workspace, result: Result) -> None:
        super().__init__(workspace)
        self._result, self._browser = result, Browser()
        self.deck = Deck({"log": self._browser})

    def compose(self) -> ComposeResult:
        if self.deck:
            yield self.deck
        yield KeyFooter()

    def on_mount(self) -> None:
        result = self._result
        title = of_result(result)(f"Log of {result.name}: {result.outcome}")
        self._browser.fill([BrowserEntry("log", title, self._read)])
        self._browser.take_focus()

    def _read(self) -> sheet.Sheet:
        return sheet.of_log(self.workspace.run(check_log, self._result.log or ""))


def _visit(link: str) -> str:
    if not link.lower().startswith(_WEB):
        raise ForgeError(_not_web(link))
    open_outside(link)
    return "Opened in your browser."


def _not_web(link: str) -> str:
    return f"Only web links are opened. This one points to {one_line(link, 200)}"
