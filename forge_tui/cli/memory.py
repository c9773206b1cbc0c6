"""The `memory` commands, which search, change, export and import the project's memory."""

import sys
from collections.abc import Callable

from forge_tui.cli.layout import table
from forge_tui.cli.registry import Invocation, argument, command, text_or_stdin, warn, write
from forge_tui.clock import iso
from forge_tui.commands import memory
from forge_tui.commands.pack_share import write_export
from forge_tui.errors import ConfigError
from forge_tui.memory import Entry, Memory
from forge_tui.text import one_line

_ID = argument("id")
_TEXT = argument("text", help="- reads standard input")
_ARCHIVED = argument("--archived", action="store_true", help="look in the archive instead")


def _stored(call: Invocation, verb: str, entry: Entry) -> None:
    call.report(entry.as_json(), f"{verb} {entry.heading}.")


def _listed(call: Invocation, entries: list[Entry], empty: str) -> None:
    rows = ((it.id, it.author, it.task, _marks(it), one_line(it.text, 100)) for it in entries)
    call.report(
        [it.as_json() for it in entries], table(("id", "author", "task", "marks", "text"), rows, empty)
    )


def _marks(entry: Entry) -> str | None:
    marks = (entry.pinned and "pinned", entry.masked and "masked", entry.mark and f"{entry.mark} work")
    return ", ".join(mark for mark in marks if mark) or None


@command(
    "memory add",
    "Add an entry.",
    _TEXT,
    argument("--pin", action="store_true", help="give it to every role with every task"),
)
def add(call: Invocation) -> None:
    _stored(call, "Added", memory.of(call.workspace).add(text_or_stdin(call.args.text), pinned=call.args.pin))


# No verb here is `reads_only`: a role reads through forge-agent, where its stage's setting is enforced.
@command("memory search", "Find entries, best first.", argument("query", nargs="+"), _ARCHIVED)
def search(call: Invocation) -> None:
    found = memory.of(call.workspace).search(" ".join(call.args.query), archived=call.args.archived)
    _listed(call, found, "No entry holds any of those words.")


@command("memory list", "List pinned entries, then the newest.", _ARCHIVED)
def listing(call: Invocation) -> None:
    archived = call.args.archived
    empty = "The archive is empty." if archived else "The memory is empty. Try `forge-tui memory add TEXT`."
    _listed(call, memory.of(call.workspace).entries(archived=archived), empty)


@command("memory show", "Show an entry with all its versions.", _ID)
def show(call: Invocation) -> None:
    entry = memory.of(call.workspace).get(call.args.id)
    versions = [
        f"── version {number}, by {version.author}, {iso(version.time)}\n{version.text}"
        for number, version in enumerate(entry.versions, 1)
    ]
    call.report(entry.as_json(), "\n\n".join([entry.heading, *reversed(versions)]))


@command("memory edit", "Give an entry a new version.", _ID, _TEXT)
def edit(call: Invocation) -> None:
    _stored(call, "Saved", memory.of(call.workspace).edit(call.args.id, text_or_stdin(call.args.text)))


def _flag(change: Callable[[Memory, str], Entry], done: str, summary: str) -> None:
    @command(f"memory {change.__name__}", summary, _ID)
    def handler(call: Invocation) -> None:
        entry = change(memory.of(call.workspace), call.args.id)
        call.report(entry.as_json(), f"{done} #{entry.id}.")


_flag(Memory.pin, "Pinned", "Give an entry to every role with every task.")
_flag(Memory.unpin, "Unpinned", "Give an entry only to tasks that it matches.")
_flag(Memory.archive, "Archived", "Hide an entry from roles and from search.")
_flag(Memory.restore, "Restored", "Bring an entry back from the archive.")


@command(
    "memory export",
    "Write every entry as one JSON document.",
    argument("file", nargs="?", default="-", help="standard output unless given"),
    argument("--force", action="store_true", help="replace a different file"),
)
def export(call: Invocation) -> None:
    text = memory.export_entries(call.workspace)
    if call.args.file == "-":
        write(text, sys.stdout)
        return
    file = (call.folder / call.args.file).absolute()
    write_export(file, text, force=call.args.force)
    call.report({"path": str(file)}, f"Wrote {file}.")


@command(
    "memory import",
    "Add the entries of an export that this project lacks. Exit 1 if one is set aside.",
    argument("file", help="- reads standard input"),
)
def take_in(call: Invocation) -> int:
    name = call.args.file
    try:
        document = sys.stdin.buffer.read() if name == "-" else (call.folder / name).read_bytes()
    except OSError as error:
        raise ConfigError(f"{name} cannot be read: {error.strerror}.") from error
    done = memory.import_entries(call.workspace, document, "standard input" if name == "-" else name)
    for problem in done.set_aside:
        warn(f"forge-tui: {problem}")
    call.report(
        vars(done), f"Added {done.added}; {done.known} already here; {len(done.set_aside)} set aside."
    )
    return 1 if done.set_aside else 0
