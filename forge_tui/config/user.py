"""Reads the user's own config.toml, which no repository can change."""

from pathlib import Path

from forge_tui.config.folders import config_folder
from forge_tui.config.table import Table

FORMAT = 1
_KEYS = (
    *("format", "theme", "keys", "agents", "notify", "prices", "forge", "max_checks"),
    *("network", "allow_hosts"),
)


def user_file() -> Path:
    return config_folder() / "config.toml"


def load_user() -> Table:
    """The whole file; empty when there is none. Each part is read by the package that uses it."""
    if not user_file().exists():
        return Table({}, str(user_file()))
    table = Table.read(user_file())
    table.format(FORMAT)
    table.only(_KEYS)
    return table
