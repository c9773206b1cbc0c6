"""Queues on disk: their order, bad files, and mailboxes that go missing."""

import os
import shutil
import sqlite3
import threading
from contextlib import closing
from dataclasses import replace

from forge_tui.agent_requests import outbox
from forge_tui.engine.effects import REFILED_AT_ONCE, Effects
from forge_tui.engine.jobs import Jobs
from forge_tui.engine.settings import load_settings
from forge_tui.mail.mailbox import Mailbox
from forge_tui.pipeline.mail import Box
from tests.support.swarm import CLEANER, CODER, MERGE, stage
from tests.support.waiting import wait_for
from tests.support.words import internals_in


def drop(role, name, content):
    """Put a file into the outbox as a careful writer would."""
    staged = role.mailbox / "outbox/tmp" / name
    staged.write_bytes(content)
    staged.rename(role.mailbox / "outbox" / name)


def test_notes_are_taken_by_priority_and_the_wake_up_names_no_file(swarm):
    swarm.configure(CODER + CLEANER + stage("role", "qa", receive="batch") + MERGE).start()
    coder, cleaner, qa = map(swarm.role, ("coder", "cleaner", "qa"))
    for priority, message in (("50", "later"), ("00", "first"), ("50", "last")):
        (coder.worktree / "note").write_text(
            f"type: note\nto: cleaner, qa\npriority: {priority}\nmessage: {message}"
        )
        assert coder.run("swarm_handoff.sh", "note").code == 0
    assert "80" in coder.helper("note", "qa", "x" * 81).err

    assert ".handoff" not in wait_for(lambda: cleaner.typed)[0]
    for message, then in (("first", "MAIL_WAITING"), ("later", "MAIL_WAITING"), ("last", "NO_TASK")):
        taken = cleaner.run("ready_for_next.sh").out
        assert (
            f"FROM: coder\nTYPE: note\nPRIORITY: {'00' if message == 'first' else '50'}\nPAYLOAD:\n{message}"
            in taken
        )
        assert taken.startswith(f"TASK: {cleaner.files('inbox/in_process')[0]}\n")
        assert cleaner.run("done_with_current.sh").out.splitlines()[-1] == then
    assert (cleaner.helper("done").code, cleaner.helper("done").err) == (1, "NO_CURRENT_TASK\n")

    assert "COUNT: 1" in qa.take()
    qa.helper("done")
    assert "COUNT: 2" in qa.take()
    assert [path.parent.name[:6] for path in qa.files("inbox/in_process")] == ["batch_"] * 2
    assert "COMPLETED_BATCH: " in qa.helper("done").out
    assert list((qa.mailbox / "inbox/in_process").iterdir()) == []


def test_bad_files_go_to_failed_with_their_reason_and_later_mail_flows(swarm, tmp_path):
    swarm.configure(CODER + CLEANER + MERGE).start().settle()
    coder, secret = swarm.role("coder"), tmp_path / "secret"
    secret.write_text("type: note\nto: cleaner\nmessage: through a link\n")
    bad = {
        "1.handoff": (b"PK\x03\x04\xff\xfe\0", "binary"),
        "2.handoff": (b"x" * 2_000_000, "too large"),
        "3.handoff": (b"type: note\nto: nobody\nmessage: hi\n", "unknown"),
        "4.request": (b'{"format": 1, "verb"', "malformed"),
        "5.request": (b'{"format": 9}', "newer"),
        "6.request": (b'{"format": 1, "verb": "approve", "args": {}}', "agents cannot"),
    }
    for name, (content, _) in bad.items():
        drop(coder, name, content)
    (coder.mailbox / "outbox/7.handoff").symlink_to(secret)
    os.mkfifo(coder.mailbox / "outbox/8.handoff")
    drop(coder, "9.handoff", b"from: (Operator)\ntype: note\nto: cleaner\nmessage: still here\n")

    taken = swarm.role("cleaner").take()
    assert "FROM: coder" in taken
    assert "still here" in taken
    swarm.settle()
    assert os.listdir(coder.mailbox / "outbox") == ["tmp"]  # noqa: PTH208
    for name, (content, reason) in bad.items():
        assert (coder.mailbox / "failed" / name).read_bytes() == content
        assert reason in (coder.mailbox / "failed" / f"{name}.error").read_text()
    status = swarm.json("status")
    assert status["roles"][0]["queue"]["failed"] == len(status["alerts"]) == 8
    assert swarm.store.queue("cleaner") == []

    failed = next(mail for mail in swarm.json("mail", "list") if "nobody" in (mail["reason"] or ""))
    (coder.mailbox / "failed/3.handoff").write_text("type: note\nto: cleaner\nmessage: mended\n")
    swarm.cli("mail", "retry", failed["id"])
    assert swarm.settle().store.queue("cleaner")[0].body == "mended"
    swarm.cli("mail", "drop", swarm.json("mail", "list")[0]["id"])
    assert len(swarm.json("status")["alerts"]) == 6


def test_a_mail_file_that_is_written_in_place_is_not_set_aside_half_way(swarm, monkeypatch):
    swarm.configure(CODER + CLEANER + MERGE).start().settle().end_daemon()
    coder, store = swarm.role("coder"), swarm.store
    file, text = coder.mailbox / "outbox/1.handoff", "type: note\nto: cleaner\nmessage: all of it\n"
    monkeypatch.setattr(outbox, "_WRITING_TIME", 3600)
    for end in range(len(text) + 1):
        assert store.queue("cleaner") == []
        file.write_text(text[:end])
        served = threading.Event()
        reader = outbox.OutboxReader(swarm.workspace, Jobs(store, served.set), Effects(swarm.workspace))
        reader.scan(coder.seat, load_settings(swarm.root))
        wait_for(served.is_set)

    assert [mail.body for mail in store.queue("cleaner")] == ["all of it"]
    assert coder.files("failed") == []


def test_a_mail_file_that_meets_the_self_audit_is_set_aside_and_not_lost(swarm):
    swarm.configure(stage("role", "coder", self_audit=True) + CLEANER + MERGE).start().add("tea")
    coder = swarm.role("coder")
    coder.take()
    commit = coder.commit({"tea.txt": "hot"})
    swarm.settle()
    drop(coder, "1.handoff", f"type: git_handoff\nto: cleaner\ntask: tea\ncommit: {commit}\n".encode())
    swarm.settle()
    assert "AUDIT_REQUIRED" in (coder.mailbox / "failed/1.handoff.error").read_text()
    assert internals_in(swarm.cli("status") + swarm.cli("log") + swarm.cli("mail", "list")) == []


def test_a_long_history_is_refiled_in_parts_after_the_queue_and_by_any_daemon(swarm):
    swarm.configure().start().add("tea")
    coder, store = swarm.role("coder"), swarm.store
    [queued] = swarm.settle().store.queue("coder")
    swarm.end_daemon()
    with store.transaction():
        for _ in range(2 * REFILED_AT_ONCE + 1):
            store.mail.add(replace(queued, box=Box.COMPLETED))
    shutil.rmtree(coder.mailbox, ignore_errors=True)

    counts = []
    for _ in range(3):
        Effects(swarm.workspace).mend(coder.seat)
        counts.append((len(coder.files("inbox/new")), len(coder.files("inbox/completed"))))
    assert counts == [(1, REFILED_AT_ONCE), (1, 2 * REFILED_AT_ONCE), (1, 2 * REFILED_AT_ONCE + 1)]
    assert not store.values.refiled_down_to("coder").get()


def can_write(store):
    with closing(sqlite3.connect(store.path, timeout=0.2)) as other:
        try:
            return bool(other.execute("BEGIN IMMEDIATE"))
        except sqlite3.OperationalError:
            return False


def test_a_task_taken_while_the_mailbox_is_rebuilt_is_not_called_stale(swarm, monkeypatch):
    swarm.configure(CODER + MERGE, top="fresh_context = false").start().add("tea")
    coder, name_assignment = swarm.role("coder"), Mailbox.name_assignment
    coder.work({"tea.txt": "hot"})
    swarm.until("tea", "done")
    swarm.add("toast")
    swarm.settle()

    def overtaken(mailbox, identity):
        """The role takes its next task at the worst moment that the store lets it."""
        possible = can_write(swarm.store)
        if possible:
            coder.take()
        name_assignment(mailbox, identity)
        overtook.append(possible)

    overtook = []
    monkeypatch.setattr(Mailbox, "is_whole", lambda _: False)
    monkeypatch.setattr(Mailbox, "name_assignment", overtaken)
    Effects(swarm.workspace).mend(coder.seat)
    if overtook == [False]:
        coder.take()

    coder.commit({"toast.txt": "brown"})
    coder.hand_off()
    swarm.until("toast", "done")


def test_a_deleted_or_redirected_mailbox_is_rebuilt_from_the_database(swarm, tmp_path):
    swarm.configure().start().add("tea")
    swarm.add("toast")
    coder = swarm.role("coder")
    coder.take()
    swarm.settle()
    before = [path.name for path in coder.files("inbox")]
    assert len(before) == 2

    shutil.rmtree(coder.worktree / ".swarmforge", ignore_errors=True)
    swarm.settle()
    assert [path.name for path in coder.files("inbox")] == before
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "elsewhere")
    (coder.mailbox / "inbox/completed").rmdir()
    (tmp_path / "link").rename(coder.mailbox / "inbox/completed")
    coder.commit({"tea.txt": "hot"})
    coder.hand_off()

    swarm.until("tea", "done")
    assert list((tmp_path / "elsewhere").iterdir()) == []
