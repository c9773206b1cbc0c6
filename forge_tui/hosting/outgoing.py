"""The scan before a push. A push publishes history, so every commit counts and not only the last tree."""

import hashlib
import io
import os
from collections.abc import Iterator
from dataclasses import dataclass

from forge_tui.errors import ForgeError
from forge_tui.hosting import secret_files
from forge_tui.hosting.branches import require_commit
from forge_tui.repo.git import Git
from forge_tui.text import one_line

# A push sends the real objects, whatever `git replace` shows in their place.
_REAL = {"GIT_NO_REPLACE_OBJECTS": "1"}
_LARGEST_SEARCHED = 1024 * 1024
_BATCH = 64
_SUBMODULE = b"160000"


@dataclass(frozen=True)
class Leak:
    commit: str
    path: str
    reason: str

    def __str__(self) -> str:
        return one_line(f"{self.path} (commit {self.commit[:10]}) {self.reason}.")


@dataclass(frozen=True)
class _Written:
    commit: str
    path: str
    blob: str | None
    """None for a nested repository."""


def scan_outgoing(checkout: Git, base: str | None, commit: str) -> list[Leak]:
    """What must not be published in base..commit, each path once, at the first commit that has it.

    `checkout` is the operator's. `base` is what is public already: the target's tip on the remote, or None.
    """
    base = base and require_commit(checkout, base)
    written = list(_written(checkout, base, require_commit(checkout, commit)))
    public = _tree(checkout, base) if base else {}
    sizes = _sizes(checkout, {file.blob for file in written if file.blob} - set(public.values()))
    copies, keys = _copies(checkout, sizes), _keys(checkout, sizes)
    included = secret_files.include_rule(checkout)

    def reason(file: _Written) -> str | None:
        if secret_files.OWN_FOLDERS.intersection(file.path.split("/")):
            return "is one of forge-tui's own files"
        if secret_files.has_secret_name(file.path):
            return "is named like a secrets file"
        if included(file.path) and file.path not in public and not secret_files.is_template(file.path):
            return f"is listed in {secret_files.INCLUDE_FILE}, so it is meant to stay on this machine"
        if file.blob in copies:
            return f"has the same content as your untracked {copies[file.blob]}"
        if file.blob in keys:
            before = (base and checkout.read(base, file.path)) or b""
            if keys[file.blob] - secret_files.private_keys(before):
                return "holds a private key"
        return None

    leaks: dict[str, Leak] = {}
    for file in written:
        if file.path not in leaks and (why := reason(file)):
            leaks[file.path] = Leak(file.commit, file.path, why)
    return list(leaks.values())


def _written(git: Git, base: str | None, commit: str) -> Iterator[_Written]:
    """Every file that a commit adds or changes; for a merge, what it has from none of its parents."""
    commits = git.raw(
        "rev-list", "--reverse", "--topo-order", f"{base}..{commit}" if base else commit, env=_REAL
    )
    diff = ("diff-tree", "--stdin", "-r", "-z", "-c", "--raw", "--root", "--no-renames", "--no-abbrev")
    fields = iter(git.raw(*diff, "--ignore-submodules=none", stdin=commits, env=_REAL).split(b"\0"))
    for field in fields:
        if not field.startswith(b":"):
            commit = field.decode().strip()
            continue
        parents, words, path = field.count(b":"), field.lstrip(b":").split(), os.fsdecode(next(fields))
        mode, blob = words[parents], words[-2].decode()
        if int(mode):
            yield _Written(commit, path, None if mode == _SUBMODULE else blob)


def _tree(git: Git, commit: str) -> dict[str, str]:
    entries = (entry.partition("\t") for entry in git.paths("ls-tree", "-r", "-z", "--full-tree", commit))
    return {path: facts.split()[2] for facts, _, path in entries}


def _lines(words: list[str]) -> bytes:
    return "".join(f"{word}\n" for word in words).encode()


def _sizes(git: Git, blobs: set[str]) -> dict[str, int]:
    listing = git.run(
        "cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=_lines([*blobs]), env=_REAL
    )
    return {blob: int(size) for blob, size in map(str.split, listing.splitlines())}


def _copies(checkout: Git, sizes: dict[str, int]) -> dict[str, str]:
    """The blobs that equal a local secrets file, with that file's path."""
    wanted, copies = set(sizes.values()), dict[str, str]()
    algorithm = checkout.run("rev-parse", "--show-object-format")
    for path in secret_files.local_secrets(checkout):
        file = checkout.path / path
        try:
            content = file.read_bytes() if file.is_file() and file.stat().st_size in wanted else b""
        except OSError as error:
            raise ForgeError(f"Cannot compare outgoing files with {file}: {error.strerror}.") from error
        blob = hashlib.new(algorithm, b"blob %d\0%b" % (len(content), content)).hexdigest()
        if content.strip() and blob in sizes:
            copies.setdefault(blob, path)
    return copies


def _keys(git: Git, sizes: dict[str, int]) -> dict[str, set[bytes]]:
    blobs, keys = [blob for blob, size in sizes.items() if size <= _LARGEST_SEARCHED], {}
    for start in range(0, len(blobs), _BATCH):
        batch = blobs[start : start + _BATCH]
        stream = io.BytesIO(git.raw("cat-file", "--batch", stdin=_lines(batch), env=_REAL))
        for blob in batch:
            stream.readline()
            if found := secret_files.private_keys(stream.read(sizes[blob] + 1)):
                keys[blob] = found
    return keys
