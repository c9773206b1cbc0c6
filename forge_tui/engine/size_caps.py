"""Keeps logs and caches under their size caps, by removing what was used longest ago."""

import contextlib
import os
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from forge_tui.engine.workspace import Workspace
from forge_tui.files import remove_tree
from forge_tui.pipeline.task import Phase
from forge_tui.sandbox.project import repository_of

_MB = 1_000_000
_IN_USE = 600.0
"""What changed in so many seconds may belong to a running check, and stays."""


@dataclass(frozen=True)
class Cap:
    folder: str
    """Below the project's state folder."""
    entries: str
    """A glob for the things that are removed whole."""
    size: int


CAPS = (
    Cap("logs", "checks/*", 200 * _MB),
    Cap("logs", "setup-*.log", 20 * _MB),
    Cap("logs", "teardown-*.log", 20 * _MB),
    Cap("cache", "*/*", 200 * _MB),
    Cap("opened", "*", 200 * _MB),
)
PACKAGE_CACHES = 10_000 * _MB
"""For all sandboxes together. A tool downloads or builds again what it misses."""


def enforce(workspace: Workspace) -> None:
    for cap in CAPS:
        for entry in _excess((workspace.state / cap.folder).glob(cap.entries), cap.size):
            remove_tree(entry)
    if not _at_work(workspace):
        top = repository_of(workspace.location).folder
        tools = [*top.glob("caches/*"), *top.glob("roles/*/caches/*")]
        for tool in _excess(filter(Path.is_dir, tools), PACKAGE_CACHES):
            # The folder itself is mounted in running sandboxes, so only what it holds can go.
            for entry in () if _at_work(workspace) else list(tool.iterdir()):
                remove_tree(entry)


def _at_work(workspace: Workspace) -> bool:
    tasks = workspace.store.tasks.in_phases(Phase.WORKING, Phase.CHECKING, Phase.ACTING)
    return any(not task.reason for task in tasks)


def _excess(entries: Iterable[Path], cap: int) -> Iterator[Path]:
    """The oldest entries, without which the rest fit."""
    total, now = 0, time.time()
    for changed, size, entry in sorted(((*_measure(entry), entry) for entry in entries), reverse=True):
        total += size
        if total > cap and not 0 <= now - changed < _IN_USE:
            yield entry


def _measure(entry: Path) -> tuple[float, int]:
    """When anything in it last changed, and the bytes that it takes on the disk. No link is followed."""
    changed, size = 0.0, 0
    walk = () if entry.is_symlink() else os.walk(entry)
    for path in (
        str(entry),
        *(f"{top}/{name}" for top, folders, files in walk for name in (*folders, *files)),
    ):
        with contextlib.suppress(OSError):
            facts = os.lstat(path)
            changed, size = max(changed, facts.st_mtime), size + facts.st_blocks * 512
    return changed, size
