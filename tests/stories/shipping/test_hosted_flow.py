"""The whole way, on a real Gitea and with the real gh."""

import subprocess
from pathlib import Path

import pytest

from tests.stories.shipping.journey import (
    BARE,
    PASS_ON,
    branches,
    colleague_pushes,
    defaults,
    plan,
    refusal,
    sets,
    waits_because,
)
from tests.support import repos
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.real_hosts, pytest.mark.timeout(900)]
BRANCH = "forge/tasks/tea"


@pytest.fixture(params=["gitea", "github"])
def host(request, swarm):
    return request.getfixturevalue(request.param)(swarm.root)


def configure(swarm, host, stages=BARE, more="", **options):
    swarm.configure(stages, host.config + more, **options).git("push", "-q", "origin", "main")
    return swarm


def opened(swarm, host):
    configure(swarm, host).start().add("tea")
    swarm.role("coder").work({"tea.txt": "hot\n"})
    swarm.approve("pr")
    waits_because(swarm, "tea", "awaits review")
    return host.pulls()[0]["number"]


def pushed_again(swarm):
    commit = swarm.approve("pr").commit
    waits_because(swarm, "tea", "awaits review")
    assert branches(swarm)[BRANCH] == commit
    return commit


def test_an_issue_becomes_a_squash_merged_pull_request_and_no_token_leaks(swarm, host):
    configure(swarm, host, pack="ship", more='[checks.tests]\nrun = "env"')
    swarm.script("intake", PASS_ON).script("reviewer", PASS_ON).start()
    issue = host.open_issue("Tea is cold", "Heat it.")
    assert "> Heat it." in swarm.json("task", "add", "tea", "--issue", issue, "--keeps-behaviour")["text"]
    swarm.role("planner").work({"plans/tea.md": plan()})
    swarm.approve("plan")
    swarm.approve("branch")
    coder = swarm.role("coder")
    first = coder.work({"tea.txt": "hot\n"})
    swarm.approve("pr", *sets(reviewers="reviewer, nobody"))
    assert '"nobody" was not asked' in waits_because(swarm, "tea", "awaits review").reason
    (pull,) = host.pulls()
    number = pull["number"]
    assert (pull["title"], pull["requested_reviewers"][0]["login"]) == ("Tea is cold", "reviewer")
    assert f"Closes #{issue}" in pull["body"]
    assert swarm.json("task", "show", "tea")["pull_request"] == pull["html_url"]

    swarm.end_daemon()
    remarks = [f"Remark {n}." for n in range(7)]
    for remark in remarks:
        host.comment(number, remark)
    host.review(number, "Lovely.", "approve")
    host.set_status(first, "ci", "failure", "The pot cracked")
    swarm.start()
    mail = coder.take()
    assert [mail.count(f"> {text}") for text in (*remarks, "The pot cracked", "Lovely.")] == [1] * 8 + [0]
    second = coder.commit({"tea.txt": "hotter\n"})
    coder.hand_off()
    swarm.gate("pr")
    assert branches(swarm)[BRANCH] == first
    assert second in {event.commit for event in swarm.events("check_passed")}
    assert [event.commit for event in swarm.events("handoff") if event.actor == "reviewer"] == [first, second]
    pushed_again(swarm)
    assert f"| tests | passed |  |  | {second[:10]}" in host.pulls()[0]["body"]

    host.merge(number, squash=True)
    assert f"{BRANCH} on origin" in swarm.gate("cleanup").text
    assert BRANCH in branches(swarm)
    swarm.approve("cleanup")
    swarm.until("tea", "done")
    assert (list(branches(swarm)), swarm.git("branch", "--list", BRANCH)) == (["main"], "")
    assert (len(host.pulls()), len(swarm.events("feedback"))) == (1, 1)
    assert swarm.json("task", "show", "tea")["commit"] == second

    assert host.token not in str(
        [swarm.role(name).env for name in ("intake", "planner", "coder", "reviewer")]
    )
    files = [path for top in (swarm.workspace.state, swarm.root / ".worktrees") for path in top.rglob("*")]
    # In another process, because closing the database's files here would drop this one's locks on them.
    kept = subprocess.run(["cat", *filter(Path.is_file, files)], capture_output=True).stdout
    assert [word in kept for word in (b"PATH=", host.token.encode(), b"throw-away")] == [True, False, False]


def test_the_third_round_of_feedback_asks_the_operator_and_a_closed_pull_request_fails_the_task(swarm, host):
    number, coder = opened(swarm, host), swarm.role("coder")
    for remark in ("One.", "Two."):
        host.comment(number, remark)
        assert coder.take().count("\n> From") == 1
        coder.hand_off()
        waits_because(swarm, "tea", "awaits review")
    host.comment(number, "Three.")
    assert "> Three." in swarm.approve("escalation").text
    assert "> Three." in coder.take()
    coder.hand_off()
    waits_because(swarm, "tea", "awaits review")

    host.close(number)
    assert "closed without merging" in swarm.until("tea", "failed").reason
    assert BRANCH in branches(swarm)
    assert len(swarm.events("pushed")) == 1


def test_a_moved_base_returns_to_the_coder_and_a_colleagues_push_is_kept(swarm, host):
    number, coder = opened(swarm, host), swarm.role("coder")
    theirs = colleague_pushes(swarm, {"milk.txt": "a drop"}, BRANCH)
    colleague_pushes(swarm, {"tea.txt": "iced\n"})
    assert "conflicts with it in: tea.txt" in coder.take()
    coder.commit({"tea.txt": "warm\n"})
    coder.hand_off()
    commit = pushed_again(swarm)
    assert swarm.git("merge-base", theirs, commit) == theirs

    wait_for(lambda: host.pulls()[0]["head"]["sha"] == commit)
    host.merge(number)
    swarm.gate("cleanup")
    later = colleague_pushes(swarm, {"sugar.txt": "one"}, BRANCH)
    swarm.approve("cleanup")
    swarm.until("tea", "done")
    assert branches(swarm)[BRANCH] == later


def test_cleanup_spares_a_branch_that_was_protected_after_the_preview(swarm, host):
    number = opened(swarm, host)
    swarm.end_daemon()
    host.merge(number, squash=True)
    swarm.start()
    gate = swarm.gate("cleanup")
    host.protect(BRANCH)
    swarm.cli("gate", "approve", gate.id)
    swarm.until("tea", "done")
    assert BRANCH in branches(swarm)
    assert swarm.events("branch_deleted") == []


def test_a_review_is_posted_once_exactly_as_approved_and_the_strangers_code_is_never_checked_out(swarm, host):
    configure(swarm, host, pack="review-pr")
    head = colleague_pushes(swarm, {"theirs.py": "print(1)\n"}, "theirs", start="main")
    number = host.open_pull("theirs")
    wait_for(lambda: swarm.git("ls-remote", "origin", f"refs/pull/{number}/head"))
    swarm.start().cli("task", "add", "look", "--pull", number)
    role = swarm.role("pr-reviewer")
    assert head in role.take()
    assert not (role.worktree / "theirs.py").exists()
    assert repos.git(role.worktree, "show", f"{head}:theirs.py") == "print(1)"
    role.commit({"reviews/look.md": "It prints.\n"})
    role.hand_off()

    gate = swarm.gate("post")
    assert defaults(gate) == {"verdict": "comment", "text": "It prints."}
    assert "empty" in refusal(swarm, gate, text=" ")
    assert host.reviews(number) == []
    swarm.approve("post", *sets(text="It prints.\n\nPlease `log` it ✓"))
    swarm.until("look", "done")
    assert host.reviews(number) == ["It prints.\n\nPlease `log` it ✓"]


def test_work_that_was_ready_while_the_pull_request_was_closed_is_pushed_once_it_reopens(swarm, host):
    number, coder = opened(swarm, host), swarm.role("coder")
    host.comment(number, "Hotter.")
    coder.take()
    host.close(number)
    commit = coder.commit({"tea.txt": "hotter\n"})
    coder.hand_off()
    swarm.until("tea", "failed")

    host.reopen(number)
    swarm.cli("task", "retry", "tea")
    coder.work({})
    assert pushed_again(swarm) == commit
    assert len(host.pulls()) == 1


def test_a_failed_check_on_somebody_elses_head_reaches_the_coder_with_their_commit(swarm, github):
    host = github(swarm.root)
    number, coder = opened(swarm, host), swarm.role("coder")
    placeholder = host.comment(number, "Deploying", "vercel[bot]")
    theirs = colleague_pushes(swarm, {"cup.txt": "china\n"}, BRANCH)
    host.check_run(theirs, "docs", "cancelled")
    waits_because(swarm, "tea", '"docs" was cancelled')
    swarm.end_daemon()
    placeholder["body"] = "Preview deployed"
    host.check_run(theirs, "tests", "failure", "The cup cracked")
    swarm.start()
    mail = coder.take()
    assert "> The cup cracked" in mail and "> Preview deployed" in mail
    mended = coder.commit({"cup.txt": "tin\n"})
    coder.hand_off()
    assert swarm.git("rev-parse", f"{mended}^") == theirs
    assert pushed_again(swarm) == mended
    assert len(swarm.events("feedback")) == 1
