"""Scheduled triggers on a real store, under a clock that the test sets."""

import threading
from datetime import datetime
from types import SimpleNamespace

import pytest

from forge_tui.engine import trust
from forge_tui.engine.settings import load_settings
from forge_tui.triggers import scheduled, watch

HOURLY = '[[triggers]]\nname = "tidy"\ncron = "@hourly"\ntimezone = "UTC"\ntext = "Tidy up."\ndaily_cap = 3\n'


def moment(text):
    return datetime.fromisoformat(f"2020-01-{text}Z").timestamp()


class Clocked:
    """Stands in for the daemon's loop, and runs each job at once."""

    def __init__(self, swarm, monkeypatch):
        self.swarm, self.now = swarm, moment("10T08:30")
        for module in (watch, trust):
            monkeypatch.setattr(module, "time", SimpleNamespace(time=lambda: self.now))
        self.configure(HOURLY)

    def configure(self, config):
        self.swarm.configure(config=config)
        self.settings = load_settings(self.swarm.root)

    def start(self, _name, work):
        work(threading.Event())

    def at(self, text):
        """Start afresh at this time, and give the names of the tasks that this adds."""
        self.now, before = moment(text), len(self.swarm.store.tasks.all())
        loop = watch.TriggerWatch(self.swarm.workspace, self)
        loop.tick(self.settings)
        loop.tick(self.settings)
        return [task.name.removeprefix("tidy 2020-01-") for task in self.swarm.store.tasks.all()[before:]]


@pytest.fixture
def clock(swarm, monkeypatch):
    return Clocked(swarm, monkeypatch)


def test_each_time_runs_once_and_missed_ones_run_as_one_whatever_the_clock_does(clock, swarm):
    assert clock.at("10T08:59") == []
    assert clock.at("10T09:00") == ["10 09:00"]
    assert swarm.store.queue("coder")[0].body == "Tidy up."
    assert clock.at("10T08:58") == clock.at("10T09:01") == []
    assert clock.at("20T12:30") == ["10 10:00"]
    assert clock.at("20T12:59") == []
    assert clock.at("20T13:00") == ["20 13:00"]
    assert clock.at("10T08:45") == clock.at("10T10:30") == []
    assert clock.at("10T11:00") == ["10 11:00"]
    assert [event.data["trigger"] for event in swarm.events("triggered")] == ["tidy"] * 4


def test_what_is_over_the_cap_waits_for_the_next_day_and_is_said_once(clock, swarm):
    assert [len(clock.at(f"10T{hour:02}:00")) for hour in range(9, 13)] == [1, 1, 1, 0]
    [alert] = swarm.store.open_alerts()
    assert "daily cap of 3 tasks" in alert.text
    assert clock.at("10T23:59") == []
    assert clock.at("11T00:00") == ["10 12:00"]
    assert (len(swarm.events("alert")), swarm.store.open_alerts()) == (1, [])


def test_a_cap_that_is_raised_and_reached_again_is_said_again(clock, swarm):
    for hour in range(9, 13):
        clock.at(f"10T{hour:02}:00")
    clock.configure(HOURLY.replace("= 3", "= 4"))
    assert (clock.at("10T12:01"), clock.at("10T13:00")) == (["10 12:00"], [])
    assert "daily cap of 4 tasks" in swarm.store.open_alerts()[0].text
    assert "due since 2020-01-10 13:00" in swarm.cli("trigger", "list")


def test_a_pause_holds_a_run_and_a_failure_stores_half_of_none(clock, swarm, monkeypatch):
    swarm.cli("pause")
    assert clock.at("10T09:00") == []
    swarm.cli("resume")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(scheduled, "replace", lambda *_, **__: 1 / 0)
        clock.at("10T09:01")
    assert swarm.store.tasks.all() == []
    assert clock.at("10T09:02") == ["10 09:00"]


def test_a_trigger_that_comes_back_or_changes_does_not_run_for_the_time_between(clock):
    clock.at("10T08:31")
    clock.configure("")
    clock.at("10T08:32")
    clock.configure(HOURLY)
    assert clock.at("10T15:30") == []
    clock.now = moment("10T16:45")
    clock.configure(HOURLY.replace("@hourly", "40,50 * * * *"))
    assert clock.at("10T16:55") == ["10 16:50"]


def test_a_trigger_needs_trust_and_is_listed(clock, swarm):
    clock.at("10T09:00")
    [listed] = swarm.json("trigger", "list")
    assert (listed["next"], listed["last_task"]) == ("2020-01-10T10:00:00.000Z", "tidy 2020-01-10 09:00")
    assert (listed["trusted"], listed["today"], listed["waiting"]) == (True, 0, 1)
    assert "tidy: cron @hourly (UTC), at most 3 a day" in " ".join(swarm.attempt("doctor").out.split())
    config = swarm.root / "forge.toml"
    config.write_text(config.read_text().replace("Tidy up.", "Delete it all."))
    done = swarm.attempt("run")
    assert (done.code, "Delete it all." in done.err) == (2, True)
    assert swarm.json("trigger", "list")[0]["trusted"] is False
