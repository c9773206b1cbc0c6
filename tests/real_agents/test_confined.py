"""The real CLIs, inside the sandbox."""

import json
from pathlib import Path

import psutil
import pytest

from forge_tui.agents.backend import load_backends
from forge_tui.agents.vitals import read_vitals
from tests.real_agents.accounts import CLIS
from tests.real_agents.test_real_pipeline import ONE_ROLE, finish_a_task, forge, swarm
from tests.support.repos import git, write
from tests.support.waiting import wait_for
from tests.unit.sandbox.rig import need_sandbox

pytestmark = pytest.mark.real_agents


def role(root):
    return next(iter(json.loads(forge(root, "status", "--json"))["roles"]), {})


@pytest.mark.parametrize("cli", CLIS)
def test_a_confined_cli_finishes_a_task_and_is_still_read_and_resumed(cli, model, tmp_path, home):
    need_sandbox()
    write(home, {".ssh/id_test": "hush"})
    with swarm(tmp_path, home, model, "pack", {"coder": cli}, ONE_ROLE) as root:
        finish_a_task(root, model)
        pid = wait_for(lambda: (now := role(root))["state"] == "idle" and now["pid"], lambda: role(root))
        agent = next(child for child in psutil.Process(pid).children(True) if child.name() != "bwrap")
        inside = Path(f"/proc/{agent.pid}/root{home}")
        folder = Path(load_backends({})[cli].records.folder({"HOME": str(home)})).relative_to(home)
        assert [(inside / name).exists() for name in (folder, ".ssh")] == [True, False]
        assert any("forge_tui.memory.mcp_server" in child.cmdline() for child in agent.children(True))
        if cli == "claude":
            assert read_vitals(load_backends({})[cli], pid, {"HOME": str(home)}).status == "idle"
        wait_for(lambda: json.loads(forge(root, "cost", "--json"))["total"]["tokens"], "its tokens")
        forge(root, "role", "restart", "coder")
        wait_for(lambda: (now := role(root))["state"] == "idle" and now["pid"] != pid, lambda: role(root))
        assert "resumed its conversation" in forge(root, "log")
    quoting = [path for path in home.rglob("*") if path.is_file() and b"Add pears." in path.read_bytes()]
    assert not quoting, "no CLI shares its folder with the operator"
    # Gemini switches git's hooks off in every command that it runs, and the byline comes from one.
    assert ("By coder." in git(root, "log", "--format=%B", "--", "coder.txt")) == (cli != "gemini")
    assert set(git(root, "ls-files").split()) == {"README.md", "coder.txt", "forge.toml", *ONE_ROLE}
