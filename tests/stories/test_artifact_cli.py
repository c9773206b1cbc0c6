import hashlib

import pytest

from forge_tui import artifacts
from tests.support.swarm import MERGE, stage

PLAN = b"# Plan\n\x1b[2Jpostgres://app:hunter2secret@db/shop\n"
ZIP = b"PK\x03\x04\0\0\xff"


@pytest.fixture
def kept(swarm):
    swarm.configure()
    for name, file in (("tea", artifacts.File("plans/tea.md", PLAN)), ("cake", artifacts.File("c.zip", ZIP))):
        swarm.add(name)
        shelf = swarm.workspace.state / "artifacts"
        artifacts.keep(swarm.store, shelf, swarm.task(name), "coder", "a" * 40, [file])
    return swarm


def test_what_a_stage_declared_is_listed_and_shown(swarm):
    swarm.configure(stage("role", "coder", artifacts=["plans/*.md"]) + MERGE).start()
    swarm.add("tea")
    swarm.role("coder").work({"plans/tea.md": "Boil.\n", "tea.txt": "hot"})
    swarm.until("tea", "done")
    (found,) = swarm.json("artifact", "list")
    assert (found["task"], found["stage"], found["path"]) == ("tea", "coder", "plans/tea.md")
    assert found["sha256"] == hashlib.sha256(b"Boil.\n").hexdigest()
    assert swarm.cli("artifact", "show", found["id"]) == "Boil.\n"


def test_the_list_narrows_to_a_task(kept):
    assert [it["path"] for it in kept.json("artifact", "list", "--task", "cake")] == ["c.zip"]
    assert kept.attempt("artifact", "list", "--task", "pie").code == 1


def test_show_prints_no_secret_escape_or_binary(kept):
    assert kept.cli("artifact", "show", "1") == "# Plan\npostgres://app:[masked]@db/shop\n"
    assert "is not text" in kept.cli("artifact", "show", "2")
    assert kept.attempt("artifact", "show", "3").code == 1


def test_export_writes_the_exact_bytes_and_replaces_only_with_force(kept, tmp_path):
    kept.cli("artifact", "export", "1", tmp_path / "out")
    file = tmp_path / "out/plans/tea.md"
    assert file.read_bytes() == PLAN
    file.write_text("mine")
    assert kept.attempt("artifact", "export", "1", tmp_path / "out").code == 1 and file.read_text() == "mine"
    kept.cli("artifact", "export", "1", tmp_path / "out", "--force")
    assert file.read_bytes() == PLAN
