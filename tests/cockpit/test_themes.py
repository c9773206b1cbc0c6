import asyncio

import pytest
from textual.app import App
from textual.color import Color
from textual.widgets import Static

from forge_tui import files
from forge_tui.cockpit import themes
from forge_tui.cockpit.terminal.paint import Palette, contrast, rich_style
from forge_tui.tmux import sgr


def save(name, text):
    files.write_atomically(themes.user_folder() / f"{name}.toml", text)


@pytest.mark.parametrize("no_color", [False, True])
async def test_states_and_panes_are_readable_in_every_theme(no_color, monkeypatch):
    if no_color:
        monkeypatch.setenv("NO_COLOR", "1")
    app = App()
    async with app.run_test() as pilot:
        await app.mount(widget := Static())
        for name, least in {"dark": 3, "light": 3, "high-contrast": 7}.items():
            themes.load().apply(app, name)
            await pilot.pause()
            palette = Palette.of(widget)
            assert palette.background == Color.parse(app.current_theme.background)
            for state in themes.STATES:
                colour = Color.parse(app.current_theme.variables[state])
                assert contrast(colour, palette.background) >= max(least, 4.5)
            for ink in (None, *range(16), 231, (255, 255, 255), (0, 0, 0), (255, 0, 0)):
                style = rich_style(sgr.Style(ink, dim=True), palette)
                pair = [Color.from_rich_color(colour) for colour in (style.color, style.bgcolor)]
                assert contrast(*(colour.monochrome if no_color else colour for colour in pair)) >= least


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (
            '[colors]\nprimry = "#fff"',
            'mine.toml:2: unknown key "primry" in [colors]. Did you mean "primary"?',
        ),
        ('[states]\ndone = "greenish"', 'mine.toml:2: "done" in [states] must be a colour'),
        ('extends = "ligth"', 'Did you mean "light"?'),
        ("format = 2", "Upgrade forge-tui"),
        ("[pane", "not valid TOML"),
    ],
)
def test_a_bad_theme_is_reported_and_spoils_no_other(text, problem):
    save("mine", text)
    loaded = themes.load()
    assert problem in loaded.problems[0]
    assert set(loaded.by_name) == {"dark", "light", "high-contrast"}


async def test_saving_a_theme_redraws_the_running_app():
    save("mine", 'extends = "light"')
    app = App()
    themes.load().apply(app, "mine")
    async with app.run_test() as pilot:
        changes = themes.watch()
        change = asyncio.ensure_future(anext(changes))
        await pilot.pause()
        save("mine", 'extends = "light"\n[colors]\nbackground = "#ffeedd"')
        (await asyncio.wait_for(change, 45)).apply(app)
        await changes.aclose()
        await pilot.pause()
        assert app.screen.styles.background == Color.parse("#ffeedd")
        assert not app.current_theme.dark
