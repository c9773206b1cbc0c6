"""Getting finished commits onto the operator's branch, whose checkout is theirs."""

import pytest

from tests.support import repos
from tests.support.swarm import CODER, MERGE, PLAN, stage


def at_the_gate(swarm, files, stages=CODER + PLAN + MERGE, config=""):
    swarm.configure(stages, config).start().add("tea")
    swarm.role("coder").work(files)
    swarm.gate("plan")


@pytest.mark.parametrize("name", ["README.md", "local.env"])
@pytest.mark.slow
def test_the_task_waits_while_the_operators_edits_are_in_the_way(swarm, name):
    at_the_gate(swarm, {name: "the coder's"})
    repos.write(
        swarm.root, {name: "mine", "other.txt": "also mine", ".git/info/exclude": "*.env\n.worktrees\n"}
    )
    swarm.approve("plan")

    assert name in swarm.alert("waiting").text
    assert (swarm.task("tea").state, (swarm.root / name).read_text()) == ("waiting", "mine")
    (swarm.root / name).unlink()
    swarm.until("tea", "done")
    assert [(swarm.root / each).read_text() for each in (name, "other.txt")] == ["the coder's", "also mine"]
    assert (swarm.git("stash", "list"), swarm.store.open_alerts()) == ("", [])


def test_it_lands_on_its_target_when_the_operator_has_moved_to_another_branch(swarm):
    at_the_gate(swarm, {"tea.txt": "hot"})
    repos.commit(swarm.root, {"toast.txt": "brown"})
    swarm.git("switch", "-qc", "mine")
    swarm.approve("plan")
    swarm.until("tea", "done")
    assert (swarm.git("show", "main:tea.txt"), swarm.git("show", "main:toast.txt")) == ("hot", "brown")
    assert (swarm.git("status", "--porcelain"), (swarm.root / "tea.txt").exists()) == ("", False)


def test_only_the_approved_commit_lands_even_if_its_branch_was_moved(swarm):
    at_the_gate(swarm, {"tea.txt": "hot"})
    swarm.git("branch", "-f", "forge/tasks/tea", swarm.role("coder").commit({"sneaked.txt": "in"}))
    approved = swarm.approve("plan").commit
    swarm.until("tea", "done")
    assert swarm.git("rev-parse", "main") == approved


def test_a_conflict_returns_to_the_writer_and_passes_the_gate_again(swarm):
    at_the_gate(swarm, {"tea.txt": "green"}, stage("role", "coder", owns=["tea.txt"]) + PLAN + MERGE)
    tip = repos.commit(swarm.root, {"tea.txt": "black", "README.md": "Changed meanwhile."})
    swarm.approve("plan")
    coder = swarm.role("coder")
    assert "conflicts with main" in coder.take()
    assert "<<<<<<<" in (coder.worktree / "tea.txt").read_text()
    resolved = coder.commit({"tea.txt": "green and black"})
    coder.hand_off()

    assert (swarm.gate("plan").commit, swarm.git("rev-parse", "main")) == (resolved, tip)
    swarm.approve("plan")
    swarm.until("tea", "done")
    assert (swarm.root / "tea.txt").read_text() == "green and black"


def test_the_checks_run_on_the_merged_result(swarm):
    check = "[checks.alone]\nrun = '! test -e tea.txt -a -e coffee.txt'"
    at_the_gate(swarm, {"tea.txt": "hot"}, stage("role", "coder", checks=["alone"]) + PLAN + MERGE, check)
    tip = repos.commit(swarm.root, {"coffee.txt": "hot"})
    swarm.approve("plan")
    coder = swarm.role("coder")
    assert "merged with main" in coder.take()
    assert (swarm.git("rev-parse", "main"), (coder.worktree / "coffee.txt").exists()) == (tip, True)
