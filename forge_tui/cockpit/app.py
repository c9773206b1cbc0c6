"""The Textual app for one project. It opens the first screen, reloads themes, and asks before quitting."""

import asyncio
import sqlite3
from collections.abc import Mapping
from enum import Enum
from functools import partial

from forge_tui.cockpit import dialogs, themes
from forge_tui.cockpit.base import Page
from forge_tui.cockpit.base_app import BaseApp
from forge_tui.cockpit.dialogs.palette import place_label
from forge_tui.cockpit.glyphs import line
from forge_tui.cockpit.home import navigation
from forge_tui.cockpit.home.quit_dialog import Leaving
from forge_tui.cockpit.home.screen import HomeScreen
from forge_tui.commands import swarm
from forge_tui.commands.finding import Findable, Kind, findables
from forge_tui.daemon.embedded import EmbeddedDaemon
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ConfigError, ForgeError
from forge_tui.text import one_line

_THEMES_AFTER = 1.0
"""Seconds before the themes are watched, which would hold up the first frame."""


class Threshold(Enum):
    """What the operator must get through before anything starts."""

    SET_UP = "set-up"
    TRUST = "trust"


class Cockpit(BaseApp):
    """The app for one project. After it has run, the caller closes `host` if `home` was reached."""

    TITLE = "forge-tui"

    def __init__(
        self,
        workspace: Workspace,
        host: EmbeddedDaemon,
        *,
        demo: bool = False,
        keymap: Mapping[str, str] | None = None,
        threshold: Threshold | None = None,
    ) -> None:
        super().__init__()
        self.workspace, self.host, self.demo, self.keymap = workspace, host, demo, keymap or {}
        self.home: HomeScreen | None = None
        self.stops_swarm = demo
        self._threshold = threshold

    def on_mount(self) -> None:
        self.set_keymap(self.keymap)
        self._report(self.themes)
        if self._threshold:
            from forge_tui.cockpit.first_run import SetupScreen, TrustScreen

            screen = SetupScreen if self._threshold is Threshold.SET_UP else TrustScreen
            self.push_screen(screen(self.workspace), self._enter)
        else:
            self._enter(True)
        self.set_timer(_THEMES_AFTER, lambda: self.run_worker(self._watch_themes(), group="watch"))

    def watch_title(self, title: str) -> None:
        if self._driver:
            self._driver.write(f"\x1b]2;{one_line(title, 120)}\x07")

    async def action_quit(self) -> None:
        if self.demo or not self.home:
            self.exit()
        elif self.home.snapshot and self.home.snapshot.overview.stopped:
            # The snapshot may be a moment behind a start.
            self.home.work(
                lambda: swarm.is_stopped(self.workspace),
                lambda stopped: self.exit() if stopped else self._ask_to_leave(),
                lambda _: self._ask_to_leave(),
            )
        else:
            self._ask_to_leave()

    async def action_choose_theme(self) -> None:
        def use(name: str) -> None:
            self.theme = name
            self.run_worker(partial(self._remember_theme, name), thread=True)

        await self.push_screen(
            dialogs.Picker("Theme", [dialogs.Choice(line(n), partial(use, n)) for n in self.themes.by_name])
        )

    async def places(self) -> list[dialogs.Choice]:
        if not (self.home and isinstance(self.screen, Page)):
            return []
        try:
            found = await asyncio.to_thread(findables, self.workspace)
        except (ForgeError, OSError, sqlite3.Error) as error:
            self.notify(f"The tasks cannot be read: {error}", severity="error")
            return []
        return [dialogs.Choice(place_label(each), partial(self._open, each)) for each in found]

    def _open(self, found: Findable) -> None:
        (navigation.gate if found.kind is Kind.GATE else navigation.task)(self, self.workspace, found.id)

    def _remember_theme(self, name: str) -> None:
        try:
            themes.save_choice(name)
        except ConfigError as error:
            self.notify(f"The theme is not kept for next time. {error}", severity="warning", timeout=12)

    def _enter(self, admitted: bool | None) -> None:
        if not admitted:
            self.exit()
            return
        self.host.open()
        self.home = HomeScreen(self.workspace, self.host, demo=self.demo)
        self.home.first_task = self._threshold is Threshold.SET_UP
        self.push_screen(self.home)

    def _ask_to_leave(self) -> None:
        if not any(isinstance(screen, Leaving) for screen in self.screen_stack):
            self.push_screen(Leaving(), self._quit_as_answered)

    def _quit_as_answered(self, stop: bool | None) -> None:
        if stop is not None:
            self.stops_swarm = stop
            self.exit()

    async def _watch_themes(self) -> None:
        async for changed in themes.watch(self.themes):
            self.themes = changed
            self.themes.apply(self)
            self._report(self.themes)

    def _report(self, found: themes.Themes) -> None:
        for problem in found.problems:
            self.notify(problem, severity="error", timeout=15)
