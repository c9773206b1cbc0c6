"""Builds bubblewrap's command line, and tests whether bubblewrap works on this machine."""

import functools
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from forge_tui import process
from forge_tui.text import one_line, tail

# The parent is tmux for a role, and for anything else the very thread that waits for it.
_APART = ("--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--die-with-parent")
_KERNEL = ("--proc", "/proc", "--dev", "/dev")
# Ubuntu 25.10 has uutils' env, which cannot reset a signal, and keeps GNU's under this name.
_ENV = shutil.which("/usr/bin/gnuenv") or "/usr/bin/env"
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


def prefix(
    mounts: Sequence[str], cwd: Path, *, terminal: bool = False, starter: Sequence[str] = ()
) -> tuple[str, ...]:
    """What goes before a command to run it with only these mounts. `starter` starts bubblewrap itself."""
    program = shutil.which(process.SANDBOX) or process.SANDBOX
    # Root needs this one to nest a sandbox, as codex does. It lifts no mount.
    nesting = ("--cap-add", "CAP_SETFCAP") if os.getuid() == 0 else ()
    words = (*starter, program, *_APART, *nesting, *_KERNEL, *mounts, "--chdir", str(cwd), "--")
    if not terminal:
        return words
    # Ctrl+C goes to bubblewrap too, and would end it. A new session would cost the agent SIGWINCH.
    return (_ENV, "--ignore-signal=INT,QUIT", *words, _ENV, "--default-signal=INT,QUIT", "--")


def obstacle() -> str | None:
    """Why nothing can be confined on this machine, or None."""
    if sys.platform != "linux":
        return "there is no sandbox for this system; bubblewrap needs Linux"
    program = shutil.which(process.SANDBOX)
    return _probe(program) if program else "bubblewrap is not installed"


def inner_obstacle(*, confined: bool) -> str | None:
    """Why an agent CLI's own bubblewrap would fail, inside our sandbox or without it, or None."""
    program = shutil.which(process.SANDBOX) if sys.platform == "linux" else None
    if confined and program:
        return _probe_nested(program)
    # The CLI may bring its own copy, which only a restriction of the whole machine is known to stop.
    if _is_restricted() and (program is None or _probe(program)):
        return f"bubblewrap may not make namespaces{_remedy(program or '/usr/bin/bwrap')}"
    return None


@functools.cache
def _probe(program: str) -> str | None:
    """Containers and some distributions install it, and then refuse it the namespaces."""
    if not (said := _failure(_ENV, terminal=True)):
        return None
    if not _failure(_ENV):
        return f"{_ENV} cannot reset signals ({said}). Install GNU coreutils 8.31 or newer"
    return f"{program} does not work here ({said}){_remedy(program)}"


@functools.cache
def _probe_nested(program: str) -> str | None:
    inner = (program, "--unshare-user", "--unshare-net", "--ro-bind", "/", "/", "--", _ENV)
    said = _failure(
        *inner, shown=("--ro-bind", program, program) * (not program.startswith(("/usr/", "/bin/")))
    )
    return f"bubblewrap does not work inside the sandbox ({said}){_remedy(program)}" if said else None


def _failure(*command: str, terminal: bool = False, shown: Sequence[str] = ()) -> str:
    """Run a command in the smallest sandbox. Returns why it failed, or nothing."""
    mounts = ("--ro-bind", "/usr", "/usr", *_loaders(), "--tmpfs", "/tmp", *shown)
    argv = (*prefix(mounts, Path("/"), terminal=terminal), *command)
    outcome = process.run(process.Command(argv, Path("/"), {"PATH": os.defpath}), 60)
    return (one_line(tail(outcome.output, 1), 160) or f"exit {outcome.code}") if outcome.code else ""


def _is_restricted() -> bool:
    try:
        return _APPARMOR_SWITCH.read_text().strip() == "1"
    except OSError:
        return False


def _remedy(program: str) -> str:
    if not _is_restricted():
        return ""
    profile = f"abi <abi/4.0>, profile bwrap {os.path.realpath(program)} flags=(unconfined) {{ userns, }}"
    return (
        f". AppArmor restricts user namespaces. To allow them, write `{profile}` to /etc/apparmor.d/bwrap, "
        "disable the profile bwrap-userns-restrict if you have it, and run `sudo systemctl reload apparmor`"
    )


def _loaders() -> list[str]:
    return [word for top in ("/lib", "/lib64", "/bin", "/nix") for word in ("--ro-bind-try", top, top)]
