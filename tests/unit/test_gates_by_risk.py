"""A gate's `when`, and forge.toml's `[review]`, on real commits and with no daemon."""

import pytest

from forge_tui.actions import merge, verify
from forge_tui.commands import by_hand, gates, tasks
from forge_tui.engine.check_runs import CheckRunner
from forge_tui.engine.settings import load_settings
from forge_tui.pipeline.task import Phase
from tests.support import repos
from tests.support.swarm import CODER, MERGE, PLAN

REVIEW = '[review]\npaths = ["auth/**"]\nlines = 4\n'
OLD = {"auth/login.txt": "in\n", "long.txt": "line\n" * 5}


def run(swarm):
    """Do the daemon's work until the task ends or needs a person."""
    runner = CheckRunner(swarm.workspace, load_settings(swarm.root).config)
    while (task := swarm.task("tea")).phase in (Phase.CHECKING, Phase.ACTING):
        lands = swarm.store.pack(task).stages[task.stage].name == "merge"
        (merge.land if lands else verify.verify)(runner, task)
    return swarm.store.pending_gates()


def work(swarm, files):
    tasks.add(swarm.workspace, "tea", "Make tea")
    repos.commit(by_hand.checkout(swarm.workspace, "tea"), files, "Work")
    by_hand.hand_back(swarm.workspace, "tea")
    return run(swarm)


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"authors.txt": "a\nb\nc\nd\n"}, None),
        ({"tea.txt": "a\nb\nc\nd\ne\n"}, "It changes 5 lines, and you review anything over 4."),
        ({"auth/login.txt": None, "login.txt": "in\n"}, "It touches auth/login.txt."),
        ({"long.txt": None}, "It changes 5 lines"),
        ({"logo.png": "\0\1\2"}, "lines cannot be counted: logo.png."),
        ({"forge.toml": None}, "It touches forge.toml."),
    ],
)
def test_review_asks_before_risky_work_lands(swarm, files, why):
    swarm.configure(CODER + MERGE, REVIEW, files=OLD)
    opened = work(swarm, files)
    assert [why in gate.text for gate in opened] == ([True] if why else [])
    assert swarm.task("tea").live == bool(why)


def test_review_joins_the_packs_own_gate(swarm):
    swarm.configure(CODER + PLAN + MERGE, REVIEW)
    [gate] = work(swarm, {"auth/new.txt": "x"})
    why = 'It touches auth/new.txt. You are asked because [review] in forge.toml has paths = ["auth/**"].'
    assert (gate.kind, gate.flags) == ("plan", (why,))
    gates.approve(swarm.workspace, gate.id)
    assert run(swarm) == []
    assert (swarm.root / "auth/new.txt").exists()


@pytest.mark.parametrize(("path", "opens"), [("auth/new.txt", True), ("tea.txt", False)])
def test_a_gate_with_conditions_opens_only_for_work_that_meets_one(swarm, path, opens):
    swarm.configure(CODER + PLAN + 'when = { paths = ["auth/**"], findings = true }\n' + MERGE)
    assert [gate.flags for gate in work(swarm, {path: "x"})] == [(f"It touches {path}.",)] * opens
    assert len(swarm.events("gate_skipped")) == (not opens) == (swarm.root / path).exists()


@pytest.mark.parametrize(
    ("gate", "when", "words"),
    [
        ("plan", "{}", "has no condition"),
        ("plan", "{ line = 4 }", 'Did you mean "lines"?'),
        ("plan", '{ paths = ["{a,b}/**"] }', "has alternatives"),
        ("post", "{ lines = 4 }", "is a form that you always answer"),
    ],
)
def test_a_wrong_condition_is_refused(swarm, gate, when, words):
    swarm.configure()
    repos.write(swarm.root, {"pack/pack.toml": f'{CODER}[[stages]]\ngate = "{gate}"\nwhen = {when}\n'})
    assert words in swarm.attempt("pack", "validate", "pack").err


def test_the_pack_commands_keep_the_new_keys(swarm):
    swarm.configure(CODER + PLAN + MERGE)
    swarm.cli("pack", "set", "pack", "plan.when", '{ paths = ["auth/**"], lines = 400 }')
    swarm.cli("pack", "set", "pack", "coder.keeps_behaviour", "true")
    swarm.cli("pack", "add", "pack", "gate", "first", "--at", "1")
    _, coder, plan, _ = load_settings(swarm.root).pack.stages
    assert (coder.keeps_behaviour, coder.checks) == (True, ("integrity",))
    assert (plan.when.paths, plan.when.lines) == (("auth/**",), 400)


def test_conditions_may_be_a_table_of_their_own_and_move_with_their_gate(swarm):
    swarm.configure(CODER + PLAN + "[stages.when]\nlines = 9\n\n" + MERGE)
    swarm.cli("pack", "add", "pack", "gate", "last", "--at", "3")
    swarm.cli("pack", "set", "pack", "plan.protects", "a")
    swarm.cli("pack", "move", "pack", "plan", "3")
    stages = load_settings(swarm.root).pack.stages
    assert [(it.name, it.when and it.when.lines) for it in stages[1:3]] == [("last", None), ("plan", 9)]
    swarm.cli("pack", "set", "pack", "plan.when", "{ lines = 7 }")
    assert load_settings(swarm.root).pack.stages[2].when.lines == 7


def test_review_always_holds_even_a_change_of_no_line(swarm):
    swarm.configure(CODER + MERGE, "[review]\nalways = true\n")
    before = swarm.git("rev-parse", "main")
    (gate,) = work(swarm, {"empty.txt": ""})
    assert gate.text.startswith("You approve every task") and swarm.git("rev-parse", "main") == before
    gates.approve(swarm.workspace, gate.id)
    assert run(swarm) == [] and "empty.txt" in swarm.git("ls-tree", "main")


def test_a_gate_names_the_rules_of_review_that_opened_it(swarm):
    swarm.configure(CODER + MERGE, REVIEW.replace('["auth', '["db/**", "auth'), files=OLD)
    (gate,) = work(swarm, {"auth/new.txt": "line\n" * 5})
    assert 'because [review] in forge.toml has paths = ["auth/**"] and lines = 4.' in gate.text
