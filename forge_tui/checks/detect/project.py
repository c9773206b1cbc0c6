"""What detection looks at, and what it finds."""

import os
import tempfile
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from forge_tui import process
from forge_tui.repo.git import Git


@dataclass(frozen=True)
class Detected:
    checks: dict[str, dict[str, Any]] = field(default_factory=dict)
    setup: str | None = None
    notes: list[str] = field(default_factory=list)


@dataclass
class Toolchain:
    name: str
    suffixes: tuple[str, ...]
    commands: dict[str, str] = field(default_factory=dict)
    """The lines for `tests`, `lint` and `build`."""
    coverage: tuple[str, str] | None = None
    """The command and its report."""
    setup: str | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Project:
    root: Path

    @cached_property
    def tracked(self) -> frozenset[str]:
        return frozenset(Git(self.root).paths("ls-files", "-z"))

    @cached_property
    def files(self) -> frozenset[str]:
        """What is committed, or is likely to be."""
        installed = (f"--exclude={name}" for name in (".venv", "venv", "node_modules"))
        return self.tracked.union(
            Git(self.root).paths("ls-files", "-z", "-o", "--exclude-standard", *installed)
        )

    def text(self, path: str) -> str:
        try:
            return (self.root / path).read_text("utf-8-sig", "replace")
        except OSError:
            return ""


def ask(*argv: str) -> str | None:
    """A tool's answer about itself. It runs in an empty folder, so that it loads nothing of the project."""
    with tempfile.TemporaryDirectory() as folder:
        outcome = process.run(process.project_command(argv, Path(folder), os.environ), 60)
    return None if outcome.code else outcome.output
