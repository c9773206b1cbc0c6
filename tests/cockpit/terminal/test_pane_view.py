import asyncio
import time
from functools import partial

from textual import events
from textual.screen import Screen

from forge_tui.cockpit import themes
from forge_tui.cockpit.terminal import PaneHub, PaneView
from forge_tui.cockpit.terminal.feed import Feed
from forge_tui.cockpit.terminal.scrollback import Scrollback
from forge_tui.tmux.client import Client
from tests.cockpit.terminal.host import Host
from tests.support.repos import write


def wheel(app, kind):
    app.post_message(kind(None, 4, 2, 0, 0, 0, False, False, False))


async def test_a_view_follows_its_role_through_start_death_relaunch_and_a_lost_server(rig):
    app = Host(rig.server)
    async with app.run_test() as pilot:
        await app.sees("Not started")
        rig.sh("a", "echo '[b]first[/b] 한글'; read x; exit 3")
        await app.sees("[b]first[/b] 한글")
        await pilot.press("enter")
        await app.until(lambda: app.view.frame.pane.exit_status == 3)
        assert "first" in app.view.text
        await pilot.press("x")
        await app.until(lambda: "a has exited. Restart it to type." in app.heard)
        rig.sh("a", "echo second; cat")
        await app.sees("second")
        rig.server.stop()
        await app.sees("stale")
        rig.sh("a", "echo third; cat")
        await app.sees("third")
        assert "stale" not in app.shown()


async def test_a_small_tile_shows_the_cursor_of_a_usable_terminal_and_zoom_grows_it(rig):
    rig.sh("a", "seq 15; printf '%060d>' 0; cat")
    app = Host(rig.server)
    async with app.run_test(size=(30, 5)) as pilot:
        await app.sees("0>")
        assert (rig.pane("a").width, rig.pane("a").height) == (80, 24)
        assert app.cursor_position == (16, 4)
        await pilot.press("ctrl+right_square_bracket")
        await app.sees("12\n13\n14\n15\n000")
        assert app.heard == ["released"]
        await pilot.resize_terminal(130, 40)
        await app.until(lambda: (rig.pane("a").width, rig.pane("a").height) == (130, 40))


async def test_the_wheel_scrolls_history_unless_the_program_wants_the_mouse(rig):
    rig.sh("a", "seq 100; cat")
    app = Host(rig.server)
    async with app.run_test() as pilot:
        await app.sees("78\n79")
        await app.until(lambda: app.view.frame.pane.height == 24)
        wheel(app, events.MouseScrollUp)
        await app.until(lambda: app.shown().startswith("75\n") and "history" in app.shown())
        await pilot.press("x")
        await app.sees("100\nx")
        typed = rig.record("a", "\x1b[?1000h\x1b[?1006h")
        await app.sees("ready")
        wheel(app, events.MouseScrollDown)
        await app.until(typed)
        await pilot.click(offset=(1, 1))
        await app.until(lambda: typed() == b"\x1b[<65;5;3M\x1b[<0;2;2M\x1b[<0;2;2m")


async def test_beside_a_busy_pane_an_echo_is_fetched_before_tmux_announces_it(rig, monkeypatch):
    monkeypatch.setattr(PaneHub, "_on_output", lambda *_: None)
    rig.sh("a", "printf 'say: '; cat")
    rig.sees("a", "say:")
    app = Host(rig.server)
    async with app.run_test():
        await app.until(lambda: "say:" in app.shown() and app.view.frame.pane.height == 24)
        monkeypatch.setattr(app.hub, "_touch", lambda _: None)
        app.hub.add(Feed("busy", updated=lambda: None, failed=print, dirty=True))
        await app.until(lambda: app.post_message(events.Key("x", "x")) and "xxxxx" in app.shown())


async def test_captures_are_capped_and_stop_for_a_hidden_or_covered_view(rig, monkeypatch):
    captures, look = [], Client.look
    monkeypatch.setattr(Client, "look", lambda *args: captures.append(time.monotonic()) or look(*args))
    rig.sh("a", "while :; do echo $((n += 1)); sleep 0.01; done")
    app = Host(rig.server)

    async def rests():
        await app.until(lambda: time.monotonic() - captures[-1] > 0.3 and not app.view._feed.wish.visible)

    async def resumes():
        before = len(captures)
        await app.until(lambda: len(captures) > before + 2)

    async with app.run_test():
        await resumes()
        app.set_focus(None)
        await app.until(lambda: not app.view._feed.wish.focused)
        began, before = time.monotonic(), len(captures)
        await asyncio.sleep(0.5)
        assert len(captures) - before <= (time.monotonic() - began) * 10 + 3
        app.view.display = False
        await rests()
        app.view.display = True
        await resumes()
        await app.push_screen(Screen())
        await rests()
        await app.pop_screen()
        await resumes()


async def test_scrollback_searches_selects_and_copies(rig):
    rig.sh("a", "seq -f 'line %g [x]' 500; cat")
    app = Host(rig.server)
    async with app.run_test() as pilot:
        await app.sees("line 500")
        await app.push_screen(Scrollback("a", app.hub))
        await app.sees("›line 500")
        await pilot.press("/", *"77 [", "enter")
        await app.sees("match 5 of 5")
        await pilot.press("n", "n", "N", "V", "j", "Y")
        assert app.clipboard == "line 377 [x]\nline 378 [x]"
        await pilot.press("g")
        await pilot.mouse_down(offset=(5, 2))
        await pilot.hover(offset=(5, 3))
        await pilot.mouse_up(offset=(5, 3))
        await pilot.press("Y", "escape")
        assert app.clipboard == "line 2 [x]\nline 3 [x]"
        await app.push_screen(Scrollback("b", app.hub))
        await app.sees("b has no pane")


async def test_two_cockpits_do_not_fight_over_the_size_and_the_one_typed_in_wins(rig, monkeypatch):
    sizes, resize = [], Client.resize
    monkeypatch.setattr(Client, "resize", lambda *args: sizes.append(args[2:]) or resize(*args))
    rig.run("a", "cat")
    app, other = Host(rig.server), PaneView("a", PaneHub(rig.server))
    other.styles.dock, other.styles.height, other.styles.width = "bottom", 3, 90
    async with app.run_test(size=(100, 20)) as pilot:
        await app.until(lambda: app.view.frame.pane)
        await app.mount(other)
        await app.until(lambda: app.view.frame.pane.width == 90)
        await pilot.press("x")
        await app.until(lambda: other.text.startswith("x") and other.frame.pane.width == 100)
        await other.remove()
        other.hub.close()
        await pilot.press("y")
        await app.sees("xy")
    assert sizes == [(100, 24), (90, 24), (100, 24)]


async def test_a_live_pane_follows_a_change_of_theme_and_of_its_pane_colours(rig, home):
    rig.sh("a", r"printf '\033[34mblue'; exec cat")
    app = Host(rig.server)

    def shown_in(colour):
        first = next(iter(app.screen._compositor.render_strips()[0]))
        return first.text == "blue" and first.style.color.triplet.hex == colour

    async with app.run_test():
        await app.sees("blue")
        for colour in ("#77aaff", "#99ccff"):
            write(home, {".config/forge-tui/themes/mine.toml": f'[pane]\nblue = "{colour}"'})
            themes.load().apply(app, "mine")
            await app.until(partial(shown_in, colour))
