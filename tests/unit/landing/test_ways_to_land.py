"""What a landing adds to the target, and what it does when that fails."""

import subprocess
import time
from dataclasses import replace

import pytest

from forge_tui.actions import merge
from forge_tui.pipeline import facts
from tests.support import repos
from tests.support.swarm import MERGE, stage

KEY = "ghp_" + "Zx8Qw3Er7Ty1Ui5Op9As2Df6Gh0Jk4LmNb3V"


def test_a_squash_is_one_commit_made_of_the_text_and_is_not_measured_again(dock):
    count = dock.root.parent / "runs"
    dock.open("squash", stage("role", "coder", checks=["t"]) + MERGE, f"[checks.t]\nrun = 'echo >> {count}'")
    tip = dock.git("rev-parse", "main")
    work = dock.write({"b.txt": "2"}, dock.write({"a.txt": "1"}))
    dock.ready("tea", commit=work, text="Brew tea.\n\nKeep it hot.")
    (dock.root / "a.txt").write_text("in the way")
    assert "a.txt" in dock.land("tea").reason
    (dock.root / "a.txt").unlink()
    dock.git("commit", "-q", "--amend", "-m", "Reworded")
    dock.land("tea")

    assert dock.git("log", "--format=%s", f"{tip}..main").split("\n") == ["Brew tea", "Reworded"]
    assert dock.git("log", "-1", "--format=%b") == "Keep it hot.\n\nForge-Task: tea\nForge-Role: coder"
    assert dock.git("diff", "main", work) == ""
    assert (dock.swarm.task("tea").commit, count.read_text()) == (work, "\n")


@pytest.mark.parametrize(("way", "merges_main"), [("merge", False), ("", True)])
def test_the_target_stays_the_first_parent(dock, way, merges_main):
    base = dock.open(way).git("rev-parse", "main")
    work = dock.write({"a.txt": "1"})
    if merges_main:
        repos.commit(dock.root, {"mine.txt": "1"})
        work = dock.merge_main()
    tip = dock.git("rev-parse", "main")
    dock.lands("a", None, base=base, commit=work)
    assert dock.git("log", "-1", "--format=%P") == f"{tip} {work}"


@pytest.mark.parametrize("way", ["squash", "merge", ""])
@pytest.mark.parametrize("merged_on_the_way", [False, True])
def test_what_the_operator_amended_away_stays_out_of_files_and_history(dock, way, merged_on_the_way):
    base = dock.open(way).git("rev-parse", "main")
    dropped = repos.commit(dock.root, {"secret.txt": KEY, "kept.txt": "1"})
    base = base if merged_on_the_way else dropped
    dock.write({"a.txt": "1"}, base)
    dock.ready("a", base=base, commit=dock.merge_main())
    dock.git("rm", "-q", "secret.txt")
    dock.git("commit", "-q", "--amend", "--no-edit")
    dock.land("a")
    assert dock.files() == {"a.txt": "1", "kept.txt": "1"}
    assert dropped not in dock.git("rev-list", "main")


def test_a_task_that_the_operator_merged_to_try_and_then_reset_still_lands(dock):
    task = dock.open("").ready("a", {"a.txt": "1"})
    dock.git("merge", "-q", "--no-ff", "--no-edit", task.commit)
    dock.git("reset", "-q", "--hard", "HEAD^")
    dock.land("a")
    assert dock.git("rev-parse", "main") == task.commit


@pytest.mark.parametrize("then", [("status",), ("reset", "--hard", "HEAD^")])
def test_a_crash_just_after_the_target_moved_does_not_land_it_again(dock, monkeypatch, then):
    dock.open().ready("a", {"a.txt": "1"})
    with monkeypatch.context() as patch:
        patch.setattr(merge, "_landed", lambda *_: None)
        dock.land("a")
    landed = dock.git("rev-parse", "main")
    dock.git(*then)
    tip = dock.git("rev-parse", "main")
    done = dock.land("a")
    assert (done.reason, facts.LANDED.of(done).after) == ("landed on main", landed)
    assert dock.git("rev-parse", "main") == tip


def test_a_failed_signature_backs_off_and_a_mended_key_signs(dock):
    key = dock.root.parent / "key"
    dock.open().ready("a", {"a.txt": "1"})
    for name, value in {"commit.gpgSign": "true", "gpg.format": "ssh", "user.signingKey": key}.items():
        dock.git("config", name, value)
    waits = []
    for _ in range(3):
        began = time.time()
        waits.append(dock.land("a").retry_at - began)
    assert all(wait >= least for wait, least in zip(waits, (5, 10, 20), strict=True))
    assert "could not be signed" in dock.swarm.alert("waiting").text

    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    dock.land("a")
    assert "BEGIN SSH SIGNATURE" in dock.git("cat-file", "commit", "main")


def test_the_hook_chooses_among_the_messages_and_its_refusal_is_shown(dock):
    dock.open().ready("a", {"a.txt": "1"})
    hook = dock.root / ".git/hooks/commit-msg"
    dock.script(hook, "echo 'name a ticket'; exit 1")
    assert 'refuses "Make a": name a ticket' in dock.land("a").reason
    dock.script(hook, 'grep -q "^feat: " "$1" && echo "Change-Id: I1" >> "$1"')
    dock.land("a")
    assert dock.git("log", "-1", "--format=%s|%(trailers:key=Change-Id)") == "feat: make a|Change-Id: I1"


def test_a_conflict_keeps_its_place_only_against_the_same_files_and_not_while_paused(dock):
    dock.open(files={"log.txt": "\n"})
    for name in "abc":
        dock.ready(name, {"log.txt": name})
    dock.ready("d", {"d.txt": "1"})
    assert [dock.land(name).phase for name in "abcd"] == ["done", "queued", "acting", "done"]
    assert "lands after b" in dock.land("c").reason
    dock.swarm.cli("task", "pause", "b")
    assert dock.land("c").phase == "queued"


def test_a_conflict_that_keeps_coming_back_goes_to_the_operator(dock):
    dock.open().ready("a", {"a.txt": "1"})
    repos.commit(dock.root, {"a.txt": "2"})
    phases = []
    for _ in range(4):
        dock.swarm.store.tasks.put(replace(dock.swarm.task("a"), stage=1))
        phases.append(dock.land("a").phase)
    assert phases == ["queued", "queued", "queued", "gated"]
