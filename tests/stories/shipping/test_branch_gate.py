"""Choosing a branch, and what becomes of the operator's own."""

from tests.stories.shipping.journey import (
    NAMED,
    bare_remote,
    branches,
    colleague_pushes,
    defaults,
    refusal,
    sets,
    waits_because,
)
from tests.support import repos


def planned(swarm):
    swarm.start().add("tea")
    swarm.role("planner").work({"plans/tea.md": "Boil."})


def test_bad_answers_leave_the_gate_pending_and_a_stale_base_can_be_swapped_for_the_remotes(swarm):
    bare_remote(swarm.configure(NAMED))
    main, theirs = swarm.git("rev-parse", "main"), colleague_pushes(swarm, {"cups.txt": "two"})
    colleague_pushes(swarm, {"x": "1"}, "taken", start="main")
    swarm.git("branch", "mine")
    planned(swarm)

    gate = swarm.gate("branch")
    assert defaults(gate) == {"name": "forge/tasks/tea", "base": "main", "allow_protected": "no"}
    assert "main is 1 commit behind origin/main" in gate.flags[0]
    for answers, said in [
        ({"name": "main"}, "protected"),
        ({"name": "a b"}, "cannot be a branch"),
        ({"name": "--force"}, "cannot be a branch"),
        ({"name": "mine"}, "exists already"),
        ({"name": "mine/tea"}, "cannot keep"),
        ({"name": "taken"}, "origin has a branch"),
        ({"name": "forge/roles/coder/x"}, "manages"),
        ({"base": "nowhere"}, "no branch"),
        ({"allow_protected": "perhaps"}, "not an answer"),
    ]:
        assert said in refusal(swarm, gate, **answers)
    swarm.approve("branch", *sets(name="feature/tea", base="origin/main", allow_protected="False"))

    commit = swarm.role("coder").work({"tea.txt": "hot"})
    assert swarm.git("diff", "--name-only", theirs, commit).split() == ["plans/tea.md", "tea.txt"]
    assert swarm.approve("pr").flags == ()
    swarm.until("tea", "done")
    assert branches(swarm)["feature/tea"] == swarm.git("rev-parse", "feature/tea") == commit
    assert (swarm.git("branch", "--show-current"), swarm.git("rev-parse", "HEAD")) == ("main", main)


def test_with_no_remote_a_local_branch_of_the_operators_naming_is_left(swarm):
    main = swarm.configure(NAMED).git("rev-parse", "main")
    planned(swarm)
    swarm.approve("branch", *sets(name="feature/tea"))
    commit = swarm.role("coder").work({"tea.txt": "hot"})
    swarm.approve("pr")
    assert "left on the local branch feature/tea" in swarm.until("tea", "done").reason
    assert swarm.git("rev-parse", "feature/tea", "HEAD").split() == [commit, main]


def test_the_current_branch_is_only_fast_forwarded_and_never_over_the_operators_edits(swarm):
    planned(swarm.configure(NAMED))
    swarm.approve("branch", *sets(name="main", allow_protected="true"))
    swarm.role("coder").work({"tea.txt": "hot"})
    first = swarm.gate("pr")
    mine = repos.commit(swarm.root, {"cups.txt": "two"})
    repos.write(swarm.root, {"tea.txt": "my draft"})
    swarm.approve("pr")

    second = swarm.gate("pr")
    assert swarm.git("log", "-1", "--format=%P", second.commit).split() == [first.commit, mine]
    swarm.approve("pr")
    waits_because(swarm, "tea", "tea.txt")
    assert (swarm.root / "tea.txt").read_text() == "my draft"
    (swarm.root / "tea.txt").unlink()
    swarm.until("tea", "done")
    assert (swarm.git("rev-parse", "HEAD"), swarm.git("status", "--porcelain")) == (second.commit, "")
