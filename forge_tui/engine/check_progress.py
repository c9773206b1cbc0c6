"""Shows on a task what its running checks report."""

import contextlib
import time
from collections.abc import Callable, Iterator

from forge_tui.pipeline.task import Task
from forge_tui.store.store import Store
from forge_tui.text import one_line


@contextlib.contextmanager
def shown_on(store: Store, task: Task) -> Iterator[Callable[[str, str], None]]:
    """Yield a function that takes a check's name and its news. Two a second are stored, at most."""
    shown = 0.0

    def progress(name: str, text: str) -> None:
        nonlocal shown
        if text == "starting" or time.monotonic() - shown > 0.5:
            shown = time.monotonic()
            store.values.progress(task.id).set(one_line(f"{name}: {text.removeprefix(f'{name} ')}", 120))

    try:
        yield progress
    finally:
        store.values.progress(task.id).set(None)
