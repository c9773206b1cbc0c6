"""Idle CPU time, and a dialog's delay: `python -m tests.stories.supervision.measure`."""

import os
import tempfile
import time
from pathlib import Path

import psutil

from forge_tui.tmux.client import Client
from tests.support.swarm import MERGE, Swarm, stage
from tests.support.waiting import wait_for

ROLES = [f"role{number}" for number in range(6)]
SECONDS = 60


def measure(swarm):
    swarm.configure("".join(stage("role", name) for name in ROLES) + MERGE).start()
    for name in ROLES:
        swarm.role(name).until("idle")
    time.sleep(8)
    daemon = psutil.Process(swarm.daemon.pid)

    def sample():
        threads = {thread.id: thread.user_time + thread.system_time for thread in daemon.threads()}
        return sum(daemon.cpu_times()[:2]), threads, swarm.store.execute("PRAGMA data_version").fetchone()

    before = sample()
    time.sleep(SECONDS)
    after = sample()
    shares = [
        round((used - before[1].get(thread, 0)) / SECONDS * 100, 2) for thread, used in after[1].items()
    ]
    print(f"{(after[0] - before[0]) / SECONDS:.2%} of a core; by thread, in percent: {shares}")
    print("the database was", "not written" if after[2] == before[2] else "WRITTEN")


def time_dialogs(swarm):
    swarm.script("all", "echo 'Overwrite it? [y/N]'; read -r answer")
    delays = []
    for name in ROLES:
        with Client(swarm.workspace.server) as client:
            pane, began = client.panes()[name], time.time()
            client.keys(pane.id, "Enter")
        (alert,) = wait_for(lambda name=name: [a for a in swarm.store.open_alerts() if a.role == name])
        delays.append(round(alert.opened - began, 2))
    print(f"seconds from the key that opens a dialog to its alert: {delays}; load {os.getloadavg()[0]:.0f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(HOME=folder, XDG_CONFIG_HOME=folder)
        Path(folder, ".gitconfig").write_text("[user]\nname = Operator\nemail = operator@example.com\n")
        it = Swarm(Path(folder))
        try:
            measure(it)
            time_dialogs(it)
        finally:
            it.close()
