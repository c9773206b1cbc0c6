"""Runs a command on another machine with the system's ssh, over one shared connection for each host."""

import contextlib
import hashlib
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from forge_tui.config.ssh_address import Host
from forge_tui.errors import ForgeError
from forge_tui.locks import Busy, locked
from forge_tui.text import one_line, tail
from forge_tui.tmux import sockets

MOST_BYTES = 32_000_000
"""The most that is taken from another machine for one command."""
FAILED = 255
"""The exit status of ssh itself, as against that of the command."""
_CONNECTING = 20.0
_OPTIONS = (
    *("ControlMaster=auto", "ControlPersist=60", "ConnectTimeout=8"),
    *("ServerAliveInterval=5", "ServerAliveCountMax=2"),
    # What the user's config sets up for a login would get in a command's way.
    *("RemoteCommand=none", "ClearAllForwardings=yes", "PermitLocalCommand=no"),
)
_WOULD_ASK = ("Host key verification failed", "Permission denied (", "Too many authentication failures")
_running: "set[subprocess.Popen[bytes]]" = set()


class Unreachable(ForgeError):
    """There is no connection, so nothing was sent."""


class NeedsLogin(Unreachable):
    """ssh would have to ask about a host key, or for a password or a passphrase."""


class LinkCut(Unreachable):
    """The connection ended or fell silent while a command ran, which may have done its work."""


@dataclass(frozen=True)
class Finished:
    code: int
    output: bytes
    complaint: str
    """The end of its standard error, on one line."""


def run(host: Host, words: Sequence[str], timeout: float, given: bytes = b"") -> Finished:
    """Run a command there with `given` as its input. It never prompts."""
    _connect(host)
    done = _run(host, _argv(host, "-T", "-oBatchMode=yes", command=words), timeout, given)
    if done.code == FAILED:
        raise LinkCut(f"The link to {host} was cut.")
    return done


def terminal_argv(host: Host, words: Sequence[str]) -> list[str]:
    """Return the command line that runs a command there on this terminal, where ssh may prompt."""
    return _argv(host, "-t", command=words)


def log_in(host: Host) -> None:
    """Open the shared connection from a terminal, on which ssh may ask what it needs to know."""
    subprocess.run(_argv(host, "-T", command=["true"]), stdin=subprocess.DEVNULL, check=False)


def stop_waiting() -> None:
    """End every ssh that waits for a reply, so that a silent host does not keep this process from exiting."""
    for child in _running.copy():
        child.kill()


def _connect(host: Host) -> None:
    """Open the shared connection unless it is open. Callers take turns, or each would open its own."""
    try:
        with locked(_socket(host).with_suffix(".lock"), _CONNECTING):
            if _run(host, _argv(host, "-Ocheck"), _CONNECTING).code == 0:
                return
            done = _run(host, _argv(host, "-T", "-oBatchMode=yes", command=["true"]), _CONNECTING)
    except (Busy, LinkCut):
        raise Unreachable(f"{host} cannot be reached: it does not answer.") from None
    if done.code != FAILED:
        return
    if any(sign in done.complaint for sign in _WOULD_ASK):
        login = " ".join(["ssh", *_destination(host), host.name])
        raise NeedsLogin(
            f"{host} cannot be reached without a prompt: {done.complaint} Run `{login}` once to check "
            "its host key, and load your own key with `ssh-add`."
        )
    raise Unreachable(f"{host} cannot be reached: {done.complaint.rstrip('.') or 'ssh gave no reason'}.")


def _socket(host: Host) -> Path:
    """The start of the control path. It is short, and no other user or confined role can reach it."""
    folder = Path(f"/tmp/forge-tui-{os.getuid()}")
    sockets.ensure_private(folder)
    return folder / f"ssh-{hashlib.sha256(str(host).encode()).hexdigest()[:10]}"


def _destination(host: Host) -> list[str]:
    return [*(("-l", host.user) if host.user else ()), *(("-p", str(host.port)) if host.port else ())]


def _argv(host: Host, *flags: str, command: Sequence[str] = ()) -> list[str]:
    # With %C, an alias that is pointed at another machine gets another connection.
    options = (f"-o{option}" for option in (*_OPTIONS, f"ControlPath={_socket(host)}-%C"))
    return ["ssh", *flags, *options, *_destination(host), "--", host.name, *map(_quoted, command)]


def _quoted(word: str) -> str:
    """Quote a word for the login shell, be it sh, fish or csh. Only a leading `~` keeps its meaning."""
    if re.fullmatch(r"~|[A-Za-z0-9_/.-]+", word):
        return word
    if word.startswith("~/"):
        return f"~/{_quoted(word[2:])}"
    return "'" + re.sub(r"['\\!]", r"'\\\g<0>'", word) + "'"


def _run(host: Host, argv: list[str], timeout: float, given: bytes = b"") -> Finished:
    # Files and not pipes, because the process that keeps the connection may hold them open.
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        source.write(given)
        source.seek(0)
        # With no terminal and no askpass, the ssh of a ProxyJump cannot prompt either.
        env = {**os.environ, "SSH_ASKPASS_REQUIRE": "never"}
        try:
            child = subprocess.Popen(
                argv, stdin=source, stdout=out, stderr=err, env=env, start_new_session=True
            )
        except OSError as error:
            raise Unreachable(f"ssh cannot be run: {error.strerror}. Install OpenSSH's client.") from None
        _running.add(child)
        try:
            _wait(host, child, timeout, out, err)
        finally:
            _running.discard(child)
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)
                child.wait()
        if child.returncode < 0:
            raise ForgeError(f"ssh was ended before {host} answered.")
        out.seek(0)
        err.seek(max(0, _size(err) - 2000))
        complaint = one_line(tail(err.read(2000).decode(errors="replace"), 3), 400)
        return Finished(child.returncode, out.read(MOST_BYTES), complaint)


def _wait(host: Host, child: "subprocess.Popen[bytes]", timeout: float, *outputs: IO[bytes]) -> None:
    deadline = time.monotonic() + timeout
    while child.returncode is None:
        if time.monotonic() > deadline:
            raise LinkCut(f"{host} has not answered for {timeout:g} seconds.")
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(0.05)
        if sum(map(_size, outputs)) > MOST_BYTES:
            raise ForgeError(f"{host} sent more than {MOST_BYTES / 1e6:g} MB. Open the project's cockpit.")


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size
