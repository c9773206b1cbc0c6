"""File events, as hints that it is time to scan."""

import contextlib
import logging
import sys
import threading
from collections.abc import Callable, Iterable
from pathlib import Path

from forge_tui.daemon import inotify

log = logging.getLogger(__name__)


def _log_failure(error: Exception) -> None:
    log.warning("cannot watch the mailboxes, so they are scanned on a timer only: %s", error)


class Watcher:
    """Both callbacks run on a thread of its own."""

    def __init__(self, hint: Callable[[], None], failed: Callable[[Exception], None] = _log_failure) -> None:
        self._hint, self._failed, self._native = hint, failed, sys.platform == "linux"
        self._watched: dict[Path, tuple[int, object]] = {}
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []

    def follow(self, folders: Iterable[Path]) -> None:
        """Watch exactly these folders, also when one has been deleted and made again."""
        found = {}
        for folder in folders:
            with contextlib.suppress(OSError):
                # An inode's number may be reused at once; that of the marker beside it tells them apart.
                marker = folder.parent / "format"
                found[folder] = (folder.stat().st_ino, marker.exists() and marker.stat().st_mtime_ns)
        if found != self._watched:
            self._stop.set()
            self._watched, self._stop = dict(found), threading.Event()
            self._threads = [old for old in self._threads if old.is_alive()]
            if found:
                thread = threading.Thread(target=self._watch, args=(list(found), self._stop), daemon=True)
                self._threads.append(thread)
                thread.start()

    def close(self) -> None:
        self._stop.set()
        # A thread that is still inside watchfiles can crash the interpreter as it exits.
        for thread in () if self._native else self._threads:
            thread.join(5)

    def _watch(self, folders: list[Path], stop: threading.Event) -> None:
        try:
            for _ in (inotify.watch if self._native else _portable_watch)(folders, stop):
                self._hint()
        except (OSError, RuntimeError) as error:
            self._failed(error)


def _portable_watch(folders: Iterable[Path], stop: threading.Event) -> Iterable[object]:
    from watchfiles import watch

    return watch(*folders, watch_filter=None, debounce=50, step=10, stop_event=stop, recursive=False)
