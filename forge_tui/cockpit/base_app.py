"""The base of both cockpit apps. It provides themes, toasts without markup, help and the palette."""

import re
from functools import partial
from typing import Any, ClassVar

from textual.app import App
from textual.notifications import SeverityLevel

from forge_tui.cockpit import clipboard, themes
from forge_tui.cockpit.actions.offers import offers
from forge_tui.cockpit.base import Page
from forge_tui.cockpit.dialogs.help import Help
from forge_tui.cockpit.dialogs.palette import palette
from forge_tui.cockpit.dialogs.picker import Choice, Picker
from forge_tui.config.table import Table
from forge_tui.errors import ConfigError
from forge_tui.text import clean, one_line

_SECOND_STOP = re.compile(r"(?<=\w[.?!])\.(?=\s|$)")
"""The full stop of a sentence whose last word is a name with a stop of its own."""


class BaseApp(App[int], inherit_bindings=False):
    CSS = """
    * { scrollbar-size-vertical: 1; scrollbar-size-horizontal: 1; }
    Input.-textual-compact { background: $foreground 14%; }
    Input.-textual-compact:focus { background: $primary 30%; background-tint: transparent; }
    Toast { width: 52; max-width: 70%; padding: 0 1; }
    """
    ESCAPE_TO_MINIMIZE: ClassVar[bool] = False
    ENABLE_COMMAND_PALETTE: ClassVar[bool] = False

    def __init__(self) -> None:
        super().__init__()
        self.themes = themes.load()
        self.themes.apply(self, themes.DEFAULT)
        self.animation_level = "none"

    def use_theme_of(self, user: Table) -> None:
        """Switches to the theme that the user's config names."""
        try:
            self.themes.apply(self, user.word("theme") or None)
        except ConfigError as error:
            raise user.error("theme", " ".join((str(error), *self.themes.problems))) from None

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return themes.STATE_DEFAULTS

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        **_: Any,
    ) -> None:
        """Shows a toast as plain text. It is never read as markup, whoever asks."""
        text = _SECOND_STOP.sub("", clean(message))
        super().notify(text, title=one_line(title), severity=severity, timeout=timeout, markup=False)

    def copy_to_clipboard(self, text: str) -> None:
        """Sends the text to the terminal's clipboard and to the system's."""
        super().copy_to_clipboard(text)
        self.run_worker(partial(clipboard.copy, text), thread=True)

    def action_open_task(self, task_id: int) -> None:
        """Opens a task's page for the page in front. A gate's screen cannot: the task's page imports it."""
        from forge_tui.cockpit.task_page import TaskScreen

        if isinstance(self.screen, Page):
            self.push_screen(TaskScreen(self.screen.workspace, task_id))

    async def places(self) -> list[Choice]:
        """Returns what the palette finds besides commands."""
        return []

    def action_show_help(self) -> None:
        if not isinstance(self.screen, Help):
            self.push_screen(Help(offers(self.screen)))

    async def action_command_palette(self) -> None:  # type: ignore[override]
        if not isinstance(self.screen, Picker):
            await self.push_screen(palette(offers(self.screen), await self.places()))
