"""Reads what an agent's process reports about its own state."""

import contextlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from forge_tui.agents.backend import Backend
from forge_tui.agents.records import KEPT_IN
from forge_tui.process import children, own_pid, unwrapped


@dataclass(frozen=True)
class Vitals:
    suspended: bool = False
    status: str = ""
    """From the CLI's status file: busy, waiting or idle. Empty when there is none."""
    born: float | None = None


def read_vitals(backend: Backend, pid: int, env: Mapping[str, str]) -> Vitals:
    import psutil

    try:
        process = psutil.Process(pid)
        # A wrapper script or a launcher may stand between the pane and the CLI.
        agent = unwrapped(process)
        family = [agent, *children(agent)]
        suspended = any(member.status() == psutil.STATUS_STOPPED for member in (process, *family))
        born = process.create_time()
    except (psutil.Error, ValueError):
        return Vitals()
    if backend.records.status_file:
        # A confined CLI has process ids and a status folder of its own.
        root = "" if agent is process else f"/proc/{agent.pid}/root"
        pattern = root + re.sub(r"^~", lambda _: env.get("HOME", "~"), backend.records.status_file)
        env = {**env, KEPT_IN: ""} if root else env
        for member in family:
            known_as = own_pid(member.pid) if root else member.pid
            for path in backend.records.find(pattern, env, Path("/"), pid=str(known_as)):
                with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
                    # A killed CLI leaves its file behind, and process ids come round again.
                    if path.is_file() and path.stat().st_mtime >= born - 2:
                        return Vitals(suspended, str(json.loads(path.read_bytes())["status"]), born)
    return Vitals(suspended, born=born)
