"""The screen on which the operator searches and edits the project's memory."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from forge_tui.cockpit.actions.other_screens import MEMORY
from forge_tui.cockpit.base import KeyFooter
from forge_tui.cockpit.choices import heading
from forge_tui.cockpit.dialogs import Prompt
from forge_tui.cockpit.glyphs import FAILED, IDLE, NEEDS_YOU, line, plain
from forge_tui.cockpit.library.page import MOST_ROWS, Shelf, local_time
from forge_tui.commands import memory
from forge_tui.memory import Entry, Memory
from forge_tui.text import one_line

_HINT = "Roles get it with the tasks that it matches, or with every task if you pin it."


class MemoryScreen(Shelf[Entry]):
    SCOPE = MEMORY
    _archived = False

    def compose(self) -> ComposeResult:
        yield Static(heading("Memory", "what you, the roles and the daemon have noted"), classes="top")
        yield from self.panels()
        yield KeyFooter()

    @property
    def _memory(self) -> Memory:
        return memory.of(self.workspace)

    def reader(self) -> Callable[[], dict[int, Entry]]:
        archived, limit = self._archived, self.most_rows
        self.rows.border_title = "Archive" if archived else "Entries"
        return lambda: {it.id: it for it in self._memory.entries(archived=archived, limit=limit)}

    def nothing(self) -> str:
        return "The archive is empty." if self._archived else f"The memory is empty. Add an entry. {_HINT}"

    def row(self, item: Entry) -> Content:
        who = plain(f"{item.id:3} {one_line(item.author, 10):10} ", IDLE)
        marks = (
            line("★ pinned", "$accent") if item.pinned else "",
            line(f"✗ {item.mark}", FAILED) if item.mark else "",
            line("! masked", NEEDS_YOU) if item.masked else "",
        )
        return who + Content(" ").join([*filter(None, marks), line(item.text)])

    def detail(self, item: Entry) -> Content:
        parts = [line(item.heading, f"bold {FAILED}" if item.mark else "bold")]
        for number, version in reversed(list(enumerate(item.versions, 1))):
            parts.append(line(f"── version {number} · {version.author} · {local_time(version.time)}", IDLE))
            parts.append(plain(f"{version.text}\n", "" if number == len(item.versions) else IDLE))
        return Content("\n").join(parts)

    def why_not(self, action: str) -> str | None:
        if action not in ("open", "pin", "archive", "restore"):
            return None
        if (entry := self.selected) is None:
            return "No entry is selected."
        if action in ("pin", "archive") and entry.archived:
            return "The entry is in the archive."
        return "The entry is not in the archive." if action == "restore" and not entry.archived else None

    def on_choices_filter_changed(self) -> None:
        """Also shows what a role's search for these words would find, such as another form of a word."""
        words, archived = self.rows.filter_text, self._archived

        def search() -> list[int]:
            return [it.id for it in self._memory.search(words, archived=archived, limit=MOST_ROWS)]

        self.work(search, self.rows.let_through, latest="search")

    async def action_search(self) -> None:
        self.set_focus(self.rows)
        await self.rows.action_search()

    def action_shelf(self) -> None:
        self._archived = not self._archived
        self.load()

    def action_add(self) -> None:
        self._write("New entry", "", lambda text: self._memory.add(text))

    def action_open(self) -> None:
        if entry := self.selected:
            self._write(f"Edit #{entry.id}", entry.text, lambda text: self._memory.edit(entry.id, text))

    def action_pin(self) -> None:
        if entry := self.selected:
            self._flag(Memory.unpin if entry.pinned else Memory.pin, "")

    def action_archive(self) -> None:
        self._flag(Memory.archive, "Archived")

    def action_restore(self) -> None:
        self._flag(Memory.restore, "Restored")

    def action_back(self) -> None:
        self.dismiss()

    def _flag(self, change: Callable[[Memory, int], Entry], said: str) -> None:
        def done(entry: Entry) -> None:
            if said:
                self.app.notify(f"{said} #{entry.id}.")
            self.load()

        if selected := self.selected:
            self.work(lambda: change(self._memory, selected.id), done)

    def _write(self, title: str, text: str, save: Callable[[str], Entry]) -> None:
        def submit(typed: str) -> str | None:
            entry = save(typed)
            self.select_next(entry.id)
            hidden = entry.archived != self._archived
            return f"Saved {entry.heading}." if entry.masked or hidden else None

        self.app.push_screen(Prompt(title, _HINT, text=text, multiline=True, verb="Save", submit=submit))
