"""Parses the command line, runs the command, and turns errors into messages and exit codes."""

import io
import os
import sqlite3
import sys
from collections.abc import Sequence
from pathlib import Path

from forge_tui.cli import parser
from forge_tui.cli.cockpit import open_cockpit
from forge_tui.cli.registry import CliCommand, Invocation, OpenCockpit, warn, write
from forge_tui.errors import ForgeError


def run(argv: Sequence[str], open_cockpit: OpenCockpit) -> int:
    if "_ARGCOMPLETE" in os.environ:
        from forge_tui.cli.completion import answer

        answer()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        args = parser.build(parser.first_word(argv)).parse_args(argv)
        return _execute(Invocation(args, open_cockpit)) or 0
    except ForgeError as error:
        warn(f"forge-tui: {error}")
        return error.exit_code
    except (OSError, sqlite3.Error) as error:
        warn(f"forge-tui: {error}. Nothing was half-done; fix that and try again.")
        return 1
    except (KeyboardInterrupt, EOFError):
        return 130
    finally:
        # argparse leaves its text in the buffers, and Python complains if a pipe has closed when it exits.
        write("", sys.stdout)
        write("", sys.stderr)


def _execute(call: Invocation) -> int | None:
    command: CliCommand | None = call.args.command
    if not command and call.args.parser:
        write(call.args.parser.format_help(), sys.stdout)
        return 0
    if not (command and command.reads_only):
        _refuse_roles(call)
    if not command:
        return open_cockpit(call)
    if "id" in call.args and not call.args.id.isdecimal():
        _accept_name(call, command.words[0])
    return command.handler(call)


def _accept_name(call: Invocation, word: str) -> None:
    """Turns a name that was given in place of an id into that id."""
    from forge_tui.commands import names

    if word in tuple(names.Numbered):
        call.args.id = names.identify(call.workspace, names.Numbered(word), call.args.id)


def _refuse_roles(call: Invocation) -> None:
    """Refuses an operator's command that is run from a role's pane. It stops a mistake, not an attack."""
    root = os.environ.get("FORGE_ROOT")
    if not (root and "FORGE_MAILBOX" in os.environ):
        return
    if os.environ.get("SWARMFORGE_ROLE") == "lieutenant" or call.folder.resolve().is_relative_to(Path(root)):
        raise ForgeError("this command is the operator's. From a role's pane, use forge-agent.")
