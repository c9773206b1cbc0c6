import string
import sys

from hypothesis import given
from hypothesis import strategies as st

from forge_tui.cockpit.terminal.key_parser import KeyParser
from forge_tui.cockpit.terminal.strokes import key_stroke
from tests.support.waiting import wait_for

KOREAN = "안녕하세요여러분"
UNCHANGED = [
    *(
        "a",
        "Z",
        " ",
        "+",
        "é",
        KOREAN,
        "\t",
        "\r",
        "\n",
        "\x7f",
        "\x01",
        "\x03",
        "\x10",
        "\x11",
        "\x1a",
        "\0",
    ),
    *("\x1b[Z", "\x1b[A", "\x1b[1;5D", "\x1b[1;3C", "\x1b[3~", "\x1b[5~", "\x1bOP", "\x1b[15~", "\x1f"),
    *("\x1bb", "\x1bf", "\x1bx", "\x1bX", "\x1b.", "\x1b\r", "\x1b\x7f"),
]
TRANSLATED = {
    "\x1b[13;2u": "\n",
    "\x1b[27;2;13~": "\n",
    "\x1b[27u": "\x1b",
    "\x1b[99;5u": "\x03",
    "\x1b[98;3u": "\x1bb",
    "\x1b[97;2;65u": "A",
    "\x1b[9;2u": "\x1b[Z",
    "\x1b[57441;2u": "",
    f"\x1b[0;;{':'.join(str(ord(c)) for c in KOREAN)}u": KOREAN,
}


def test_keys_and_a_paste_reach_the_agent_from_an_app_inside_another_tmux(rig, outer):
    typed = rig.record("a")
    outer.run("ui", sys.executable, "-m", "tests.cockpit.terminal.host", rig.server.socket)
    outer.sees("ui", "ready")
    ui = outer.pane("ui").id
    outer.client.send_bytes(ui, "".join([*UNCHANGED, *TRANSLATED]).encode())
    outer.client.paste(ui, "one\n둘;\nthree")
    outer.client.keys(ui, "!", "Escape")
    expected = "".join([*UNCHANGED, *TRANSLATED.values(), "\x1b[200~one\r둘;\rthree\x1b[201~!\x1b"]).encode()
    wait_for(lambda: typed().endswith(b"!\x1b"), typed)
    assert typed() == expected
    outer.client.keys(ui, "C-]")
    wait_for(lambda: outer.client.keys(ui, "C-q") or outer.pane("ui").dead, "the app to get its keys back")
    assert not rig.pane("a").dead


@given(st.integers(1, 30))
def test_a_paste_with_escapes_stays_one_paste_however_it_is_read(size):
    data, parser = f"a\x1b[200~\x1b[31mred\r{'x' * 40}\x1b[201~b", KeyParser()
    first, paste, last = (e for at in range(0, len(data), size) for e in parser.feed(data[at : at + size]))
    assert (first.key, paste.text, last.key) == ("a", f"red\n{'x' * 40}", "b")


def test_alt_works_with_every_punctuation_key_of_a_kitty_terminal():
    for mark in string.punctuation:
        (event,) = KeyParser().feed(f"\x1b[{ord(mark)};3u")
        assert key_stroke(event, b"") == f"\x1b{mark}".encode()
