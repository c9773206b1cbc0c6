from forge_tui.cockpit.dialogs import Confirm, Prompt
from forge_tui.errors import ForgeError
from tests.cockpit.support import ScreenHost, press, settle, text_of, toasts, write


async def test_enter_never_confirms_and_y_does():
    app = ScreenHost(lambda: Confirm("Kill [b]coder?", "Its [/work] is kept.\x1b[31m", "Kill"))
    async with app.run_test() as pilot:
        await press(pilot, "enter")
        assert app.results == []
        assert all(words in text_of(app) for words in ("Kill [b]coder?", "Its [/work] is kept.", "y yes"))
        await press(pilot, "y")
        assert app.results == [True]


async def test_buttons_and_the_footer_answer_to_the_mouse():
    for target, offset in (("#yes", (1, 0)), ("KeyFooter", (2, 0))):
        app = ScreenHost(lambda: Confirm("Sure?", "Really."))
        async with app.run_test() as pilot:
            await settle(pilot)
            await pilot.click(target, offset)
            await settle(pilot)
            assert app.results == [True]


async def test_refused_text_stays_in_the_box_with_the_error():
    def submit(text):
        if text == "bad":
            raise ForgeError("That is [not] good.")
        return "Sent [it]."

    app = ScreenHost(lambda: Prompt("Say", submit=submit))
    async with app.run_test() as pilot:
        await settle(pilot)
        await write(pilot, "bad")
        await press(pilot, "enter")
        assert "That is [not] good." in text_of(app)
        await press(pilot, "x", "enter")
        assert (app.results, toasts(app)) == (["badx"], ["Sent [it]."])


async def test_escape_asks_before_it_drops_a_written_text():
    app = ScreenHost(lambda: Prompt("Say", multiline=True))
    async with app.run_test() as pilot:
        await press(pilot, "a", "escape", "n")
        assert app.screen.text == "a"
        await press(pilot, "escape", "y")
        assert app.results == [None]


async def test_help_lists_the_keys_of_the_screen_under_it():
    app = ScreenHost(lambda: Confirm("Sure?", "Really."))
    async with app.run_test() as pilot:
        await press(pilot, "question_mark")
        assert "Go ahead. Enter never does." in text_of(app)
