"""Comments on lines: what the role reads, where the lines go in rework, and a review's own comments."""

from difflib import SequenceMatcher

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.actions.pull_request import review_lines
from forge_tui.commands import comments
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ConfigError
from forge_tui.pipeline import review_text
from forge_tui.pipeline.comments import Comment, Fate, follow_lines, request_for_changes
from tests.support import repos

TWENTY = "".join(f"line {n}\n" for n in range(1, 21))


@pytest.fixture
def workspace(tmp_path):
    files = dict.fromkeys(("a.py", "same.py", "gone.py"), TWENTY) | {"old name.py": TWENTY.upper()}
    return Workspace.find(repos.new_repo(tmp_path / "shop", files))


def test_comments_follow_their_lines_through_edits_renames_and_deletions(workspace):
    old = workspace.git.head()
    edited = "new\nnew\n" + TWENTY.replace("line 5\n", "five\nV\n").replace("line 10\nline 11\n", "")
    files = {"a.py": edited, "gone.py": None, "old name.py": None, "größe.py": "top\n" + TWENTY.upper()}
    new = repos.commit(workspace.root, files)
    expected = {
        ("a.py", 1, 1): (Fate.UNCHANGED, "a.py", 3, 3),
        ("a.py", 4, 6): (Fate.CHANGED, "a.py", 6, 9),
        ("a.py", 6, 9): (Fate.UNCHANGED, "a.py", 9, 12),
        ("a.py", 10, 11): (Fate.DELETED, "a.py", 12, 12),
        ("a.py", 11, 12): (Fate.CHANGED, "a.py", 13, 13),
        ("a.py", 0, 0): (Fate.CHANGED, "a.py", 0, 0),
        ("same.py", 0, 0): (Fate.UNCHANGED, "same.py", 0, 0),
        ("gone.py", 2, 2): (Fate.DELETED, "gone.py", 0, 0),
        ("old name.py", 2, 3): (Fate.UNCHANGED, "größe.py", 3, 4),
    }
    written = [Comment(path, "Why?", first, last, old) for path, first, last in expected]
    found = comments.follow(workspace, written, new)
    assert [(it.fate, it.path, it.first, it.last) for it in found] == list(expected.values())

    removed = [Comment("a.py", "Keep it.", n, n, old, removed=True) for n in (1, 10)]
    pruned = Comment("a.py", "Why?", 1, 1, "1" * 40)
    fates = [it.fate for it in comments.follow(workspace, [*removed, pruned], new)]
    assert fates == [Fate.RESTORED, Fate.STILL_REMOVED, Fate.UNKNOWN]
    moved, kept = comments.carried_over(workspace, written[:2], new)
    assert ((moved.place, moved.commit), kept) == (("a.py:3", new), written[1])


@given(st.lists(st.integers(0, 14), unique=True), st.integers(0, 7), st.integers(0, 3))
def test_lines_are_called_unchanged_only_where_they_stand_word_for_word(new, start, more):
    old = list(range(11))
    blocks = SequenceMatcher(None, old, new).get_opcodes()
    edits = [(range(a + 1, b + 1), range(c + 1, d + 1)) for how, a, b, c, d in blocks if how != "equal"]
    fate, first, last = follow_lines(start + 1, start + 1 + more, edits)
    assert 0 <= first <= last <= len(new)
    assert fate is not Fate.UNCHANGED or new[first - 1 : last] == old[start : start + 1 + more]


def test_the_role_reads_each_comment_under_its_file_lines_and_code(workspace):
    commit = workspace.git.head()
    quoted = comments.quoted(workspace, Comment("a.py", " Merge these. ", 2, 3, commit))
    assert request_for_changes("Nearly.", [quoted, Comment("a.py", "Split it.")], commit) == (
        "Nearly.\n\n## a.py\nSplit it.\n\n## a.py:2-3\n> line 2\n> line 3\n\nMerge these."
    )
    assert f"## a.py:2-3 (numbered as in commit {commit[:10]})" in request_for_changes("", [quoted], "other")
    for bad, words in (
        (Comment("a.py", "x", 20, 21, commit), "ends at line 20"),
        (Comment("../b.py", "x", 1, 1, commit), "has no text file"),
        (Comment("a.py", " ", 1, 1, commit), "is empty"),
    ):
        with pytest.raises(ConfigError, match=words):
            comments.quoted(workspace, bad)


REVIEW = """\
Mostly fine.

## `a.py:9-11`

Off by one.

### Why

```sh
# a.py:1
```

## a.py:1

Not part of the change.

## new.py:2

Name it.

## Verdict

Ship it.
"""


def test_only_comments_inside_a_pull_requests_diff_leave_the_reviews_body(workspace):
    fork = workspace.git.head()
    head = repos.commit(workspace.root, {"a.py": TWENTY.replace("line 12", "x"), "new.py": "a\nb"})
    body, found = review_lines.divide(workspace.git, fork, head, REVIEW)
    assert body == "Mostly fine.\n\n## a.py:1\n\nNot part of the change.\n\n## Verdict\n\nShip it."
    assert [(it.place, it.text) for it in found] == [
        ("a.py:9-11", "Off by one.\n\n### Why\n\n```sh\n# a.py:1\n```"),
        ("new.py:2", "Name it."),
    ]
    for place in ("a.py:8-9", "a.py:16", "new.py:3", "same.py:1", "nowhere.py:1"):
        assert review_lines.divide(workspace.git, fork, head, f"## {place}\nNo.") == (f"## {place}\nNo.", ())
    assert review_lines.divide(workspace.git, None, head, REVIEW) == (REVIEW.strip(), ())


def test_a_comment_in_a_reviews_text_is_changed_removed_and_added_in_place():
    first, second, _ = review_text.comments_in(REVIEW)
    text = review_text.with_comment(review_text.with_comment(REVIEW, first, "Two."), second, "")
    assert review_text.with_comment(text, Comment("b.py", "", 4, 4), "New.") == (
        "Mostly fine.\n\n## a.py:9-11\n\nTwo.\n\n## new.py:2\n\nName it.\n\n"
        "## Verdict\n\nShip it.\n\n## b.py:4\n\nNew."
    )
