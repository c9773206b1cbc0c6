import os

import pytest

from forge_tui import process
from forge_tui.repo.submodules import without_credentials
from tests.support.repos import commit, git, write
from tests.unit.sandbox.rig import program

SECRETS = (".ssh/id_test", ".git-credentials", ".config/gh/hosts.yml", ".config/forge-tui/config.toml")


@pytest.mark.parametrize("wide", ["~", "..", ".", "above"])
def test_a_wide_sandbox_path_shows_nothing_that_is_hidden(cell, home, tmp_path, wide):
    state, other = cell.workspace.state, cell.root / ".worktrees/cleaner"
    hidden = [*(home / name for name in SECRETS), state / "forge.db", other / "mail"]
    write("/", dict.fromkeys(hidden, "hush"))
    named = [tmp_path.parent if wide == "above" else wide, home / ".ssh", state, other, cell.root / ".git"]
    line = f"""
        exec 2>/dev/null; set +e; cat {" ".join(map(str, hidden))}
        echo x > {cell.root}/README.md; echo x > {cell.root}/.git/hooks/pre-push
        git update-ref -d refs/heads/main; mv {cell.root} {cell.root}.old; mv {tmp_path} {tmp_path}.old; :
    """
    assert cell.out(line, sandbox_paths=list(map(str, named))) == ""
    assert git(cell.root, "status", "--porcelain", "-b") == "## main"
    assert not (cell.root / ".git/hooks/pre-push").exists()


def test_listing_the_temporary_folder_shows_neither_the_socket_nor_scratch_checkouts(cell):
    sockets = cell.workspace.server.socket.parent
    marker = sockets / f"marker-{os.urandom(4).hex()}"
    marker.touch()
    try:
        with cell.workspace.worktrees.scratch("main") as scratch:
            line = f"for path in {marker} {scratch}; do [ ! -e $path ] || echo seen; done"
            assert cell.out(line, sandbox_paths=["/tmp", str(scratch.parent.parent)]) == ""
            assert cell.out(line, sandbox="off").split() == ["seen", "seen"]
    finally:
        marker.unlink()


def test_a_nested_sandbox_starts_and_uncovers_nothing(cell):
    write(cell.root, {".worktrees/cleaner/mail": "hush"})
    undo = f"umount -l {cell.root}/.worktrees; mount -o remount,rw,bind {cell.root}; cd {cell.root}"
    attempt = f"exec 2>/dev/null; echo nested; {undo}; cat .worktrees/cleaner/mail; touch planted; :"
    assert cell.out(f"bwrap --unshare-user --cap-add ALL --dev-bind / / sh -c '{attempt}'") == "nested"
    assert not (cell.root / "planted").exists()


def test_a_credential_that_is_stored_later_stays_hidden_in_a_listed_home(cell, home):
    write(home, {".config/editor/settings": "mine", ".git-credentials": "old"})

    def log_in():
        (home / ".git-credentials").unlink()
        write(home, dict.fromkeys(SECRETS, "hush"))

    after = f"cd; cat .config/editor/settings {' '.join(SECRETS)} 2>/dev/null || :"
    assert cell.pause(":", log_in, after, sandbox_paths=["~"]) == "mine"


def test_git_config_keeps_everything_but_credentials(cell, home, monkeypatch):
    write(home, {"tools/store": "hush"})
    program(home / "tools/bin/x", ":")
    monkeypatch.setenv("PATH", f"{home}/tools/bin:{os.environ['PATH']}")
    for name, value in {"COUNT": "1", "KEY_0": "http.extraHeader", "VALUE_0": "hush"}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    git(cell.root, "remote", "add", "origin", "https://me:hush@host.invalid/shop")
    git(cell.root, "config", "alias.odd", 'say "a\\b"\n# more')
    for key, value in {
        "url.https://hush@host.invalid/.insteadOf": "https://host.invalid/",
        "http.https://host.invalid/.extraHeader": "Authorization: hush",
        "credential.helper": "store --file ~/tools/store",
        "github.token": "hush",
    }.items():
        git(cell.root, "config", "--global", key, value)
    line = f"git config -l; env; cat ~/tools/store || :; grep -RIs hush {cell.root}/.git ~/.gitconfig || :"
    assert "hush" not in cell.out(line)
    assert cell.out(line, sandbox="off").count("hush") >= 6
    said = cell.out("git remote get-url origin; git config alias.odd")
    assert said == 'https://host.invalid/shop\nsay "a\\b"\n# more'


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("https://token@host/a@b", "https://host/a@b"),
        ("http://me:p@ss@host/a", "http://host/a"),
        ("ssh://git@host/a", "ssh://git@host/a"),
        ("ssh://git:word@host/a", "ssh://git@host/a"),
        ("git@host:a", "git@host:a"),
    ],
)
def test_an_address_loses_its_credentials_only(given, kept):
    assert without_credentials(given) == kept


def test_links_that_an_agent_left_show_nothing_at_its_next_launch(cell, home, tmp_path):
    write(tmp_path, {"private/diary": "hush"})
    program(home / ".local/bin/x", ":")
    (cell.root / ".venv").symlink_to(tmp_path / "private")
    (cell.root / "data").symlink_to(tmp_path / "private")
    commit(cell.root, {}, "An agent's commit has landed")
    cell.out(f"ln -s {tmp_path}/private/diary rules; mv ~/.local ~/.old; ln -s {tmp_path}/private ~/.local")
    line = f"cat rules {tmp_path}/private/diary 2>/dev/null || :"
    command = cell.command("sh", "-c", line, cell.worktree / "rules", sandbox_paths=["data", "~/.local/bin"])
    assert process.run(command, 60) == process.Outcome(0, "")
    assert [path.name for path in (tmp_path / "private").iterdir()] == ["diary"]
