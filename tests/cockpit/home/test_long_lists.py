import pytest

from forge_tui.cockpit.choices import Choose
from forge_tui.cockpit.home.lanes import Lane, flow
from tests.cockpit.support import ScreenHost, press, text_of, until, write


async def filter_by(pilot, text):
    await press(pilot, "slash")
    await write(pilot, text)
    await press(pilot, "enter")


@pytest.fixture
def thirty(scene):
    for number in range(29):
        scene.add(f"job {number:02}", at=number % 3)
    scene.add("Gift (c.rds")
    return scene


async def test_a_filter_is_literal_and_keys_act_on_the_row_that_it_leaves_lit(thirty):
    async with thirty.cockpit() as pilot:
        await press(pilot, "tab", "tab")
        await filter_by(pilot, "gift (c.")
        assert "/gift (c. 1 of 30" in text_of(pilot.app)
        await press(pilot, "C")
        assert "Cancel Gift (c.rds?" in text_of(pilot.app)
        await press(pilot, "n", "escape")
        await filter_by(pilot, "j.b")
        assert "/j.b 0 of 30" in text_of(pilot.app) and pilot.app.focused.selected is None
        await press(pilot, "escape")
        assert pilot.app.focused is pilot.app.home.tasks and len(pilot.app.focused.items) == 30


@pytest.mark.slow
async def test_every_list_of_the_home_screen_filters(busy):
    async with busy.cockpit() as pilot:
        for key, text in [
            ("1", "cleaner"),
            ("tab", "refunds"),
            ("l", "gate opened"),
            ("M", "coupons"),
            ("b", "receipts"),
            ("c", "41 passed"),
            ("dollar_sign", "refunds"),
        ]:
            await press(pilot, key)
            await filter_by(pilot, text)
            shown, total = (panel := pilot.app.focused).counts()
            assert 0 < shown < total and f"/{text} {shown} of {total}" in text_of(pilot.app), key
            await press(pilot, "escape")
            assert pilot.app.focused is panel and len(panel.items) > shown, key


async def test_a_list_in_a_dialog_filters_and_escape_clears_before_it_closes():
    chosen = []
    app = ScreenHost(lambda: Choose("Fruit", {"apple": "", "pear": "", "plum": ""}, chosen.extend))
    async with app.run_test() as pilot:
        await filter_by(pilot, "kiwi")
        await press(pilot, "enter", "escape")
        assert "apple" in text_of(app) and not chosen
        await filter_by(pilot, "PL")
        assert "/PL 2 of 3" in text_of(app)
        await press(pilot, "j", "enter")
    assert chosen == ["plum"]


async def test_the_board_shows_thirty_tasks_and_the_palette_finds_one(thirty):
    async with thirty.cockpit((120, 35)) as pilot:
        await press(pilot, "b")
        board = pilot.app.focused
        shown = "\n".join(board.render_line(y).text for y in range(board.size.height))
        assert [view.task.name for view in board.items if view.task.name not in shown] == []
        await press(pilot, "j", "right")
        assert board.index_at(30, 2) == board.index > 2
        await press(pilot, "B")
        assert "job 27" in shown and "job 27" not in "".join(board.line_at(y)[0].plain for y in range(9))
        await press(pilot, "ctrl+p")
        await write(pilot, "gift")
        await press(pilot, "enter")
        assert type(pilot.app.screen).__name__ == "TaskScreen"
        await until(pilot, "Gift (c.rds")


@pytest.mark.parametrize("lanes", [1, 3, 10])
def test_thirty_tasks_fit_in_nine_lines_of_a_usual_dock(lanes):
    spread = [Lane(f"lane {n}", tuple(range(30)[n::lanes])) for n in range(lanes)]
    columns = flow(spread, 86, 9)
    assert max(map(len, columns)) <= 9
    assert sorted(cell for column in columns for cell in column if isinstance(cell, int)) == list(range(30))


async def test_the_footer_has_the_lit_rows_keys_and_the_doors_and_help_only_what_works(scene):
    async with scene.cockpit((200, 50)) as pilot:
        footer = text_of(pilot.app).splitlines()[-1]
        doors = (
            "b board",
            "c checks",
            "M mail",
            "E packs",
            "K memory",
            "F projects",
            "ctrl+p find",
            "tab panel",
        )
        assert [each for each in (*doors, "m message") if each not in footer] == []
        await press(pilot, "c")
        assert "m message" not in text_of(pilot.app)
        await press(pilot, "question_mark")
        assert "Add a task." in text_of(pilot.app) and "Run the check again" not in text_of(pilot.app)
