import json
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.agents.backend import load_backends
from forge_tui.agents.state import Observation, decide_state, progress_mark
from forge_tui.config.table import Table
from tests.support.repos import write
from tests.support.waiting import wait_for
from tests.support.words import internals_in

SCREENS = Path(__file__).with_name("screens")
TITLES = dict(line.split("\t") for line in (SCREENS / "titles.tsv").read_text().splitlines())
BACKENDS = load_backends(
    {
        "mine": Table({"command": ["x"], "idle": "^>$", "working": "^BUSY", "blocked": ["^HALT"]}),
        "loose": Table({"command": ["x"], "idle": "^agent>", "limited": "^Out of juice"}),
    }
)


def look(name, screen, *, title="", pid=-1, hook=None, age=0, env=None, now=0):
    """The cursor is at "▌", or else under the last line."""
    rows = screen.split("\n")
    cursor = next(((row.index("▌"), y) for y, row in enumerate(rows) if "▌" in row), (0, len(rows)))
    rows = [row.replace("▌", "") for row in rows]
    return decide_state(
        BACKENDS[name], Observation(rows, title, cursor, pid, hook, age, env or {"TZ": "UTC"}, now)
    )


def captured(name):
    return (SCREENS / f"{name}.txt").read_text()


def expected(name):
    if "idle" in name or "api-error" in name or name == "codex-queued":
        return "idle"
    return "working" if "working" in name or "queued" in name else "blocked"


@pytest.mark.parametrize("name", TITLES)
@pytest.mark.parametrize("titled", [True, False])
def test_every_captured_screen_is_read_with_or_without_its_title(name, titled):
    verdict = look(name.split("-")[0], captured(name), title=TITLES[name] if titled else "")
    assert (verdict.state, verdict.draft, verdict.ready) == (expected(name), False, expected(name) == "idle")
    assert internals_in(verdict.reason) == []


@pytest.mark.parametrize("name", [name for name in TITLES if expected(name) == "blocked"])
def test_captured_dialogs_are_caught_without_their_own_patterns(name):
    assert look("mine", captured(name)).state == "blocked"


@pytest.mark.parametrize(
    ("name", "screen"),
    [
        ("codex", f"{'─' * 40}\n› Ask Codex to do anything\n{'─' * 40}\n  ? for shortcuts"),
        ("gemini", captured("gemini-idle").replace("1 GEMINI.md file · 1 MCP server", "")),
    ],
)
def test_an_input_box_drawn_before_the_trust_dialog_is_not_idle(agent, name, screen):
    assert look(name, screen, pid=agent.pid, now=time.time()).state == "unknown"
    assert look(name, screen, pid=agent.pid, now=time.time() + 600).state == "idle"


@pytest.mark.parametrize(
    ("screen", "state"),
    [
        ("> ▌", "idle"),
        ("hello\n>", "idle"),
        ("> ▌\nanything at all\nand more", "idle"),
        (">\n────────────\nmodel: big · ? for help", "idle"),
        ("BUSY\n> ▌", "idle"),
        ("HALT\nProceed? [y/N] y\n> ▌", "idle"),
        ("❯ 1. Yes\n  2. No\nPress enter to continue\n> ▌", "idle"),
        ("", "unknown"),
        (">\ncompiling", "unknown"),
        ("> You have mail.", "unknown"),
        (">\na\nb\nc\nd\ne", "unknown"),
        ("Sessions\n  monday\n  tuesday", "unknown"),
        (">\nBUSY", "working"),
        ("Proceed? [y/N] y\nBUSY", "working"),
        ("BUSY\n────────────\n> ▌\n────────────", "working"),
        ("BUSY (esc to interrupt)\n> ▌", "working"),
        (">\nHALT", "blocked"),
        ("BUSY\nOverwrite? (y/n) ▌", "blocked"),
        (">\nDelete it [Y/n]", "blocked"),
        ("Pick one\n> 1. Resume\n  2. New", "blocked"),
        ("Update ready. Press Enter to restart", "blocked"),
        ("Please log in to use this tool", "blocked"),
        ("Enter your API key: ▌", "blocked"),
        ("BUSY\nWhich database should I use?", "blocked"),
    ],
)
def test_a_custom_screen_is_read_from_its_last_lines(screen, state):
    verdict = look("mine", screen)
    assert (verdict.state, verdict.ready) == (state, state == "idle")


@pytest.mark.parametrize(
    ("name", "screen", "typed"),
    [
        ("mine", "> half▌", "half"),
        ("mine", "> ▌half", "half"),
        ("mine", "> 1. Proceed? [y/N]▌", "1. Proceed? [y/N]"),
        ("mine", "> ▌\x1b[2mtype here\x1b[0m", ""),
        ("mine", "> \x1b[38;2;2;2;2mhalf▌", "half"),
        ("loose", "agent> half▌", "half"),
        ("loose", "agent> ▌", ""),
        ("claude", captured("claude-idle").replace("❯\xa0\n", "❯ one\n  two\n"), "one two"),
        ("claude", captured("claude-idle").replace("❯\xa0\n", "❯ \x1b[7mr\x1b[0;2mun it\x1b[0m\n"), ""),
        ("opencode", f"┃ Error\n\n┃{' ' * 20}sidebar\n┃ half\n┃ Build\n╹{'▀' * 15}", "half"),
        ("opencode", f"┃ Error\n\n┃{' ' * 20}sidebar\n┃\n┃ Build\n╹{'▀' * 15}", ""),
        ("codex", captured("codex-idle").replace("Ask Codex to do anything", "x"), "x"),
    ],
)
def test_typed_text_is_a_draft_and_a_faint_hint_is_not(name, screen, typed):
    verdict = look(name, screen)
    assert (verdict.state, verdict.typed, verdict.draft, verdict.ready) == (
        "idle",
        typed,
        bool(typed),
        not typed,
    )


@pytest.mark.parametrize("text", ["Do you want to proceed? [y/N]", "❯ 1. Yes", "press esc to interrupt"])
def test_transcript_above_a_live_input_box_raises_no_alarm(text):
    assert look("claude", captured("claude-idle").replace("Mock reply.", f"See:\n  {text}")).state == "idle"


def test_a_hook_shows_quiet_work_but_never_makes_an_unknown_screen_idle():
    assert look("mine", "> ▌", hook="working", age=600).state == "working"
    assert look("mine", "???!", hook="blocked").state == "blocked"
    assert look("mine", "???!", hook="idle").state == "unknown"


def test_a_turn_that_ended_without_a_hook_becomes_idle():
    assert look("claude", captured("claude-idle"), hook="working", age=1).state == "working"
    assert look("claude", captured("claude-idle"), hook="working", age=60).state == "idle"


@pytest.fixture
def agent():
    with subprocess.Popen(["sleep", "600"]) as child:
        yield child
        child.kill()


def test_a_suspended_process_is_not_idle(agent):
    agent.send_signal(signal.SIGSTOP)
    wait_for(lambda: psutil.Process(agent.pid).status() == psutil.STATUS_STOPPED)
    verdict = look("mine", "> ▌", pid=agent.pid)
    assert (verdict.state, verdict.ready, verdict.reason) == ("unknown", False, "its process is suspended")


@pytest.mark.parametrize(("status", "state"), [("busy", "working"), ("waiting", "blocked"), ("idle", "idle")])
def test_claudes_status_file_outweighs_an_idle_screen(agent, home, status, state):
    write(home, {f".claude/sessions/{agent.pid}.json": json.dumps({"status": status})})
    assert look("claude", captured("claude-idle"), pid=agent.pid, env={"HOME": str(home)}).state == state


@pytest.mark.parametrize(
    "notice",
    [
        "  ⎿  You've hit your limit · resets 2am (UTC)",
        "  ⎿  You’ve hit your weekly limit · resets 2am\n     /upgrade to increase your usage limit.",
        "■ You've hit your usage limit. Upgrade to Pro or\ntry again in 2 hours.",
        "Claude AI usage limit reached. Your limit will reset at 2:00 AM.",
        "5-hour limit reached ∙ resets 2am",
        "Error: Rate limit exceeded, retry after 120 minutes",
    ],
)
def test_a_limit_notice_is_a_state_with_a_reset_time(notice):
    claude = captured("claude-idle").replace("● Mock reply.", notice)
    for verdict in (look("mine", f"{notice}\n> ▌"), look("claude", claude)):
        assert (verdict.state, verdict.resets_at, verdict.ready) == ("limited", 7200, True)


def test_a_limit_with_no_prompt_or_with_a_draft_is_not_ready():
    for screen in (
        "Usage limit reached.",
        "BUSY\nUsage limit reached.\nSorry.",
        "Usage limit reached.\n> a▌",
    ):
        verdict = look("mine", screen)
        assert (verdict.state, verdict.resets_at, verdict.ready) == ("limited", None, False)


def test_a_backend_can_name_its_own_limit_notice():
    assert look("loose", "Out of juice until 02:00\nagent> ▌").resets_at == 7200


@pytest.mark.parametrize(
    "text",
    [
        'raise Error("Usage limit reached. Try again in 5m")',
        "+    You've hit your limit · resets 2am",
        "  12 +  Usage limit reached",
        "# rate limit exceeded: try again in 5 minutes",
        "Rate limit exceeded",
        "● Usage limit reached errors are now retried.",
        "Usage limit reached.\n> You have mail.\nDone.",
        "  ⎿  Usage limit reached.\n● That is what the test prints.",
    ],
)
def test_code_prose_and_an_overtaken_notice_are_no_limit(text):
    assert look("mine", f"{text}\n> ▌").state == "idle"


@pytest.mark.parametrize(
    ("name", "before", "ticked", "moved"),
    [
        ("mine", "⠋ step 1 (59s)", "⠙ step 1 (1m 0s)", "⠙ step 2 (1m 0s)"),
        ("mine", "| busy. 00:09", "/ busy... 00:10", "/ done... 00:10"),
        (
            "claude",
            "✻ Baking… (3s · ↓ 9 tokens)",
            "· Brewing… (4s · ↓ 9 tokens)",
            "· Baking… (4s · ↓ 90 tokens)",
        ),
    ],
)
def test_spinners_and_timers_are_not_progress(name, before, ticked, moved):
    first, second, third = (progress_mark(BACKENDS[name], [line]) for line in (before, ticked, moved))
    assert first == second != third


@given(st.sampled_from(sorted(BACKENDS)), st.text("ab ?:\n\x1b[m2;─┃╹▀"))
def test_a_screen_with_no_prompt_on_it_is_never_ready(name, screen):
    assert not look(name, screen).ready


@pytest.mark.parametrize(
    "footer", ["automatically at 3:48pm · esc", "shortly · esc", "automatically at 3:48pm ·\n    esc"]
)
def test_claudes_usage_limit_is_no_dialog(footer):
    screen = captured("claude-usage-limit").replace("automatically at 3:48pm · esc", footer)
    verdict = look("claude", screen)
    assert (verdict.state, verdict.resets_at, verdict.resumes_itself) == (
        "limited",
        (15 * 60 + 48) * 60,
        True,
    )


@pytest.mark.parametrize(
    ("name", "screen", "reason", "rule"),
    [
        ("mine", ">▌", "its prompt is showing", "idle = '^>$'"),
        ("mine", "BUSY", "its screen shows work going on", "working = '^BUSY'"),
        ("mine", "HALT", "a dialog waits for an answer", "blocked = '^HALT'"),
        ("mine", "hello", "its screen shows neither a prompt nor work", ""),
        (
            "loose",
            "Out of juice\nagent>▌",
            "the screen shows a usage-limit notice",
            "limited = '^Out of juice'",
        ),
    ],
)
def test_the_reason_is_plain_and_the_pattern_is_kept_apart(name, screen, reason, rule):
    verdict = look(name, screen)
    assert (verdict.reason, verdict.rule) == (reason, rule)
