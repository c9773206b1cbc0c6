import pytest

from forge_tui.cockpit.first_run import SetupScreen, TrustScreen
from forge_tui.cockpit.first_run.trial import TrialScreen
from forge_tui.commands import packs, setup
from forge_tui.engine import trust
from forge_tui.engine.settings import load_settings
from forge_tui.engine.workspace import Workspace
from tests.cockpit.support import ScreenHost, press, settle, text_of, toasts, until
from tests.support import repos

TESTED = {"Makefile": "test:\n\ttrue\n"}
CONFIG = 'setup = "make deps"\n[checks.tests]\nrun = "echo [red]ok \\u001b[8m; make test\\nmake more"\n'


@pytest.fixture
def installed(monkeypatch):
    """The agents on this machine, whatever it really has."""
    names = ["codex"]
    monkeypatch.setattr(setup, "installed_agents", lambda: list(names))
    monkeypatch.setattr(packs, "agent_names", lambda _: ["claude", "codex", "gemini"])
    return names


def host(screen, root):
    return ScreenHost(lambda: screen(Workspace.find(root)))


def waiting(root):
    workspace = Workspace.find(root)
    return trust.untrusted(workspace, trust.all_commands(workspace, load_settings(root)))


async def test_nothing_is_written_until_y_and_then_exactly_what_was_shown(tmp_path, installed):
    shop = repos.new_repo(tmp_path / "shop", TESTED)
    async with host(SetupScreen, shop).run_test(size=(120, 70)) as pilot:
        await settle(pilot)
        await press(pilot, "y", "enter", "y", "enter", "enter")
        shown = text_of(pilot.app)
        assert not (shop / "forge.toml").exists() and not (shop / ".git/forge-tui").exists()
        await press(pilot, "y")
    assert pilot.app.results == [True] and waiting(shop) == []
    assert all(line[:60] in shown for line in (shop / "forge.toml").read_text().splitlines())
    config = load_settings(shop).config
    assert (config.pack, config.agent) == ("solo", "codex") and "tests" in config.table.named("checks")


async def test_going_back_keeps_the_choices_and_leaving_writes_nothing(tmp_path, installed):
    shop = repos.new_repo(tmp_path / "shop")
    async with host(SetupScreen, shop).run_test() as pilot:
        await settle(pilot)
        await press(pilot, "j", "enter", "escape", "enter")
        assert "! claude: not installed" in text_of(pilot.app) and "✓ claude" not in text_of(pilot.app)
        await press(pilot, "escape", "escape")
    assert pilot.app.results == [False] and not (shop / "forge.toml").exists()


async def test_a_config_that_appeared_meanwhile_is_not_overwritten(tmp_path, installed):
    shop = repos.new_repo(tmp_path / "shop")
    async with host(SetupScreen, shop).run_test() as pilot:
        await settle(pilot)
        await press(pilot, "enter", "enter")
        repos.write(shop, {"forge.toml": "# Theirs.\n"})
        await press(pilot, "y")
        assert "✗" in text_of(pilot.app) and pilot.app.results == []
    assert (shop / "forge.toml").read_text() == "# Theirs.\n"


async def test_the_commands_of_a_projects_own_pack_are_asked_about_apart(tmp_path, installed):
    pack = '[[stages]]\nrole = "coder"\n[checks.smoke]\nrun = "make smoke"\n'
    files = {".forge/packs/solo/pack.toml": pack, ".forge/packs/solo/roles/coder.md": "Code."}
    shop = repos.new_repo(tmp_path / "shop", files | {".forge/packs/broken/pack.toml": "["})
    async with host(SetupScreen, shop).run_test() as pilot:
        await settle(pilot)
        await press(pilot, "enter", "enter", "y")
        assert "check: make smoke" in text_of(pilot.app) and waiting(shop)
        await press(pilot, "y")
        assert "only advice" in text_of(pilot.app) and pilot.app.results == []
        await press(pilot, "enter")
    assert pilot.app.results == [True] and waiting(shop) == []


async def test_the_set_up_says_what_lands_unasked_and_offers_to_ask(tmp_path, installed):
    shop = repos.new_repo(tmp_path / "shop", TESTED)
    async with host(SetupScreen, shop).run_test(size=(120, 35)) as pilot:
        await settle(pilot)
        await press(pilot, "1", "3")
        assert "✓ codex  →  ✓ two-pack" in (shown := text_of(pilot.app))
        assert "│ ● cleaner" in shown and "lands on main without asking you" in shown
        await press(pilot, "space")
        assert "│ ◆ landing" in (shown := text_of(pilot.app)) and "until you approve it" in shown
        await press(pilot, "y")
    assert pilot.app.results == [True] and load_settings(shop).pack.review.always


@pytest.mark.parametrize(
    ("pack", "words"),
    [
        ("six-pack", "without asking"),
        ("ship", "becomes a pull request"),
        ("investigate", "changes no branch"),
    ],
)
def test_init_says_what_lands(swarm, pack, words):
    assert words in swarm.cli("init", "--dry-run", "--pack", pack)


def test_init_can_ask_before_every_landing(swarm):
    assert "until you approve it" in swarm.cli("init", "--yes", "--no-trial", "--ask-before-landing")
    assert load_settings(swarm.root).pack_named("six-pack").review.always


def trial_of(tmp_path, command):
    text = f'[checks.tests]\nrun = "{command}"\n[checks.mutation]\nrun = "true"\n'
    workspace = Workspace.find(repos.new_repo(tmp_path / "shop", {"forge.toml": text}))
    trust.accept(workspace, waiting(workspace.root))
    return ScreenHost(lambda: TrialScreen(workspace, text))


async def test_a_trial_that_passes_sets_the_mutation_budget_and_needs_no_key(tmp_path):
    async with trial_of(tmp_path, "true").run_test() as pilot:
        await until(pilot, lambda: pilot.app.results)
    assert load_settings(tmp_path / "shop").pack.checks["mutation"]["budget"] == 60


async def test_a_trial_shows_its_step_and_can_be_skipped(tmp_path):
    async with trial_of(tmp_path, "sleep 600").run_test() as pilot:
        await until(pilot, "Trying tests")
        await pilot.press("enter")
        await until(pilot, lambda: pilot.app.results)
        await until(pilot, lambda: any("skipped" in it for it in toasts(pilot.app)))
    assert "budget" not in load_settings(tmp_path / "shop").pack.checks["mutation"]


def test_with_no_agent_installed_the_first_step_says_what_to_do(clock, tmp_path, installed, picture):
    installed.clear()
    picture(host(SetupScreen, repos.new_repo(tmp_path / "shop")))


def test_looking_again_finds_an_agent_that_was_just_installed(clock, tmp_path, installed, picture):
    async def journey(pilot):
        installed.insert(0, "gemini")
        await press(pilot, "u")

    picture(host(SetupScreen, repos.new_repo(tmp_path / "shop")), journey, (200, 50))


def test_commands_are_shown_with_nothing_hidden(clock, tmp_path, picture):
    picture(host(TrustScreen, repos.new_repo(tmp_path / "shop", {"forge.toml": CONFIG})))


async def test_enter_and_escape_trust_nothing(tmp_path):
    shop = repos.new_repo(tmp_path / "shop", {"forge.toml": CONFIG})
    async with host(TrustScreen, shop).run_test() as pilot:
        await settle(pilot)
        await press(pilot, "enter", "tab", "enter", "space", "escape")
    assert pilot.app.results == [False] and len(waiting(shop)) == 2


async def test_y_trusts_only_what_was_shown(tmp_path):
    shop = repos.new_repo(tmp_path / "shop", {"forge.toml": CONFIG})
    async with host(TrustScreen, shop).run_test() as pilot:
        await settle(pilot)
        repos.write(shop, {"forge.toml": CONFIG.replace("deps", "other")})
        await press(pilot, "y")
        assert waiting(shop) == ["setup: make other"] and "make other" in text_of(pilot.app)
        await press(pilot, "y")
    assert pilot.app.results == [True] and waiting(shop) == []
