"""Reads `network` and `allow_hosts`, which forge.toml and the user's config may both set."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from forge_tui.config.table import Table
from forge_tui.config.user import load_user, user_file
from forge_tui.errors import ConfigError
from forge_tui.pipeline.hosts import Host
from forge_tui.text import one_line

SPELLING = 'Write HOST or HOST:PORT, such as "example.com", "*.example.com:443" or "[::1]:8080".'


class NetworkMode(StrEnum):
    OPEN = "open"
    LISTED = "listed"


@dataclass(frozen=True)
class Network:
    listed: bool = False
    """Whether commands reach only the hosts that are listed."""
    allow_hosts: tuple[Host, ...] = ()


_last_good: dict[Path, Network] = {}


def read_network(table: Table) -> Network:
    _refuse_misplaced(table)
    listed = table.choice("network", NetworkMode.OPEN) is NetworkMode.LISTED
    return Network(listed, read_hosts(table, "allow_hosts"))


def _refuse_misplaced(table: Table) -> None:
    """Refuse a fence that was typed at the end of the file, where TOML gives it to the last table."""
    for inner in (table.table(name) for name, value in table.data.items() if isinstance(value, Mapping)):
        listed = inner.data.get("network") == NetworkMode.LISTED
        if listed or isinstance(inner.data.get("allow_hosts"), list):
            key = "network" if listed else "allow_hosts"
            raise inner.error(key, f'"{key}" has no effect{inner.where}. Move it above the first [table].')
        _refuse_misplaced(inner)


def accept_user_network(user: Table) -> None:
    """Check what the user's config says of the network, and keep it as the last good setting."""
    _last_good[user_file()] = read_network(user)


def user_network() -> Network:
    """What the user's config says. While that file has an error, its last good setting stays in force."""
    with contextlib.suppress(ConfigError):
        accept_user_network(load_user())
    return _last_good.get(user_file(), Network())


def read_hosts(table: Table, key: str) -> tuple[Host, ...]:
    hosts = []
    for text in table.words(key):
        try:
            hosts.append(Host.parse(text))
        except ValueError:
            problem = f'"{one_line(text, 80)}" in "{key}"{table.where} is not a host. {SPELLING}'
            raise table.error(key, problem) from None
    return tuple(hosts)
