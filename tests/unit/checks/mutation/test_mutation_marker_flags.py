import pytest

from forge_tui.checks.flags import flags
from forge_tui.repo.git import Git

MARKED = "# no mutate\ndef a():\n    return 1\n\ndef b():\n    return 2\n"
FEATURE = "Feature: Shop\n  Scenario: Free\n    Given 50\n"


def flagged(project, change):
    base = project.commit({"old.py": MARKED, "shop.feature": FEATURE})
    return flags(Git(project.root), base, project.commit(change), {})


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "x = 1  # no mutate: tuning\n"),
        ("a.py", "x = 1  # pragma: no mutate\n"),
        ("a.go", "package a\n\n//no mutate\nvar X = 1\n"),
        ("a.ts", "/*\n  no mutate */\nlet x = 1\n"),
        ("shop.feature", f"@fast @no-mutate\n{FEATURE}"),
        ("old.py", "def a():\n    return 1\n\n# no mutate\ndef b():\n    return 2\n"),
    ],
)
def test_a_new_or_moved_marker_is_flagged(project, path, text):
    assert flagged(project, {path: text}) == [
        f"exempted from mutation in {path}: 1 new or moved `no mutate` marker"
    ]


def test_a_marker_that_stays_where_it_was_is_not_flagged(project):
    change = {"old.py": f"import os\n\n{MARKED.replace('2', '3')}", "notes.md": "# no mutate\n"}
    assert flagged(project, change) == []
