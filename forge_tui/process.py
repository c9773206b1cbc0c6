"""Starts and ends processes. Every one has an argv list and a deadline."""

import contextlib
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from forge_tui.output import Output

if TYPE_CHECKING:
    import psutil

MARK = "FORGE_LAUNCH"
"""The variable that every descendant of one launch inherits, so that none escapes a kill."""

SANDBOX = "bwrap"
"""The program, and so the name of the two processes that stand between us and a confined command."""

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
_Answer = TypeVar("_Answer")
_WITHHELD = (
    {"TMUX", "TMUX_PANE", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}
    | {"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
    | {"GITEA_TOKEN", "FORGEJO_TOKEN"}
)


@dataclass(frozen=True)
class Command:
    argv: tuple[str, ...]
    cwd: Path
    env: Mapping[str, str]


@dataclass(frozen=True)
class Outcome:
    code: int
    output: str
    """Standard output and error together; the last 8 MB of them."""
    timed_out: bool = False
    cancelled: bool = False


def withhold(variable: str) -> None:
    """Keep one more variable, which holds a git host's token, from all that runs the project's code."""
    _WITHHELD.add(variable)


def project_command(argv: Sequence[str], cwd: Path, env: Mapping[str, str]) -> Command:
    """The one door for agents, checks and set-up commands: all that runs the project's code."""
    allowed = {name: value for name, value in env.items() if name not in _WITHHELD}
    return Command(tuple(argv), cwd, {**allowed, MARK: os.urandom(12).hex()})


def run(
    command: Command,
    timeout: float,
    *,
    cancel: threading.Event | None = None,
    started: Callable[[int], None] | None = None,
    log: Path | None = None,
) -> Outcome:
    """Run with stdin closed in a session of its own, which ends with it.

    The start and the end of its output are appended to `log`.
    """
    with log.open("ab", buffering=0) if log else contextlib.nullcontext() as sink:
        try:
            child = subprocess.Popen(
                command.argv,
                cwd=command.cwd,
                env=command.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            return Outcome(127, f"cannot run {command.argv[0]}: {error.strerror}")
        collected = Output(child.stdout, sink)
        try:
            if started:
                started(child.pid)
            finished = _wait(child, collected, time.monotonic() + timeout, cancel)
        finally:
            if child.poll() is None:
                end_tree(child.pid, command.env.get(MARK), grace=0.5)
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
            output = collected.finish()
    cancelled = not finished and cancel is not None and cancel.is_set()
    code = child.returncode if finished else -signal.SIGKILL
    if code == 1 and output.startswith(f"{SANDBOX}: ") and _starts_a_sandbox(command):
        code = 126  # The sandbox could not be built, which says nothing about the command.
    return Outcome(code, output, timed_out=not finished and not cancelled, cancelled=cancelled)


def _starts_a_sandbox(command: Command) -> bool:
    """Only the few words that start the network fence's proxy may come before it."""
    return any(Path(word).name == SANDBOX for word in command.argv[:6])


def _wait(
    child: "subprocess.Popen[bytes]", output: Output, deadline: float, cancel: threading.Event | None
) -> bool:
    while time.monotonic() < deadline and not (cancel and cancel.is_set()):
        # A process that it left behind may keep the pipe open, so the end of the output proves nothing.
        output.read(0.05)
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(0.05 if output.ended else 0)
            return True
    return False


def birth(pid: int) -> float | None:
    """When a live process started, which tells it from a later one with the same id."""
    import psutil

    try:
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else process.create_time()
    except psutil.Error:
        return None


def identity(pid: int) -> str | None:
    """A name for a live process that no later one has. Unlike `birth`, it holds when the clock is set."""
    if (process := _process(pid)) is None or birth(pid) is None:
        return None
    boot = _BOOT_ID.read_text().strip() if _BOOT_ID.exists() else ""
    # psutil hashes the id with the start time as the kernel keeps it, which no step of the clock changes.
    return f"{boot}:{hash(process)}"


def variable(pid: int, name: str) -> str | None:
    """A variable of a process's environment, or None if it has none or does not show it."""
    return _ask(pid, lambda process: process.environ().get(name))


def arguments(pid: int) -> list[str]:
    """The command line of a process. It is empty if the process has gone or does not show it."""
    return _ask(pid, lambda process: process.cmdline()) or []


def folder(pid: int) -> Path | None:
    """The folder that a process works in, under the name that it has now."""
    return Path(found) if (found := _ask(pid, lambda process: process.cwd())) else None


def _ask(pid: int, question: "Callable[[psutil.Process], _Answer]") -> _Answer | None:
    import psutil

    # On macOS, psutil raises SystemError for a process that exits during the call.
    with contextlib.suppress(psutil.Error, OSError, SystemError):
        return question(psutil.Process(pid))
    return None


def end_tree(pid: int | None, mark: str | None, grace: float = 2.0) -> None:
    """End a process, its descendants, its session and all that carry its mark; return once they are gone."""
    import psutil

    doomed: set[psutil.Process] = set()
    for signals, patience in (((signal.SIGTERM, signal.SIGCONT), grace), *[((signal.SIGKILL,), 2.0)] * 5):
        doomed = {process for process in doomed | _family(pid, mark) if _alive(process)}
        if not doomed:
            return
        for process in doomed:
            with contextlib.suppress(psutil.Error):
                # A sandbox that ends takes its command with it at once, so it is spared during the grace.
                spared = signal.SIGTERM in signals and process.name() == SANDBOX
                for number in (signal.SIGCONT,) if spared else signals:
                    process.send_signal(number)
        deadline = time.monotonic() + patience
        while any(map(_alive, doomed)) and time.monotonic() < deadline:
            time.sleep(0.01)


def children(process: "psutil.Process") -> "list[psutil.Process]":
    """Linux lists them. psutil would read every process of the machine to find them."""
    tasks = Path(f"/proc/{process.pid}/task")
    try:
        pids = [int(pid) for task in tasks.iterdir() for pid in (task / "children").read_bytes().split()]
    except OSError:
        return process.children()
    return [child for child in map(_process, pids) if child]


def unwrapped(process: "psutil.Process") -> "psutil.Process":
    """The command that a sandbox runs, or the process itself."""
    while process.name() == SANDBOX and (below := children(process)):
        process = min(below, key=lambda child: (child.create_time(), child.pid))
    return process


def own_pid(pid: int) -> int:
    """The id by which a process knows itself, which differs in a sandbox."""
    with contextlib.suppress(OSError):
        for line in Path(f"/proc/{pid}/status").read_bytes().splitlines():
            if line.startswith(b"NSpid:"):
                return int(line.split()[1:3][-1])
    return pid


def descendant(top: int, known_as: int) -> int | None:
    """Our id of the process below `top` that knows itself by this id."""
    return next((member.pid for member in tree(top)[1:] if own_pid(member.pid) == known_as), None)


def tree(top: int) -> "list[psutil.Process]":
    """A process and all below it, as far as they still exist."""
    import psutil

    found = list(filter(None, [_process(top)]))
    for member in found:
        with contextlib.suppress(psutil.Error):
            found += children(member)
    return found


def _alive(process: "psutil.Process") -> bool:
    return process.is_running() and birth(process.pid) is not None


def _family(pid: int | None, mark: str | None) -> "set[psutil.Process]":
    import psutil

    found = set()
    for process in map(_process, psutil.pids()):
        with contextlib.suppress(psutil.Error, OSError):
            if process and (
                pid in (process.pid, os.getsid(process.pid)) or (mark and variable(process.pid, MARK) == mark)
            ):
                found.add(process)
    for process in list(found):
        with contextlib.suppress(psutil.Error):
            found.update(process.children(recursive=True))
    return {process for process in found if process.pid != os.getpid()}


def _process(pid: int) -> "psutil.Process | None":
    import psutil

    try:
        return psutil.Process(pid)
    except psutil.Error:
        return None
