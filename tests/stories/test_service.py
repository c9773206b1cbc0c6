"""The printed service runs the daemon, and a daily notice sums up its work."""

import os
import plistlib
import shutil
import subprocess
from datetime import datetime, time

import pytest

from forge_tui import notify
from forge_tui.config.table import Table
from forge_tui.config.user import user_file
from forge_tui.daemon.daily_summary import send_if_due
from forge_tui.engine import daemon_lock
from forge_tui.errors import ConfigError
from tests.support import repos
from tests.support.swarm import CODER, MERGE, PLAN, cli


def test_a_folders_name_stays_text_and_no_key_is_copied(tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "not-for-the-unit")
    root = repos.new_repo(tmp_path / 'my "shop" %h $HOME')
    unit = cli("-C", root, "service", "print", "--for", "systemd").out
    assert 'my \\"shop\\" %%h $$HOME" "run"' in unit
    assert "not-for-the-unit" not in unit
    agent = plistlib.loads(cli("-C", root, "service", "print", "--for", "launchd").out.encode())
    assert str(root) in agent["ProgramArguments"]
    if shutil.which("systemd-analyze"):
        (file := tmp_path / "shop.service").write_text(unit)
        said = subprocess.run(["systemd-analyze", "verify", file], capture_output=True, text=True).stderr
        assert "shop.service:" not in said


def test_the_variables_that_the_service_would_lack_are_named(swarm, monkeypatch):
    swarm.configure(config='[roles.coder]\npass_env = ["SHOP_*"]\n')
    user_file().parent.mkdir(parents=True, exist_ok=True)
    with user_file().open("a") as file:
        file.write('\n[notify.phone]\nserver = "http://127.0.0.1:1"\ntopic = "t"\ntoken_env = "MY_NTFY"\n')
    for name in ("GITEA_TOKEN", "GITEA_URL", "MY_NTFY", "SHOP_KEY", "UNRELATED"):
        monkeypatch.setenv(name, "hunter2")
    monkeypatch.setenv("TZ", "UTC")
    done = swarm.attempt("service", "print", "--for", "systemd")
    assert all(
        name in done.err for name in ("GITEA_TOKEN", "GITEA_URL", "MY_NTFY", "SHOP_KEY", "service.env")
    )
    assert "UNRELATED" not in done.err
    assert "hunter2" not in done.out + done.err
    assert 'Environment="TZ=UTC"' in done.out


def test_the_service_takes_over_from_a_background_daemon_and_stays_stopped(swarm):
    agent = plistlib.loads(swarm.configure().cli("service", "print", "--for", "launchd").encode())
    argv, env = agent["ProgramArguments"], {**agent["EnvironmentVariables"], "HOME": os.environ["HOME"]}
    background = subprocess.Popen([*argv[:-1], "--background"], stdout=subprocess.PIPE)
    assert b"The daemon runs" in background.stdout.readline()

    swarm.daemon = subprocess.Popen(argv, env=env, stdout=subprocess.PIPE)
    assert b"The daemon runs" in swarm.daemon.stdout.readline()
    assert daemon_lock.holder(swarm.workspace.state).pid == swarm.daemon.pid
    background.communicate(timeout=60)
    swarm.cli("stop")
    assert swarm.daemon.wait(60) == 0


def test_one_summary_covers_the_time_since_the_last(swarm):
    swarm.configure(CODER + PLAN + MERGE)
    targets, now = notify.Targets(daily=time(8)), datetime.now().timestamp()
    swarm.start().add("tea")
    swarm.role("coder").work({"tea.txt": "hot"})
    swarm.approve("plan")
    swarm.until("tea", "done")
    swarm.add("toast")
    swarm.role("coder").work({"toast.txt": "brown"})
    gate = swarm.gate("plan")
    swarm.end_daemon()

    for moment in (now, now + 3 * 86400, now + 3 * 86400):
        send_if_due(swarm.workspace, targets, moment)

    [summary] = [notice for notice, _ in notify.listing(swarm.store) if notice.kind == "daily"]
    assert summary.title == "shop: 1 finished, 1 waiting for you"
    parts = ("Cost", f"plan gate {gate.id} of toast", "tea: landed on main")
    assert sorted(parts, key=summary.body.index) == list(parts)


@pytest.mark.parametrize("typed", ['"08:30"', '" 8:30"', "08:30:00"])
def test_the_time_is_read_as_people_type_it(typed):
    targets = notify.load_targets(Table.parse(f'events = ["failed"]\ndaily = {typed}', "config.toml"))
    assert (targets.daily, "daily" in targets.events) == (time(8, 30), True)


@pytest.mark.parametrize("typed", ['"8pm"', '"24:00"', "true", "8"])
def test_another_time_is_refused(typed):
    with pytest.raises(ConfigError, match="must be a time"):
        notify.load_targets(Table.parse(f"daily = {typed}", "config.toml"))
