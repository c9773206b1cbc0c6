"""What the daemon accepts from a role, and what it says when it does not."""

import json
from concurrent.futures import ThreadPoolExecutor

from tests.support.swarm import CLEANER, CODER, MERGE, PLAN, stage
from tests.support.waiting import wait_for


def draft(role, text, name="tmp/draft.txt"):
    path = role.worktree / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return role.run("swarm_handoff.sh", name)


def holding(swarm, stages, name="coder"):
    swarm.configure(stages).start().add("tea")
    role = swarm.role(name)
    role.take()
    return role


def test_every_problem_is_listed_at_once_and_nothing_moves(swarm):
    coder = holding(
        swarm, stage("role", "coder", owns=["src/**"]) + PLAN + CLEANER + stage("role", "qa") + MERGE
    )
    coder.commit({"README.md": "mine now"})
    (coder.worktree / "loose.txt").write_text("?")

    done = draft(coder, "type: git_handoff\nto: qa, claener\nfrom: qa\npriority: soon\ncommit: 0000beef\n")

    assert done.code == 2
    assert done.err.startswith("HANDOFF INVALID: ")
    problems = [line for line in done.err.splitlines() if line.startswith("- ")]
    causes = ("reserved", "00 (first) to 99", 'Did you mean "cleaner"', '"to: cleaner" (after the plan gate)')
    causes += ("loose.txt", "exactly one commit", "owns only src/**, but changed: README.md")
    assert [sum(cause in problem for problem in problems) for cause in causes] == [1] * len(problems)
    assert swarm.task("tea").state == "active"
    assert (coder.worktree / "tmp/draft.txt").exists()


def test_a_commit_must_descend_from_the_stages_input_and_be_a_commit(swarm):
    coder = holding(swarm, CODER + MERGE)
    tree = swarm.git("rev-parse", "HEAD^{tree}")
    assert "exactly one commit" in draft(coder, f"type: git_handoff\nto: coder\ncommit: {tree[:10]}\n").err
    coder.run("git", "reset", "--hard", "HEAD~1")
    assert "does not descend" in coder.helper("handoff").err


def test_the_second_identical_call_sends_and_closes_and_a_third_changes_nothing(swarm):
    coder = holding(swarm, stage("role", "coder", self_audit=True) + CLEANER + MERGE)
    text = "\ufefftype:  git_handoff \r\nto: cleaner\r\npriority: 07\r\ntask: whatever\r\n"
    coder.commit({"tea.txt": "hot"})
    assert draft(coder, text).out.startswith("AUDIT_REQUIRED\nHANDOFF_NOT_QUEUED\n")
    coder.run("git", "commit", "--amend", "-qm", "Make tea")
    assert "AUDIT_REQUIRED" in draft(coder, text).out

    sent = draft(coder, text).out.splitlines()

    assert [line.split(":")[0] for line in sent] == ["HANDOFF QUEUED", "COMPLETED", "NO_TASK"]
    assert [str(path) for path in coder.files("sent")] == [sent[0].split(": ")[1]]
    assert (coder.files("inbox/in_process"), len(coder.files("inbox/completed"))) == ([], 1)
    assert not (coder.worktree / "tmp/draft.txt").exists()
    (letter,) = wait_for(lambda: swarm.role("cleaner").files("inbox/new"))
    assert letter.name.startswith("07_")
    assert f"commit: {swarm.task('tea').commit}" in letter.read_text()
    assert "duplicate" in draft(coder, text).err
    assert coder.run("done_with_current.sh").code == 0
    assert len(swarm.events("handoff")) == 1


def test_a_request_made_with_no_daemon_waits_and_its_retry_is_not_the_second_audit_call(swarm):
    coder = holding(swarm, stage("role", "coder", self_audit=True) + MERGE)
    coder.commit({"tea.txt": "hot"})
    swarm.end_daemon()

    with ThreadPoolExecutor() as pool:
        first = pool.submit(coder.helper, "handoff")
        requests = wait_for(lambda: list(coder.mailbox.glob("outbox/*.request")))
        calls = [coder.helper("handoff"), first.result()]
    assert [(done.code, "stays in the outbox" in done.err) for done in calls] == [(1, True)] * 2
    assert list(coder.mailbox.glob("outbox/*.request")) == requests
    swarm.start()

    assert "AUDIT_REQUIRED" in coder.helper("handoff").out
    assert (len(swarm.events("self_audit")), swarm.events("handoff")) == (1, [])


def test_a_stale_request_is_refused(swarm):
    coder = holding(swarm, CODER + MERGE)
    old = swarm.git("rev-parse", "HEAD")
    held = str(swarm.store.assignment("coder").id)
    new = coder.commit({"tea.txt": "hot"})
    for name, (assignment, head) in {"a": (held, old), "b": ("999", new)}.items():
        request = {"format": 1, "verb": "handoff", "assignment": assignment, "head": head, "args": {}}
        (coder.mailbox / "outbox" / f"{name}.request").write_text(json.dumps(request))
    wait_for(lambda: len(swarm.events("refused")) == 2)
    assert all("stale" in event.text for event in swarm.events("refused"))
    assert swarm.task("tea").state == "active"


def test_deleting_files_is_work_and_done_cannot_drop_a_task(swarm):
    coder = holding(swarm, CODER + MERGE)
    assert coder.helper("done").code == 1
    coder.commit({"README.md": None})
    coder.hand_off()
    swarm.until("tea", "done")
    assert not (swarm.root / "README.md").exists()


def test_protected_paths_hold_on_every_attempt_and_a_rename_counts(swarm):
    planner = holding(
        swarm, stage("role", "planner", protects=["plans/**"]) + CODER + PLAN + MERGE, "planner"
    )
    planner.commit({"plans/tea.md": "Boil water."})
    planner.hand_off()
    coder = swarm.role("coder")
    coder.work({"tea.txt": "hot"})
    swarm.cli("gate", "reject", swarm.gate("plan").id, "-m", "More milk.")
    coder.take()
    coder.commit({"plans/tea.md": None, "tea.md": "Boil water."})
    assert "the planner stage protects these from change: plans/tea.md" in coder.helper("handoff").err


def test_no_change_passes_on_closes_or_never_lands(swarm):
    closing = stage("role", "cleaner", on_no_change="close", no_change_paths=["*.lock"])
    before = swarm.configure(CODER + closing + MERGE, files={"plain/pack.toml": CODER + MERGE}).git(
        "rev-parse", "HEAD"
    )
    (swarm.root / "plain/roles").mkdir()
    (swarm.root / "plain/roles/coder.md").write_text("Do what a coder does.\n")
    swarm.start().add("tea")
    coder = swarm.role("coder")
    coder.work({})
    swarm.role("cleaner").work({"deps.lock": "2"})
    assert "cleaner changed nothing" in swarm.until("tea", "done").reason

    swarm.add("air", "--pack", "plain")
    coder.take()
    coder.commit({})
    coder.hand_off()
    assert "nothing landed" in swarm.until("air", "done").reason
    assert swarm.git("rev-parse", "main") == before


def test_return_takes_findings_back_and_the_third_goes_to_the_operator(swarm):
    coder = holding(swarm, CODER + stage("role", "reviewer", read_only=True) + MERGE)
    reviewer = swarm.role("reviewer")
    for attempt in range(3):
        commit = coder.commit({"tea.txt": str(attempt)})
        coder.hand_off()
        reviewer.take()
        assert "not an earlier role" in reviewer.helper("return", "reviewer", "no").err
        assert reviewer.helper("return", "coder", "-", stdin=f"Too cold\n{attempt}").code == 0
        if attempt < 2:
            assert f"Too cold\n{attempt}" in coder.take()
    assert swarm.gate("escalation").commit == commit
    swarm.approve("escalation", "--set", "decision=fail")
    assert swarm.task("tea").state == "failed"

    swarm.cli("task", "retry", "tea")
    reviewer.take()
    reviewer.commit({"tea.txt": "mine"})
    assert "reviewer is read-only" in reviewer.helper("handoff").err


def test_a_question_reaches_the_operator_and_the_answer_wakes_the_role(swarm):
    coder = holding(swarm, CODER + MERGE)
    assert coder.helper("ask", "Green or black?").code == 0
    gate = swarm.gate("question")
    assert (gate.text, swarm.task("tea").state) == ("Green or black?", "waiting")
    woken = len(coder.typed)

    swarm.cli("gate", "answer", gate.id, "Black, $(strong).")

    wait_for(lambda: len(coder.typed) > woken)
    assert "Black" not in coder.typed[-1]
    assert "Black, $(strong)." in coder.helper("next", cwd="pack").out
    assert swarm.task("tea").state == "active"
