import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from forge_tui.process import Command
from forge_tui.tmux import sockets
from tests.support.waiting import wait_for

needs_autogroup = pytest.mark.skipif(
    not Path("/proc/self/autogroup").exists(), reason="sessions have no nice"
)
SIX_LATE_SESSIONS = """
import os, sys, threading, time
from forge_tui.tmux.priority import lower_session
gate, opener = os.pipe()
put_off, sleep = threading.Semaphore(0), time.sleep
time.sleep = lambda seconds: (put_off.release(), sleep(seconds))
for _ in range(6):
    if not (pid := os.fork()):
        os.close(opener)
        os.read(gate, 1)
        os.setsid()
        sys.stdin.read()
        os._exit(0)
    lower_session(pid, 7)
for _ in range(30):  # Enough rounds for the kernel to allow a change again.
    put_off.acquire()
print("asked", flush=True)
os.close(opener)
sys.stdin.read()
"""


def session_nice(pid):
    return int(Path(f"/proc/{pid}/autogroup").read_text().split()[-1])


def launch(rig, name, nice):
    command = Command(("sh", "-c", "echo up; read x"), rig.folder, {"PATH": "/bin"})
    pid = rig.server.launch(name, command, rig.folder, nice)
    rig.sees(name, "up")
    return pid


def test_a_pane_is_as_nice_as_it_was_asked_to_be(rig):
    low, usual = launch(rig, "low", 3), launch(rig, "usual", 0)
    assert [psutil.Process(pid).nice() for pid in (low, usual)] == [min(os.nice(0) + 3, 19), os.nice(0)]


@needs_autogroup
def test_a_panes_session_gives_way_and_tmuxs_does_not(rig):
    pid = launch(rig, "low", 3)
    wait_for(lambda: session_nice(pid) == 3)
    assert session_nice(sockets.listener(rig.server.socket)) == 0


@needs_autogroup
def test_six_at_once_are_all_lowered_without_root_and_never_the_session_that_they_leave():
    unprivileged = (
        ["setpriv", "--bounding-set=-sys_admin", "--inh-caps=-sys_admin"] if not os.getuid() else []
    )
    argv = [*unprivileged, sys.executable, "-c", SIX_LATE_SESSIONS]
    with subprocess.Popen(
        argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
    ) as parent:
        assert parent.stdout.readline() == b"asked\n"
        children = psutil.Process(parent.pid).children()
        wait_for(lambda: [session_nice(child.pid) for child in children] == [7] * 6)
        assert session_nice(parent.pid) == 0
