"""Locks between processes, which the kernel releases when their holder dies."""

import contextlib
import fcntl
import time
from collections.abc import Iterator
from pathlib import Path

from forge_tui.errors import ForgeError


class Busy(ForgeError):
    """Somebody else holds the lock."""


@contextlib.contextmanager
def locked(path: Path, patience: float = 60) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        deadline = time.monotonic() + patience
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise Busy(
                        f"{path} is held by another process. Try again when it has finished."
                    ) from None
                time.sleep(0.003)
        yield
