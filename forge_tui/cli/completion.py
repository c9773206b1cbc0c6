"""The `completion` command, and the answers to a shell that asks how a command line goes on."""

import argparse
import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import argcomplete

from forge_tui.cli import parser
from forge_tui.cli.registry import Invocation, argument, command
from forge_tui.cli.words import WORDS
from forge_tui.commands import known_names, names
from forge_tui.config.forge import load_projects
from forge_tui.errors import ForgeError
from forge_tui.text import one_line

_PATHS = ("folder", "file", "path", "destination")
Source = Callable[[Path], Iterable[str]]
"""Gives the names of one kind, for the project in a folder."""


@command(
    "completion",
    "Print the script that lets a shell complete commands and names.",
    argument("shell", nargs="?", choices=("bash", "zsh", "fish"), help="your login shell unless given"),
    reads_only=True,
)
def script(call: Invocation) -> None:
    login = Path(os.environ.get("SHELL", "")).name
    shell = call.args.shell or (login if login in ("zsh", "fish") else "bash")
    text = argcomplete.shellcode(["forge-tui"], shell=shell)
    call.report({"shell": shell, "script": text}, text)


def answer() -> None:
    """Answer the shell's request, which is in the environment, and end the process."""
    point = int(os.environ["COMP_POINT"])
    wanted = parser.first_word(argcomplete.split_line(os.environ["COMP_LINE"], point)[3][1:])
    argcomplete.autocomplete(
        parser.build(wanted if wanted in WORDS else None, others=True),
        always_complete_options=False,
        default_completer=_complete,  # type: ignore[arg-type]  # Any function will do.
    )


def _complete(
    prefix: str, action: argparse.Action, parsed_args: argparse.Namespace, **_rest: object
) -> list[str]:
    if action.dest in _PATHS:
        return list(argcomplete.FilesCompleter()(prefix))
    chosen = parsed_args.command
    first, verb = (*chosen.words, "")[:2] if chosen else ("", "")
    keys = (f"{first} {verb} {action.dest}", f"{first} {action.dest}", action.dest)
    source = next((_SOURCES[key] for key in keys if key in _SOURCES), _nothing)
    try:
        found = {one_line(name) for name in source(Path(parsed_args.folder).expanduser())}
    except (ForgeError, OSError):
        return []
    return sorted(name for name in found if name.startswith(prefix))


def _nothing(_folder: Path) -> Iterable[str]:
    return ()


_SOURCES: dict[str, Source] = {
    **dict.fromkeys(("task name", "task", "after"), known_names.tasks),
    **dict.fromkeys(("role name", "role"), known_names.roles),
    **dict.fromkeys(("pack name", "pack source", "pack"), known_names.packs),
    **dict.fromkeys(("check names", "check"), known_names.checks),
    **dict.fromkeys(("task add name", "goal add name", "pack new name"), _nothing),
    **{f"{kind} id": partial(known_names.numbered, kind) for kind in names.Numbered},
    "goal name": known_names.goals,
    "agent": known_names.agents,
    "project name": lambda _folder: [project.name for project in load_projects()],
    "help words": lambda _folder: WORDS,
}
"""Where an argument's values come from. A key is its name, after as much of its command as matters."""
