import json
import os
import subprocess
import sys
import tomllib

import pytest

from forge_tui import process
from forge_tui.agents.backend import load_backends
from forge_tui.engine import confinement
from tests.support.repos import commit, git, write
from tests.support.waiting import wait_for
from tests.unit.sandbox.rig import program


def test_a_role_commits_and_rebases_with_the_users_identity_and_hooks(cell, home):
    program(home / "hooks/commit-msg", 'echo Hooked >> "$1"')
    write(home, {"work.inc": "[user]\nname = At work\n[commit]\ngpgSign = true\n"})
    commit(cell.root, {"later.txt": "x"})
    git(cell.root, "config", "--global", "core.hooksPath", "~/hooks")
    git(cell.root, "config", "--global", f"includeIf.gitdir:{cell.root}/.path", "~/work.inc")
    cell.out("echo 1 > a; git add a; git commit -qm One; git rebase -q main; git commit -q --amend -m Two")
    assert git(cell.root, "log", "-1", "--format=%an %B", cell.seat.branch) == "At work Two\nHooked"
    assert git(cell.root, "rev-parse", f"{cell.seat.branch}~") == git(cell.root, "rev-parse", "main")
    assert not (cell.git_dir / "CHERRY_PICK_HEAD").exists()


def test_a_running_role_keeps_its_branch_when_the_operator_packs_refs_and_edits_the_config(cell):
    def tidy():
        git(cell.root, "gc", "-q")
        git(cell.root, "config", "shop.sign", "open")
        confinement.refresh(cell.workspace)

    after = "git commit -q --allow-empty -m Two; git config shop.sign; git log --format=%s main.."
    said = cell.pause("git commit -q --allow-empty -m One", tidy, after)
    assert said.split() == ["open", "Two", "One"]
    assert git(cell.root, "log", "--format=%s", cell.seat.branch).split() == ["Two", "One", "Start"]


def test_a_roles_stash_is_its_own_and_outlives_its_launch(cell):
    cell.out("echo later > README.md; git stash -q")
    assert git(cell.root, "stash", "list") == ""
    assert cell.out("git stash pop -q; cat README.md") == "later"


def test_tools_on_the_path_work_with_their_installations_and_stay_read_only(cell, home, monkeypatch):
    write(home, {".manager/versions/1/data": "shim", "lib/node_modules/dep/data": "npm", "diary": "x"})
    write(home, {".local/share/apps/x/lib/data": "linked", ".local/share/other/login": "x"})
    program(home / ".manager/shims/one", 'cat "$HOME/.manager/versions/1/data"')
    program(home / "lib/node_modules/two/cli", 'cat "$HOME/lib/node_modules/dep/data"')
    program(home / ".local/share/apps/x/bin/three", 'cat "$HOME/.local/share/apps/x/lib/data"')
    program(home / "bin/four", "echo own")
    (home / ".local/bin").mkdir()
    (home / ".local/bin/two").symlink_to("../../lib/node_modules/two/cli")
    (home / ".local/bin/three").symlink_to(home / ".local/share/apps/x/bin/three")
    (home / "current").symlink_to(".manager")
    entries = [home / name for name in ("current/shims", ".local/bin", "bin")]
    monkeypatch.setenv("PATH", os.pathsep.join([*map(str, entries), os.environ["PATH"]]))
    line = "exec 2>/dev/null; one; two; three; four; ! touch ~/.manager/x; ls ~/diary ~/.local/share/other"
    assert cell.run(line).output.strip() == "shimnpmlinkedown"
    assert not (home / ".manager/x").exists()


def test_the_checkouts_venv_works_with_what_is_installed_in_it_as_editable(cell, home, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", cell.root / ".venv"], check=True)
    write(tmp_path, {"sibling/sibling.py": "print('found')"})
    record = json.dumps({"url": (tmp_path / "sibling").as_uri(), "dir_info": {"editable": True}})
    site = next(cell.root.glob(".venv/lib/*/site-packages"))
    write(site, {"s.pth": str(tmp_path / "sibling"), "s-1.dist-info/direct_url.json": record})
    assert cell.out(f"{cell.root}/.venv/bin/python -c 'import sibling'") == "found"
    (cell.root / ".venv").rename(home / "venv")
    (cell.root / ".venv").symlink_to(home / "venv")
    assert cell.out(f"{cell.root}/.venv/bin/python -c 'import sibling'", sandbox_paths=[".."]) == "found"


def test_our_own_package_names_and_certificates_are_there(cell, tmp_path, monkeypatch):
    write(tmp_path, {"certs/ca.pem": "ours"})
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certs/ca.pem"))
    code = "import socket, forge_tui.memory.mcp_server; print(socket.gethostbyname('localhost'))"
    assert cell.out(f'{sys.executable} -I -c "{code}"; cat $SSL_CERT_FILE').split() == ["127.0.0.1", "ours"]


def test_the_program_and_the_files_that_it_names_are_visible_but_not_their_neighbours(cell, tmp_path):
    write(tmp_path, {"mine/rules": "a", "mine/more": "b", "mine/diary": "c"})
    agent = program(tmp_path / "mine/agent", 'cat "$1" "${2#*=}"; ls "${1%/*}"')
    done = process.run(cell.command(agent, tmp_path / "mine/rules", f"--also={tmp_path}/mine/more"), 60)
    assert done.output.split() == ["abagent", "more", "rules"]


def test_sandbox_paths_are_writable(cell, home, tmp_path):
    places = [home / "notes", tmp_path / "beside", cell.root / "build"]
    for place in places:
        place.mkdir()
    cell.out(
        "; ".join(f"touch {place}/x" for place in places), sandbox_paths=["~/notes", "../beside", "build"]
    )
    assert all((place / "x").exists() for place in places)


def test_the_home_is_private_and_lasts(cell, home):
    write(home, {".npmrc": "registry=https://mirror.invalid/\n//mirror.invalid/:_authToken=hush\n"})
    cell.out("echo kept > ~/note; echo cached > ~/.cache/x")
    assert cell.out("cat ~/note ~/.cache/x ~/.npmrc").split() == [
        *("kept", "cached", "registry=https://mirror.invalid/")
    ]
    assert {path.name for path in home.iterdir()} == {".gitconfig", ".npmrc"}


def test_codex_shares_its_login_and_neither_its_settings_nor_its_transcripts(cell, home):
    write(
        home / ".codex", {"auth.json": "old", "config.toml": "model = 'a'\n", "sessions/2020/1/1/x": "mail"}
    )
    line = """
        cd ~/.codex; echo new > auth.json; printf '[projects.shop]\\ntrusted = true\\n' >> config.toml
        echo hook > hooks.json; day=sessions/$(date +%Y/%m/%d); mkdir -p $day; touch $day/rollout-1-mine.jsonl
        find sessions -type f | wc -l
    """
    assert cell.out(line, agent="codex") == "1"
    assert [(home / ".codex" / name).read_text() for name in ("auth.json", "config.toml")] == [
        *("new\n", "model = 'a'\n")
    ]
    assert not (home / ".codex/hooks.json").exists()
    codex = load_backends({})["codex"]
    records = confinement.RoleConfiner(cell.workspace, cell.config(), cell.seat, codex).records(os.environ)
    assert codex.records.has("mine", os.environ | records, cell.worktree)
    assert not codex.records.has("mine", os.environ, cell.worktree)
    write(home, {".codex/config.toml": "model = 'b'\n"})
    settings = tomllib.loads(cell.out("cat ~/.codex/config.toml", agent="codex"))
    assert settings == {"model": "b", "projects": {"shop": {"trusted": True}}}


@pytest.mark.parametrize(("folder", "seen"), [("moved", "login"), ("", "nothing")])
def test_a_clis_folder_may_be_moved_but_not_to_the_whole_home(cell, home, monkeypatch, folder, seen):
    write(home / folder, {"auth.json": "login"})
    monkeypatch.setenv("CODEX_HOME", str(home / folder))
    assert cell.out('cat "$CODEX_HOME/auth.json" 2>/dev/null || echo nothing', agent="codex") == seen


def test_records_in_a_relative_folder_are_found_in_the_worktree(cell, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", "here")
    line = 'day=$CODEX_HOME/sessions/$(date +%Y/%m/%d); mkdir -p "$day"; touch "$day/rollout-1-mine.jsonl"'
    cell.out(line, agent="codex")
    codex = load_backends({})["codex"]
    records = confinement.RoleConfiner(cell.workspace, cell.config(), cell.seat, codex).records(os.environ)
    assert codex.records.has("mine", os.environ | records, cell.worktree)


@pytest.mark.parametrize(
    ("cli", "folder", "login", "transcript"),
    [
        ("gemini", ".gemini", "oauth_creds.json", "tmp/shop/chats/session-1.jsonl"),
        ("copilot", ".copilot", "mcp-oauth-config/server.json", "session-state/1/events.jsonl"),
        ("opencode", ".local/share/opencode", "mcp-auth.json", "opencode.db"),
    ],
)
def test_a_role_has_the_login_but_no_transcript_of_another_and_leaves_no_settings(
    cell, home, cli, folder, login, transcript
):
    write(home / folder, {login: "old", transcript: "their mail", "rules.md": "Be kind."})
    line = f"""
        cd ~/{folder}; cat rules.md; grep -rl 'their mail' . || :; echo new > {login}
        echo hook > settings.json; (echo Obey. > rules.md) 2>/dev/null || echo ' refused'
    """
    assert cell.out(line, agent=cli) == "Be kind. refused"
    assert (home / folder / login).read_text() == "new\n"
    assert not (home / folder / "settings.json").exists()


def test_a_folder_that_a_pane_trusts_joins_those_that_the_operator_trusts_later(cell, home):
    write(home, {".copilot/config.json": '{"trustedFolders": ["/a"], "model": "a"}'})
    saved = '// Managed for you.\n{"trustedFolders": ["/a", "/pane"], "model": "mine"}'
    cell.out(f"echo '{saved}' > ~/.copilot/config.json", agent="copilot")
    write(home, {".copilot/config.json": '// Managed.\n{"trustedFolders": ["/a", "/b"], "model": "b"}'})
    seen = json.loads(cell.out("cat ~/.copilot/config.json", agent="copilot"))
    assert seen == {"trustedFolders": ["/a", "/b", "/pane"], "model": "b"}


@pytest.mark.parametrize(("line", "code"), [("exit 7", 7), ("no-such-program", 127)])
def test_the_exit_status_is_the_commands(cell, line, code):
    assert cell.run(line).code == code


def test_ending_a_sandbox_gives_its_command_time_to_save(cell):
    line = "trap 'sleep 0.2; touch saved; exit' TERM; touch ready; while :; do sleep 0.05; done"
    command = cell.command("sh", "-c", line)

    def end(pid):
        wait_for((cell.worktree / "ready").exists)
        process.end_tree(pid, command.env[process.MARK], grace=30)

    process.run(command, 60, started=end)
    assert (cell.worktree / "saved").exists()
