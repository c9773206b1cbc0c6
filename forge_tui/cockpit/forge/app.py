"""The app that opens outside a repository and lists the projects. It runs no daemon of its own."""

from collections.abc import Mapping
from pathlib import Path

from forge_tui.cockpit.actions.table import keymap
from forge_tui.cockpit.base_app import BaseApp
from forge_tui.cockpit.forge.screen import ForgeScreen
from forge_tui.cockpit.terminal import install_key_parser
from forge_tui.config.user import load_user
from forge_tui.projects import ssh


class ForgeApp(BaseApp):
    TITLE = "forge-tui"

    def __init__(self, folder: Path, keys: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self._folder, self._keys = folder, keys or {}

    def on_mount(self) -> None:
        self.set_keymap(self._keys)
        self.push_screen(ForgeScreen(self._folder))

    def on_unmount(self) -> None:
        ssh.stop_waiting()


def open_forge(folder: Path) -> int:
    user = load_user()
    app = ForgeApp(folder, keymap(user))
    app.use_theme_of(user)
    install_key_parser()
    app.run()
    return app.return_code or 0
