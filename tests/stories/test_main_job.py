"""A task's whole way, with agents that act on their own wake-ups."""

import json
import signal

import psutil
import pytest

from forge_tui.daemon.loop import Daemon
from forge_tui.engine import daemon_lock
from forge_tui.engine.preflight import preflight
from tests.support.swarm import CLEANER, CODER, MERGE, PLAN, WORKER, cli, stage


def test_a_task_passes_each_role_and_the_gate_and_lands(swarm):
    swarm.configure(stage("role", "planner", self_audit=True) + PLAN + CODER + MERGE).script(
        "all", WORKER
    ).start()
    swarm.cli("task", "add", "차 한 잔 [b]", "Make tea")
    gate = swarm.gate("plan")

    status = swarm.json("status")
    assert status["daemon"] == swarm.daemon.pid
    assert [(g["id"], g["kind"], g["task"], g["commit"]) for g in status["gates"]] == [
        (str(gate.id), "plan", "차 한 잔 [b]", swarm.git("rev-parse", status["tasks"][0]["branch"]))
    ]
    assert (status["tasks"][0]["state"], status["tasks"][0]["stage"]) == ("waiting", "plan")
    assert swarm.role("coder").typed == []

    swarm.approve("plan")
    swarm.until("차 한 잔 [b]", "done")
    assert (swarm.root / "b.txt").read_text() == "planner\ncoder\n"
    assert swarm.git("status", "--porcelain") == ""
    assert swarm.git("log", "-2", "--format=%an %b").split("\n\n") == [
        "Operator By coder.",
        "Operator By planner.",
    ]
    kinds = [json.loads(line)["kind"] for line in swarm.cli("log", "--json").splitlines()]
    way = [
        "task_added",
        "taken",
        "self_audit",
        "handoff",
        "gate_opened",
        "gate_approved",
        "taken",
        "self_audit",
        "handoff",
        "merged",
    ]
    assert [kind for kind in kinds if kind in way] == way
    assert swarm.attempt("log", "--verify").code == 0


def test_the_closing_broadcast_reaches_every_role_and_wakes_none(swarm):
    swarm.configure(CODER + CLEANER + MERGE)
    swarm.add("tea")
    swarm.cli("task", "cancel", "tea")
    swarm.start()
    for role in map(swarm.role, ("coder", "cleaner")):
        role.until("idle")
        assert role.helper("next").out == "NO_TASK\n"
        swarm.settle()
        (notice,) = role.files("inbox/completed")
        assert notice.name.startswith("00_")
        assert "tea is cancelled" in notice.read_text()
        assert role.typed == []


def test_a_signal_ends_the_daemon_and_the_next_one_adopts_the_roles(swarm):
    swarm.configure(CODER + PLAN + MERGE).start()
    coder = swarm.role("coder")
    swarm.add("tea")
    coder.work({"tea.txt": "hot"})
    gate, pid = swarm.gate("plan"), coder.seat.pid
    assert swarm.attempt("run").code == 1

    assert swarm.end_daemon() == 0
    assert swarm.json("status")["daemon"] is None
    swarm.start().end_daemon(signal.SIGKILL)
    swarm.start()

    assert (swarm.gate("plan"), coder.until("idle").pid) == (gate, pid)
    swarm.cli("stop")
    assert swarm.daemon.wait(30) == 0
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie"
    assert not swarm.workspace.server.is_running()
    swarm.approve("plan")
    swarm.start().until("tea", "done")


@pytest.mark.parametrize("mode", [daemon_lock.Mode.COCKPIT, daemon_lock.Mode.BACKGROUND])
def test_a_stop_holds_against_a_daemon_that_was_about_to_start(swarm, mode):
    workspace = swarm.configure().workspace
    daemon = Daemon(workspace, preflight(workspace), mode)
    swarm.cli("stop")
    daemon.run(started=daemon.end)
    assert swarm.store.values.stopped.get()
    assert swarm.events("daemon_started") == []


@pytest.mark.slow
@pytest.mark.timeout(400)
def test_the_headless_demo_lands_after_a_weakened_test_and_a_surviving_mutant():
    done = cli("demo", "--headless", "--json")
    events = [json.loads(line) for line in done.out.splitlines()]
    assert done.code == 0, done.err
    assert "scripted" in done.err and "14 of 14 killed" in done.err and "cd your-project" in done.err
    (failed,) = [event["text"] for event in events if event["kind"] == "check_failed"]
    assert failed.startswith("mutation:") and "2 survived" in failed
    way = [event for event in events if event["kind"] in ("handoff", "task_done")]
    roles = ["specifier", "coder", "coder", "refactorer", "architect", "architect", "(daemon)"]
    # Either seat may take either attempt.
    assert [it["actor"].removesuffix("-2") for it in way if it["task"] == "coupons"] == roles
    assert {it["task"] for it in way if it["kind"] == "task_done"} == {"coupons", "shipping", "receipts"}
