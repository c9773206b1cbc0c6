import os
import time

import pytest

from forge_tui.artifacts import collect, collecting
from forge_tui.pipeline.pack import Stage, StageKind
from tests.support.repos import commit, git, new_repo, write


@pytest.fixture
def repo(tmp_path):
    write(tmp_path, {"outside/key.md": "private"})
    return new_repo(tmp_path / "repo", {"plans/old.md": "old", ".gitignore": "/out\nnode_modules\n"})


@pytest.fixture
def hand(repo):
    start = git(repo, "rev-parse", "HEAD")

    def hand(*required, optional=(), since=None):
        stage = Stage(StageKind.ROLE, "planner", artifacts=required, optional_artifacts=optional)
        collected = collect(repo, stage, start, git(repo, "rev-parse", "HEAD"), since)
        return {file.path: file.content for file in collected.files}, "\n".join(collected.problems)

    return hand


def test_only_declared_new_files_are_taken_and_from_the_commit(repo, hand):
    commit(repo, {"plans/계획 1.md": "new", "plans/deep/x.md": "x", "src.py": "code"})
    write(repo, {"plans/계획 1.md": "edited after the commit"})
    assert hand("plans/*.md", optional=("shots/*.png",)) == ({"plans/계획 1.md": b"new"}, "")


def test_earlier_work_counts_for_a_literal_path_but_not_for_a_glob(hand):
    assert hand("./plans/old.md") == hand("plans/") == ({"plans/old.md": b"old"}, "")
    assert '"plans/*.md" is missing. "plans/old.md" is earlier work' in hand("plans/*.md")[1]


def test_a_missing_or_uncommitted_file_says_what_to_do(repo, hand):
    assert hand("report.md") == (
        {},
        'The required artifact "report.md" is missing. Write it, commit it, and hand off again.',
    )
    write(repo, {"report.md": "draft"})
    files, problems = hand("report.md")
    assert not files and "Commit it" in problems


def test_ignored_files_come_from_the_worktree_unless_they_are_left_over(repo, hand):
    write(repo, {"out/a/shot.png": b"\x89PNG", "node_modules/x/logo.png": "no", ".swarmforge/y.png": "no"})
    assert hand("**/*.png") == hand("out/*/*.png") == ({"out/a/shot.png": b"\x89PNG"}, "")
    assert "earlier work" in hand("out/**", since=time.time() + 60)[1]
    assert hand("out/a/shot.png", since=time.time() + 60)[0]


@pytest.mark.parametrize(
    ("link", "target", "pattern"),
    [
        ("plans/key.md", "../../outside/key.md", "plans/*.md"),
        ("plans/key.md", "{outside}/key.md", "plans/key.md"),
        ("docs", "../outside", "docs/*.md"),
        ("out", "{outside}", "out/key.md"),
        ("out/deep", "../../outside", "out/**"),
        ("plans/key.md", "{outside}/../outside/key.md", "plans/*.md"),
        ("unused", "plans", "../outside/key.md"),
    ],
)
def test_a_way_out_of_the_worktree_is_refused_even_when_optional(repo, hand, link, target, pattern):
    (repo / link).parent.mkdir(exist_ok=True)
    (repo / link).symlink_to(target.format(outside=repo.parent / "outside"))
    commit(repo, {})
    files, problems = hand(optional=(pattern,))
    assert not files and "leaves the worktree" in problems


def test_a_symlink_inside_the_worktree_is_followed_but_not_into_git_or_a_loop(repo, hand):
    for link, target in {
        "latest.md": "plans/old.md",
        "docs": "plans",
        "cfg": ".git/config",
        "a": "a",
    }.items():
        (repo / link).symlink_to(target)
    commit(repo, {})
    assert hand("*.md", "docs/old.md") == ({"latest.md": b"old", "docs/old.md": b"old"}, "")
    files, problems = hand("cfg", "a")
    assert not files and "leads into .git" in problems and "loop" in problems


def test_a_committed_folder_cannot_be_swapped_for_a_symlink(repo, hand):
    commit(repo, {"other/old.md": "decoy"})
    (repo / "plans").rename(repo / "moved")
    (repo / "plans").symlink_to("other")
    files, problems = hand("plans/old.md")
    assert not files and "now a symlink" in problems


def test_a_fifo_and_a_poisoned_name_are_refused(repo, hand):
    write(repo, {"out/a\x1b[2J.md": "x"})
    os.mkfifo(repo / "out/pipe.md")
    files, problems = hand("out/*.md")
    assert not files and "is a FIFO" in problems and "Rename it" in problems and "\x1b" not in problems


def test_sizes_are_capped_for_a_file_and_for_a_stage(repo, hand, monkeypatch):
    write(repo, {"out/big": ""})
    os.truncate(repo / "out/big", collecting.FILE_LIMIT + 1)
    assert "one file may have 10 MB" in hand("out/big")[1]
    commit(repo, {"a.txt": "123456", "b.txt": "123456"})
    monkeypatch.setattr(collecting, "STAGE_LIMIT", 10)
    assert hand("a.txt", "a.*")[1] == ""
    assert '"b.txt" takes this stage over its limit' in hand("*.txt")[1]
