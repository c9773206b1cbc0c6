import random
from dataclasses import replace

import pytest
from textual._compositor import Compositor
from textual.geometry import Region

from forge_tui import notify
from forge_tui.cockpit.app import Threshold
from forge_tui.cockpit.home.dock import TABS
from forge_tui.cockpit.home.mood import mood_of
from forge_tui.cockpit.home.panes import grid
from forge_tui.cockpit.terminal import PaneHub
from forge_tui.commands import gates, since_you_left
from forge_tui.commands.overview import overview
from forge_tui.config.user import load_user
from forge_tui.pipeline.alert import Alert
from forge_tui.pipeline.seat import RoleState
from forge_tui.pipeline.task import Phase
from tests.cockpit.home.scene import CONFIG
from tests.cockpit.support import press, settle, text_of, toasts, until
from tests.support import repos

slow = pytest.mark.slow


def front(pilot):
    return type(pilot.app.screen).__name__


def footer(pilot):
    return text_of(pilot.app).split("\n")[-1]


async def test_a_gate_appears_by_itself_and_takes_no_focus(scene):
    async with scene.cockpit((80, 24)) as pilot:
        await press(pilot, "a")
        assert toasts(pilot.app) == ["No gate is waiting."]
        assert "a open gate" not in footer(pilot)
        scene.add("refunds", at=1)
        await until(pilot, "a open gate")
        assert "1 needs you" in pilot.app.title
        assert pilot.app.focused is pilot.app.home.roles
        assert footer(pilot).endswith("? help  q quit")


def test_since_you_left_does_not_call_a_task_that_changed_nothing_finished(scene):
    since_you_left.mark_seen(scene.store)
    for name in "abcd":
        scene.end(scene.add(name), Phase.DONE, "landed")
    scene.end(replace(scene.add("idle"), no_change=True), Phase.DONE, "no change")
    assert since_you_left.summary(scene.store) == "4 tasks finished · idle ended with no change"


async def test_since_you_left_sums_up_and_leaves_the_keys_alone(scene):
    scene.end(scene.add("before"), Phase.DONE, "landed")
    assert since_you_left.summary(scene.store) == ""
    since_you_left.mark_seen(scene.store)
    scene.end(scene.add("login"), Phase.DONE, "landed")
    scene.add("refunds", at=1)
    async with scene.cockpit() as pilot:
        assert "Since you left: login finished · 1 gate opened." in text_of(pilot.app)
        await press(pilot, "a")
        assert front(pilot) == "GateScreen"
        await press(pilot, "escape", "escape")
        assert "Since you left" not in text_of(pilot.app)
    assert len(scene.store.pending_gates()) == 1


@slow
async def test_a_opens_the_selected_gate_and_else_the_oldest(scene):
    scene.add("older", at=1)
    scene.add("newer", at=1)
    async with scene.cockpit() as pilot:
        await press(pilot, "a")
        assert "older" in text_of(pilot.app)
        await press(pilot, "escape", "tab", "j", "a")
        assert "newer" in text_of(pilot.app)
        assert "older" not in text_of(pilot.app)


@pytest.mark.parametrize("way", [("tab", "tab"), ("b",)], ids=["tasks", "board"])
async def test_a_on_a_task_opens_that_tasks_gate_and_never_another(scene, way):
    scene.add("older", at=1)
    newer = scene.add("newer", at=1)
    scene.add("coding", at=2)
    async with scene.cockpit() as pilot:
        await press(pilot, *way, "g", "j", "a")
        assert scene.store.gates.get(pilot.app.screen.gate_id).task == newer.id
        await press(pilot, "escape", "G", "a")
        assert front(pilot) == "HomeScreen"
        assert toasts(pilot.app) == ["The selected row has no gate waiting."]


@slow
async def test_enter_on_a_need_goes_to_what_it_is_about(busy):
    failed = busy.fail_mail()
    busy.store.alert(Alert("waiting", "3", "coupons waits", task="coupons"))
    (busy.root / "forge.toml").write_text(CONFIG.replace('"true"', '"false"'))
    busy.store.alert(Alert("config", "forge.toml", "New commands", detail="Then run `forge-tui trust`."))
    busy.store.alert(Alert("error", "merge", "merge failed", detail="The disk is full."))
    async with busy.cockpit() as pilot:
        home = pilot.app.home

        async def open_need(index):
            home.needs.select(index)
            home.go_to(home.needs)
            await press(pilot, "enter")

        await open_need(0)
        assert (home.focused, home.roles.selected.seat.name) == (home.roles, "cleaner")
        await open_need(1)
        assert (home.focused, home.dock.mail.selected.id) == (home.dock.mail, failed.id)
        for index, screen in ((5, "GateScreen"), (2, "TaskScreen"), (3, "TrustScreen"), (4, "Reader")):
            await open_need(index)
            assert front(pilot) == screen
            await press(pilot, "escape")


async def test_one_key_pauses_the_swarm_and_one_starts_it_after_a_stop(scene):
    async with scene.cockpit() as pilot:
        await press(pilot, "P")
        await until(pilot, "The swarm is paused. Press P")
        await press(pilot, "P")
        assert not overview(scene.workspace, None).paused
        scene.store.values.stopped.set(True)
        await until(pilot, "Press S to start it")
        await press(pilot, "S")
        assert not scene.store.values.stopped.get()


@pytest.mark.parametrize("started_since", [False, True])
async def test_quit_skips_its_question_only_if_the_swarm_is_still_stopped(scene, monkeypatch, started_since):
    scene.store.values.stopped.set(True)
    async with scene.cockpit() as pilot:
        await until(pilot, "Press S to start it")
        monkeypatch.setattr(pilot.app.home, "look", lambda: None)  # The screen lags behind the store.
        await settle(pilot)
        if started_since:
            pilot.app.host.start_swarm()
        await pilot.press("q")
        await until(pilot, lambda: pilot.app.return_code is not None or front(pilot) == "Leaving")
        assert pilot.app.return_code == (None if started_since else 0)


async def test_running_without_a_sandbox_is_said_and_stays_marked(scene):
    (scene.root / "forge.toml").write_text(f'sandbox = "off"\n{CONFIG}')
    async with scene.cockpit() as pilot:
        assert 'Unconfined: forge.toml says sandbox = "off"' in text_of(pilot.app)
        await press(pilot, "escape")
        assert "Unconfined:" not in text_of(pilot.app)
        assert "unconfined" in text_of(pilot.app)


@slow
async def test_set_up_ends_at_the_first_task(scene):
    (scene.root / "forge.toml").unlink()
    async with scene.cockpit(threshold=Threshold.SET_UP) as pilot:
        assert (front(pilot), pilot.app.home) == ("SetupScreen", None)
        (scene.root / "forge.toml").write_text(CONFIG)
        pilot.app.screen.dismiss(True)
        await until(pilot, "team (default)")


@slow
async def test_a_saved_theme_takes_effect_and_a_broken_one_is_reported(scene, home):
    folder = home / ".config" / "forge-tui" / "themes"
    async with scene.cockpit() as pilot:
        repos.write(folder, {"dark.toml": '[colors]\npanel = "#123456"', "mine.toml": "[colours]"})
        await until(pilot, lambda: pilot.app.home.header.styles.background.hex == "#123456")
        await until(pilot, lambda: any("mine.toml" in each for each in toasts(pilot.app)))


async def test_a_notice_rings_the_bell_once(scene, monkeypatch):
    async with scene.cockpit() as pilot:
        rung = []
        monkeypatch.setattr(pilot.app, "bell", lambda: rung.append(True))
        notify.enqueue(scene.store, notify.load_targets(load_user()), "needs-you", "Plan", "", None, "key")
        await until(pilot, lambda: rung)
        pilot.app.home.look()
        await settle(pilot)
        assert rung == [True]


async def test_a_picture_that_changes_nothing_draws_nothing(busy, monkeypatch):
    async with busy.cockpit() as pilot:
        drawn = []
        monkeypatch.setattr(pilot.app, "_display", lambda screen, update: update and drawn.append(update))
        pilot.app.home.look()
        await settle(pilot)
        assert drawn == []
        busy.seat("planner", RoleState.WORKING)
        await until(pilot, lambda: drawn)


@slow
async def test_zoom_follows_the_focus_and_escape_leaves_it(busy):
    async with busy.cockpit() as pilot:
        assert "2 coder" in text_of(pilot.app)
        await press(pilot, "v")
        assert "2 coder" not in text_of(pilot.app)
        await press(pilot, "z", "2")
        assert "2 coder" in text_of(pilot.app)
        assert "Roles" not in text_of(pilot.app)
        await press(pilot, "enter")
        assert busy.store.seat("coder").typist
        await press(pilot, "ctrl+right_square_bracket", "tab")
        assert busy.store.seat("coder").typist is None
        assert "Needs you" in text_of(pilot.app)
        assert "2 coder" not in text_of(pilot.app)
        await press(pilot, "escape")
        assert all(title in text_of(pilot.app) for title in ("Roles", "Tasks", "Audit"))


@slow
async def test_the_mouse_selects_roles_tabs_and_panes(busy):
    async with busy.cockpit() as pilot:
        home = pilot.app.home
        await pilot.click(home.roles, (5, 2))
        assert home.roles.selected.seat.name == "coder"
        for name in TABS:
            top = text_of(pilot.app).split("\n")[home.dock.region.y]
            for x in (top.index(name), top.index(name) + len(name) - 1):
                await pilot.click(offset=(x, home.dock.region.y))
                assert home.dock.tab == name
        tile = home.panes.tiles["planner"]
        await pilot.click(tile, (4, 3))
        assert (home.roles.selected.seat.name, tile.view.typing) == ("planner", False)
        await pilot.click(tile, (5, 3))
        await settle(pilot)
        assert tile.view.typing


@slow
async def test_the_palette_runs_an_action_and_switches_the_theme(scene):
    async with scene.cockpit() as pilot:
        await press(pilot, "ctrl+p", *"theme", "enter", *"light", "enter")
        assert pilot.app.theme == "light"


@slow
async def test_a_role_can_be_explained_and_sent_a_message(busy):
    async with busy.cockpit() as pilot:
        await press(pilot, "2", "w")
        assert all(words in text_of(pilot.app) for words in ("Its spinner is showing", "Its prompt"))
        await press(pilot, "end")
        assert "Work." in text_of(pilot.app)
        await press(pilot, "escape", "m", "h", "i", "ctrl+s")
        assert busy.store.mail.last().body == "hi"


@slow
@pytest.mark.parametrize(
    ("key", "screen"),
    [("E", "PackScreen"), ("K", "MemoryScreen"), ("N", "NoticesScreen"), ("F", "ForgeScreen")],
)
async def test_the_other_screens_are_one_key_away(scene, key, screen):
    async with scene.cockpit() as pilot:
        await press(pilot, key)
        assert front(pilot) == screen
        await press(pilot, "escape")
        assert front(pilot) == "HomeScreen"


async def test_a_remapped_key_works_and_is_the_one_shown(scene):
    async with scene.cockpit(keymap={"home.new_task": "plus"}) as pilot:
        assert "+ new" in footer(pilot)
        assert "Press + to" in text_of(pilot.app)
        await press(pilot, "n")
        assert front(pilot) == "HomeScreen"
        await press(pilot, "plus")
        assert front(pilot) == "NewTask"


def test_the_companion_follows_the_work(scene):
    def words():
        return mood_of(overview(scene.workspace, None)).words

    assert words() == "waiting"
    task = scene.add("tea", at=1)
    assert words() == "1 needs you"
    gates.approve(scene.workspace, scene.store.pending_gates()[0].id)
    assert words() == "working on 1 task"
    scene.end(scene.task(task.name), Phase.FAILED, "it broke")
    assert words() == "failed"
    scene.end(scene.add("cake"), Phase.DONE, "landed")
    assert words() == "finished"


@pytest.mark.parametrize(
    ("tiles", "room", "shape"),
    [
        (4, (48, 14), (1, 1)),
        (4, (152, 32), (2, 2)),
        (6, (152, 32), (3, 2)),
        (12, (152, 32), (4, 3)),
        (0, (0, 0), (1, 1)),
    ],
)
def test_the_grid_holds_as_many_readable_tiles_as_fit(tiles, room, shape):
    assert grid(tiles, *room) == shape


async def test_letters_for_a_pane_reach_it_in_order_and_run_no_action(busy, monkeypatch):
    sent = []
    monkeypatch.setattr(PaneHub, "send", lambda _hub, _feed, stroke: sent.append(stroke))
    async with busy.cockpit() as pilot:
        await press(pilot, "enter")
        await pilot.press("q", "?", "enter", "x")
        await press(pilot, "ctrl+right_square_bracket", "?")
        assert b"".join(sent) == b"q?\rx" and front(pilot) == "Help"


async def test_changes_are_polled_when_they_cannot_be_watched(scene, monkeypatch):
    def exhausted(*_, **__):
        raise OSError("too many watches")

    monkeypatch.setattr("watchfiles.watch", exhausted)
    monkeypatch.setattr("forge_tui.cockpit.home.screen._TICK", 600)
    async with scene.cockpit() as pilot:
        await until(pilot, lambda: any("too many watches" in toast for toast in toasts(pilot.app)))
        await settle(pilot)
        scene.store.alert(Alert("dead", "coder", "coder has gone"))
        await until(pilot, "Needs you (1)")


async def test_a_change_in_the_store_is_drawn_without_a_timer(scene, monkeypatch):
    monkeypatch.setattr("forge_tui.cockpit.home.screen._TICK", 600)
    async with scene.cockpit() as pilot:
        for number in (1, 2, 3):
            scene.store.alert(Alert("dead", f"role{number}", "it has gone"))
            await until(pilot, f"Needs you ({number})")


async def test_the_screen_and_its_parts_are_drawn_as_textual_would_draw_them(busy, monkeypatch):
    async with busy.cockpit() as pilot:
        compositor, chance = pilot.app.screen._compositor, random.Random(1)
        with monkeypatch.context() as patch:
            patch.setattr(type(compositor), "_get_renders", Compositor._get_renders)
            whole = compositor.render_strips()
        assert compositor.render_strips() == whole
        for _ in range(30):
            x, y = chance.randrange(120), chance.randrange(36)
            part = Region(x, y, chance.randint(1, 120 - x), chance.randint(1, min(3, 36 - y)))
            compositor._dirty_regions.add(part)
            update = compositor.render_partial_update()
            for row in part.line_range:
                chops = [(at, strip) for at, strip in update.chops[row].items() if strip]
                drawn = {at + n: cell for at, strip in chops for n, cell in enumerate(strip.text)}
                assert "".join(drawn[n] for n in part.column_range) == whole[row].text[part.x : part.right]
