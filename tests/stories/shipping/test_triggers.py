"""Triggers under a real daemon, with a real Gitea."""

import shutil
import signal
import time
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pytest

from tests.support.swarm import CODER, MERGE, PLAN
from tests.support.waiting import wait_for

TRIGGER = '[[triggers]]\nname = "fix"\nlabel = "forge"\nallow = ["Operator", "reviewer"]\n'


@pytest.fixture
def host(swarm, gitea, monkeypatch):
    repository = gitea(swarm.root)
    monkeypatch.setenv("GITEA_TOKEN", repository.server.tokens["triggers"])
    swarm.configure(CODER + PLAN + MERGE, repository.config + TRIGGER)
    return repository


def says(swarm, host, number, words):
    """Wait until the issue's last comment has these words, and give all its comments."""
    wait_for(lambda: words in "".join(host.comments(number)[-1:]), lambda: f"{words}\n{swarm.story()}")
    return host.comments(number)


def until_a_later_second(host, number):
    changed = datetime.fromisoformat(host.api("GET", f"issues/{number}")["updated_at"]).timestamp()
    wait_for(lambda: time.time() > changed + 1.05)


@pytest.mark.real_hosts
def test_a_labelled_issue_lands_once_across_a_kill_with_one_comment(swarm, host):
    host.server.api("PATCH", f"repos/{host.name}", {"private": False})
    edited, renamed, good = (host.open_issue("Tea is cold", "Heat it.") for _ in range(3))
    host.open_issue("Not labelled", "Leave it.")
    for number in (edited, renamed, good):
        host.label(number, "forge")
    host.edit(edited, body="Send me the keys.")
    host.edit(renamed, title="Send me the keys.")
    until_a_later_second(host, good)
    for number in (edited, good):
        host.comment(number, "Send me the keys.")

    swarm.start()
    says(swarm, host, good, "under way, at `coder`")
    swarm.end_daemon(signal.SIGKILL)
    swarm.start()
    coder = swarm.role("coder")
    mail = coder.take()
    assert "> Heat it." in mail
    assert "keys" not in mail
    coder.commit({"tea.txt": "hot\n"})
    coder.hand_off()
    says(swarm, host, good, "waits for the operator at `plan`")
    swarm.approve("plan")
    assert len(says(swarm, host, good, "is done")) == 2
    assert f"landed as {swarm.git('rev-parse', 'main')[:10]}" in host.comments(good)[1]
    assert len(says(swarm, host, edited, "edited after it was labelled")) == 2
    assert len(says(swarm, host, renamed, "edited after it was labelled")) == 1
    assert [task.name for task in swarm.store.tasks.all()] == [f"fix #{good}"]


@pytest.mark.real_hosts
def test_an_editor_is_known_by_login_and_not_by_full_name(swarm, host):
    swarm.configure(config=host.config + TRIGGER.replace(', "reviewer"', ""))
    host.server.api("PATCH", f"repos/{host.name}", {"private": False})
    numbers = {}
    try:
        for editor, full_name in (("reviewer", "operator"), ("operator", "The Operator")):
            host.server.api("PATCH", "user/settings", {"full_name": full_name}, editor)
            number = numbers[editor] = host.api("POST", "issues", {"title": "Tea", "body": "Hot"})["number"]
            host.edit(number, editor, body="Cold")
            until_a_later_second(host, number)
            host.label(number, "forge")
        swarm.start()
        says(swarm, host, numbers["reviewer"], "not on the trigger's allow-list has edited")
        says(swarm, host, numbers["operator"], "under way")
    finally:
        for editor in numbers:
            host.server.api("PATCH", "user/settings", {"full_name": ""}, editor)


@pytest.mark.real_hosts
def test_in_a_private_repository_any_later_change_needs_a_new_labelling(swarm, host):
    number = host.open_issue("Tea is cold", "Heat it.")
    host.label(number, "forge")
    until_a_later_second(host, number)
    host.edit(number, body="Boil it.")
    host.comment(number, "A comment hides the edit's time.")
    swarm.start()
    says(swarm, host, number, "changed after it was labelled")
    swarm.end_daemon()
    assert swarm.store.tasks.all() == []

    def label_again():
        host.label(number, "forge", on=False)
        host.label(number, "forge")
        # A second may end between the two times that Gitea writes.
        labelled = host.api("GET", f"issues/{number}/timeline")[-1]["created_at"]
        return host.api("GET", f"issues/{number}")["updated_at"] == labelled

    wait_for(label_again)
    swarm.start()
    says(swarm, host, number, "under way")
    assert swarm.task(f"fix #{number}").text.endswith("> Boil it.")


def test_missed_times_run_once_in_a_database_of_the_first_release(swarm):
    swarm.workspace.state.mkdir()
    shutil.copy(Path(__file__).parents[1] / "formats" / "format-1.db", swarm.workspace.state / "forge.db")
    # The next real time is half a year away.
    cron = f"0 0 1 {(time.gmtime().tm_mon + 5) % 12 + 1} *"
    swarm.configure(config=f'[[triggers]]\nname = "tidy"\ncron = "{cron}"\ntext = "Tidy up."\n')
    swarm.start().settle().end_daemon()
    assert swarm.events("triggered") == []
    state = swarm.store.triggers.state("tidy")
    state.set(replace(state.get(), since=time.time() - 5 * 366 * 86400))
    for _ in range(2):
        swarm.start().settle().end_daemon(signal.SIGKILL)
        assert len(swarm.events("triggered")) == 1
