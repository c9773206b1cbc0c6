"""Builds the argument parser for the one command that a command line names."""

import argparse
import importlib
import textwrap
from collections.abc import Sequence

from forge_tui import __version__
from forge_tui.cli import words
from forge_tui.cli.registry import COMMANDS, CliCommand
from forge_tui.errors import ConfigError, suggest

_AS_WRITTEN = argparse.RawDescriptionHelpFormatter


def first_word(argv: Sequence[str]) -> str | None:
    pairs = zip(("", *argv), argv, strict=False)
    return next((word for before, word in pairs if before != "-C" and word[:1] != "-"), None)


def build(wanted: str | None, *, others: bool = False) -> argparse.ArgumentParser:
    """Build the parser of the first word `wanted`. With `others`, it also knows the other words by name."""
    if wanted is not None and wanted not in words.WORDS:
        raise ConfigError(f'there is no command "{wanted}". {suggest(wanted, words.WORDS)}')
    top = argparse.ArgumentParser(
        prog="forge-tui",
        usage="forge-tui [-C DIR] [--json] [COMMAND ...]",
        description="A cockpit for a team of coding agents. With no command, it opens.",
        epilog=words.listing(),
        formatter_class=_AS_WRITTEN,
    )
    top.add_argument("-V", "--version", action="version", version=f"forge-tui {__version__}")
    _common(top).set_defaults(folder=".", json=False, command=None, parser=None)
    if wanted or others:
        groups = top.add_subparsers(metavar="COMMAND", prog="forge-tui", help=argparse.SUPPRESS)
        for name, word in words.WORDS.items():
            if name == wanted:
                importlib.import_module(f"{__package__}.{word.module}")
                group = _add(groups, word.summary, name)
                _fill(group, [command for command in COMMANDS.values() if command.words[0] == name])
            elif others:
                groups.add_parser(name, help=word.summary)
    return top


def _add(
    parent: "argparse._SubParsersAction[argparse.ArgumentParser]", summary: str, *names: str
) -> argparse.ArgumentParser:
    parser = parent.add_parser(
        names[-1],
        help=summary,
        description=textwrap.fill(summary, 78),
        epilog=words.examples(*names),
        formatter_class=_AS_WRITTEN,
    )
    parser.set_defaults(parser=parser)
    return _common(parser)


def _common(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("-C", dest="folder", metavar="DIR", default=argparse.SUPPRESS, help="run in DIR")
    parser.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print JSON")
    return parser


def _fill(group: argparse.ArgumentParser, commands: list[CliCommand]) -> None:
    verbs = group.add_subparsers(title="verbs", metavar="VERB") if len(commands[0].words) > 1 else None
    for command in commands:
        own = _add(verbs, command.summary, *command.words) if verbs else group
        own.set_defaults(command=command)
        for names, options in command.arguments:
            own.add_argument(*names, **options)
