"""Flags edits to what the operator's own agent CLIs would obey once the work has landed."""

import posixpath
import re
from collections.abc import Iterator

from forge_tui.checks.integrity.signs.change import Change, Snapshot, differing, flag
from forge_tui.pipeline.agent_settings import is_agent_setting
from forge_tui.pipeline.flag import Flag, FlagKind
from forge_tui.repo import listing

_IMPORT = re.compile(r"(?<!\S)@([\w./-]+)")
_COMMAND = re.compile(r'"(?:command|bash|args)"\s*:\s*(\[[^][]*|"(?:[^"\\]|\\.)*)')
_WORD = re.compile(r"[\w./-]+")


def find(change: Change) -> Iterator[Flag]:
    """Every line counts, because an agent reads comments too."""
    linked, named = _drawn_in(change.new)
    for path in change.touched:
        if is_agent_setting(path) or path in named or f"{path}/".startswith(linked):
            verb = "deleted" if path not in change.new else "edited" if path in change.old else "added"
            before, after = differing(*(it.text(path).splitlines() for it in (change.old, change.new)))
            text = f"a file that your own agent CLI obeys was {verb}: {path}"
            yield flag(FlagKind.CONFIG, text, path, before=before, after=after)


def _drawn_in(files: Snapshot) -> tuple[tuple[str, ...], set[str]]:
    """What the settings link to, each with a closing slash, and the files that they import or run."""
    settings = list(filter(is_agent_setting, files.entries))
    files.load(settings)
    linked, named = [], set[str]()
    for path in settings:
        folder, text = posixpath.dirname(path), files.text(path)
        if files.entries[path].mode == listing.SYMLINK:
            linked.append(f"{posixpath.normpath(posixpath.join(folder, text))}/")
        elif path.endswith(".md"):
            names = (name.rstrip(".") for name in _IMPORT.findall(text))
            named |= {posixpath.normpath(posixpath.join(folder, name)) for name in names}
        else:
            # A script may follow a variable that holds the project's folder.
            words = [word for command in _COMMAND.findall(text) for word in _WORD.findall(command)]
            named |= {*words, *(word.partition("/")[2] for word in words)}
    return tuple(linked), named
