import random
import tomllib

import pytest
from textual import events

from forge_tui.cockpit.pack_editor import PackScreen
from forge_tui.commands import pack_save, packs
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ConfigError
from tests.cockpit.support import ScreenHost, press, settle, text_of, until, write
from tests.support import repos

FILE = ".forge/packs/ours/pack.toml"
PACK = """\
format = 1
version = "3"
description = "A plan that you approve, then the work. [b]Not markup[/b]."

# The planner goes first.
[[stages]]
role = "planner"
owns = ["plans/**"]  # nothing else

[[stages]]
gate = "plan"

[[stages]]
role = "coder"
checks = ["tests", "crap"]

[[stages]]
action = "merge"

[checks.crap]
max = 6
"""
CONFIG = '# Shop\npack = "ours"\n\n[checks.tests]\nrun = "pytest -q"\n'


@pytest.fixture
def shop(clock, tmp_path, monkeypatch):
    """With two bundled packs of its own, so that the pictures outlive changes to the real ones."""
    files = {"forge.toml": CONFIG, FILE: PACK}
    files |= {
        f".forge/packs/ours/roles/{role}.md": f"## Owns\n\nThe {role}'s part.\n"
        for role in ("planner", "coder")
    }
    for name in ("solo", "quick"):
        pack = 'description = "One coder."\n[[stages]]\nrole = "coder"\n[[stages]]\naction = "merge"\n'
        repos.write(tmp_path / "packs" / name, {"pack.toml": pack, "roles/coder.md": "Code.\n"})
    for module in ("config.packs", "commands.packs", "commands.pack_save"):
        monkeypatch.setattr(f"forge_tui.{module}.bundled", lambda name: tmp_path / name)
    return repos.new_repo(tmp_path / "shop", files)


@pytest.fixture
def app(shop):
    return ScreenHost(lambda: PackScreen(Workspace.find(shop)))


@pytest.fixture
async def pilot(app):
    async with app.run_test(size=(80, 24)) as pilot:
        await settle(pilot)
        yield pilot


def saved(shop, name="ours"):
    return tomllib.loads((shop / f".forge/packs/{name}/pack.toml").read_text())


async def answer(pilot, text, key="enter"):
    await write(pilot, text)
    await press(pilot, key)


async def change(pilot, key):
    """Open a setting of the selected part."""
    await press(pilot, "right")
    box = pilot.app.focused
    box.highlighted = next(n for n, row in enumerate(box.options) if row.prompt.plain.startswith(f"{key} "))
    await press(pilot, "enter")


def test_the_list_shows_the_default_pack_and_its_untrusted_command(app, picture):
    picture(app)


@pytest.mark.parametrize("size", [(80, 24), (200, 50)], ids=["small", "large"])
def test_an_invalid_change_is_shown_at_once(app, picture, monkeypatch, size):
    # The picture should not change with every new key.
    keys = ("role", "agent", "model", "checks", "owns", "protects", "read_only", "receive", "max_failures")
    monkeypatch.setitem(packs.packs.STAGE_KEYS, "role", keys)

    async def journey(pilot):
        await press(pilot, "enter", "j", "j")
        await change(pilot, "max_failures")
        await answer(pilot, "0")
        assert "pack.toml:16:" in text_of(app)

    picture(app, journey, size)


async def test_a_pack_is_changed_and_saved_without_toml(pilot, shop):
    await press(pilot, "enter", "n", "enter")
    await answer(pilot, "critic")
    await press(pilot, "shift+down", "e")
    await answer(pilot, "Be blunt.\n", "ctrl+s")
    await change(pilot, "agent")
    await press(pilot, "end", "enter")
    await change(pilot, "checks")
    await press(pilot, "space", "enter")
    await change(pilot, "read_only")
    assert (shop / FILE).read_text() == PACK
    await press(pilot, "ctrl+s")
    agent = packs.agent_names(packs.config_at(shop))[-1]
    critic = f'role = "critic"\nagent = "{agent}"\nchecks = ["tests"]\nread_only = true\n\n[[stages]]\n'
    assert (shop / FILE).read_text() == PACK.replace('"3"', '"4"').replace(
        'role = "coder"', critic + 'role = "coder"'
    )
    assert (shop / ".forge/packs/ours/roles/critic.md").read_text().startswith("Be blunt.\n")
    await press(pilot, "escape", "escape")
    assert "ours · version 4" in text_of(pilot.app)


async def test_leaving_with_changes_asks_and_undo_takes_them_back(pilot, shop):
    await press(pilot, "enter", "D")
    for key in ("escape", "ctrl+q"):
        await press(pilot, key, "enter")
        assert "Discard your changes?" in text_of(pilot.app)
        await press(pilot, "n")
    await press(pilot, "U", "escape")
    assert isinstance(pilot.app.screen, PackScreen) and (shop / FILE).read_text() == PACK


async def test_a_file_changed_meanwhile_is_kept_and_so_is_the_edit(pilot, shop):
    await press(pilot, "enter", "j", "D")
    repos.write(shop, {FILE: PACK + "# Theirs.\n"})
    await press(pilot, "ctrl+s")
    assert "Not saved" in text_of(pilot.app)
    await press(pilot, "plus")
    await answer(pilot, "mine")
    assert (shop / FILE).read_text().endswith("# Theirs.\n") and len(saved(shop, "mine")["stages"]) == 3


@pytest.mark.slow
async def test_a_new_pack_with_a_check_becomes_the_default_untrusted(pilot, shop):
    await press(pilot, "n")
    await answer(pilot, "solo")
    assert "already" in text_of(pilot.app)
    await answer(pilot, "-2")
    await press(pilot, "n", "end", "enter")
    await answer(pilot, "smoke")
    await change(pilot, "run")
    await answer(pilot, "make smoke")
    await press(pilot, "ctrl+s", "escape", "escape", "p")
    assert saved(shop, "solo-2")["checks"] == {"smoke": {"run": "make smoke"}}
    assert (shop / "forge.toml").read_text() == CONFIG.replace("ours", "solo-2")
    await press(pilot, "ctrl+t")
    assert "check: make smoke" in text_of(pilot.app)


async def test_the_mouse_opens_a_bundled_pack_and_saving_makes_a_copy(pilot, shop, tmp_path):
    for _ in range(2):
        await pilot.click("#packs", offset=(3, 2))
        await settle(pilot)
    await until(pilot, "saves to .forge/packs/quick")
    await change(pilot, "self_audit")
    await press(pilot, "ctrl+s")
    assert saved(shop, "quick")["version"] == "2" and not saved(shop, "quick")["stages"][0]["self_audit"]
    assert "self_audit" not in (tmp_path / "packs/quick/pack.toml").read_text()


@pytest.mark.slow
async def test_a_pack_that_does_not_parse_is_repaired_as_text(pilot, shop):
    repos.write(shop, {FILE: "x" + PACK[6:].replace("=", "", 1)})
    await press(pilot, "enter", "n", "D", "e", "enter")
    assert "is not valid TOML" in text_of(pilot.app)
    await press(pilot, "v")
    pilot.app.focused.text = PACK
    await press(pilot, "ctrl+s", "ctrl+s")
    assert saved(shop)["version"] == "4"


@pytest.mark.slow
async def test_an_exported_pack_is_imported_under_a_free_name(pilot, shop):
    await press(pilot, "ctrl+s", "enter", "A")
    await answer(pilot, "ours.pack.toml")
    assert 'There is a pack "ours" already' in text_of(pilot.app)
    await answer(pilot, "twin")
    assert saved(shop, "twin") == saved(shop) and "twin · version 3" in text_of(pilot.app)


async def test_enter_does_not_overtake_the_keys_typed_before_it(pilot):
    for key in ("j", "j", "enter"):
        pilot.app.post_message(events.Key(key, None))
    await until(pilot, "saves to .forge/packs/solo")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
async def test_no_run_of_keys_crashes_the_editor_or_saves_an_invalid_pack(pilot, shop, seed):
    keys = [*"jjjkknnDDeUvyn1/", "right", "right", "left", "backspace", "shift+up", "shift+down"]
    keys += ["space", "escape", "end", "ctrl+s", *["enter"] * 7]
    await press(pilot, "enter")
    for key in random.Random(seed).choices(keys, k=150):
        await press(pilot, "enter" if isinstance(pilot.app.screen, PackScreen) else key)
    assert not [it.problem for it in packs.listing(shop) if it.problem]


def test_an_invalid_draft_is_never_saved(shop):
    draft = packs.open_draft(shop, "ours").with_file("pack.toml", "format = 1\n")
    with pytest.raises(ConfigError, match="needs a role"):
        pack_save.save(shop, draft)
    assert (shop / FILE).read_text() == PACK
