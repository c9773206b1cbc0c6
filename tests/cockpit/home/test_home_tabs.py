import pytest

from forge_tui.commands import roles
from forge_tui.engine.workspace import mailbox_of
from forge_tui.pipeline import facts
from forge_tui.pipeline.result import Finding
from forge_tui.pipeline.task import Phase
from tests.cockpit.support import press, text_of, toasts, until, write
from tests.support import repos

slow = pytest.mark.slow


def selected(pilot):
    return pilot.app.focused.selected


async def test_the_board_steers_a_task(scene):
    scene.add("first")
    scene.add("second", after=["first"])
    async with scene.cockpit() as pilot:
        await press(pilot, "b", "j", "o", "space")
        assert (scene.task("second").phase, scene.task("second").paused) == (Phase.QUEUED, True)
        await press(pilot, "C", "y")
        assert scene.task("second").phase is Phase.CANCELLED
        await press(pilot, "u")
        assert scene.task("second").phase is Phase.QUEUED


@slow
async def test_a_landed_task_is_reverted_after_a_question(scene):
    scene.add("tea")
    root, store = scene.workspace.root, scene.workspace.store
    change = facts.Change(repos.git(root, "rev-parse", "HEAD"), repos.commit(root, {"tea.txt": "hot"}))
    store.tasks.change(scene.task("tea").id, phase=Phase.DONE, ended=1.0, facts=facts.LANDED.entry(change))
    async with scene.cockpit() as pilot:
        await press(pilot, "b", "U")
        assert store.tasks.named("revert-tea") is None
        await press(pilot, "y")
    undo = scene.task("revert-tea")
    assert repos.git(root, "diff", "--name-status", undo.base, undo.commit) == "D\ttea.txt"


@slow
async def test_a_task_is_edited_and_a_bad_priority_is_refused(scene):
    scene.add("tea")
    async with scene.cockpit() as pilot:
        await press(pilot, "b", "e")
        await write(pilot, "Hot! ")
        await press(pilot, "ctrl+s", "p", "x", "enter")
        assert 'not "x"' in text_of(pilot.app)
        await press(pilot, "backspace", "7", "enter")
    assert (scene.task("tea").text, scene.task("tea").priority) == ("Hot! Please make tea.", 7)


@slow
async def test_the_board_scrolls_to_every_lane_on_a_small_screen(busy):
    async with busy.cockpit((80, 24)) as pilot:
        await press(pilot, "b", "B")
        seen = []
        for _ in range(5):
            seen.append(selected(pilot).task.name)
            await press(pilot, "right")
        assert seen == ["receipts", "refunds", "coupons", "장바구니 [b]cart", "login"]
        assert "landed on main" in text_of(pilot.app)


@slow
async def test_failed_mail_is_read_and_retried_and_a_note_is_rerouted_and_dropped(scene):
    mailbox = mailbox_of(scene.workspace.seat("coder"))
    repos.write(mailbox.failed.path, {"draft": "to: claener"})
    mailbox.outbox.path.mkdir()
    scene.fail_mail()
    roles.message(scene.workspace, "planner", "Mind the gap")
    async with scene.cockpit() as pilot:
        await press(pilot, "M", "enter")
        assert 'There is no role "claener".' in text_of(pilot.app)
        await press(pilot, "escape", "u")
        assert [path.read_text() for path in mailbox.outbox.path.iterdir()] == ["to: claener"]
        await press(pilot, "e", *"cle", "enter")
        assert [mail.body for mail in scene.store.queue("cleaner")] == ["Mind the gap"]
        await press(pilot, "delete", "y")
        assert scene.store.queue("cleaner") == []


async def test_a_failed_check_shows_its_log_and_is_overridden_only_with_a_reason(scene, tmp_path):
    (tmp_path / "log").write_text("\x1b[31mAssertionError: [b]9 != 10\n")
    scene.fail_checks("tea", log=str(tmp_path / "log"), findings=(Finding("tea.py", 7, "brew", 12),))
    async with scene.cockpit() as pilot:
        await press(pilot, "c", "enter")
        await until(pilot, "AssertionError: [b]9 != 10")
        assert "tea.py:7  brew  (12)" in text_of(pilot.app)
        await press(pilot, "slash", "9", "slash")
        assert pilot.app.focused.value == "9/"
        await press(pilot, "escape", "escape", "o", "enter")
        assert "needs a reason" in text_of(pilot.app)
        await write(pilot, "flaky")
        await press(pilot, "enter")
        await until(pilot, "overridden:")
    assert [each.reason for each in scene.task("tea").overrides] == ["flaky"]


@slow
async def test_a_check_is_run_again(scene):
    scene.fail_checks("tea")
    async with scene.cockpit() as pilot:
        await press(pilot, "c", "u")
        assert toasts(pilot.app) == ["Running tests again."]
        await until(pilot, "◐ running")


@slow
async def test_cost_that_is_not_known_is_never_zero(scene):
    scene.spend("coder", scene.add("tea"), None)
    async with scene.cockpit() as pilot:
        await press(pilot, "dollar_sign")
        assert "412k tokens, cost unknown" in text_of(pilot.app)
        assert "$" not in text_of(pilot.app)


@slow
async def test_a_list_that_cannot_be_read_says_so(scene):
    async with scene.cockpit() as pilot:
        scene.store.execute("ALTER TABLE measurements RENAME TO lost")
        await press(pilot, "c")
        assert "Cannot be read: no such table" in text_of(pilot.app)
