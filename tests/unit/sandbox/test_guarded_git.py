"""The daemon's git in a role's worktree. Each trap is first shown to spring under plain git."""

import os
import shutil

import pytest

from forge_tui.repo import merging, rescue
from forge_tui.repo.git import GitError
from forge_tui.repo.guard import Guard
from tests.support.repos import commit, git, new_repo, write

FILTERED = {".gitattributes": "* filter=trap\n"}


def arm(folder, sprung, *scope):
    for verb in ("clean", "smudge"):
        git(folder, "config", *scope, f"filter.trap.{verb}", f"touch {sprung}; cat")
    write(folder, FILTERED)
    os.utime(folder / "README.md", (1, 1))


def worktree_config(cell, sprung):
    git(cell.root, "config", "extensions.worktreeConfig", "true")
    arm(cell.worktree, sprung, "--worktree")


def repointed_git_file(cell, sprung):
    other = new_repo(cell.root.parent / "other")
    write(cell.worktree, {".git": f"gitdir: {other}/.git\n"})
    arm(cell.worktree, sprung)


def repointed_common_dir(cell, sprung):
    copy = shutil.copytree(cell.root / ".git", cell.root.parent / "copy")
    write(cell.git_dir, {"commondir": str(copy)})
    arm(cell.worktree, sprung)


def nested_repository(cell, sprung):
    nested = new_repo(cell.worktree / "nested")
    commit(cell.worktree, {".gitmodules": '[submodule "n"]\npath = nested\nurl = ./n\nignore = none\n'})
    arm(nested, sprung)


@pytest.mark.parametrize(
    "plant", [worktree_config, repointed_git_file, repointed_common_dir, nested_repository]
)
def test_no_config_of_the_agents_runs(bare_cell, tmp_path, plant):
    cell, sprung = bare_cell, tmp_path / "sprung"
    plant(cell, sprung)
    git(cell.worktree, "--no-optional-locks", "status")
    sprung.unlink()
    write(cell.worktree, {"work.txt": "unsaved"})
    assert "work.txt" in cell.git.dirty()
    cell.workspace.worktrees.furnish(cell.worktree)
    saved = rescue.reset(cell.git, "coder", cell.seat.branch, git(cell.root, "rev-parse", "main"))
    assert git(cell.root, "show", f"{saved}:work.txt") == "unsaved"
    assert not sprung.exists()


@pytest.mark.parametrize("ref", ["HEAD", "refs/heads/forge/roles/coder/work"])
@pytest.mark.parametrize("guarded", [True, False])
def test_a_repointed_ref_moves_no_other(bare_cell, ref, guarded):
    cell = bare_cell
    git(cell.root, "branch", "release")
    before, later = git(cell.root, "rev-parse", "release"), commit(cell.root, {"a": "b"})
    git(cell.worktree, "symbolic-ref", ref, "refs/heads/release")
    if guarded:
        merging.merge(cell.git, later, "Merge")
        rescue.reset(cell.git, "coder", cell.seat.branch, later)
    else:
        git(cell.worktree, "merge", later)
    assert git(cell.root, "rev-parse", "release") == (before if guarded else later)


def test_deleting_a_roles_branches_deletes_no_branch_that_one_points_at(bare_cell):
    cell, trap = bare_cell, "refs/heads/forge/roles/coder/trap"
    git(cell.worktree, "symbolic-ref", trap, "refs/heads/main")
    cell.workspace.worktrees.listing()
    cell.workspace.git.run("update-ref", "-d", trap)
    assert cell.workspace.git.tip("main")


def test_the_operators_own_worktree_in_a_roles_old_place_is_left_alone(bare_cell):
    cell = bare_cell
    cell.workspace.worktrees.remove(cell.worktree)
    git(cell.root, "worktree", "add", "-b", "mine", cell.worktree)
    assert cell.workspace.worktrees.listing()[cell.worktree] == "mine"


def test_a_role_cannot_hold_up_landing_by_claiming_the_target(bare_cell):
    cell = bare_cell
    git(cell.root, "branch", "release")
    git(cell.worktree, "symbolic-ref", "HEAD", "refs/heads/release")
    later = commit(cell.root, {"a": "b"})
    assert merging.fast_forward(cell.workspace.worktrees, "release", later) is None
    assert git(cell.root, "rev-parse", "release") == later
    assert not (cell.worktree / "a").exists()


@pytest.mark.parametrize("defence", ["none", "sweep", "sandbox"])
def test_no_log_is_written_through_a_symlink(request, tmp_path, monkeypatch, defence):
    cell = request.getfixturevalue("cell" if defence == "sandbox" else "bare_cell")
    victim, later = tmp_path / "profile", commit(cell.root, {"a": "b"})
    victim.touch()
    if defence == "sandbox":
        cell.command("true")
    if defence != "sweep":
        # As if the link had been planted just after the sweep.
        monkeypatch.setattr(Guard, "sweep", lambda _: None)
    for log in (cell.git_dir / "logs/HEAD", cell.root / ".git/logs/refs/heads" / cell.seat.branch):
        log.unlink()
        log.symlink_to(victim)
    cell.git.call("checkout", "--force", "-B", cell.seat.branch, later)
    assert bool(victim.read_text()) == (defence == "none")


def test_an_included_file_is_not_copied_through_a_symlink(bare_cell, tmp_path):
    cell = bare_cell
    write(cell.root, {".worktreeinclude": "*.env\n", "conf/a.env": "x", "plain/b.env": "y"})
    (tmp_path / "outside").mkdir()
    (cell.worktree / "conf").symlink_to(tmp_path / "outside")
    cell.workspace.worktrees.furnish(cell.worktree)
    assert (cell.worktree / "plain/b.env").read_text() == "y"
    assert not list((tmp_path / "outside").iterdir())


def add_submodule(root, source, name):
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", "-q", source, name)
    git(root, "-c", "protocol.file.allow=always", "submodule", "update", "-q", "--init", "--recursive")
    return commit(root, {})


@pytest.mark.parametrize("sandbox", ["required", "off"])
def test_a_submodule_follows_the_commit_without_its_config_running(request, tmp_path, sandbox):
    cell = request.getfixturevalue("bare_cell" if sandbox == "off" else "cell")
    library = new_repo(tmp_path / "library")
    add_submodule(library, new_repo(tmp_path / "inner", {"deep.txt": "deep"}), "inner")
    first = add_submodule(cell.root, library, "lib")
    commit(cell.root / "lib", {"README.md": "second", **FILTERED})
    second, sprung = commit(cell.root, {}), cell.worktree / ".swarmforge/sprung"
    sprung.parent.mkdir()
    cell.command("true", sandbox=sandbox)

    def take(revision):
        rescue.reset(cell.git, "coder", cell.seat.branch, revision)
        cell.workspace.worktrees.furnish(cell.worktree)

    take(first)
    assert cell.out("git -C lib remote get-url origin; cat lib/inner/deep.txt", sandbox=sandbox).split() == [
        *(str(library), "deep")
    ]
    arm(cell.worktree / "lib", sprung)
    write(cell.worktree, {"lib/unsaved.txt": "mine"})
    take(second)
    assert (cell.worktree / "lib/README.md").read_text() == "second"
    assert not sprung.exists()
    assert [path.read_text() for path in cell.git_dir.glob("displaced/*/files/unsaved.txt")] == ["mine"]


def test_a_submodule_that_an_agent_adds_cannot_name_a_repository_of_this_machine(bare_cell, tmp_path):
    cell = bare_cell
    theirs = add_submodule(cell.worktree, new_repo(tmp_path / "private"), "loot")
    git(cell.root, "config", "--remove-section", "submodule.loot")
    with cell.workspace.worktrees.scratch(theirs) as path, pytest.raises(GitError, match="not allowed"):
        cell.workspace.worktrees.furnish(path)
    assert "loot" not in (cell.root / ".git/config").read_text()
