"""The network fence with a real daemon. The hosts beyond it are servers of the test's own."""

import json
import os
import shlex
import signal
import sys

import pytest

from forge_tui.config.user import user_file
from forge_tui.files import write_atomically
from tests.support.sites import FETCH, site
from tests.support.swarm import MERGE, WORKER, stage
from tests.support.waiting import wait_for
from tests.unit.sandbox.rig import need_sandbox

FENCED = 'network = "listed"'
CHECKED = stage("role", "coder", checks=["tests"]) + MERGE


@pytest.fixture
def shop(monkeypatch):
    need_sandbox()
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with site() as server:
        yield server


def fetch(swarm, url):
    (swarm.scripts / "fetch.py").write_text(FETCH)
    return shlex.join([sys.executable, "-I", "-S", str(swarm.scripts / "fetch.py"), url])


def check(line):
    return f"[checks.tests]\nrun = {json.dumps(line)}"


def test_a_refused_check_waits_at_no_cost_and_passes_once_the_host_is_allowed(swarm, shop):
    line = f"! test -e tea.txt || {fetch(swarm, shop.url)}"
    swarm.configure(CHECKED, check(line), top=FENCED).script("coder", WORKER).start().add("tea")
    assert swarm.alert("network").subject == shop.host
    wait_for(lambda: swarm.task("tea").stalls, swarm.story)
    swarm.cli("network", "allow", shop.host)
    assert swarm.until("tea", "done").failures == 0
    assert len(swarm.events("handoff")) == len(swarm.events("host_refused")) == 1


def test_a_check_that_needs_a_denied_host_goes_back_to_the_role(swarm, shop):
    line = f"! test -e tea.txt || {fetch(swarm, shop.url)}"
    swarm.configure(CHECKED, check(line), top=FENCED).start().add("tea")
    swarm.role("coder").work({"tea.txt": "hot"})
    swarm.cli("alert", "dismiss", swarm.alert("network").id)
    wait_for(lambda: swarm.task("tea").failures == 1, swarm.story)
    assert shop.requests == []


def test_a_role_keeps_its_way_out_when_the_daemon_is_killed(swarm, shop):
    said = swarm.scripts / "said"
    loop = f"(until {fetch(swarm, shop.url)} > {said}; do sleep 0.2; done) &"
    swarm.configure(top=FENCED).script("coder.start", loop).start().add("tea")
    assert swarm.alert("network").role == "coder"
    pid = swarm.role("coder").seat.pid
    swarm.end_daemon(signal.SIGKILL)
    swarm.cli("network", "allow", shop.host)
    wait_for(lambda: said.read_text() == "200 tea\n", said.read_text)
    assert swarm.store.seat("coder").pid == pid


def test_a_role_from_before_the_fence_is_named_by_doctor_and_fenced_for_its_next_task(swarm, shop):
    swarm.configure().script("coder", WORKER).start().add("tea")
    swarm.until("tea", "done")
    write_atomically(user_file(), FENCED)
    wait_for(lambda: swarm.events("config_loaded"), swarm.story)
    assert "role restart coder" in " ".join(swarm.attempt("doctor").out.split())
    swarm.add("milk")
    swarm.until("milk", "done")
    assert "role restart" not in " ".join(swarm.attempt("doctor").out.split())


def test_set_up_is_fenced_without_a_daemon_too(swarm, shop):
    swarm.configure(config=check("true"), top=f"{FENCED}\nsetup = {json.dumps(fetch(swarm, shop.url))}")
    (result,) = json.loads(swarm.attempt("check", "tests", "--json").out)["checks"]
    assert (result["status"], result["fault"]) == ("error", "setup")
    assert f"network allow {shop.host}" in result["operator_advice"]
    swarm.cli("network", "allow", swarm.alert("network").subject)
    swarm.cli("check", "tests")
    assert {"host": shop.host, "allowed": True, "source": "you"} in swarm.json("network", "list")["hosts"]
    assert "fenced" in swarm.attempt("doctor").out


def test_a_refusal_excuses_only_the_check_that_met_it(swarm, shop):
    swarm.configure(config=f"{check(fetch(swarm, shop.url))}\n[checks.qa]\nrun = 'false'", top=FENCED)
    results = json.loads(swarm.attempt("check", "tests", "qa", "--json").out)["checks"]
    assert [(it["status"], it["fault"]) for it in results] == [("failed", "setup"), ("failed", None)]


def test_allow_hosts_needs_trust(swarm, shop):
    swarm.configure(config=check(fetch(swarm, shop.url)), top=FENCED)
    config = swarm.root / "forge.toml"
    config.write_text(f'allow_hosts = ["{shop.host}"]\n{config.read_text()}')
    assert f"network host: {shop.host}" in swarm.attempt("check", "tests").err
    swarm.cli("trust")
    swarm.cli("check", "tests")


@pytest.mark.parametrize("command", [["run"], ["check", "tests"], ["doctor"]])
def test_without_a_sandbox_nothing_runs(swarm, command):
    done = swarm.configure(config=check("true"), top=f'{FENCED}\nsandbox = "off"').attempt(*command)
    assert done.code == 2
    assert "which needs the sandbox" in " ".join((done.out + done.err).split())
