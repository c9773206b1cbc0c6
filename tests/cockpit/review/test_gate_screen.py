import time

import pytest

from forge_tui.cockpit.dialogs import Confirm
from forge_tui.cockpit.review import GateScreen
from forge_tui.commands import gates, tasks
from forge_tui.store import usage
from tests.cockpit.review.scene import WORK, driving, program
from tests.cockpit.support import ScreenHost, press, settle, text_of, toasts, until, write


async def test_enter_and_escape_leave_a_gate_pending_and_y_approves_it(scene):
    gate = scene.gate()
    async with driving(scene.at(gate)) as pilot:
        assert "3 files +26 -1 → main" in text_of(pilot.app) and gate.commit[:7] not in text_of(pilot.app)
        await press(pilot, "enter", "enter", "ctrl+s", "escape")
        assert pilot.app.results == [None]
        assert scene.now(gate).state == "pending"
        await pilot.app.push_screen(GateScreen(scene.workspace, gate.id))
        await settle(pilot)
        await press(pilot, "y")
        assert scene.now(gate).state == "approved"
        assert not isinstance(pilot.app.screen, GateScreen)


async def test_comments_on_files_survive_leaving_hold_up_approval_and_reach_the_role(scene):
    gate = scene.gate()
    async with driving(scene.at(gate)) as pilot:
        await press(pilot, "m")
        await write(pilot, "Name the fee.\nAnd the currency.")
        await press(pilot, "ctrl+s", "escape")
    async with driving(scene.at(gate)) as pilot:
        await press(pilot, "y")
        assert "1 unsent comment" in text_of(pilot.app)
        assert isinstance(pilot.app.screen, Confirm)
        await press(pilot, "n", "r")
        await write(pilot, "Nearly. " * 1000 + "End.")
        await press(pilot, "ctrl+s")
        assert pilot.app.results == [None]
    assert (
        scene.now(gate).comment
        == "Nearly. " * 1000 + "End.\n\n## plans/refunds.md\nName the fee.\nAnd the currency."
    )
    assert scene.now(gate).comment in scene.store.queue("coder")[0].body
    assert not scene.store.execute("SELECT * FROM meta WHERE key LIKE 'draft:%'").fetchall()


async def test_a_gate_that_was_replaced_says_so_and_no_key_touches_its_successor(scene):
    old = scene.gate()
    async with driving(scene.at(old)) as pilot:
        new = scene.work({"shop.py": "unseen = True\n"})
        await until(pilot, "no longer pending")
        await press(pilot, "y", "C", "y")
    assert (scene.now(old).state, scene.now(new).state) == ("void", "pending")


@pytest.mark.slow
async def test_a_confirmed_cancel_spares_a_newer_task_of_the_same_name(scene):
    gate = scene.gate()
    async with driving(scene.at(gate)) as pilot:
        await press(pilot, "C")
        tasks.cancel(scene.workspace, "refunds")
        scene.add()
        await press(pilot, "y")
        assert "nothing was done" in text_of(pilot.app)
    assert scene.task().live


@pytest.mark.slow
async def test_cancelling_the_task_needs_a_yes(scene):
    async with driving(scene.at(scene.gate())) as pilot:
        await press(pilot, "C", "enter", "n")
        assert scene.task().live
        await press(pilot, "C", "y")
    assert scene.task().phase == "cancelled"


@pytest.mark.slow
async def test_a_refused_rejection_keeps_its_text_for_the_next_gate(scene, tmp_path, monkeypatch):
    program(tmp_path, monkeypatch, "ed", 'echo "From the editor" > "$1"')
    monkeypatch.setenv("VISUAL", "ed")
    async with driving(scene.at(scene.gate(), rejecting=True)) as pilot:
        await press(pilot, "ctrl+s")
        assert "Say what should change" in text_of(pilot.app)
        await press(pilot, "ctrl+o")
        new = scene.work({"more.txt": "more"})
        await press(pilot, "ctrl+s")
        assert "no longer pending" in text_of(pilot.app)
        assert pilot.app.screen.text == "From the editor\n"
    async with driving(scene.at(new, rejecting=True)) as pilot:
        await press(pilot, "ctrl+s")
    assert scene.now(new).comment == "From the editor"


@pytest.mark.slow
async def test_a_link_opens_only_after_a_yes_and_only_on_the_web(scene, tmp_path, monkeypatch):
    opened = tmp_path / "opened"
    program(tmp_path, monkeypatch, "xdg-open open", f'echo "$1" >> "{opened}"')
    files = {"plans/a.md": "[here](http://127.0.0.1:9/policy)\n", "plans/b.md": "[here](../shop.py)\n"}
    async with driving(scene.at(scene.gate(files))) as pilot:
        await pilot.click(pilot.app.screen.viewer.page, offset=(4, 0))
        await until(pilot, "http://127.0.0.1:9/policy")
        await press(pilot, "enter", "n", "}", "L")
        assert "Only web links" in toasts(pilot.app)[-1]
        assert not opened.exists()
        await press(pilot, "{", "L", "y")
    assert opened.read_text() == "http://127.0.0.1:9/policy\n"


@pytest.mark.slow
async def test_many_flags_are_counted_and_one_key_away(scene):
    gate = scene.open("plan", "plan awaits approval", flags=tuple(f"[red]flag {n}" for n in range(9)))
    async with driving(scene.at(gate)) as pilot:
        assert "and 7 more flags" in text_of(pilot.app)
        await press(pilot, "w")
        assert "[red]flag 8" in text_of(pilot.app)


async def test_an_unknown_gate_is_an_error_that_escape_leaves(scene):
    async with driving(ScreenHost(lambda: GateScreen(scene.workspace, 99))) as pilot:
        assert 'There is no gate "99"' in text_of(pilot.app)
        await press(pilot, "y", "escape")
        assert pilot.app.results == [None]


def reworked(scene):
    gates.reject(scene.workspace, scene.gate(WORK).id, "The old test is wrong.")
    return scene.work({"tests/test_shop.py": None})


def test_a_gate_opens_on_its_plan_under_its_flags(scene, picture):
    picture(scene.at(reworked(scene)))


@pytest.mark.slow
def test_a_wide_gate_has_the_diff_beside_the_plan(scene, picture):
    picture(scene.at(reworked(scene)), lambda pilot: press(pilot, "j", "tab", "tab", "j", "j"), (200, 50))


@pytest.mark.slow
@pytest.mark.parametrize(
    "keys", ["d j j", "v j", "!", "l slash 1 9 enter n"], ids=["diff", "since", "survivors", "log"]
)
def test_the_rest_of_a_gate_is_one_key_away(scene, picture, keys):
    picture(scene.at(reworked(scene)), lambda pilot: press(pilot, *keys.split()))


async def test_a_reworked_commit_shows_its_own_cost_beside_the_tasks(scene):
    def spend(identity, task, tokens):
        scene.clock.advance(1)
        request = usage.Metered("coder", identity, task, time.time(), "m", tokens, 0, 0, 0, 0, tokens / 1000)
        usage.keep(scene.store, request)
        scene.clock.advance(1)

    first = scene.gate()
    spend("draft", first.task, 3000)
    async with driving(scene.at(first)) as pilot:
        assert "refunds  3.0k tokens ~$3.00" in text_of(pilot.app)
    gates.reject(scene.workspace, first.id, "Again.")
    spend("rework", first.task, 500)
    spend("elsewhere", scene.add("other").id, 9000)
    async with driving(scene.at(scene.work({"shop.py": "mended = True\n"})), (120, 30)) as pilot:
        assert "this commit 500 tokens ~$0.50 · the task 3.5k tokens ~$3.50" in text_of(pilot.app)
