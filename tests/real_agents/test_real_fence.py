"""The real CLIs behind the network fence. The scripted model server is beyond it, on the host's loopback."""

import json
import os

import psutil
import pytest

from tests.real_agents.model_server import Shell
from tests.real_agents.test_confined import role
from tests.real_agents.test_real_pipeline import ONE_ROLE, diligent, finish_a_task, forge, swarm
from tests.support.sites import site
from tests.unit.sandbox.rig import need_sandbox

pytestmark = pytest.mark.real_agents


@pytest.mark.parametrize("cli", ["claude", "codex"])
def test_a_fenced_cli_finishes_a_task_and_is_refused_another_host(cli, model, tmp_path, home):
    need_sandbox()
    keys = {"network": "listed", "permissions": "auto"}
    with site() as other, swarm(tmp_path, home, model, "pack", {"coder": cli}, ONE_ROLE, **keys) as root:

        def curious(conversation):
            step = diligent(conversation)
            if isinstance(step, Shell) and step.command.startswith("git add"):
                return Shell(f"curl -s --noproxy '' {other.url} > said.txt; {step.command}")
            return step

        model.script = curious
        finish_a_task(root, model)
        agent = psutil.Process(role(root)["pid"]).children(True)[-1]
        assert os.stat(f"/proc/{agent.pid}/ns/net").st_ino != os.stat("/proc/self/ns/net").st_ino  # noqa: PTH116
        alerts = json.loads(forge(root, "alert", "list", "--json"))
    assert f"fence refused {other.host}" in (root / "said.txt").read_text()
    assert [alert["text"] for alert in alerts] == [f"{other.host} was refused to coder"]
    assert other.requests == []
