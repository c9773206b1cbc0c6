"""Linux's file events, waited for in the kernel.

watchfiles wakes on a timer to collect its events, so it is either quick or cheap at rest. This is both.
"""

import ctypes
import os
import select
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path

_CLOSE_WRITE, _MOVED_TO, _DELETE_SELF, _MOVE_SELF = 0x8, 0x80, 0x400, 0x800
_FINISHED = _CLOSE_WRITE | _MOVED_TO | _DELETE_SELF | _MOVE_SELF
"""Not a file's creation: whoever is woken by that finds it half written."""
_PATIENCE_MS = 1000


def watch(folders: Iterable[Path], stop: threading.Event) -> Iterator[None]:
    """Yield once the watch has begun, and whenever a file has arrived. `stop` takes up to a second."""
    libc = ctypes.CDLL(None, use_errno=True)
    descriptor = _checked(libc.inotify_init1(os.O_CLOEXEC))
    try:
        for folder in folders:
            _checked(libc.inotify_add_watch(descriptor, os.fsencode(folder), _FINISHED))
        events = select.poll()
        events.register(descriptor, select.POLLIN)
        yield
        # The pause folds a burst into one wake-up.
        while not stop.wait(0.005):
            if events.poll(_PATIENCE_MS):
                os.read(descriptor, 1 << 16)
                yield
    finally:
        os.close(descriptor)


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
