"""Loads themes from TOML files, reloads the user's own when one is saved, and keeps the choice."""

import contextlib
import os
import re
import stat
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textual.app import App
from textual.color import Color
from textual.theme import Theme

from forge_tui import files
from forge_tui.config.folders import config_folder
from forge_tui.config.table import Table
from forge_tui.config.user import FORMAT, user_file
from forge_tui.errors import ConfigError, suggest
from forge_tui.text import decoded

DEFAULT = "dark"
STATES = ("working", "needs-you", "failed", "done", "idle")
"""Each is a CSS variable, such as `$needs-you`."""
_HUES = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
PANE_COLOURS = (*_HUES, *(f"bright-{hue}" for hue in _HUES))
_COLOURS = (
    *("primary", "secondary", "accent", "foreground", "background"),
    *("surface", "panel", "success", "warning", "error"),
)
_FRAME = "panel-lighten-2"
"""The colour of frames. Textual lightens the panel's colour for it, which on a light theme is white."""
STATE_DEFAULTS = dict(zip(STATES, ("#5f9fe8", "#d99a1e", "#e5566b", "#4fa862", "#8a8f9c"), strict=True))
"""For `App.get_theme_variable_defaults`, so that CSS also parses under Textual's own themes."""


@dataclass(frozen=True)
class Themes:
    by_name: Mapping[str, Theme]
    problems: tuple[str, ...] = ()
    """One message for each file that was left out."""

    def apply(self, app: App[Any], name: str | None = None) -> None:
        """Register every theme, and switch to `name` or else redraw the current one."""
        for theme in self.by_name.values():
            app.register_theme(theme)
        if name is not None and name not in app.available_themes:
            raise ConfigError(f'There is no theme "{name}". {suggest(name, self.by_name)}')
        if name and name != app.theme:
            app.theme = name
        elif app.is_running:
            app.mutate_reactive(App.theme)


def save_choice(name: str) -> None:
    """Writes the theme into the user's config, and keeps the rest of that file as it is."""
    import tomlkit

    path = user_file().resolve()
    try:
        exists = path.exists()
        if exists and not os.access(path, os.W_OK):
            raise ConfigError(f"{path} is read-only.")
        config = tomlkit.parse(decoded(path.read_bytes()) if exists else f"format = {FORMAT}\n")
        config["theme"] = name
        files.write_atomically(
            path, config.as_string(), stat.S_IMODE(path.stat().st_mode) if exists else 0o600
        )
    except (OSError, ValueError, tomlkit.exceptions.TOMLKitError) as error:
        raise ConfigError(f"{path} cannot be changed: {error}") from None


def user_folder() -> Path:
    return config_folder() / "themes"


def _user_files() -> list[Path]:
    return sorted(user_folder().glob("[!.]*.toml"))


def _sources() -> dict[Path, bytes | None]:
    """The user's files as they are, which is far cheaper than parsing every theme."""
    found: dict[Path, bytes | None] = dict.fromkeys(_user_files())
    for path in found:
        with contextlib.suppress(OSError):
            found[path] = path.read_bytes()
    return found


def load() -> Themes:
    """Every theme, named after its file. A user's file replaces the bundled one of its name."""
    bundled = {path.stem: read(path, {}) for path in sorted(files.bundled("themes").glob("*.toml"))}
    found, problems = dict(bundled), []
    for path in _user_files():
        try:
            found[path.stem] = read(path, bundled)
        except ConfigError as error:
            problems.append(str(error))
    return Themes(found, tuple(problems))


async def watch(shown: Themes | None = None) -> AsyncIterator[Themes]:
    """Yield the themes whenever the user's files differ from those `shown`. Cancel the task to stop."""
    from watchfiles import awatch

    seen, folder, parsed = shown or load(), user_folder(), None
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Events are hints: the time-out covers a save before the watch began, and a linked file.
        async for _ in awatch(folder, debounce=400, step=400, rust_timeout=3000, yield_on_timeout=True):
            if (sources := _sources()) == parsed:
                continue
            parsed = sources
            if (themes := load()) != seen:
                seen = themes
                yield themes
    except OSError as error:
        yield Themes(seen.by_name, (f"{folder}: themes will not reload: {error.strerror or error}.",))


def read(path: Path, bases: Mapping[str, Theme]) -> Theme:
    """One file. What it leaves out comes from the theme in `bases` that it `extends`."""
    table = Table.read(path)
    table.format(1)
    table.only(("format", "extends", "dark", "colors", "states", "pane"))
    if not re.fullmatch(r"[A-Za-z0-9_-]+", path.stem):
        raise table.error(None, "a theme's name may hold only letters, digits, - and _. Rename the file.")
    parent = table.word("extends", DEFAULT if table.flag("dark", True) else "light")
    if bases and parent not in bases:
        raise table.error("extends", f'"{parent}" is not a bundled theme. {suggest(parent, bases)}')
    base = bases.get(parent) or Theme(parent, primary="")
    pane = table.table("pane")
    colours: dict[str, Any] = {key: getattr(base, key) for key in _COLOURS}
    colours |= _colours(table.table("colors"), _COLOURS)
    variables = base.variables | _colours(table.table("states"), STATES)
    variables |= {f"pane-{key}": value for key, value in _colours(pane, PANE_COLOURS, "contrast").items()}
    if "contrast" in pane:
        variables["pane-contrast"] = str(pane.number("contrast", least=1, most=21))
    if dark := table.flag("dark", base.dark):
        variables.pop(_FRAME, None)
    else:
        variables[_FRAME] = Color.parse(colours["panel"]).darken(0.3).hex
    return Theme(path.stem, dark=dark, variables=variables, **colours)


def _colours(table: Table, keys: tuple[str, ...], *others: str) -> dict[str, str]:
    table.only((*keys, *others))
    colours = {key: table.word(key) for key in keys if key in table}
    for key, value in colours.items():
        if not re.fullmatch(r"#([0-9a-fA-F]{3}){1,2}", value):
            raise table.error(key, f'"{key}"{table.where} must be a colour such as "#5fafff", not {value!r}.')
    return colours
