import asyncio

import pytest
from textual.app import App
from textual.color import Color
from textual.widgets import Static

from forge_tui import files
from forge_tui.cockpit import themes
from forge_tui.cockpit.terminal.paint import Palette, contrast, rich_style
from forge_tui.config.user import load_user, user_file
from forge_tui.errors import ConfigError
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


@pytest.mark.parametrize("name", ["light", "mine"])
def test_frames_stand_out_on_a_light_theme(name):
    save("mine", 'extends = "light"')
    app = App()
    themes.load().apply(app, name)
    colours = app.get_css_variables()
    assert contrast(Color.parse(colours["panel-lighten-2"]), Color.parse(colours["background"])) >= 2


def test_the_chosen_theme_is_kept_in_the_users_config_and_the_rest_is_left_alone(tmp_path):
    themes.save_choice("light")
    assert load_user().word("theme") == "light"
    linked, text = tmp_path / "dotfiles.toml", '# Mine.\n[keys]\nhome.zoom = "Z"  # Handy.\n'
    linked.write_text(text)
    linked.chmod(0o640)
    user_file().unlink()
    user_file().symlink_to(linked)
    themes.save_choice("high-contrast")
    assert load_user().word("theme") == "high-contrast" and user_file().is_symlink()
    assert [row for row in text.splitlines() if row not in linked.read_text()] == []
    assert linked.stat().st_mode & 0o777 == 0o640
    linked.write_text("[keys")
    with pytest.raises(ConfigError, match="cannot be changed"):
        themes.save_choice("light")
    assert linked.read_text() == "[keys"
