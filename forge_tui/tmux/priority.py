"""Making a pane's programs give way to tmux and the cockpit when the cores are busy.

Where Linux shares CPU time out by session (autogroup), a process's own nice counts only inside its session.
Each pane is a session, so that needs a nice too.
"""

import contextlib
import os
import threading
import time
from pathlib import Path

_TRIES = 200
_PAUSE = 0.05


def lower_session(pid: int, nice: int) -> None:
    """Returns at once, and does nothing where sessions have no nice."""
    if nice and Path(f"/proc/{pid}/autogroup").exists():
        threading.Thread(target=_insist, args=(pid, nice), name="pane-priority", daemon=True).start()


def _insist(pid: int, nice: int) -> None:
    """Without root, the whole machine may make only ten such changes a second."""
    with contextlib.suppress(OSError), Path(f"/proc/{pid}/autogroup").open("wb", buffering=0) as group:
        for _ in range(_TRIES):
            # Just after the fork, the pane's process is still in tmux's own session.
            if os.getsid(pid) == pid:
                with contextlib.suppress(BlockingIOError):
                    os.write(group.fileno(), b"%d" % nice)
                    return
            time.sleep(_PAUSE)
