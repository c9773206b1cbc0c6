"""The `completion` command, and the answers to a shell that asks how a command line goes on."""

import argparse
import os
from collections.abc import Callable, Iterable
from pathlib import Path

import argcomplete

from forge_tui.cli import parser
from forge_tui.cli.registry import Invocation, argument, command
from forge_tui.cli.words import WORDS
from forge_tui.commands import goals, names, packs
from forge_tui.config.forge import load_projects
from forge_tui.config.packs import known_packs
from forge_tui.engine import seating
from forge_tui.engine.settings import load_settings
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.store.database import FILE
from forge_tui.text import one_line

_MOST_TASKS = 500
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
        default_completer=_complete,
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


def _stored(read: Callable[[Workspace], Iterable[str]]) -> Source:
    """Read from a project's store, unless it has none: pressing Tab must not make one."""

    def source(folder: Path) -> Iterable[str]:
        workspace = Workspace.find(folder)
        return read(workspace) if (workspace.state / FILE).exists() else ()

    return source


def _numbered(kind: names.Numbered) -> Source:
    return _stored(
        lambda workspace: [next(filter(None, it.names), str(it.id)) for it in names.known(workspace, kind)]
    )


def _roles(folder: Path) -> Iterable[str]:
    workspace = Workspace.find(folder)
    settings = load_settings(workspace.root)
    seats = _stored(lambda it: [seat.name for seat in seating.planned(it, settings)])(folder)
    return [*seats, *settings.pack.roles]


def _packs(folder: Path) -> Iterable[str]:
    return known_packs(Workspace.find(folder).root)


def _agents(folder: Path) -> Iterable[str]:
    return packs.agent_names(packs.config_at(Workspace.find(folder).root))


def _checks(folder: Path) -> Iterable[str]:
    return load_settings(Workspace.find(folder).root).pack.all_checks


_tasks = _stored(lambda workspace: [task.name for task in workspace.store.tasks.newest(_MOST_TASKS)])

_SOURCES: dict[str, Source] = {
    **dict.fromkeys(("task name", "task", "after"), _tasks),
    **dict.fromkeys(("role name", "role"), _roles),
    **dict.fromkeys(("pack name", "pack source", "pack"), _packs),
    **dict.fromkeys(("check names", "check"), _checks),
    **dict.fromkeys(("task add name", "goal add name", "pack new name"), _nothing),
    **{f"{kind} id": _numbered(kind) for kind in names.Numbered},
    "goal name": _stored(lambda workspace: [goal.name for goal in goals.every_goal(workspace)]),
    "project name": lambda _folder: [project.name for project in load_projects()],
    "help words": lambda _folder: WORDS,
    "agent": _agents,
}
"""Where an argument's values come from. A key is its name, after as much of its command as matters."""
