"""Tasks that travel together."""

from tests.support.swarm import CODER, MERGE, PLAN, stage

STAGES = CODER + stage("role", "cleaner", receive="batch") + PLAN + MERGE


def queue_for_cleaner(swarm, work):
    swarm.configure(STAGES, top="fresh_context = false").start()
    commits = {}
    for name, files in work.items():
        swarm.add(name)
        commits[name] = swarm.role("coder").work(files)
        swarm.until(name, "queued", "cleaner")
    return swarm.role("cleaner"), commits


def test_a_batch_moves_as_one_and_what_conflicts_waits_its_turn(swarm):
    cleaner, _ = queue_for_cleaner(swarm, {"a": {"a": "1"}, "b": {"b": "1"}, "clash": {"a": "2"}})
    taken = cleaner.take()
    assert "COUNT: 2" in taken
    assert "Please make b." in taken
    commit = cleaner.commit({"clean": "1"})
    cleaner.hand_off()
    swarm.gate("plan")

    board = {task["name"]: (task["stage"], task["commit"] == commit) for task in swarm.json("task", "list")}
    assert board == {"a": ("plan", True), "b": ("plan", True), "clash": ("cleaner", False)}
    swarm.approve("plan")
    swarm.until("b", "done")
    assert [(swarm.root / name).read_text() for name in ("a", "b", "clean")] == ["1"] * 3
    assert [gate["kind"] for gate in swarm.json("task", "show", "b")["approvals"]] == ["plan"]


def test_cancelling_a_member_voids_the_gate_and_requeues_the_rest_without_its_work(swarm):
    cleaner, commits = queue_for_cleaner(swarm, {"a": {"a": "1"}, "b": {"b": "1"}, "c": {"c": "1"}})
    cleaner.work({"clean": "1"})
    gate = swarm.gate("plan")

    swarm.cli("task", "cancel", "a")

    assert swarm.attempt("gate", "approve", gate.id).code == 1
    assert {name: swarm.task(name).commit for name in commits} == commits
    assert "COUNT: 2" in cleaner.take()
    cleaner.hand_off()
    swarm.approve("plan")
    swarm.until("c", "done")
    assert [(swarm.root / name).exists() for name in "abc"] == [False, True, True]
