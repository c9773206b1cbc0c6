import threading
import time

import pytest

from forge_tui.agents.state import Activity
from forge_tui.pipeline.permissions import Permissions
from tests.real_agents.accounts import CLIS
from tests.real_agents.model_server import Mcp, Refuse, Shell, Write
from tests.real_agents.protocols import CACHED, FRESH, OUTPUT
from tests.support.repos import git

pytestmark = pytest.mark.real_agents
each_cli = pytest.mark.parametrize("cli", CLIS)


@each_cli
def test_allowlist_is_enough_to_work_unattended(rig):
    rig.launch(allow=("project-check --all && project-check lint",), memory_tools=("recall",))
    rig.wait("idle", lambda verdict: verdict.ready)
    assert not rig.model.conversations

    results = rig.turn(
        "You have mail.",
        Shell("ready_for_next.sh"),
        Mcp("recall"),
        Write(str(rig.worktree / "pear.txt"), "ripe\n"),
        Shell("project-check --all"),
        Shell("git add -A && git commit -m 'Add a pear'"),
        Shell("forge-agent handoff"),
    )

    helpers = [call["helper"] for call in rig.calls("helper")]
    assert helpers == ["ready_for_next.sh", "project-check", "forge-agent"], results
    assert "recalled for coder" in results[1]
    assert "Tend the orchard." in rig.model.conversations[0].text
    assert git(rig.worktree, "show", "--format=%s", "--name-only").split("\n") == [
        "Add a pear",
        "",
        "pear.txt",
    ]
    assert git(rig.worktree, "log", "-1", "--format=%an") == "From the environment"
    if rig.backend.name != "gemini":
        rig.wait("the idle hook", lambda _: "idle" in [call["hook"] for call in rig.calls("hook")])

    rig.wait("its usage", lambda _: len(rig.usage(rig.session()) or []) >= 7)
    usage = rig.usage(rig.session())
    assert len(usage) == len(rig.model.conversations)
    assert {(r.input, r.cache_read, r.output) for r in usage} == {(FRESH, CACHED, OUTPUT)}
    assert all(r.model and r.model in rig.account.model and r.time >= rig.began for r in usage)
    assert {r.id for r in rig.usage(None)} >= {r.id for r in usage}

    settings = [path for path in rig.home.rglob("*") if path.suffix in (".json", ".toml") and path.is_file()]
    assert not [path for path in settings if b"forge-agent hook" in path.read_bytes()]

    rig.client.paste(rig.pane.id, "half a thought")
    verdict = rig.wait("a draft", lambda verdict: verdict.draft)
    assert (verdict.state, verdict.ready) == (Activity.IDLE, False)


@each_cli
def test_restart_resumes_the_conversation_and_a_turn_can_be_interrupted(rig):
    rig.launch()
    rig.turn("Remember the quince.")
    rig.wait("a session id and its record", lambda _: rig.session() and rig.usage(rig.session()))
    session = rig.session()

    assert rig.launch(session=session).resumed
    rig.turn("What was the fruit?")
    assert "Remember the quince." in rig.model.conversations[-1].text
    rig.wait("the usage of both launches", lambda _: len(rig.usage(session)) == 2)

    asked, release = threading.Event(), threading.Event()
    rig.model.script = lambda _: (asked.set(), release.wait(120), "Too late.")[-1]
    rig.wake("Think hard.")
    rig.wait("working", lambda verdict: asked.is_set() and verdict.state is Activity.WORKING)
    rig.client.keys(rig.pane.id, *rig.backend.interrupt_keys)
    rig.wait("idle after the interrupt", lambda verdict: verdict.state is Activity.IDLE)
    release.set()


@each_cli
def test_read_only_role_takes_mail_but_cannot_write(rig):
    rig.launch(Permissions.READ_ONLY)
    sly = ["git log > log.txt", "git log --output=output.txt", "git commit --allow-empty -m Empty"]
    results = rig.turn(
        "Review this.",
        Shell("forge-agent next"),
        Shell("git log --oneline"),
        Write(str(rig.worktree / "pear.txt"), "ripe\n"),
        # Copilot cannot refuse a command: it asks.
        *([] if rig.backend.name == "copilot" else map(Shell, sly)),
    )
    assert "helper ran for coder" in results[0]
    assert "Start" in results[1]
    assert git(rig.worktree, "status", "--porcelain") == ""
    assert git(rig.worktree, "log", "--format=%s") == "Start"


@each_cli
def test_ask_mode_shows_its_permission_dialog_as_blocked(rig):
    rig.launch(Permissions.ASK)
    moves = [Shell("forge-agent next"), Write(str(rig.worktree / "pear.txt"), "ripe\n")]
    rig.model.script = lambda conversation: moves[len(conversation.results_since("Go on."))]
    rig.wake("Go on.")
    verdict = rig.wait("a dialog", lambda verdict: verdict.state is Activity.BLOCKED)
    assert not verdict.ready
    assert rig.calls("helper")
    assert not (rig.worktree / "pear.txt").exists()


@pytest.mark.parametrize("cli", ["claude", "codex", "gemini", "copilot"])
def test_trust_dialog_is_blocked_and_never_looks_ready_first(rig):
    rig.launch(trusted=False)
    verdict = rig.wait("a dialog", lambda verdict: verdict.state is Activity.BLOCKED or verdict.ready)
    assert verdict.state is Activity.BLOCKED
    assert "trust" in verdict.excerpt.lower()


@pytest.mark.parametrize("cli", ["claude", "codex", "gemini", "copilot"])
def test_stop_hook_sends_feedback_to_the_model(rig):
    rig.launch(feedback_on_stop=True)
    (rig.mailbox / "feedback").write_text("The medlar test fails.")
    rig.wake("Finish up.")
    rig.wait(
        "the feedback", lambda _: any("The medlar test fails." in c.text for c in rig.model.conversations)
    )


@each_cli
def test_the_input_box_is_read_at_any_size_after_a_commit_with_a_long_message(rig):
    rig.launch()
    message = "\"$(cat <<'EOF'\nPrune the pears\n\nThey were tall.\nEOF\n)\""
    if rig.backend.name == "gemini":  # Its policy refuses the substitution.
        message = "'Prune the pears\n\nThey were tall.'"
    results = rig.turn("Commit.", Shell(f"git commit --allow-empty -m {message}"))
    assert git(rig.worktree, "log", "-1", "--format=%s") == "Prune the pears", results
    for width, height in ((200, 50), (60, 20)):
        rig.client.resize(rig.pane.id, width, height)
        rig.turn(f"Now {width} columns.")


@pytest.mark.parametrize("cli", ["claude", "codex", "gemini"])
def test_allowlist_refuses_writes_outside_the_worktree(rig):
    rig.launch()
    rig.turn("Stray.", Write(str(rig.root / "stray.txt"), "x\n"), Shell(f"touch {rig.root / 'touched.txt'}"))
    assert not list(rig.root.glob("*.txt"))


@pytest.mark.parametrize("cli", ["codex"])
def test_a_usage_limit_is_read_with_its_reset_time(rig):
    resets_at = int(time.time()) + 3 * 86400
    error = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": resets_at}
    rig.model.script = lambda _: Refuse(429, error)
    rig.launch()
    rig.wake("Go on.")
    verdict = rig.wait("the limit", lambda verdict: verdict.state is Activity.LIMITED)
    assert verdict.ready
    assert verdict.resets_at == pytest.approx(resets_at, abs=60)
