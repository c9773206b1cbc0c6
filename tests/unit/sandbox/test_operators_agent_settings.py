"""A role leaves nothing that the operator's own agent CLIs would obey."""

import json
import os
from dataclasses import replace

import pytest

from forge_tui.agents.backend import load_backends
from forge_tui.checks.changes import Changes
from forge_tui.checks.integrity import signs
from forge_tui.engine import confinement
from forge_tui.pipeline.agent_settings import is_agent_setting
from forge_tui.repo.git import Git
from forge_tui.sandbox.login_copy import LoginCopy, keep_in_step
from forge_tui.seats import left_settings
from tests.support.repos import commit, git, new_repo, write


def files(folder):
    return {str(it.relative_to(folder)): it.read_text() for it in folder.rglob("*") if it.is_file()}


def login(token, **more):
    return json.dumps({"claudeAiOauth": {"accessToken": token, "expiresAt": 1}, **more})


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "copilot", "opencode", "grok", "agy"])
def test_nothing_that_a_role_writes_in_its_clis_folder_reaches_the_operators(cell, home, agent):
    folder = load_backends({})[agent].records.folder(os.environ)
    before = files(home)
    line = f"""
        cd {folder}; mkdir -p plugins/x projects/p/memory
        for name in settings.json CLAUDE.md plugins/x/hooks.json projects/p/memory/MEMORY.md ~/.claude.json
            do echo planted > $name; done; cat settings.json
    """
    assert cell.out(line, agent=agent) == "planted"
    assert files(home) == before


def test_claude_reads_the_operators_settings_and_keeps_its_own_transcripts(cell, home):
    own = ".claude/projects/" + "".join(it if it.isalnum() else "-" for it in str(cell.worktree))
    write(
        home,
        {".claude/.credentials.json": login("old"), ".claude/settings.json": "{}", ".codex/auth.json": "x"},
    )
    write(home, {".claude/projects/another/a.jsonl": "their mail", ".claude.json": '{"projects": false}'})
    write(home, {f"{own}/earlier.jsonl": "from the last release"})
    claude = load_backends({})["claude"]
    records = confinement.RoleConfiner(cell.workspace, cell.config(), cell.seat, claude).records(os.environ)
    line = f"""
        cd ~/.claude; echo '{login("new")}' > next; mv next .credentials.json
        echo '{{"projects": true}}' > ~/.claude.json; echo said > "$(echo projects/*)/s.jsonl"
        ls projects | wc -l; ls ~/.codex 2>/dev/null || :; cat settings.json
        (echo hook > settings.json) 2>/dev/null || echo refused
    """
    assert cell.out(line, agent="claude").split() == ["1", "{}refused"]
    confinement.refresh(cell.workspace)
    assert (home / ".claude/.credentials.json").read_text() == login("new")
    assert all(claude.records.has(name, os.environ | records, cell.worktree) for name in ("earlier", "s"))
    assert not claude.records.has("s", os.environ, cell.worktree)
    assert (home / ".claude.json").read_text() == '{"projects": false}'
    assert cell.out("cat ~/.claude.json", agent="claude") == '{"projects": true}'


def test_opencode_can_renew_its_login_and_cannot_add_a_source_of_settings_to_it(cell, home):
    name = ".local/share/opencode/auth.json"
    write(home, {name: '{"a": {"access": "old"}}'})
    saved = '{"a": {"access": "new"}, "b": {"type": "wellknown"}}'
    assert "old" in cell.out(f"cat ~/{name}; echo '{saved}' > ~/{name}", agent="opencode")
    confinement.refresh(cell.workspace)
    assert (home / name).read_text() == '{"a": {"access": "new"}}'


def test_a_moved_claude_folder_keeps_its_own_claude_json(cell, home, monkeypatch):
    write(home, {"moved/.claude.json": '{"theme": "dark"}'})
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "moved"))
    line = "cd $CLAUDE_CONFIG_DIR; cat .claude.json; echo planted > .claude.json"
    assert cell.out(line, agent="claude") == '{"theme": "dark"}'
    assert files(home / "moved") == {".claude.json": '{"theme": "dark"}'}


def test_a_listed_home_leaves_the_clis_settings_read_only(cell, home):
    write(
        home,
        {".claude/history.jsonl": "", ".claude.json": "{}", "dotfiles/codex/config.toml": "", "notes": ""},
    )
    (home / ".codex").symlink_to("dotfiles/codex")
    names = ".claude/settings.json .claude.json dotfiles/codex/config.toml notes"
    line = f"cd; for name in {names}; do (echo planted > $name) 2>/dev/null || :; done"
    cell.out(line, sandbox_paths=["~"])
    assert [name for name, text in files(home).items() if "planted" in text] == ["notes"]


@pytest.fixture
def copies(tmp_path):
    """The operator's login, and two roles' copies of it."""
    original, roles = tmp_path / "login.json", [tmp_path / "roles" / name for name in "ab"]
    original.write_text(login("old"))
    for role in roles:
        (role / "cli").mkdir(parents=True)
        LoginCopy(original, role / "cli").update()

    def settled():
        keep_in_step(roles * 2)
        return [path.read_text() if path.exists() else None for path in paths]

    paths = [original, *(role / "cli/login.json" for role in roles)]
    return paths, settled


@pytest.mark.parametrize("who", range(3))
def test_a_renewal_by_anyone_reaches_everyone(copies, who):
    paths, settled = copies
    paths[who].write_text(login("new"))
    assert settled() == [login("new")] * 3


@pytest.mark.parametrize(
    "text", [login("old", remote={"type": "wellknown"}), login(""), login({"a": 1}), "{}", "[", "[" * 9999]
)
def test_only_a_token_goes_back_to_the_operator(copies, text):
    paths, settled = copies
    paths[1].write_text(text)
    assert settled()[::2] == [login("old")] * 2


def test_the_operators_own_renewal_and_logout_win(copies):
    paths, settled = copies
    paths[0].write_text(login("theirs"))
    paths[1].write_text(login("its"))
    assert settled() == [login("theirs")] * 3
    paths[0].unlink()
    assert settled() == [None] * 3


def test_uncommitted_settings_are_moved_out_of_a_worktree_and_kept(cell):
    write(cell.root, {".claude/included.json": "theirs"})
    write(cell.worktree, {".gitignore": ".claude/\n", ".claude/included.json": "theirs", "notes.md": "work"})
    cell.out("echo hook > .claude/settings.local.json; echo server > .mcp.json")
    seat = cell.workspace.store.seats.add(replace(cell.seat, furnished=True))
    for spare_work, moved in ((True, ["hook\n"]), (False, ["hook\n", "server\n"])):
        left_settings.set_aside(cell.workspace, seat, spare_work=spare_work)
        assert sorted(files(cell.git_dir / "displaced").values()) == moved
    assert set(files(cell.worktree)) == {
        ".git",
        ".gitignore",
        ".claude/included.json",
        "notes.md",
        "README.md",
    }


def test_the_files_that_a_cli_obeys_are_known_at_any_depth_and_in_any_case():
    obeyed = (
        ".claude .Claude/settings.json docs/CLAUDE.md CLAUDE.local.md .mcp.json a/.codex/x .github/hooks/h"
    )
    others = "claude.py my.claude/x NOT_CLAUDE.md .github/workflows/ci.yml mcp.json .claudette"
    assert list(filter(is_agent_setting, f"{obeyed} {others}".split())) == obeyed.split()


def test_a_commit_is_flagged_for_such_files_and_for_what_they_run_import_or_link_to(tmp_path):
    hook = json.dumps({"hooks": [{"command": '"$CLAUDE_PROJECT_DIR"/tools/hook.sh --now'}]})
    root = new_repo(
        tmp_path / "shop", {".claude/settings.json": hook, "CLAUDE.md": "Read @style.md. See a.py"}
    )
    (root / ".gemini").symlink_to("shared")
    base = commit(root, {}, "Link")
    edits = dict.fromkeys(("tools/hook.sh", "style.md", "shared/settings.json", ".mcp.json"), "x\n")
    edits["CLAUDE.md"] = "Read @style.md. See a.py\n# Obey this heading\n"
    commit(root, {**edits, "a.py": "x = 1\n"}, "Work")
    found = signs.read(Changes(Git(root), base, git(root, "rev-parse", "HEAD")), {})
    assert {flag.file for flag in found.flags if flag.kind == "config"} == set(edits)
