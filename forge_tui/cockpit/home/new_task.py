"""The dialog for a new task."""

import itertools
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Checkbox, Input, Label, Select, Static, TextArea

from forge_tui.cockpit import outside
from forge_tui.cockpit.actions.home import NEW_TASK
from forge_tui.cockpit.base import Dialog, KeyFooter
from forge_tui.cockpit.dialogs import Confirm, Prompt
from forge_tui.cockpit.dialogs.buttons import buttons, labelled
from forge_tui.cockpit.glyphs import line
from forge_tui.cockpit.home.task_keys import priority
from forge_tui.commands import overview, tasks
from forge_tui.commands.issues import of_issue
from forge_tui.config import packs
from forge_tui.config.table import read_text
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ConfigError
from forge_tui.pipeline.task import Task
from forge_tui.text import clean, one_line

_LARGEST_FILE, _LONGEST_NAME = 1_000_000, 40


@dataclass(frozen=True)
class TaskDraft:
    name: str
    text: str
    pack: str | None
    priority: str
    after: str | None
    issue: str
    accept: str = ""
    """One criterion a line."""
    keeps_behaviour: bool = False
    race: str = ""

    def add(self, workspace: Workspace) -> Task:
        rank, after = priority(self.priority.strip() or "50"), [self.after] if self.after else []
        options: dict[str, Any] = {"priority": rank, "after": after, "keeps_behaviour": self.keeps_behaviour}
        options["accept"] = [text for text in self.accept.splitlines() if text.strip()]
        options["race"] = self.race.strip() or None
        name, number = self.name.strip(), self.issue.removeprefix("#")
        if not self.issue:
            if not (name or self.text.strip()):
                raise ConfigError("Write what is to be done first.")
            name = name or name_from(self.text, workspace)
            return tasks.add(workspace, name, self.text, pack=self.pack, **options)
        if not number.isdecimal():
            raise ConfigError(f'The issue is a number, not "{self.issue}".')
        outline = of_issue(workspace, int(number), self.text)
        return outline.add(workspace, name, self.pack, **options)


def name_from(text: str, workspace: Workspace) -> str:
    """Names a task by the first words of its text. A name that a task under way has gets a number."""
    sentence = one_line(text.strip().partition("\n")[0][:200]).lstrip("# ").partition(". ")[0].rstrip(".:")
    stem = next(iter(textwrap.wrap(sentence, _LONGEST_NAME)), "task")
    taken = {view.task.name for view in overview.overview(workspace, None).tasks if view.task.live}
    names = (stem if number == 1 else f"{stem} {number}" for number in itertools.count(1))
    return next(name for name in names if name not in taken)


class TickBox(Checkbox):
    """Textual draws an X in an empty box too, and only dims it."""

    BUTTON_INNER = " "

    def watch_value(self) -> None:
        self.BUTTON_INNER = "x" if self.value else " "
        super().watch_value()


class NewTask(Dialog[Task | None]):
    SCOPE = NEW_TASK
    DEFAULT_CSS = """
    NewTask .dialog { width: 84; }
    NewTask .field { height: auto; margin-bottom: 1; }
    NewTask .field Label { width: 10; color: $idle; }
    NewTask .field Label.second { padding-left: 2; width: 11; }
    NewTask .field:last-of-type { margin-bottom: 0; }
    NewTask Input, NewTask TextArea, NewTask Select { width: 1fr; background: $background; }
    NewTask SelectCurrent { background: $background; }
    NewTask Input:focus, NewTask TextArea:focus, NewTask Select:focus > SelectCurrent { background: $panel; }
    NewTask TextArea { height: 4; }
    NewTask #accept { height: 2; }
    NewTask Checkbox { width: auto; margin-left: 2; }
    NewTask .number { width: 12; }
    NewTask .buttons { margin-top: 0; }
    NewTask .problem { margin: 0 0 1 0; }
    """

    def __init__(
        self, workspace: Workspace, default_pack: str, live: list[str], *, first: bool = False
    ) -> None:
        """The `first` task's dialog starts at the text, which is all that a task needs."""
        super().__init__()
        self._first = first
        self._workspace, self._default, self._sending = workspace, default_pack, False
        self._called = Input(placeholder="optional; else the first words of the text", compact=True)
        self._text = TextArea(compact=True, highlight_cursor_line=False, placeholder="What is to be done?")
        self._pack = Select[str]([], prompt=f"{one_line(default_pack)} (default)", compact=True)
        self._priority = Input("50", compact=True, classes="number")
        self._after = Select([(line(name), name) for name in live], prompt="no other task", compact=True)
        self._issue = Input(placeholder="number", compact=True, classes="number")
        hint = "Criteria that each need a test, one a line"
        self._accept = TextArea(compact=True, highlight_cursor_line=False, placeholder=hint, id="accept")
        self._keeps = TickBox("Keeps behaviour", compact=True)
        self._race = Input(placeholder="agents, models or packs, such as claude,codex", compact=True)

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog", can_focus=False) as box:
            box.border_title = "Your first task" if self._first else "New task"
            yield labelled("Name", self._called)
            yield labelled("Text", self._text)
            yield labelled("Pack", self._pack, Label("Priority", classes="second"), self._priority)
            yield labelled("After", self._after, Label("Issue", classes="second"), self._issue)
            yield labelled("Accept", self._accept, self._keeps)
            yield labelled("Race", self._race)
            yield Static(classes="problem")
            yield buttons(
                ("$EDITOR", "editor", "default"),
                ("From a file", "file", "default"),
                ("Add", "submit", "primary"),
                ("Cancel", "cancel", "default"),
            )
        yield KeyFooter()

    def on_mount(self) -> None:
        self.set_focus(self._text if self._first else self._called)
        self.work(
            lambda: [name for name in packs.known_packs(self._workspace.root) if name != self._default],
            lambda names: self._pack.set_options((line(name), name) for name in names),
        )

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.input is self._called:
            self.set_focus(self._text)
        else:
            self.action_submit()

    def why_not(self, action: str) -> str | None:
        return "The task is being added." if self._sending else None

    def action_submit(self) -> None:
        if not self._sending:
            self._sending = True
            draft = self._draft()
            self.work(lambda: draft.add(self._workspace), self._added, self._refused)

    def action_next_field(self) -> None:
        self.focus_next()

    def action_previous_field(self) -> None:
        self.focus_previous()

    def action_editor(self) -> None:
        if (text := outside.edit(self.app, self._text.text)) is not None:
            self._text.text = clean(text)

    async def action_file(self) -> None:
        read: list[str] = []

        def load(name: str) -> None:
            path = self._workspace.root / Path(name.strip()).expanduser()
            if not path.is_file() or path.stat().st_size > _LARGEST_FILE:
                raise ConfigError(f"{name} is not a text file of at most 1 MB.")
            read.append(clean(read_text(path, name)))

        hint = "A path from the repository's root. The text is put in at the cursor."
        prompt = Prompt("Read a file", hint, verb="Read", submit=load)
        await self.app.push_screen(prompt, lambda name: self._insert(read[0]) if name else None)

    def action_cancel(self) -> None:
        if self._called.value.strip() or self._text.text.strip() or self._accept.text.strip():
            self.app.push_screen(
                Confirm("Discard this task?", "It has not been added.", "Discard", self.close)
            )
        else:
            self.close()

    def _insert(self, text: str) -> None:
        self._text.insert(text)

    def _draft(self) -> TaskDraft:
        pack, after = self._pack.selection, self._after.selection
        return TaskDraft(
            self._called.value,
            self._text.text,
            pack,
            self._priority.value,
            after,
            self._issue.value.strip(),
            self._accept.text,
            self._keeps.value,
            self._race.value,
        )

    def _added(self, task: Task) -> None:
        self.app.notify(f'Added "{task.name}".', timeout=3)
        self.close(task)

    def _refused(self, problem: str) -> None:
        self._sending = False
        self.complain(problem)
