"""A review's verdict and its comments on lines, on a real Gitea and with the real gh."""

import pytest

from tests.stories.shipping.journey import colleague_pushes, defaults, refusal, sets
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.real_hosts, pytest.mark.timeout(900)]
OUTSIDE = "## README.md:1\n\nSay so here too."
REVIEW = f"Two things.\n\n## theirs.py:2\n\nLog it.\n\n{OUTSIDE}\n\n## theirs.py:3-4\n\nOne call is enough."


@pytest.fixture(params=["gitea", "github"])
def host(request, swarm):
    return request.getfixturevalue(request.param)(swarm.root)


def reviewed(swarm, host, open_pull):
    swarm.configure(config=host.config, pack="review-pr").git("push", "-q", "origin", "main")
    colleague_pushes(swarm, {"theirs.py": "a = 1\nprint(a)\nf()\nf()\n"}, "theirs", start="main")
    number = open_pull("theirs")
    wait_for(lambda: swarm.git("ls-remote", "origin", f"refs/pull/{number}/head"))
    swarm.start().cli("task", "add", "look", "--pull", number)
    swarm.role("pr-reviewer").work({"reviews/look.md": REVIEW})
    return swarm.gate("post")


def test_the_host_gets_the_verdict_and_each_comment_on_its_line(swarm, host):
    gate = reviewed(swarm, host, host.open_pull)
    assert defaults(gate) == {"verdict": "comment", "text": REVIEW}
    assert "2 such comments" in gate.text and "left in the body: README.md:1" in gate.text
    swarm.approve("post", *sets(verdict="request-changes"))
    swarm.until("look", "done")
    assert host.reviews(1) == [f"Two things.\n\n{OUTSIDE}"]


def test_a_review_whose_answer_was_lost_is_not_posted_again_after_a_restart(swarm, github):
    host = github(swarm.root)
    reviewed(swarm, host, host.open_pull)
    host.fail("POST .*/reviews", "lose")
    swarm.approve("post", *sets(verdict="approve"))
    wait_for(lambda: host.posted)
    swarm.end_daemon()
    swarm.start().until("look", "done")
    (posted,) = host.posted
    assert posted["event"] == "APPROVE"
    assert [(it.get("start_line"), it["line"]) for it in posted["comments"]] == [(None, 2), (3, 4)]


def test_a_verdict_on_ones_own_pull_request_or_a_refusal_loses_nothing(swarm, github):
    host = github(swarm.root)
    gate = reviewed(swarm, host, lambda branch: host.open_pull(branch, user="operator"))
    assert "#1 is your own pull request" in refusal(swarm, gate, verdict="approve")
    for _attempt in range(2):
        host.fail("POST .*/reviews", 422, message="Line could not be resolved")
    swarm.approve("post", *sets(text=f"{REVIEW} Really."))
    again = swarm.gate("post")
    assert "your text is kept" in again.flags[0] and defaults(again)["text"] == f"{REVIEW} Really."
    host.fail("POST .*/reviews", 422, message="Line could not be resolved")
    swarm.approve("post")
    swarm.until("look", "done")
    assert host.reviews(1) == [f"{REVIEW} Really."]
