import pytest

from forge_tui.cockpit.home.task_words import mark_of
from forge_tui.commands import tasks
from forge_tui.commands.overview import view_of_task
from forge_tui.engine import assignments
from forge_tui.pipeline.mail import Mail
from forge_tui.pipeline.seat import RoleState
from forge_tui.text import without_hashes
from tests.cockpit.support import press, text_of, toasts
from tests.support.words import internals_in
from tests.unit.agents.test_agent_state import TITLES, captured, expected, look


@pytest.mark.parametrize(
    "text", ["6f950056 plan awaits", "said AUDIT_REQUIRED", "blocked = '(?i)(^ *|· )esc'", "idle = '^>$'"]
)
def test_internals_are_recognised(text):
    assert internals_in(text)


def test_a_preview_drops_hashes_and_nothing_else():
    assert (
        without_hashes(f"Failed on {'1a' * 20}. Not commit 0123abcdef.")
        == "Failed on a commit. Not a commit."
    )
    kept = "call 0123456789, see refs/x/tea-0123abcdef or https://h.test/0123abcdef"
    assert without_hashes(kept) == kept


def test_a_paused_task_does_not_look_like_one_at_a_gate(scene):
    gated, paused = scene.add("tea", at=1), scene.add("cake")
    tasks.pause(scene.workspace, "cake")
    views = [view_of_task(scene.workspace, it.id) for it in (gated, paused)]
    assert [(mark_of(it).glyph, it.why) for it in views] == [
        ("◆", "plan waits for you"),
        ("‖", "paused by the operator"),
    ]


@pytest.mark.slow
async def test_the_home_screen_speaks_to_the_operator(scene):
    scene.add("tea", at=1)
    scene.seat("planner", RoleState.IDLE)
    scene.fail_checks("cake")
    async with scene.cockpit((200, 50)) as pilot:
        assert "waits for you: press a" in text_of(pilot.app)
        assert "agent cat; check: true" in text_of(pilot.app)
        await press(pilot, "exclamation_mark")
        assert text_of(pilot.app).count("2 of 41 failed") == 1
        await press(pilot, "escape", "n")
        assert "▐ ▌ Keeps behaviour" in text_of(pilot.app)
        await pilot.click("TickBox")
        await pilot.pause()
        assert "▐x▌ Keeps behaviour" in text_of(pilot.app)
        await press(pilot, "escape", "1", "v", "enter")
        assert "waits for you: ctrl+], a" in text_of(pilot.app)
        pilot.app.notify("Sent Tea.. Added Why?. See ../x, a..b and so on...")
        await pilot.pause()
        assert toasts(pilot.app)[-1] == "Sent Tea. Added Why? See ../x, a..b and so on..."


@pytest.mark.slow
async def test_no_screen_of_a_busy_project_shows_a_pattern_a_token_or_a_bare_hash(busy):
    dialog = next(name for name in TITLES if name.startswith("claude") and expected(name) == "blocked")
    seen = look("claude", captured(dialog))
    busy.seat("cleaner", RoleState.BLOCKED, reason=seen.reason, rule=seen.rule)
    busy.fail_mail()
    assignments.send(busy.workspace, Mail("coder", "(Checks)", f"Checks failed on {busy.head}."))
    busy.store.audit.record("merged", "(daemon)", f"landed on main as {busy.head[:10]}", commit=busy.head)
    home = ("3", "tab", "tab", "l", "M", "c", "dollar_sign", "b", "B")
    others = ("enter", "right_square_bracket", "c", "escape", "1", "a", "escape", "N")
    found = {}
    async with busy.cockpit((200, 50)) as pilot:
        for place, key in enumerate((*home, *others)):
            await press(pilot, key)
            if shown := [row for row in text_of(pilot.app).splitlines() if internals_in(row)]:
                found[place, key] = [" ".join(row.split()) for row in shown]
    assert found == {}
