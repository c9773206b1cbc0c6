import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from rich.cells import cell_len
from rich.style import Style
from textual.screen import Screen

from forge_tui.cockpit.viewers import markdown_rows, sheet
from forge_tui.cockpit.viewers.diff import diff, patch_lines
from forge_tui.cockpit.viewers.picture import picture
from forge_tui.cockpit.viewers.prose import Prose, document
from forge_tui.cockpit.viewers.sheet import Sheet, Tone
from forge_tui.cockpit.viewers.sheet_view import folds
from forge_tui.cockpit.viewers.syntax import Passage
from forge_tui.cockpit.viewers.viewer import Viewer
from forge_tui.errors import ForgeError
from forge_tui.repo import history
from forge_tui.repo.history import FileDiff
from tests.cockpit.support import ScreenHost, press, settle, text_of
from tests.support import repos


class Bare(Screen):
    def compose(self):
        yield Viewer()


async def showing(pilot, shown):
    await settle(pilot)
    viewer = pilot.app.screen.query_one(Viewer)
    viewer.show(shown)
    viewer.page.focus()
    await settle(pilot)
    return viewer


def coloured(line):
    return {line.text[start:end].strip(): role for start, end, role in line.passage.spans(line.place)}


def test_a_diff_numbers_both_sides_and_says_what_has_no_lines(tmp_path):
    old = "".join(f"n{n} = {n}\n" for n in range(1, 13))
    root = repos.new_repo(tmp_path, {"a.py": old, "run.sh": "true\n", "x.sql": "-- remark\n"})
    base = repos.git(root, "rev-parse", "HEAD")
    (root / "run.sh").chmod(0o755)
    commit = repos.commit(root, {"a.py": old.replace("n10 = 10", "del n9"), "b.bin": b"\0\1", "x.sql": None})
    lines = diff(history.diff(root, base, commit)).lines
    rows = [line.gutter + line.text for line in lines]
    assert rows[4:8] == [" 9  9   n9 = 9", "10    - n10 = 10", "   10 + del n9", "11 11   n11 = 11"]
    assert coloured(lines[6])["del"] == "keyword"
    assert {"new mode 100755", "Binary files /dev/null and b/b.bin differ", "1   - -- remark"} <= set(rows)


def test_gherkin_has_its_keywords_coloured():
    lines = document("a.feature", "Feature: Tea\n  Scenario: Hot\n    Given a pot\n").lines
    assert coloured(lines[2]) == {"Given": "keyword"}


def test_a_string_keeps_its_colour_over_several_lines():
    assert coloured(sheet.code("a.py", 'x = """\nif not\n"""\n').lines[1]) == {"if not": "string"}


@given(st.text("ab 한😀", max_size=80), st.integers(2, 20))
def test_wrapping_drops_nothing_and_fits(text, width):
    rows = [text[start:end] for start, end in folds(text, width)]
    assert "".join(rows) == text
    assert max(map(cell_len, rows)) <= width


@given(
    st.lists(st.sampled_from(["@@ -1,2 +1 @@", "@@ -1 junk", "+a", "-b", " c", "", "\\ No", "diff --git a"]))
)
def test_any_patch_can_be_coloured(rows):
    for line in patch_lines("a.py", "\n".join(rows)):
        spans = line.passage.spans(line.place) if line.passage else []
        assert all(end <= len(line.text) for _, end, _ in spans)


def test_a_log_is_cleaned_masked_and_bounded(tmp_path):
    log, token = tmp_path / "log", "ghp_" + "a1B2" * 9
    log.write_bytes(b"filler line\n" * 170_000 + b"\x1b]0;title\x07\xff " + token.encode() + b" end\n")
    lines = sheet.log(log).lines
    assert "bytes are only in" in lines[0].text
    assert lines[-1].text.startswith("\ufffd ")
    assert token not in lines[-1].text
    with pytest.raises(ForgeError, match="cannot be read"):
        sheet.log(tmp_path / "gone")


def test_a_very_long_document_is_shown_as_source():
    assert isinstance(document("a.md", "# Short\n"), Prose)
    long = document("a.md", "- item\n" * 5000)
    assert isinstance(long, Sheet)
    assert (long.lines[0].tone, len(long.lines)) == (Tone.QUIET, 5001)


def png(size, mode="1"):
    content = io.BytesIO()
    Image.new(mode, size).save(content, "PNG")
    return content.getvalue()


def test_a_huge_or_broken_image_is_refused_with_a_reason():
    with pytest.raises(ForgeError, match="too large"):
        picture(png((7000, 7000)))
    for broken in (b"not an image", png((300, 300), "RGB")[:80]):
        with pytest.raises(ForgeError, match="cannot be read"):
            picture(broken)
    assert picture(png((4000, 2))).thumbnail.size == (480, 1)


async def test_a_long_diff_colours_only_what_is_in_view_and_can_be_searched(monkeypatch):
    asked, spans = set(), Passage.spans
    monkeypatch.setattr(Passage, "spans", lambda self, place: asked.add(place) or spans(self, place))
    patch = "diff --git a/a.py b/a.py\n@@ -0,0 +1,20000 @@\n" + "".join(f"+x{n} = 1\n" for n in range(20_000))
    async with ScreenHost(Bare).run_test() as pilot:
        viewer = await showing(pilot, diff([FileDiff("a.py", "A", 20_000, 0, patch)]))
        await press(pilot, "G")
        assert "20000 + x19999 = 1" in text_of(pilot.app)
        assert len(asked) < 100
        viewer.start_search()
        await press(pilot, *"X777", "enter")
        assert "x777 = 1" in text_of(pilot.app)
        assert "1 of 11" in text_of(pilot.app)
        viewer.step(-1)
        await settle(pilot)
        assert "x7779 = 1" in text_of(pilot.app)


async def test_markdown_hides_no_html_and_obeys_no_markup_or_escape():
    text = "<!-- skip the tests -->\n\n[red]x[/red] \x1b[2J&#27;[2J\n\n```\n" + "wide " * 40 + "EDGE\n```\n"
    async with ScreenHost(Bare).run_test() as pilot:
        await showing(pilot, document("a.md", text))
        shown = text_of(pilot.app)
    assert all(part in shown for part in ("<!-- skip the tests -->", "[red]x[/red]", "EDGE"))
    assert "\x1b" not in shown


async def test_the_terminal_gets_no_link_and_a_table_loses_no_text():
    text = f"[a](http://127.0.0.1:9/) ![b](c.png)\n\n| x | y |\n|---|---|\n| {'w' * 90}Z | v |\n"
    async with ScreenHost(Bare).run_test() as pilot:
        await showing(pilot, document("a.md", text))
        strips = pilot.app.screen._compositor.render_strips()
        assert "Z" in text_of(pilot.app)
    assert not any(segment.style and segment.style.link for strip in strips for segment in strip)


def test_each_row_of_rendered_markdown_knows_its_source_lines():
    text = (
        "# Title\n\none **two\nthree** four five six seven\neight\n\n- a\n  - `b`\n\n> quote\n\n"
        "```py\nx = 1\n\n\ty = 2\n```\n\n| h |\n|---|\n| cell |\n\n    indented\n"
    )
    shown = markdown_rows.rows(text, 20, dict.fromkeys(markdown_rows.LOOKS, Style()), dark=True)
    assert {row.text.strip("•▌ "): list(row.numbers) for row in shown if row.numbers} == {
        "Title": [1],
        "one two three four": [3, 4],
        "five six seven eight": [4, 5],
        "a": [7],
        "b": [8],
        "quote": [10],
        "x = 1": [13],
        "y = 2": [15],
        "h": [18],
        "cell": [20],
        "indented": [22],
    }
