import pytest

from forge_tui.cockpit.home.new_task import TaskDraft
from forge_tui.errors import ConfigError
from tests.cockpit.support import press, text_of, write


async def test_a_refused_task_keeps_what_was_typed(scene):
    scene.add("tea")
    async with scene.cockpit((80, 24)) as pilot:
        await press(pilot, "n")
        await write(pilot, "tea")
        await press(pilot, "enter")
        await write(pilot, "Green, [b]not black.")
        await press(pilot, "ctrl+s")
        assert "already under way" in text_of(pilot.app)
        await press(pilot, "shift+tab", "end", "2", "ctrl+s")
    assert scene.task("tea2").text == "Green, [b]not black."


@pytest.mark.slow
async def test_a_task_takes_its_text_from_a_file_and_waits_for_another(scene):
    first = scene.add("tea")
    (scene.root / "cake.md").write_text("# Lemon cake\r\n\r\nWith zest.")
    async with scene.cockpit() as pilot:
        await press(pilot, "n", "ctrl+r")
        await write(pilot, "cake")
        await press(pilot, "enter")
        assert "is not a text file" in text_of(pilot.app)
        await press(
            pilot, *".md", "enter", "tab", "tab", "tab", "5", "tab", "enter", "down", "enter", "ctrl+s"
        )
    task = scene.task("Lemon cake")
    assert (task.text, task.priority, task.after) == ("# Lemon cake\n\nWith zest.", 5, (first.id,))


def test_an_issue_must_be_a_number(scene):
    with pytest.raises(ConfigError, match="is a number"):
        TaskDraft("", "", None, "50", None, "seven").add(scene.workspace)


async def test_the_form_takes_criteria_and_a_promise_to_keep_behaviour(scene):
    async with scene.cockpit((80, 24)) as pilot:
        await press(pilot, "n")
        await write(pilot, "tea")
        pilot.app.screen.query_one("#accept").focus()
        await pilot.pause()
        await write(pilot, "It is hot\n\nIt is [b]green")
        await press(pilot, "tab", "space")
        await press(pilot, "ctrl+s")
    task = scene.task("tea")
    assert ([it.text for it in task.criteria], task.keeps_behaviour) == (
        ["It is hot", "It is [b]green"],
        True,
    )


async def test_the_form_starts_a_race(scene):
    async with scene.cockpit((80, 24)) as pilot:
        await press(pilot, "n")
        await write(pilot, "tea")
        pilot.app.screen.query("Input").last().focus()
        await pilot.pause()
        await write(pilot, "cat,nobody")
        await press(pilot, "ctrl+s")
        assert '"nobody" is no agent' in text_of(pilot.app)
        await press(pilot, *["backspace"] * 6, *"cat", "ctrl+s")
    assert [it.label for it in scene.workspace.store.candidates(scene.task("tea"))] == ["cat", "cat-2"]


def test_a_task_without_a_name_is_named_by_its_first_words(scene):
    def name(text):
        return TaskDraft("", text, None, "50", None, "").add(scene.workspace).name

    assert [name("Make tea. Green."), name("# Make tea\nBlack.")] == ["Make tea", "Make tea 2"]
    assert (
        name("Let a customer use several coupons at the checkout") == "Let a customer use several coupons at"
    )
    with pytest.raises(ConfigError, match="Write what is to be done"):
        name(" ")
