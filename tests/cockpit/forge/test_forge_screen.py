import shutil
import sys

import pytest

from forge_tui.cockpit import outside
from forge_tui.cockpit.forge import ForgeScreen
from forge_tui.cockpit.forge.app import ForgeApp
from forge_tui.commands import lieutenant
from forge_tui.config import forge
from forge_tui.engine import daemon_lock
from forge_tui.pipeline.alert import Alert
from forge_tui.pipeline.task import Phase
from forge_tui.store.usage import Metered, keep
from tests.cockpit.support import ScreenHost, press, text_of, toasts, until, write
from tests.support import repos
from tests.support.swarm import CODER, MERGE, PLAN


@pytest.fixture
def app(works):
    return ForgeApp(works.folder)


@pytest.fixture
def busy(works, clock):
    """Two projects with a gate each, the older in the second; and two that are broken."""
    shop, blog = (works.project(name, PLAN + CODER + MERGE) for name in ("shop", "blog"))
    blog.add("[b]feeds[/b]")
    clock.advance(600)
    for name in ("coupons", "search", "refunds"):
        shop.add(name)
    for name in ("coupons", "search"):
        shop.approve("plan")
        done = {"phase": Phase.DONE, "ended": clock.now, "reason": "landed on main"}
        shop.store.tasks.change(shop.task(name).id, **done)
        clock.advance(60)
    keep(shop.store, Metered("coder", "r1", 1, clock.now, "m", 400_000, 0, 0, 0, 12_000, 1.84))
    blog.store.alert(Alert("dead", "coder", "coder exited with status 1", role="coder", detail="Out of tea"))
    shutil.rmtree(works.project("old-site").root)
    repos.write(works.project("wiki").root, {"forge.toml": 'agnet = "x"\n'})
    return shop, blog


async def loaded(pilot):
    await until(pilot, lambda: "tasks done" in text_of(pilot.app) and "reading…" not in text_of(pilot.app))


@pytest.mark.parametrize("size", [(80, 24), (200, 50)], ids=["small", "large"])
def test_every_project_shows_its_state_progress_and_cost(busy, app, picture, size):
    picture(app, loaded, size)


def test_a_broken_project_says_what_is_wrong(busy, app, picture):
    async def journey(pilot):
        await loaded(pilot)
        await press(pilot, "j", "j", "j")

    picture(app, journey)


def test_a_refused_form_keeps_what_was_typed(works, app, picture):
    async def journey(pilot):
        await until(pilot, "No project is on this list")
        await press(pilot, "n")
        await write(pilot, "tea shop")
        await press(pilot, "enter")
        await write(pilot, "Sell [b]tea[/b].")
        await press(pilot, "ctrl+s")

    picture(app, journey)


async def test_gates_of_any_project_are_answered_from_the_shared_list(busy, app):
    shop, blog = busy
    async with app.run_test() as pilot:
        await loaded(pilot)
        await press(pilot, "a", "enter")
        assert "◆ plan  blog · [b]feeds[/b]" in text_of(app) and blog.store.pending_gates()
        await press(pilot, "y")
        assert blog.task("[b]feeds[/b]").phase is Phase.QUEUED and len(shop.store.pending_gates()) == 1
        await until(pilot, "Needs you (2)")
        await press(pilot, "r")
        await write(pilot, "Not now")
        await press(pilot, "ctrl+s")
        assert shop.task("refunds").phase is Phase.CANCELLED
        await until(pilot, "Needs you (1)")
        await press(pilot, "tab", "enter")
        assert "Out of tea" in text_of(app)


async def test_a_filter_narrows_the_projects_and_the_board_follows(busy, app):
    async with app.run_test() as pilot:
        await loaded(pilot)
        await press(pilot, "slash", "w", "i", "enter")
        assert "1 of 4" in text_of(app) and "agnet" in text_of(app)
        await press(pilot, "escape")
        assert "old-site" in text_of(app)


async def test_projects_are_made_added_and_forgotten(works, app):
    repos.new_repo(works.folder / "blog")
    async with app.run_test() as pilot:
        await until(pilot, "No project is on this list")
        await press(pilot, "n")
        await write(pilot, "shop")
        await press(pilot, "ctrl+s", "A")
        await write(pilot, "~/code/blog")
        await press(pilot, "enter")
        assert list(works.listed()) == ["shop", "blog"]
        await until(pilot, lambda: app.screen.selected and app.screen.selected.project.name == "blog")
        await press(pilot, "D", "enter")
        assert len(forge.load_projects()) == 2
        await press(pilot, "y")
        assert list(works.listed()) == ["shop"] and (works.folder / "blog" / "README.md").exists()


async def test_entering_runs_that_projects_cockpit_or_returns_to_this_one(works, monkeypatch):
    shop, blog, ran = works.project("shop"), works.project("blog"), []
    monkeypatch.setattr(outside, "run", lambda _, argv, greeting: ran.append(argv) or 2)
    app = ScreenHost(lambda: ForgeScreen(works.folder, shop.workspace))
    async with app.run_test() as pilot:
        await loaded(pilot)
        await press(pilot, "j", "enter")
        assert ran == [[sys.executable, "-P", "-m", "forge_tui", "-C", str(blog.root)]]
        assert "ended with status 2" in toasts(app)[0]
        await press(pilot, "k", "enter")
        assert app.results == [None] and len(ran) == 1


async def test_a_damaged_list_is_shown_until_it_is_mended(works, app):
    works.project("shop")
    forge.list_file().write_text("[[")
    async with app.run_test() as pilot:
        await until(pilot, "is damaged")
        shutil.copy(f"{forge.list_file()}.bak", forge.list_file())
        await until(pilot, "■ closed")


@pytest.mark.slow
async def test_opening_asks_for_trust_first_and_closing_asks_too(works, app):
    shop = works.project("shop")
    config = shop.root / "forge.toml"
    config.write_text(f'setup = "true"\n{config.read_text()}')
    async with app.run_test() as pilot:
        await until(pilot, "? untrusted")
        await press(pilot, "S")
        assert "setup: true" in text_of(app) and daemon_lock.holder(shop.workspace.state) is None
        await press(pilot, "y")
        await until(pilot, "● open")
        await press(pilot, "x", "y")
        await until(pilot, "■ closed")
        assert daemon_lock.holder(shop.workspace.state) is None


@pytest.mark.slow
async def test_the_lieutenant_is_typed_to_in_its_pane_and_its_proposal_needs_you(works, app):
    shop = works.project("shop")
    (works.scripts / "lieutenant.sh").write_text("forge-agent propose shop tea 'Sell [b]green[/b] tea'")
    async with app.run_test() as pilot:
        await loaded(pilot)
        await press(pilot, "m", "y")
        await until(pilot, "stub agent lieutenant")
        store = lieutenant.workspace().store
        await until(pilot, lambda: store.seat("lieutenant").typist)
        await pilot.press("q", "x", "enter")
        await until(pilot, "PROPOSED: tea")
        assert (works.scripts / "lieutenant.typed").read_text() == "qx\n"
        await press(pilot, "ctrl+right_square_bracket")
        await until(pilot, "◆ proposal")
        assert store.seat("lieutenant").typist is None
        await press(pilot, "a")
        assert "Sell [b]green[/b] tea" in text_of(app)
        await press(pilot, "y")
        assert shop.task("tea").phase is Phase.QUEUED
        await press(pilot, "X", "y")
        assert works.json("lieutenant", "status")["daemon"] is None
