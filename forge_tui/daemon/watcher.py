"""File events, as hints that it is time to scan."""

import contextlib
import logging
import threading
from collections.abc import Callable, Iterable
from pathlib import Path

log = logging.getLogger(__name__)


class Watcher:
    def __init__(self, hint: Callable[[], None]) -> None:
        self._hint = hint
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
            thread = threading.Thread(target=self._watch, args=(list(found), self._stop), daemon=True)
            self._threads = [*(old for old in self._threads if old.is_alive()), thread]
            thread.start()

    def close(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join(5)

    def _watch(self, folders: list[Path], stop: threading.Event) -> None:
        from watchfiles import watch

        try:
            for _ in watch(
                *folders, watch_filter=None, debounce=50, step=50, stop_event=stop, recursive=False
            ):
                self._hint()
        except (OSError, RuntimeError) as error:
            log.warning("cannot watch the mailboxes, so they are scanned on a timer only: %s", error)
