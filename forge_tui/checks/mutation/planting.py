"""Putting a mutant into a checkout, so that no stale build of the file is run."""

import contextlib
import glob
import os
import time
from collections.abc import Iterator
from pathlib import Path

from forge_tui.checks.mutation.mutant import Mutant


@contextlib.contextmanager
def planted(root: Path, mutant: Mutant) -> Iterator[None]:
    path = root / mutant.file
    original, stamp = path.read_bytes(), path.stat().st_mtime
    stamp = _rewrite(path, mutant.mutated, stamp)
    try:
        yield
    finally:
        _rewrite(path, original, stamp)


def _rewrite(path: Path, content: bytes, previous: float) -> int:
    """Python trusts bytecode whose source has the same size and second, so no second is used twice."""
    stamp = max(int(time.time()), int(previous)) + 1
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    os.utime(path, (stamp, stamp))
    for bytecode in path.with_name("__pycache__").glob(f"{glob.escape(path.stem)}.*.pyc"):
        bytecode.unlink(missing_ok=True)
    return stamp
