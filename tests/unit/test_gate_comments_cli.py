"""`gate reject --comment`, and what `gate show` says of comments and marks, with no daemon."""

from forge_tui.checks.mutation.mutant import Mutant, Verdict
from forge_tui.checks.mutation.scoring import score
from forge_tui.cli.marked_diff import marked_diff
from forge_tui.cli.registry import Invocation
from forge_tui.commands import by_hand
from forge_tui.commands.overview import objection
from forge_tui.pipeline.line_mark import LineMark, MarkKind
from forge_tui.pipeline.result import Result, Status
from forge_tui.repo.history import FileDiff
from forge_tui.store.rows import Measurement
from tests.support import repos
from tests.support.swarm import CODER, MERGE, PLAN
from tests.unit.test_gates_by_risk import run, work


def test_comments_from_the_command_line_reach_the_role_and_are_followed(swarm):
    swarm.configure(CODER + PLAN + MERGE)
    (gate,) = work(swarm, {"a:b.txt": "one\ntwo\nthree\n"})
    for place, words in (
        ("a:b.txt:4", "ends at line 3"),
        ("a:b.txt:3-1", "not a place"),
        ("c:1", "no text file"),
        ("ab.txt", 'no file "ab.txt". Did you mean "a:b.txt"?'),
    ):
        refused = swarm.attempt("gate", "reject", gate.id, "--comment", place, "No.")
        assert refused.code == 2 and words in refused.err
    swarm.cli(
        "gate", "reject", gate.id, "--comment", "a:b.txt:1-2", "Swap.", "--comment", "a:b.txt:3", "Drop."
    )
    assert "## a:b.txt:1-2\n> one\n> two\n\nSwap." in swarm.store.queue("coder")[0].body

    repos.commit(by_hand.checkout(swarm.workspace, "tea"), {"a:b.txt": "one\ntwo\n"}, "Rework")
    by_hand.hand_back(swarm.workspace, "tea")
    (gate,) = run(swarm)
    assert [it["fate"] for it in swarm.json("gate", "show", gate.id)["earlier_comments"]] == [
        "unchanged",
        "deleted",
    ]
    assert "a:b.txt:3: Drop. (the lines have been deleted)" in swarm.cli("gate", "show", gate.id)


def test_a_whole_file_takes_a_comment_even_if_the_task_did_not_change_it_or_has_dropped_it(swarm):
    swarm.configure(CODER + PLAN + MERGE)
    (gate,) = work(swarm, {"tea.txt": "hot\n", "cup.txt": "big\n"})
    swarm.cli("gate", "reject", gate.id, "--comment", "README.md", "Mention tea.")
    checkout = by_hand.checkout(swarm.workspace, "tea")
    repos.git(checkout, "rm", "cup.txt")
    repos.commit(checkout, {"tea.txt": "cold\n"}, "Rework")
    by_hand.hand_back(swarm.workspace, "tea")
    (gate,) = run(swarm)
    swarm.cli("gate", "reject", gate.id, "--comment", "cup.txt", "Bring it back.")
    assert "## cup.txt" in swarm.store.queue("coder")[-1].body


def test_a_landed_task_keeps_the_marks_that_were_measured_on_its_very_files(swarm, monkeypatch):
    swarm.configure(CODER + MERGE)
    work(swarm, {"tea.txt": "hot\n"})
    task = swarm.task("tea")
    for name, commit in (("mine", task.commit), ("older", task.base)):
        result = Result(name, Status.PASSED, "", marks=(LineMark(MarkKind.MUTANT, "tea.txt", 1, 1, name),))
        swarm.store.measurements.add(Measurement(task.id, "coder", commit, None, result, 0))
    assert not task.live and swarm.cli("task", "show", "tea", "--diff").endswith("+hot\n")
    monkeypatch.setattr(Invocation, "interactive", True)
    assert swarm.cli("task", "show", "tea", "--diff").endswith("with this change.\n▲ mine\n")


def test_the_operator_reads_a_failure_without_the_advice_for_the_role():
    failed = score("mutation", {Mutant("a.py", b"a = 1\n", 4, 5, b"2", "constant"): Verdict.SURVIVED}, 80)
    assert "add or tighten tests" in failed.summary
    assert objection(failed) == "mutation failed: score 0% (min 80%): 0 of 1 mutant detected, 1 survived"


def test_every_mutant_that_a_passing_check_missed_is_marked_under_its_line():
    source = b"a = 1\n" * 8
    mutants = [Mutant("a.py", source, 6 * n + 4, 6 * n + 5, b"2", "constant") for n in range(8)]
    verdicts = dict(zip(mutants, [Verdict.KILLED, Verdict.NO_COVERAGE, *[Verdict.SURVIVED] * 6], strict=True))
    marks = score("mutation", verdicts, 0).marks
    rows = marked_diff([FileDiff("a.py", "A", 3, 0, "@@ -0,0 +1,3 @@\n" + "+a = 1\n" * 3)], marks).split("\n")
    assert rows[2:8] == [
        "+a = 1",
        "○ No test runs line 2.",
        "+a = 1",
        "▲ A mutant survived: no test fails with this change.",
        "▲ -a = 1",
        "▲ +a = 2",
    ]
    assert sum("not shown here" in row for row in rows) == 5
