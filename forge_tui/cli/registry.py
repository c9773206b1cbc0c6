"""Declares the CLI's commands, and gives each its arguments and ways to print.

@command("task cancel", "End a task; its work is kept.", argument("name"))
def cancel(call: Invocation) -> None: ...
"""

import argparse
import json
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, TextIO

from forge_tui.cli import colour
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ConfigError
from forge_tui.text import clean, decoded


class OpenCockpit(Protocol):
    def __call__(self, workspace: Workspace | Path, *, demo: bool = False) -> int:
        """Runs the cockpit. A bare path opens the view of every project."""


@dataclass
class Invocation:
    args: argparse.Namespace
    open_cockpit: OpenCockpit

    @property
    def folder(self) -> Path:
        return Path(self.args.folder)

    @cached_property
    def workspace(self) -> Workspace:
        return Workspace.find(self.folder)

    @property
    def interactive(self) -> bool:
        return os.isatty(0) and os.isatty(1)

    def report(self, data: Any, text: str) -> None:
        """Print `data` under --json, and otherwise `text`."""
        if self.args.json:
            write(json.dumps(data, indent=2) + "\n", sys.stdout)
        elif text:
            say(text)

    def confirm(self, question: str) -> bool:
        """Asks for a yes. Without a terminal nothing prompts, and running the command is the consent."""
        if getattr(self.args, "yes", False) or not self.interactive:
            return True
        return input(f"{question} [y/N] ").strip().lower() in ("y", "yes")


def say(text: str) -> None:
    write(f"{colour.safe(text)}\n", sys.stdout)


def warn(text: str) -> None:
    write(f"{clean(text)}\n", sys.stderr)


def write(text: str, stream: TextIO | None) -> bool:
    """Writes text as it is. After a pipe has closed, the command goes on unheard and keeps its exit code.

    Returns False when it finds the pipe closed.
    """
    if stream is None:
        return False
    try:
        stream.write(text)
        stream.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return False
    return True


MOST_BYTES = 4_000_000
"""The most that a command reads of a text from a file or from standard input."""


def text_or_stdin(value: str) -> str:
    if value != "-":
        return value
    raw = sys.stdin.buffer.read(MOST_BYTES + 1)
    if len(raw) > MOST_BYTES:
        raise ConfigError(f"Standard input is larger than {MOST_BYTES / 1e6:g} MB. Shorten it.")
    try:
        return decoded(raw)
    except UnicodeDecodeError as error:
        raise ConfigError("Standard input is not UTF-8 text.") from error


Handler = Callable[[Invocation], int | None]
Argument = tuple[tuple[str, ...], dict[str, Any]]


@dataclass(frozen=True)
class CliCommand:
    words: tuple[str, ...]
    summary: str
    arguments: tuple[Argument, ...]
    handler: Handler
    reads_only: bool
    """A role may run it from its pane. The others are the operator's alone."""


COMMANDS: dict[tuple[str, ...], CliCommand] = {}


def argument(*names: str, **options: Any) -> Argument:
    return names, options


def command(
    name: str, summary: str, *arguments: Argument, reads_only: bool = False
) -> Callable[[Handler], Handler]:
    """Registers a command, which also takes -C and --json. Its handler returns the exit code or None."""

    def register(handler: Handler) -> Handler:
        words = tuple(name.split())
        COMMANDS[words] = CliCommand(words, summary, arguments, handler, reads_only)
        return handler

    return register
