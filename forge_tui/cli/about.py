"""The `help` and `version` commands."""

from forge_tui import __version__
from forge_tui.cli import parser
from forge_tui.cli.registry import Invocation, argument, command


@command("help", "Show the help of a command.", argument("words", nargs="*", metavar="WORD"), reads_only=True)
def show_help(call: Invocation) -> None:
    argv = [*call.args.words, "--help"]
    parser.build(parser.first_word(argv)).parse_args(argv)


@command("version", "Print the version.", reads_only=True)
def version(call: Invocation) -> None:
    call.report({"version": __version__}, f"forge-tui {__version__}")
