"""The figures that sum up an ended task."""

from dataclasses import replace

from forge_tui.commands.closing_card import closing_card, closing_cards, total
from forge_tui.pipeline.concern import Concern, Reason
from forge_tui.pipeline.flag import Flag, FlagKind
from forge_tui.pipeline.gate import Gate, GateState
from forge_tui.pipeline.result import Result, Status
from forge_tui.store.rows import Measurement
from tests.support.swarm import MERGE, stage

CHECKED = stage("role", "coder", checks=["tests"]) + MERGE
TESTS = '[checks.tests]\nrun = "true"\n'


def measure(dock, name, *results):
    task = dock.swarm.task(name)
    for result in results:
        dock.swarm.store.measurements.add(Measurement(task.id, "coder", task.commit, task.base, result, 1.0))


def mutation(killed, judged):
    score = 100 * killed / judged
    return Result("mutation", Status.PASSED, "", figure=score, mutants=judged, mutants_detected=killed)


def test_what_nothing_measured_is_unknown_and_a_live_task_has_no_card(dock):
    dock.open().ready("a", {"a.txt": "1\n2\n"})
    assert dock.swarm.json("task", "show", "a")["card"] is None
    dock.land("a")

    card = dock.swarm.json("task", "show", "a")["card"]
    assert (card["landed"], card["lines"]) == (True, {"files": 1, "added": 2, "removed": 0})
    assert [card[key] for key in ("tests", "mutants", "findings", "tokens", "dollars")] == [None] * 5
    shown = " ".join(dock.swarm.cli("task", "show", "a").split())
    assert "Tests not measured Mutants not measured Findings not looked for" in shown
    assert "cost unknown" in shown
    assert "forge-tui task revert a" in shown

    dock.revert("a")
    card = closing_card(dock.swarm.workspace, dock.swarm.task("a").id)
    assert (card.outcome, card.can_undo) == ("landed on main, undone by revert-a", False)
    assert closing_card(dock.swarm.workspace, dock.swarm.task("revert-a").id).rows["Landed"] == "Revert a"


def test_a_task_is_not_called_undone_before_its_revert_has_landed(dock):
    dock.open().ready("a", {"a.txt": "1\n"})
    dock.land("a")
    dock.swarm.cli("task", "revert", "a")
    card = closing_card(dock.swarm.workspace, dock.swarm.task("a").id)
    assert (card.outcome, card.can_undo) == ("landed on main, being undone by revert-a", False)


def test_the_last_results_count_and_several_tasks_add_up(dock):
    dock.open(stages=CHECKED, config=TESTS).lands("a", {"a.txt": "1\n2\n"})
    dock.lands("b", {"a.txt": "1\n", "b.txt": "1\n"})
    dock.ready("c", {"c.txt": "1\n"})
    dock.swarm.cli("task", "cancel", "c")
    passed = Result("tests", Status.PASSED, "", tests_ran=7)
    skipped = Result("mutation", Status.SKIPPED, "")
    measure(dock, "a", replace(passed, status=Status.FAILED), passed, mutation(1, 4), mutation(3, 4), skipped)
    measure(dock, "b", replace(passed, tests_ran=9), mutation(4, 4))
    concern = Concern(Reason.FINDINGS, "", flags=(Flag(FlagKind.TEST_GONE, "gone"),))
    b = dock.swarm.task("b").id
    dock.swarm.store.gates.add(Gate("landing", "", task=b, state=GateState.APPROVED, concerns=(concern,)))

    cards = closing_cards(dock.swarm.workspace, [dock.swarm.task(name).id for name in "abc"])
    assert [(card.landed, card.can_undo) for card in cards] == [(True, True), (True, True), (False, False)]
    assert (cards[0].rows["Tests"], cards[0].rows["Mutants"]) == ("passed, 7 ran", "3 of 4 killed (75%)")
    assert list(total(cards).rows.values())[:4] == [
        "+3 -1 in 2 files",
        "passed, 9 ran",
        "7 of 8 killed (87.5%)",
        "1 accepted by you",
    ]


def test_a_result_of_the_first_release_gives_its_score_without_counts(dock):
    dock.open(stages=CHECKED, config=TESTS).lands("a", {"a.txt": "1\n"})
    measure(dock, "a", Result("mutation", Status.PASSED, "", figure=90.0))
    rows = closing_card(dock.swarm.workspace, dock.swarm.task("a").id).rows
    assert (rows["Tests"], rows["Mutants"]) == ("passed, not counted", "90% killed")
