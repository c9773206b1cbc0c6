"""A database of each format, as its release wrote it, opens whole.

Each holds a pinned memory entry and three tasks: one landed, one at its gate and one queued.
"""

import shutil
from pathlib import Path

import pytest

from forge_tui.store.database import FORMAT


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_database_opens_whole_and_its_work_goes_on(swarm, version):
    swarm.workspace.state.mkdir()
    shutil.copy(Path(__file__).with_name(f"format-{version}.db"), swarm.workspace.state / "forge.db")
    swarm.configure()

    tasks = [(task["name"], task["state"], task["stage"]) for task in swarm.json("status")["tasks"]]
    assert tasks == [("tea", "done", None), ("토스트", "waiting", "plan"), ("jam", "queued", "coder")]
    assert [artifact["path"] for artifact in swarm.json("artifact", "list")] == ["tea.md", "task.md"]
    assert [entry["pinned"] for entry in swarm.json("memory", "search", "pot")] == [True]
    assert [each.result.status for each in swarm.store.measurements.find()] == ["passed"] * 2
    assert swarm.json("notify", "list")
    assert swarm.attempt("cost").code == 0

    swarm.cli("gate", "reject", "2", "-m", "Browner.")
    assert "Browner." in swarm.store.queue("coder")[0].body
    assert swarm.attempt("log", "--verify").code == 0
