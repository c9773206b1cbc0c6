"""The screen that tries a new config's commands on HEAD, and shows how far it has got."""

import threading
import time
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from forge_tui.cockpit.actions.offers import key_of
from forge_tui.cockpit.actions.other_screens import TRIAL
from forge_tui.cockpit.base import KeyFooter
from forge_tui.cockpit.choices import ListPage, heading
from forge_tui.cockpit.dialogs.buttons import buttons
from forge_tui.cockpit.glyphs import DONE, NEEDS_YOU, WORKING, line, plain
from forge_tui.commands import setup
from forge_tui.commands.diagnosis import Diagnosis, Level
from forge_tui.commands.trial.steps import Trial, TrialListener, try_config
from forge_tui.config.project import FILE
from forge_tui.engine.workspace import Workspace

_WHY = f"Wrote {FILE}. Its checks are being tried on your last commit, in a scratch checkout."
_COMMIT = f"Commit {FILE} when you like."
_REPEAT = "`forge-tui doctor --trial` repeats it."


class TrialScreen(ListPage[None]):
    """Runs the trial. It closes by itself unless there is advice to read."""

    SCOPE = TRIAL
    DEFAULT_CSS = """
    TrialScreen #why, TrialScreen #progress { padding: 1 2; }
    TrialScreen .buttons { height: 1; margin: 0 1; align-horizontal: right; }
    TrialScreen Button { min-width: 0; padding: 0 1; }
    """

    @dataclass
    class Reported(Message):
        news: str | Diagnosis
        """What is being tried, or what was found."""

    def __init__(self, workspace: Workspace, config_text: str) -> None:
        super().__init__(workspace)
        self._config_text, self._began = config_text, time.monotonic()
        self._skip, self._ended, self._doing = threading.Event(), False, "the config"
        self._findings = VerticalScroll(classes="panel")

    def compose(self) -> ComposeResult:
        yield Static(heading("forge-tui", f"setting up {self.workspace.root.name}"), classes="top")
        yield Static(plain(_WHY), id="why")
        self._findings.border_title = "Found so far"
        yield self._findings
        yield Static(id="progress")
        yield buttons(("Go on", "go_on", "primary"))
        yield KeyFooter()

    def on_mount(self) -> None:
        self._show_progress()
        self.set_interval(1, self._show_progress)
        self.work(self._try, self._tried, self._advise)

    def on_unmount(self) -> None:
        self._skip.set()

    def action_go_on(self) -> None:
        if self._ended:
            self.close()
        else:
            self._skip.set()
            self._show_progress()

    def on_trial_screen_reported(self, event: Reported) -> None:
        if isinstance(event.news, str):
            self._doing = event.news
            self._show_progress()
        elif not self._skip.is_set():
            mark = line("✓", DONE) if event.news.status is Level.OK else line("!", NEEDS_YOU)
            words = Content(" ").join([mark, line(f"{event.news.name}:", "bold"), plain(event.news.detail)])
            self._findings.mount(Static(words))

    def _try(self) -> Trial:
        def tell(news: str | Diagnosis) -> None:
            self.post_message(self.Reported(news))

        trial = try_config(self.workspace, TrialListener(tell, tell, tell), cancel=self._skip)
        if trial.suite_seconds is not None:
            setup.write_mutation_budget(self.workspace, self._config_text, trial.suite_seconds)
        return trial

    def _tried(self, trial: Trial) -> None:
        if self._skip.is_set():
            self.app.notify(f"The trial was skipped, and {_REPEAT} {_COMMIT}")
        elif trial.ok:
            self.app.notify(f"The trial found no problem. {_COMMIT}")
        else:
            self._advise(f"The trial took {trial.seconds:.1f} s. What it found is only advice, and {_REPEAT}")
            return
        self.close()

    def _advise(self, words: str) -> None:
        self._ended = True
        self._say(
            plain(f"! {words}\nPress {key_of(self, TRIAL, 'go_on')} to write your first task.", NEEDS_YOU)
        )

    def _show_progress(self) -> None:
        if self._ended:
            return
        seconds, key = time.monotonic() - self._began, key_of(self, TRIAL, "go_on")
        then = (
            "Stopping the trial…"
            if self._skip.is_set()
            else f"{seconds:.0f} s so far. Press {key} to skip it."
        )
        self._say(line(f"◐ Trying {self._doing}", WORKING) + plain(f"\n{then}"))

    def _say(self, words: Content) -> None:
        self.query_one("#progress", Static).update(words)
