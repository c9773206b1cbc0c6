"""Checks that the daemon runs, and gates that only the operator answers."""

import signal

import psutil
import pytest

from tests.support import repos
from tests.support.swarm import CODER, MERGE, PLAN, stage
from tests.support.waiting import wait_for

CHECKED = stage("role", "coder", checks=["hot"])
HOT = "[checks.hot]\nrun = 'if grep cold tea.txt; then echo too cold; exit 1; fi'"


def test_a_rejection_reaches_the_role_whole_and_a_new_commit_needs_a_new_approval(swarm):
    swarm.configure(CODER + PLAN + MERGE, top="fresh_context = false").start().add("tea")
    coder = swarm.role("coder")
    first = coder.work({"plan.md": "# Boil"})
    gate, comment = swarm.gate("plan"), "\n".join(f"line {n}: [red]; $HOME" for n in range(2000))
    assert "# Boil" in swarm.cli("gate", "show", gate.id)
    swarm.add("toast")
    coder.take()
    swarm.add("urgent", "--priority", "0")

    swarm.cli("gate", "reject", gate.id, "-m", comment)

    assert "TASK_NAME: toast" in coder.take()
    assert not (coder.worktree / "plan.md").exists()
    swarm.cli("task", "cancel", "toast")
    taken = coder.take()
    assert comment in taken
    assert "Please make tea." in taken
    assert coder.run("git", "rev-parse", "HEAD").out.strip() == first
    second = coder.commit({"plan.md": "# Boil and pour"})
    coder.hand_off()
    assert swarm.gate("plan").commit == second
    assert swarm.attempt("gate", "approve", gate.id).code == 1
    refused = coder.run("forge-tui", "gate", "approve", swarm.gate("plan").id)
    assert (refused.code, "operator's" in refused.err) == (1, True)


def test_a_failure_returns_with_its_log_and_the_third_goes_to_the_operator(swarm):
    swarm.configure(CHECKED + MERGE, HOT).start().add("tea")
    coder = swarm.role("coder")
    coder.work({"tea.txt": "cold", "forge.toml": "[checks.hot]\nrun = 'true'"})
    for _ in range(2):
        taken = coder.take()
        assert "| too cold" in taken
        assert swarm.task("tea").commit in taken
        assert (coder.helper("check").code, coder.helper("check", "hto").code) == (1, 2)
        coder.hand_off()
    gate = swarm.gate("escalation")
    assert "3 times" in gate.text
    assert any("forge.toml" in flag for flag in gate.flags)

    swarm.cli("task", "rerun", "tea", "hot")
    assert swarm.settle().gate("escalation").id != gate.id
    swarm.cli("task", "override", "tea", "hot", "-m", "Iced tea is fine.")

    swarm.until("tea", "done")
    assert [event.text for event in swarm.events("override")] == ["hot: Iced tea is fine."]
    assert len(swarm.events("check_failed")) == 4
    report = swarm.cli("task", "show", "tea")
    assert "Iced tea is fine." in report
    assert f"| coder | hot | failed |  |  | {gate.commit[:10]} |" in report


def test_a_check_sees_only_the_commit(swarm):
    swarm.configure(
        CHECKED + MERGE, "[checks.hot]\nrun = '! test -e secret.log'", files={".gitignore": "*.log"}
    )
    swarm.start().add("tea")
    swarm.role("coder").work({"tea.txt": "hot", "secret.log": "ignored, so not in the commit"})
    swarm.until("tea", "done")


def test_a_failure_that_the_base_has_too_costs_the_role_nothing(swarm):
    swarm.configure(CHECKED + MERGE, HOT, files={"tea.txt": "cold"}).start().add("toast")
    swarm.role("coder").work({"toast.txt": "brown"})
    assert "on the base too" in swarm.gate("escalation").text
    assert swarm.task("toast").failures == 0
    swarm.approve("escalation", "-m", "Known.")
    swarm.until("toast", "done")


@pytest.mark.slow
def test_a_check_that_had_no_room_to_run_is_run_again_and_costs_the_role_nothing(swarm):
    full = swarm.scripts / "full"
    setup = f"setup = \"if test -e {full}; then echo 'No space left on device'; exit 1; fi\""
    coder = swarm.configure(CHECKED + MERGE, HOT, top=setup).start().role("coder")
    full.touch()
    swarm.add("tea")
    coder.work({"tea.txt": "hot"})
    assert "Is the disk full?" in swarm.alert("waiting").text
    full.unlink()
    swarm.until("tea", "done")
    assert len(swarm.events("delivered")) == 1


@pytest.mark.slow
def test_a_command_that_only_claims_a_full_disk_does_not_hold_its_task_for_ever(swarm):
    setup = "setup = \"if test -e tea.txt; then echo 'could not write'; exit 1; fi\""
    coder = swarm.configure(CHECKED + MERGE, HOT, top=f"{setup}\nfresh_context = false").start().role("coder")
    swarm.add("tea")
    coder.work({"tea.txt": "hot"})
    # The daemon settles between its tries, so this waits for the last.
    wait_for(lambda: len(swarm.events("delivered")) == 2, swarm.story)
    assert len(swarm.events("check_error")) == 4
    assert "could not write" in coder.take()


@pytest.mark.unconfined(reason="the check reports its process id, which differs inside the sandbox")
def test_a_long_check_blocks_nothing_and_ends_with_its_daemon_or_its_task(swarm, tmp_path):
    pids = tmp_path / "pids"
    swarm.configure(CHECKED + MERGE, f"[checks.hot]\nrun = 'echo $$ >> {pids}; exec sleep 600'").start().add(
        "tea"
    )
    coder = swarm.role("coder")

    def running(count):
        return wait_for(lambda: pids.exists() and pids.read_text().split()[count - 1 :])[0]

    def gone(pid):
        return not psutil.pid_exists(int(pid)) or psutil.Process(int(pid)).status() == "zombie"

    coder.work({"tea.txt": "hot"})
    first = running(1)
    assert swarm.json("status")["tasks"][0]["state"] == "checking"
    assert coder.helper("note", "coder", "still served").code == 0
    swarm.end_daemon(signal.SIGKILL)
    swarm.start()
    second = running(2)
    assert gone(first)
    swarm.cli("task", "cancel", "tea")
    wait_for(lambda: gone(second) and "forge-scratch" not in swarm.git("worktree", "list"))


@pytest.mark.slow
def test_the_stop_hook_feeds_a_failure_back_in_the_same_turn(swarm):
    swarm.configure(CHECKED + MERGE, HOT).start().add("tea")
    coder = swarm.role("coder")
    coder.work({"tea.txt": "cold"})
    said = coder.helper("hook", "stop", stdin="{}").out
    assert '"decision": "block"' in said
    assert "too cold" in said
    coder.work({"tea.txt": "hot"})
    assert coder.helper("hook", "stop", stdin="{}").out == ""


def test_work_by_hand_meets_the_same_rules_checks_and_gate(swarm):
    swarm.configure(stage("role", "coder", checks=["hot"], owns=["*.txt"]) + PLAN + MERGE, HOT).start().add(
        "tea"
    )
    swarm.role("coder").work({"tea.txt": "warm"})
    old, own = swarm.gate("plan"), swarm.cli("task", "shell", "tea").strip()
    repos.commit(own, {"README.md": "mine"})
    assert "owns only" in swarm.attempt("task", "hand-back", "tea").err
    repos.git(own, "reset", "--hard", "HEAD~1")
    commit = repos.commit(own, {"tea.txt": "hot"})

    swarm.cli("task", "hand-back", "tea")

    assert swarm.attempt("gate", "approve", old.id).code == 1
    assert swarm.gate("plan").commit == swarm.events("check_passed")[-1].commit == commit
