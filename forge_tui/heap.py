"""Tuning the program's own memory: quick to start, and level over a day."""

import contextlib
import gc
import sys
from collections.abc import Iterator

_START_UP_OBJECTS = 150_000
_M_ARENA_MAX = -8


@contextlib.contextmanager
def lazy_collection() -> Iterator[None]:
    """What start-up makes lives for ever, so it is set aside in place of the first collection."""

    def settle(*_: object) -> None:
        gc.callbacks.remove(settle)
        gc.freeze()
        # The older generations keep a short leash, or their garbage would pile up over a day.
        gc.set_threshold(20_000, 2, 2)

    gc.set_threshold(_START_UP_OBJECTS)
    gc.callbacks.append(settle)
    try:
        yield
    finally:
        # The last collection closes the database, which folds its log into it.
        with contextlib.suppress(ValueError):
            gc.callbacks.remove(settle)
        gc.unfreeze()


def share_between_threads() -> None:
    """glibc gives each thread a heap that only grows to its worst moment. Python's take turns anyway."""
    if sys.platform == "linux":
        import ctypes

        with contextlib.suppress(AttributeError):  # musl has no such setting.
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
