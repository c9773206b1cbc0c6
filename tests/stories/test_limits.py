"""Limits on size and rate refuse a runaway role, and leave the others alone."""

import json

import pytest

from forge_tui.daemon.desk import rate
from tests.support.swarm import CLEANER, CODER, MERGE
from tests.support.waiting import wait_for


def test_an_allowance_permits_a_burst_and_then_a_steady_rate():
    now = [0.0]
    allowance = rate.Allowance(lambda: now[0])
    assert sum(allowance.spend() for _ in range(rate.BURST * 2)) == rate.BURST
    now[0] += 2
    assert sum(allowance.spend() for _ in range(rate.BURST)) == 2 * rate.PER_SECOND
    now[0] += 1e6
    assert sum(allowance.spend() for _ in range(rate.BURST * 2)) == rate.BURST


@pytest.mark.slow
def test_a_flood_of_requests_is_refused_while_another_role_is_served(swarm):
    swarm.configure(CODER + CLEANER + MERGE).start()
    coder, cleaner, flood = swarm.role("coder"), swarm.role("cleaner"), rate.BURST * 5
    swarm.end_daemon()
    for number in range(flood):
        request = json.dumps({"format": 1, "verb": "done", "args": {}})
        (coder.mailbox / "outbox" / f"{number:05}.request").write_text(request)
    swarm.start()
    assert cleaner.helper("next").out == "NO_TASK\n"
    wait_for(lambda: not any(coder.mailbox.glob("outbox/*.request")), timeout=200)
    said = [
        json.loads(path.read_text())["err"].split(":")[0] for path in coder.mailbox.glob("replies/*.reply")
    ]
    assert (len(said), set(said)) == (flood, {"NO_CURRENT_TASK", "RATE_LIMITED"})


@pytest.mark.slow
def test_oversized_text_and_too_many_questions_are_refused(swarm):
    coder = swarm.configure().start().role("coder")
    assert "over 150000 bytes" in coder.helper("ask", "-", stdin="x" * 150_001).err
    codes = [coder.helper("ask", f"Question {n}?").code for n in range(rate.MOST_OPEN_QUESTIONS + 1)]
    assert codes == [0] * rate.MOST_OPEN_QUESTIONS + [2]
