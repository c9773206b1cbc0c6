"""A tmux server that is on its way out, and one that hangs."""

import contextlib
import os
import signal

import pytest

from forge_tui.tmux import binary, sockets
from forge_tui.tmux.control import Connection
from tests.support.waiting import wait_for


@contextlib.contextmanager
def lingering(server):
    """The server has dropped its clients and still listens. A killed one does so for an instant."""
    holder, witness = (Connection(server.socket, "no-output,ignore-size") for _ in range(2))
    try:
        os.kill(holder.pid, signal.SIGSTOP)
        os.kill(sockets.listener(server.socket), signal.SIGTERM)
        wait_for(lambda: not witness.alive)
        yield
        assert server.is_running()
    finally:
        holder.close()
        witness.close()


def test_a_server_on_its_way_out_is_not_reported_as_hung(rig, swarm):
    before = rig.configure().start().state("idle")
    with lingering(swarm.workspace.server):
        rig.tick()
        assert (rig.seat().state, rig.alerts()) == ("idle", [])
    wait_for(lambda: not swarm.workspace.server.is_running())
    rig.until(lambda: rig.seat().pid not in (None, before.pid), pace=0.2)
    assert [event.text for event in swarm.events("alert")] == ["coder lost its pane; restarting it"]


def test_a_server_that_keeps_dropping_connections_is_reported(rig, swarm):
    rig.configure().start().state("idle")
    with lingering(swarm.workspace.server), pytest.raises(binary.TmuxError, match="no connection"):
        rig.until(lambda: False, pace=1)
    assert (rig.seat().state, rig.seat().reason) == ("unknown", "tmux does not answer")


def test_a_hung_server_is_reported_at_its_first_missed_deadline_and_its_roles_live_on(
    rig, swarm, monkeypatch
):
    before = rig.configure().start().state("idle")
    pid = sockets.listener(swarm.workspace.server.socket)
    os.kill(pid, signal.SIGSTOP)
    try:
        with monkeypatch.context() as patch, pytest.raises(binary.TmuxError, match="does not answer"):
            patch.setattr(binary, "DEADLINE", 0.2)
            rig.tick()
    finally:
        os.kill(pid, signal.SIGCONT)
    assert (rig.seat().state, rig.seat().reason) == ("unknown", "tmux does not answer")
    assert rig.state("idle").pid == before.pid
