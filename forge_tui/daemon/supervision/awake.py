"""A clock that stands still while the machine sleeps, so that sleep is never taken for a stall."""

import time
from collections.abc import Callable

GAP = 30.0
"""Ticks come several times a second, so a longer silence means that nothing was running."""


class AwakeClock:
    def __init__(self, wall: Callable[[], float] = time.time) -> None:
        self._wall, self._last = wall, wall()
        self.now = 0.0

    def tick(self) -> float:
        """Advance, and return the seconds slept since the last tick, if any."""
        wall = self._wall()
        passed, self._last = wall - self._last, wall
        self.now += passed if 0 <= passed <= GAP else 0
        return passed if passed > GAP else 0.0
