"""`clean` and `uninstall`."""

import os
from pathlib import Path

from tests.support import repos
from tests.support.swarm import CODER, MERGE, PLAN


def three_endings(swarm):
    """One task landed, one cancelled and squash-merged by hand, and one cancelled with loose work."""
    coder = swarm.start().role("coder")
    for name in ("landed", "squashed", "dropped"):
        swarm.add(name)
        coder.take()
        coder.commit({name: "1"})
        coder.commit({name: "2"})
        coder.hand_off()
        if name == "landed":
            swarm.approve("plan")
            swarm.until(name, "done")
        else:
            swarm.gate("plan")
            swarm.cli("task", "cancel", name)
    swarm.git("merge", "--squash", "forge/tasks/squashed")
    swarm.git("commit", "-qm", "Squashed")
    (coder.worktree / "loose").write_text("unsaved")
    return coder


def test_clean_previews_then_removes_only_what_is_kept_elsewhere(swarm):
    coder = three_endings(swarm.configure(CODER + PLAN + MERGE, top="fresh_context = false"))
    plan = {item["name"]: item["plan"] for item in swarm.json("clean")["items"]}
    assert plan[str(coder.worktree)] == plan["forge/tasks/dropped"] == "keep"
    assert plan["forge/tasks/landed"] == plan["forge/tasks/squashed"] == "remove"
    assert len(swarm.git("branch", "--list", "forge/tasks/*").split()) == 3

    swarm.cli("stop")
    swarm.cli("clean", "--yes")

    assert swarm.git("branch", "--list", "forge/*").split() == ["forge/tasks/dropped"]
    assert not coder.worktree.exists()
    assert swarm.git("show", swarm.events("rescued")[-1].data["ref"] + ":loose") == "unsaved"
    swarm.start().add("again")
    swarm.role("coder").work({"again": "1"})


def test_uninstall_leaves_the_repository_as_it_was_and_saves_the_work(swarm, tmp_path):
    def traces():
        files = [(swarm.root / ".git" / name).read_bytes() for name in ("config", "info/exclude")]
        return (
            files,
            swarm.git("for-each-ref", "--format=%(refname)"),
            swarm.git("worktree", "list").count("\n"),
        )

    before = traces()
    three_endings(swarm.configure(CODER + PLAN + MERGE, top="fresh_context = false"))
    assert "Nothing was removed" in swarm.cli("uninstall")
    records = swarm.workspace.state / "sandbox/roles/coder/codex"
    repos.write(records, {"sessions/one.jsonl": "{}", "auth.json": "a login", "config.toml": "a token"})
    (records / "closed").mkdir(mode=0o600)
    (records / "planted").symlink_to(swarm.root / "forge.toml")
    os.mkfifo(records / "pipe")

    saved = Path(swarm.json("uninstall", "--yes")["saved"])

    assert traces() == before
    assert swarm.git("status", "--porcelain", "--ignored") == ""
    assert not swarm.workspace.state.exists()
    assert not swarm.workspace.server.is_running()
    repos.git(tmp_path, "clone", "-q", "--mirror", saved / "work.bundle", "saved")
    refs = repos.git(tmp_path / "saved", "for-each-ref", "--format=%(refname)").split()
    assert repos.git(tmp_path / "saved", "show", "forge/tasks/dropped:dropped") == "2"
    assert repos.git(tmp_path / "saved", "show", f"{refs[0]}:loose") == "unsaved"
    assert (saved / "forge.db").is_file()
    assert [path.name for path in (saved / "transcripts/coder/codex").rglob("*")] == ["sessions", "one.jsonl"]
