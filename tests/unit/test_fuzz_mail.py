"""Drafts, outbox requests and commit messages: what an agent writes is read or refused, never a crash."""

import contextlib
import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from forge_tui.helper.channel import FORMAT
from forge_tui.helper.stamp import stamp_file, stamped
from forge_tui.mail import request
from forge_tui.mail.folder import Unreadable
from forge_tui.mail.mailbox import SIZE_LIMIT
from forge_tui.pipeline import draft
from forge_tui.text import clean

ROLES = ("coder", "reviewer")
ANY_TEXT = st.text(st.characters(exclude_categories=()), max_size=12)
KEYS = st.sampled_from(["type", "to", "priority", "message", "commit", "task_id", "id", "To"]) | ANY_TEXT
WORDS = st.sampled_from(["note", "git_handoff", "coder", "coder,,x", "07", "²", "\x1b[31m", ""]) | ANY_TEXT
SOUND = [
    {"type": "note", "to": "coder, reviewer", "priority": "07", "message": "See: the plan"},
    {"type": "git_handoff", "to": "reviewer", "commit": "0123abcd"},
]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | ANY_TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(ANY_TEXT, inner, max_size=3),
    max_leaves=5,
)
REQUEST = {"format": FORMAT, "verb": "note", "args": {"text": "hi"}, "assignment": "a1", "head": None}
LINES = ["", " ", "Fix it", "# comment", "Refs: 12", "By coder.", "# ------ >8 ------", "é\udcff"]
MESSAGES = st.lists(st.sampled_from(LINES), max_size=7).map("\n".join)


@settings(max_examples=200)
@given(st.sampled_from([{}, *SOUND]), st.dictionaries(KEYS, WORDS, max_size=3), st.booleans())
def test_a_draft_is_complete_or_has_printable_problems(sound, changes, is_stamped):
    text = "".join(f"{key}: {value}\n" for key, value in (sound | changes).items())
    read = draft.parse(text, ROLES, stamped=is_stamped)
    assert all(problem == clean(problem) and "\n" not in problem for problem in read.problems)
    if not read.problems:
        assert read.type and read.to and set(read.to) <= set(ROLES)
        assert read.priority in (None, *range(100))
        assert len(read.message) <= draft.NOTE_LIMIT and read.message == clean(read.message)


@given(
    st.sampled_from(SOUND),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "\ufeff"]),
    st.text(" \t\xa0", max_size=2),
)
def test_line_ends_a_mark_and_stray_spaces_do_not_change_a_draft(headers, end, mark, pad):
    plain = draft.parse("\n".join(f"{key}: {value}" for key, value in headers.items()), ROLES)
    text = mark + end + "".join(f"{pad}{key}{pad}:{pad}{value}{pad}{end}" for key, value in headers.items())
    assert not plain.problems
    assert draft.parse(text, ROLES) == plain
    assert draft.parse(request.parse("a.handoff", text.encode()).text("draft"), ROLES) == plain


@given(st.sampled_from(["a.request", "a.handoff"]) | ANY_TEXT, st.binary(max_size=40))
def test_any_file_is_a_request_or_unreadable(name, content):
    with contextlib.suppress(Unreadable):
        assert request.parse(name, content).verb == request.MAIL_FILE


@settings(max_examples=150)
@given(st.sampled_from([*REQUEST, "text"]), JSON)
@example("head", "\0")
@example("head", "\ud800")
def test_a_request_with_any_field_is_well_typed_or_unreadable(key, value):
    data = REQUEST | ({"args": {key: value}} if key == "text" else {key: value})
    with contextlib.suppress(Unreadable):
        read = request.parse("a.request", json.dumps(data).encode())
        assert isinstance(read.verb, str)
        assert all(word is None or word == clean(word) for word in (read.assignment, read.head))
        assert all(text == clean(text) for text in (read.text("text"), *read.texts("text")))


def test_line_ends_a_mark_and_stray_spaces_do_not_change_a_request():
    saved = " " + json.dumps(REQUEST, indent=1).replace("\n", " \r\n") + "\r\n"
    plain = request.parse("a.request", json.dumps(REQUEST).encode())
    assert request.parse("a.request", saved.encode("utf-8-sig")) == plain


@pytest.mark.parametrize("unit", ["[", '{"a":', "9", " ", '"\\'])
def test_a_request_of_the_largest_size_is_refused_whatever_it_repeats(unit):
    with pytest.raises(Unreadable):
        request.parse("a.request", (unit * (SIZE_LIMIT // len(unit))).encode())


@pytest.mark.parametrize("unit", ["a", ":", ",", " ", "\r", "\x1b]", "\x1b[0", "coder,"])
def test_a_draft_of_the_largest_size_has_problems_whatever_it_repeats(unit):
    assert draft.parse("to: " + unit * (SIZE_LIMIT // len(unit)), ROLES).problems


def test_a_flood_of_mistakes_lists_only_the_first():
    text = "to: " + ",".join(f"role{number}" for number in range(5000)) + "\ntyp: note" * 5000
    assert 0 < len(draft.parse(text, ROLES).problems) < 50


@settings(max_examples=200)
@given(MESSAGES | ANY_TEXT)
def test_a_stamp_adds_its_byline_once_and_loses_no_line(message):
    def words(text):
        return [line for line in text.split("\n") if line.strip() and line.strip() != "By coder."]

    once = stamped(message, "coder")
    assert words(once) == words(message)
    assert once.count("By coder.") <= message.count("By coder.") + 1
    assert stamped(once, "coder") == once
    if message.startswith("Fix it"):
        assert "By coder." in once.partition(">8")[0]


@given(MESSAGES)
def test_a_message_with_crlf_is_stamped_like_one_with_lf(message):
    assert stamped(message.replace("\n", "\r\n"), "coder").replace("\r\n", "\n") == stamped(message, "coder")


def test_stamping_a_file_keeps_bytes_that_are_not_utf8(tmp_path):
    (file := tmp_path / "message").write_bytes(b"Caf\xe9\n")
    stamp_file("coder", str(file))
    assert file.read_bytes() == b"Caf\xe9\n\nBy coder.\n"
