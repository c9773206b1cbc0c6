"""A goal from its plan to its end, moved through the real commands and rules with no daemon."""

from dataclasses import replace

import pytest

from forge_tui.cockpit.home.lanes import lane_names
from forge_tui.cockpit.home.mood import mood_of
from forge_tui.commands import gates, goal_plans
from forge_tui.commands.overview import overview
from forge_tui.engine import transitions
from forge_tui.engine.costs import Figures, combined
from forge_tui.engine.settings import load_settings
from forge_tui.pipeline import plan, plan_text, shared_paths
from forge_tui.pipeline.move import end
from forge_tui.pipeline.task import Phase
from tests.support.goals import DIAMOND, part, planned


@pytest.fixture
def shop(swarm):
    return swarm.configure()


def finish(shop, name, phase=Phase.DONE):
    transitions.apply(shop.workspace, end(shop.task(name), phase, "so it went"))


def started(shop):
    return [it.name for it in shop.store.live_tasks() if it.parent and it.phase is not Phase.HELD]


@pytest.mark.parametrize(
    ("parts", "said"),
    [
        ([], "at least one task"),
        ([part(f"t{n}") for n in range(51)], "at most 50 tasks, not 51"),
        ([part("a", "a")], "cycle: a → a"),
        ([part("a", "c"), part("b", "a"), part("c", "b"), part("d")], "cycle: a → b → c → a"),
        ([part("api"), part("ui", "apy")], '"apy", which is not in the plan. Did you mean "api"?'),
        ([part("api"), part(" API\n")], '2 tasks are named "api"'),
        ([part("\x1b[2J")], "needs a name"),
        ([part("a", text=" ")], "has no text"),
        ([part("a", paths=["../b"])], "leaves the repository"),
        ([part("a", criteria=["x" * 501])], "1 to 500 characters"),
        ([part("a", paths="src")], "tasks[0] needs"),
    ],
)
def test_a_plan_is_refused_with_its_fault(parts, said):
    [problem] = plan.problems({"tasks": parts})
    assert said in problem


@pytest.mark.parametrize(
    ("one", "other", "meet"),
    [
        ("src", "src/a.py", True),
        ("./src/", "src/**", True),
        ("src/*.py", "src/a.py", True),
        ("src/a*", "src/*b", True),
        ("**/*.py", "src", True),
        ("**", "README.md", True),
        ("src/a.py", "src/b.py", False),
        ("src", "src2", False),
        ("src/*.py", "src/*.js", False),
        ("src/*.py", "src/deep/a.py", False),
        ("**/*.py", "docs/a.md", False),
        ("src/**", "docs/**", False),
    ],
)
def test_patterns_overlap_when_one_file_could_match_both(one, other, meet):
    assert shared_paths.overlap([one], [other]) == shared_paths.overlap([other], [one]) == meet


def test_the_graph_puts_each_task_below_those_that_it_comes_after():
    assert plan_text.graph(plan.parse({"tasks": [DIAMOND[3], *DIAMOND[:3]]})).splitlines() == [
        "●   schema  starts at once",
        "├─● api     after schema; takes turns with admin",
        "● │ admin   after schema; takes turns with api",
        "╰─● docs    after api, admin",
    ]


def test_costs_add_up_and_say_when_a_task_left_no_record():
    known = Figures(input=10, output=5, requests=1, dollars=0.5, seconds=2)
    assert combined([known, known]).label == "30 tokens ~$1.00"
    assert combined([known, Figures(seconds=1)]).label == "15+ tokens ~$0.50+"
    assert combined([]).label == "unknown"


def test_tasks_start_as_the_graph_allows_and_overlapping_ones_in_turn(shop):
    gate = planned(shop.workspace, "refunds", *DIAMOND, part("logo"))
    assert [task.name for task in shop.store.tasks.all()] == ["refunds"]
    shop.cli("gate", "approve", gate.id, "-m", "Mind the fee.")
    assert "Mind the fee." in shop.store.queue("coder")[0].body
    assert shop.json("task", "show", "api")["accept"] == ["A second refund is refused"]
    assert "integrity" in shop.store.pack(shop.task("api")).all_checks
    for running in (["schema", "logo"], ["api", "logo"], ["admin", "logo"], ["docs", "logo"], ["logo"]):
        assert started(shop) == running
        finish(shop, running[0])
    [goal] = shop.json("goal", "list")
    assert (goal["state"], goal["reason"], goal["done"], goal["total"]) == ("done", "5 of 5 done", 5, 5)


def test_a_failed_task_holds_only_its_dependants_until_it_is_retried(shop):
    gates.approve(shop.workspace, planned(shop.workspace, "refunds", *DIAMOND).id)
    finish(shop, "schema")
    finish(shop, "api", Phase.FAILED)
    assert started(shop) == ["admin"]
    finish(shop, "admin")
    goal = shop.json("goal", "show", "refunds")
    assert (goal["state"], goal["reason"]) == ("waiting", "2 of 4 done, 1 waiting, 1 failed; api needs you")
    assert [(it["task"], it["holds"]) for it in goal["blockers"]] == [("api", ["docs"])]
    assert "It holds docs." in shop.cli("goal", "show", "refunds")
    shop.cli("task", "cancel", "docs")
    assert shop.task("refunds").state == "failed"
    shop.cli("task", "retry", "refunds")
    assert (shop.task("refunds").state, started(shop), shop.store.open_alerts()) == ("active", ["api"], [])


def test_a_goal_is_paused_resumed_and_cancelled_whole(shop):
    shop.add("api")
    gates.approve(shop.workspace, planned(shop.workspace, "refunds", *DIAMOND).id)
    finish(shop, "schema")
    for verb, paused in (("pause", ["refunds", "refunds/api", "admin", "docs"]), ("resume", [])):
        shop.cli("goal", verb, "refunds")
        assert [task.name for task in shop.store.live_tasks() if task.paused] == paused
    shop.cli("task", "priority", "refunds", "7")
    assert shop.task("docs").priority == 7
    states = [task["state"] for task in shop.json("goal", "cancel", "refunds")["tasks"]]
    assert states == ["done", "cancelled", "cancelled", "cancelled"]
    assert ([task.name for task in shop.store.live_tasks()], shop.events("alert")) == (["api"], [])


def test_the_operator_edits_and_drops_tasks_and_a_bad_edit_changes_nothing(shop):
    gate = planned(shop.workspace, "refunds", *DIAMOND)
    refused = shop.attempt("goal", "edit", "refunds", "schema", "--after", "docs")
    assert (refused.code, "cycle" in refused.err, gates.find(shop.workspace, gate.id)) == (2, True, gate)
    shop.cli("goal", "edit", "refunds", "schema", "Add a table.", "--rename", "table", "--path", "")
    shop.cli("goal", "drop", "refunds", "api")
    assert "Add a table." in shop.cli("gate", "show", gate.id)
    made = shop.json("goal", "approve", "refunds")["tasks"]
    assert [(it["name"], it["after"]) for it in made] == [
        ("table", []),
        ("admin", ["table"]),
        ("docs", ["table", "admin"]),
    ]
    assert (made[0]["text"], made[0]["paths"], made[0]["parent"]) == ("Add a table.", [], "refunds")
    assert "Its tasks exist" in shop.attempt("goal", "drop", "refunds", "docs").err


def test_an_approval_that_is_cut_short_makes_no_task_and_can_be_repeated(shop, monkeypatch):
    gate = planned(shop.workspace, "refunds", *DIAMOND)
    with monkeypatch.context() as patch:
        patch.setattr(goal_plans.transitions, "follow_children", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            gates.approve(shop.workspace, gate.id)
    assert len(shop.store.tasks.all()) == 1
    assert [shop.attempt("gate", "approve", gate.id).code for _ in range(2)] == [0, 1]
    assert len(shop.store.tasks.all()) == 5


def test_a_pack_that_writes_no_code_cannot_do_a_goals_tasks(shop):
    for pack in ("goal", "investigate"):
        assert "writes no code" in shop.attempt("goal", "add", "a", "Do it.", "--pack", pack).err
    assert shop.store.tasks.all() == []


def test_a_task_that_needs_you_waits_and_holds_those_that_share_its_paths(shop):
    gates.approve(shop.workspace, planned(shop.workspace, "refunds", *DIAMOND).id)
    assert mood_of(replace(overview(shop.workspace, None), daemon=True)).words == "working on 1 task"
    finish(shop, "schema")
    shop.cli("task", "pause", "api")
    goal = shop.json("goal", "show", "refunds")
    assert goal["reason"] == "1 of 4 done, 3 waiting"
    assert [(it["task"], it["holds"]) for it in goal["blockers"]] == [("api", ["admin", "docs"])]
    assert "`forge-tui task resume api`" in shop.attempt("wait", "refunds").out
    assert "goal show refunds" in shop.cli("task", "show", "refunds")


def test_the_board_has_lanes_for_planning_first_and_only_while_a_goal_is_planned(shop):
    gate, pack = planned(shop.workspace, "refunds", *DIAMOND), load_settings(shop.root).pack
    work = [*(stage.name for stage in pack.stages), "(ended)"]
    assert lane_names(pack, overview(shop.workspace, pack).tasks) == ["planner", "plan", "split", *work]
    gates.approve(shop.workspace, gate.id)
    assert lane_names(pack, overview(shop.workspace, pack).tasks) == ["split", *work]
