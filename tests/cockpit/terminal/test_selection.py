"""Dragging over a real pane."""

import pytest
from textual import events

from forge_tui.cockpit.terminal.selection import Cell, Selection
from tests.cockpit.terminal.host import Host


def mouse(app, kind, x, y):
    app.post_message(kind(None, x, y, 0, 0, 1, False, False, False))


def marked(app):
    rows = app.screen._compositor.render_strips()
    return [text for row in rows if (text := "".join(it.text for it in row if it.style and it.style.reverse))]


async def copied(app, start, *way):
    app.copy_to_clipboard("")
    mouse(app, events.MouseDown, *start)
    for place in way:
        mouse(app, events.MouseMove, *place)
    mouse(app, events.MouseUp, *way[-1])
    await app.until(lambda: app.clipboard)
    return app.clipboard


@pytest.mark.parametrize(
    ("text", "first", "last", "columns"),
    [
        ("plain", 1, 3, (1, 4)),
        ("a한글b", 2, 3, (1, 5)),
        ("cafe\u0301s", 3, 3, (3, 4)),
        ("a\tb", 8, 70, (8, 9)),
        ("short", 20, 30, (5, 5)),
    ],
)
def test_a_selection_covers_whole_characters(text, first, last, columns):
    assert Selection(Cell(7, last), Cell(7, first)).columns(7, text) == columns
    assert Selection(Cell(7, first), Cell(7, last)).columns(8, text) == (0, 0)


async def test_a_drag_marks_and_copies_wide_characters_wrapped_lines_and_history(rig):
    long = "x" + "한글 " * 20 + "end"
    rig.sh("a", f"seq 100; echo '{long}'; printf '\\033[31mred\\033[m 장바구니 [b]\\n'; cat")
    app = Host(rig.server)
    async with app.run_test() as pilot:
        await app.until(lambda: "장바구니" in app.shown() and app.view.frame.pane.height == 24)
        await pilot.press("ctrl+right_square_bracket")
        top = app.shown().split("\n").index("100")
        assert await copied(app, (5, top + 3), (8, top + 3)) == "장바구"
        await app.until(lambda: marked(app) == ["장바구"])
        assert await copied(app, (2, top + 3), (1, top)) == f"00\n{long}\nred"
        assert await copied(app, (77, top + 1), (3, top + 2)) == "한글 한글"

        live = int(app.shown().split("\n")[0])
        mouse(app, events.MouseDown, 1, 1)
        mouse(app, events.MouseScrollUp, 1, 1)
        await app.until(lambda: app.shown().startswith(f"{live - 3}\n"))
        mouse(app, events.MouseUp, 0, 0)
        await app.until(lambda: app.clipboard.split() == [str(n) for n in range(live - 3, live + 2)])
        assert await copied(app, (0, 1), (9, 2)) == f"{live - 2}\n{live - 1}"
        assert not app.view.typing
        await pilot.click(offset=(3, 3))
        await app.until(lambda: not marked(app))
