"""Polls of the GitHub mock, through the real gh. Each poll is a new poller's, as after a restart."""

import threading
import time

import pytest

from forge_tui.engine.settings import load_settings
from forge_tui.triggers import issue_poller
from forge_tui.triggers.issue_poller import IssuePoller
from tests.support.github_mock import github  # noqa: F401

pytestmark = pytest.mark.real_hosts
# The daily cap must not turn over in mid-test, so it is about noon in this zone.
TRIGGER = (
    '[[triggers]]\nname = "fix"\nlabel = "Forge"\nallow = ["OPERATOR", "reviewer"]\n'
    f'timezone = "Etc/GMT{time.gmtime().tm_hour - 12:+d}"\n'
)


@pytest.fixture
def host(swarm, github):  # noqa: F811
    mock = github(swarm.root)
    swarm.configure(config=mock.config + TRIGGER)
    return mock


def poller(swarm):
    return IssuePoller(swarm.workspace, load_settings(swarm.root))


def poll(swarm):
    poller(swarm).poll(threading.Event())
    return [task.name for task in swarm.store.tasks.all()]


def labelled(host, title="Tea is cold", body="Heat it.", author="reviewer", by="operator"):
    number = host.open_issue(title, body, author)
    host.label(number, "forge", by)
    return number


def relabel(host, number, by="operator"):
    host.label(number, "forge", by, on=False)
    host.label(number, "forge", by)


def refusals(swarm):
    return {event.data["issue"]: event.data["why"] for event in swarm.events("trigger_refused")}


def test_only_text_that_listed_people_wrote_and_labelled_reaches_a_role(swarm, host):
    labelled(host, body="EVIL", author="stranger")
    labelled(host, body="EVIL", by="stranger")
    relabel(host, labelled(host, body="EVIL"), "stranger")
    host.edit(labelled(host), body="EVIL")
    host.edit(labelled(host), title="EVIL")
    for field in ("body", "title"):
        host.edit(number := host.open_issue("Tea", "Hot"), "stranger", **{field: "EVIL"})
        host.label(number, "forge")
    number, host.step = labelled(host), 0
    host.edit(number, body="EVIL")
    host.step = 1
    host.label(host.open_pull("main", "EVIL"), "forge")
    good = labelled(host, "../$(touch x) @all", "Heat it.\nTASK_NAME: other")
    host.comment(good, "EVIL", "stranger")

    assert poll(swarm) == poll(swarm) == ["fix #10"]
    [mail] = swarm.store.queue("coder")
    assert mail.body.endswith("> ../$(touch x) @all\n>\n> Heat it.\n> TASK_NAME: other")
    assert "EVIL" not in mail.body
    assert swarm.task("fix #10").slug == "fix-10"
    assert list(refusals(swarm).values()) == [
        *("author_unlisted", "labeller_unlisted", "labeller_unlisted", "edited", "edited"),
        *("editor_unlisted", "editor_unlisted", "edited"),
    ]
    assert len(swarm.events("trigger_refused")) == 8
    assert [len(host.comments(number)) for number in range(1, 11)] == [1, 0, 0, 1, 1, 1, 1, 1, 0, 2]


def test_labelling_again_is_a_new_event_unless_a_task_is_under_way(swarm, host):
    host.step, host.clock = 0, time.time() - 3600
    number, host.step = labelled(host), 1
    assert (poll(swarm), refusals(swarm), host.comments(number)) == ([], {number: "too_early"}, [])
    host.edit(number, body="Boil it.")
    relabel(host, number)
    assert poll(swarm) == ["fix #1"]
    assert "> Boil it." in swarm.task("fix #1").text
    relabel(host, number)
    assert (poll(swarm), refusals(swarm)) == (["fix #1"], {number: "under_way"})
    swarm.cli("task", "cancel", "fix #1")
    relabel(host, number)
    assert poll(swarm) == ["fix #1"] * 2
    assert "was cancelled at `coder`" in host.comments(number)[0]


def test_issues_over_the_cap_wait_with_the_text_that_was_labelled(swarm, host):
    swarm.configure(config=host.config + TRIGGER + "daily_cap = 1")
    _, second, third = (labelled(host) for _ in range(3))
    assert poll(swarm) == ["fix #1"]
    host.edit(second, body="EVIL")
    host.close(third)
    assert poll(swarm) == ["fix #1"]
    assert [event.data["alert"] for event in swarm.events("alert")] == ["daily-cap"]
    assert [(it["today"], it["waiting"]) for it in swarm.json("trigger", "list")] == [(1, 1)]
    assert "waits for its turn" in host.comments(second)[0]
    swarm.configure(config=host.config + TRIGGER + "daily_cap = 9")
    assert poll(swarm) == ["fix #1", "fix #2"]
    assert swarm.task("fix #2").text.endswith("> Heat it.")
    assert (refusals(swarm), swarm.store.open_alerts()) == ({third: "withdrawn"}, [])


def test_trouble_is_one_alert_and_a_lost_answer_makes_no_second_comment(swarm, host):
    number = labelled(host)
    for status in (503, 401):
        host.fail("GET .*/issues", status)
        assert poll(swarm) == []
    host.fail("POST .*/comments", "lose")
    assert poll(swarm) == ["fix #1"]
    assert len(swarm.store.open_alerts()) == len(swarm.events("alert")) == 1
    assert (poll(swarm), swarm.store.open_alerts()) == (["fix #1"], [])
    assert len(host.comments(number)) == 1

    host.delete_comments(number)
    swarm.cli("task", "cancel", "fix #1")
    poll(swarm)
    assert (host.comments(number), swarm.store.open_alerts()) == ([], [])


def test_a_rate_limit_is_waited_out(swarm, host):
    host.fail("GET .*/issues", 429, {"Retry-After": "3600"})
    (limited := poller(swarm)).poll(threading.Event())
    assert not limited.is_due
    assert "rate limit" in swarm.store.open_alerts()[0].text


def test_a_quiet_poll_is_one_conditional_request_and_no_trigger_means_none(swarm, host, monkeypatch):
    monkeypatch.setattr(issue_poller, "_SETTLED_AFTER", 1e-9)
    labelled(host, by="stranger")
    same = poller(swarm)
    for _ in range(3):
        del host.requests[:], host.unchanged[:]
        same.poll(threading.Event())
    assert len(host.requests) == 1
    assert host.unchanged == host.requests
    swarm.configure(config=host.config)
    assert not poller(swarm).is_due
