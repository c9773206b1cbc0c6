"""The main area follows the selection, a failure is one key away, and an ended task gets its card."""

from dataclasses import replace

import pytest

from forge_tui.checks.conclusion import ending
from forge_tui.cockpit.home.check_log import evidence
from forge_tui.cockpit.home.preview import task as task_preview
from forge_tui.cockpit.home.task_words import mark_of
from forge_tui.cockpit.viewers.entries import verdicts
from forge_tui.cockpit.viewers.sheet import Tone
from forge_tui.commands import checks, gates, log, since_you_left, tasks
from forge_tui.commands.check_history import fold_skipped, result_of
from forge_tui.commands.closing_card import closing_cards
from forge_tui.commands.overview import view_of_task
from forge_tui.engine import transitions
from forge_tui.engine.fence import ledger_of
from forge_tui.pipeline import facts, hearing
from forge_tui.pipeline.alert import Alert
from forge_tui.pipeline.alert_kinds import NETWORK
from forge_tui.pipeline.flag import Flag, FlagKind
from forge_tui.pipeline.result import Finding, Result, Status
from forge_tui.pipeline.seat import RoleState
from forge_tui.pipeline.task import Phase
from tests.cockpit.support import press, settle, text_of, toasts, until
from tests.support import repos
from tests.support.goals import part, planned

MUTANT = Finding("tea.py", 1, "operator", "survived", "@@ -1 +1 @@\n-cups = 1 + 1\n+cups = 1 - 1")


def front(pilot):
    return type(pilot.app.screen).__name__


def with_work(scene, task, files):
    """Gives a task a commit of its own."""
    repos.git(scene.root, "checkout", "-q", "--detach", scene.head)
    commit = repos.commit(scene.root, files)
    repos.git(scene.root, "checkout", "-q", "main")
    return scene.store.tasks.put(replace(task, commit=commit))


def land(scene, name):
    finish(scene, scene.add(name, at=4))


def finish(scene, task):
    task = with_work(scene, task, {f"{task.slug}.py": "one = 1\ntwo = 2\n"})
    landed = facts.LANDED.entry(facts.Change(task.base, task.commit))
    scene.end(replace(task, facts=landed), Phase.DONE, "landed")


async def look(pilot):
    pilot.app.home.look()
    await settle(pilot)


async def test_a_task_shows_its_stage_failure_and_diff_and_is_loaded_once(scene, monkeypatch):
    with_work(scene, scene.fail_checks("tea", findings=(MUTANT,)), {"tea.py": "kettle = True\n"})
    loads, diff = [], task_preview.task_diff
    monkeypatch.setattr(task_preview, "task_diff", lambda *given: loads.append(1) or diff(*given))
    async with scene.cockpit((140, 44)) as pilot:
        home, before = pilot.app.home, text_of(pilot.app)
        sizes = [tile.view.size for tile in home.panes.tiles.values()]
        assert (loads, "Checks ✗1" in before) == ([], True)
        await press(pilot, "tab", "tab")
        shown = text_of(pilot.app)
        for words in ("✓ planner", "┃ ✗ coder ┃", "✗ tests failed: 2 of 41", "cups = 1 - 1", "kettle = True"):
            assert words in shown
        await pilot.click("Preview", offset=(5, 8))
        assert (home.panes.display, pilot.app.focused) == (False, home.tasks)
        await look(pilot)
        await press(pilot, "escape")
        assert text_of(pilot.app) == before
        assert [tile.view.size for tile in home.panes.tiles.values()] == sizes
        await press(pilot, "b")
        assert ("kettle = True" in text_of(pilot.app), loads) == (True, [1])
        await press(pilot, "escape", "exclamation_mark")
        assert (front(pilot), "cups = 1 - 1" in text_of(pilot.app)) == ("CheckLog", True)


async def test_panes_keep_their_size_when_another_role_is_selected_from_a_preview(scene, monkeypatch):
    scene.add("tea")
    async with scene.cockpit() as pilot:
        panes, asked = pilot.app.home.panes, set()
        sizes = {(name, tuple(tile.view.size)) for name, tile in panes.tiles.items()}
        await press(pilot, "b")
        monkeypatch.setattr(panes.hub, "update", lambda feed, wish: asked.add((feed.role, wish.size)))
        await press(pilot, "2")
        assert asked == sizes


async def test_a_diff_that_holds_a_secret_is_not_previewed(scene):
    failed = scene.fail_checks("tea", flags=(Flag(FlagKind.SECRET, "a key"),))
    with_work(scene, failed, {"tea.py": "hunter2 = 1\n"})
    async with scene.cockpit() as pilot:
        await press(pilot, "b")
        assert "holds a secret" in text_of(pilot.app)
        assert "hunter2" not in text_of(pilot.app)


@pytest.mark.slow
async def test_a_gate_is_previewed_but_not_answered_and_alerts_come_first(scene):
    first = with_work(scene, scene.add("tea", at=1), {"plans/tea.md": "Boil the [b]water.\n"})
    scene.store.gates.change(scene.store.pending_gates()[0].id, commit=first.commit)
    for number in range(6):
        scene.add(f"task {number}", at=1)
    async with scene.cockpit((80, 24)) as pilot:
        await press(pilot, "tab", "y")
        assert "Boil the [b]water." in text_of(pilot.app)
        assert (pilot.app.focused, len(scene.store.pending_gates())) == (pilot.app.home.needs, 7)
        await press(pilot, "G", "escape")
        scene.store.alert(Alert("stuck", "coder", "coder has not moved", role="coder"))
        await look(pilot)
        assert "coder has not moved" in text_of(pilot.app)
        await press(pilot, "tab")
        assert pilot.app.home.panes.display
        assert pilot.app.home.panes.tile.role.seat.name == "coder"
        scene.store.alert(Alert("waiting", "1", "tea cannot land", task="tea", detail="The disk is full."))
        await look(pilot)
        await press(pilot, "j")
        assert "The disk is full." in text_of(pilot.app)
        assert "◆ plan → ○ coder" in text_of(pilot.app)


@pytest.mark.slow
async def test_a_card_appears_without_taking_the_keyboard_and_offers_diff_and_undo(scene):
    scene.seat("planner", RoleState.IDLE)
    async with scene.cockpit((140, 40)) as pilot:
        await press(pilot, "v", "enter")
        pane, size = pilot.app.focused, pilot.app.focused.size
        land(scene, "tea")
        await look(pilot)
        await until(pilot, "tea · landed on main")
        assert (pilot.app.focused, pane.typing, pane.size) == (pane, True, size)
        assert "+2 -0 in 1 file" in text_of(pilot.app)
        await press(pilot, "ctrl+right_square_bracket", "d")
        assert (front(pilot), "two = 2" in text_of(pilot.app)) == ("TaskScreen", True)
        await press(pilot, "escape", "U")
        assert "Revert tea?" in text_of(pilot.app)
        land(scene, "jam")
        await look(pilot)
        assert front(pilot) == "Confirm"
        await press(pilot, "escape")
        assert "2 tasks ended" in text_of(pilot.app)
        await press(pilot, "escape")
        assert "Mutants" not in text_of(pilot.app)
        await press(pilot, "z")
        land(scene, "toast")
        await look(pilot)
        assert "toast: landed on main. Leave the zoom to see its card." in toasts(pilot.app)
        await press(pilot, "escape")
        assert "toast · landed on main" in text_of(pilot.app)


async def test_since_you_left_has_a_card_and_a_lit_task_keeps_the_keys(scene):
    land(scene, "before")
    since_you_left.mark_seen(scene.store)
    land(scene, "tea")
    land(scene, "jam")
    async with scene.cockpit() as pilot:
        await until(pilot, "Since you left: 2 tasks ended")
        assert "+4 -0 in 2 files" in text_of(pilot.app)
        pilot.app.home.show_task(scene.task("before").id)
        await settle(pilot)
        assert "Please make before." in text_of(pilot.app)
        land(scene, "toast")
        await look(pilot)
        assert "toast · landed on main" in text_of(pilot.app)
        await press(pilot, "U")
        assert "Revert before?" in text_of(pilot.app)


async def test_checks_list_a_failure_first_keep_a_past_one_and_fold_the_skipped(scene):
    scene.fail_checks("tea")
    jam = scene.add("jam", at=3)
    scene.measure(jam, Status.FAILED, "1 of 3 failed")
    for name in ("crap", "dry", "mutation"):
        scene.measure(jam, Status.SKIPPED, "not configured", name=name)
    scene.measure(jam, Status.PASSED, "3 passed")
    async with scene.cockpit() as pilot:
        await press(pilot, "c")
        rows = [(it.task.name, it.found.result.status, it.past) for it in pilot.app.focused.items if it.found]
        assert rows == [
            ("tea", "failed", False),
            ("jam", "failed", True),
            ("jam", "passed", False),
            ("jam", "skipped", False),
        ]
        assert "crap, dry, mutation" in text_of(pilot.app)


def test_a_goal_and_a_race_each_get_one_card_for_their_tasks(scene):
    gates.approve(scene.workspace, planned(scene.workspace, "menu", part("tea"), part("jam")).id)
    scene.add("toast", race="cat,cat")
    for child in scene.store.tasks.children(scene.task("menu").id):
        finish(scene, replace(child, base=scene.head))
    scene.end(scene.task("menu"), Phase.DONE, "all done")
    tasks.cancel(scene.workspace, "toast")
    goal, race = closing_cards(scene.workspace, [task.id for task in scene.store.tasks.all()])
    assert (goal.rows["Lines"], goal.can_undo, len(goal.parts)) == ("+4 -0 in 2 files", False, 2)
    assert (race.task.name, race.landed, race.rows["Lines"]) == ("toast", False, "none")


def test_a_failure_goes_once_it_is_overridden(scene):
    task = scene.fail_checks("tea")
    assert view_of_task(scene.workspace, task.id).failure_words == "tests failed: 2 of 41 failed"
    checks.override(scene.workspace, "tea", "tests", "known")
    assert view_of_task(scene.workspace, task.id).failure is None


def test_flags_that_send_a_task_back_show_as_its_failure(scene):
    flag = Flag(
        FlagKind.TEST_WEAKENED, "test_tea checks less", "t.py", before=("assert hot",), after=("pass",)
    )
    task = scene.add("tea", at=2)
    result = scene.measure(task, Status.PASSED, "1 flag", name="integrity", flags=(flag,))
    assert view_of_task(scene.workspace, task.id).failure is None
    transitions.apply(scene.workspace, hearing.tell(task, scene.store.pack(task), 2, [flag], "Explain."))
    assert view_of_task(scene.workspace, task.id).failure_words == "integrity flagged: test_tea checks less"
    assert mark_of(view_of_task(scene.workspace, task.id)).glyph == "✗"
    assert verdicts([result]).plain == "⚑ integrity"
    assert [line.tone for line in evidence(result).lines if "assert hot" in line.text] == [Tone.REMOVED]


@pytest.mark.slow
async def test_a_refused_host_is_allowed_from_its_alert(scene):
    scene.store.alert(Alert(NETWORK, "example.com:443", "example.com:443 was refused to coder", role="coder"))
    async with scene.cockpit() as pilot:
        await press(pilot, "tab")
        assert "o allow the host" in text_of(pilot.app)
        await press(pilot, "o")
    assert list(map(str, ledger_of(scene.workspace).answers().allowed)) == ["example.com:443"]
    assert not scene.store.open_alerts()


@pytest.mark.parametrize("after", ["", "a line of the teardown\n"])
def test_evidence_shows_each_mutant_once_and_in_colour(tmp_path, after):
    result = Result("mutation", Status.FAILED, "score 0%", (MUTANT,), log=str(tmp_path / "log"))
    (tmp_path / "log").write_text(f"ran 3 tests\n{ending(result)}{after}")
    lines = evidence(result).lines
    assert [line.tone for line in lines if "cups = 1 - 1" in line.text] == [Tone.ADDED]
    assert "ran 3 tests" in [line.text for line in lines]


def test_the_skipped_checks_of_one_handoff_are_one_event(scene):
    tea, jam, record = scene.add("tea"), scene.add("jam"), scene.store.audit.record
    start = log.length(scene.workspace)
    for kind, task, check in [
        ("check_skipped", tea, "crap"),
        ("check_passed", tea, "tests"),
        ("check_skipped", jam, "crap"),
        ("check_skipped", tea, "dry"),
        ("check_skipped", tea, "mutation"),
    ]:
        record(kind, "(checks)", f"{check}: why", task, check=check)
    record("handoff", "coder", "again", tea)
    record("check_skipped", "(checks)", "dry: why", tea, check="dry")
    events = log.after(scene.workspace, start)
    texts = ["crap, dry, mutation", "tests: why", "crap: why", "again", "dry: why"]
    assert [event.text for event in fold_skipped(events)] == texts
    assert fold_skipped([*fold_skipped(events[:4]), *events[4:]]) == fold_skipped(events)


def test_an_event_leads_to_its_own_run_of_a_check(scene):
    task = scene.add("tea")
    failed = scene.measure(task, Status.FAILED, "no", log="first.log")
    scene.measure(task, Status.PASSED, "yes", log="second.log")
    scene.store.audit.record("check_failed", "(checks)", "no", task, log="first.log")
    assert result_of(scene.workspace, log.before(scene.workspace, None, log.EVERYTHING, 1)[0]) == failed
