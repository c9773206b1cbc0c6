"""The supported Python API, and the example in its manual."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import forge_tui
from forge_tui import ForgeError, Project
from tests.support.swarm import CODER, MERGE, PLAN, WORKER

MANUAL = (Path(__file__).parents[2] / "docs" / "api.md").read_text()
TESTS = '[checks.tests]\nrun = "true"\n'


def test_the_manuals_example_lands_a_task(swarm):
    swarm.configure(CODER + PLAN + MERGE, TESTS).script("coder", WORKER)
    example = re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1]
    said = subprocess.check_output([sys.executable, "-c", example], cwd=swarm.root, text=True, timeout=200)
    assert said.startswith("done ")
    assert "gate_approved plan: Approved by a script" in said
    assert said.splitlines()[-1].startswith("tests passed")
    assert (swarm.root / "tea.txt").exists()


def test_importing_the_package_loads_none_of_the_product():
    code = "import sys, forge_tui; print(*(name for name in sys.modules if name.startswith('forge_tui.')))"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert loaded == ["forge_tui._compat", "forge_tui.version"]


def test_every_exported_name_exists_and_is_in_the_manual():
    assert [getattr(forge_tui, name).__name__ for name in forge_tui.__all__] == forge_tui.__all__
    assert [name for name in forge_tui.__all__ if name not in MANUAL] == []
    assert not hasattr(forge_tui, "Workspace")


def test_a_script_adds_finds_and_follows_tasks_without_a_daemon(swarm):
    project = Project(swarm.configure().root)
    tea = project.add_task("tea", "Make tea")
    cake = project.add_task("cake", "Bake", priority=10, after=["tea"])
    assert (project.task("cake").priority, cake.after) == (10, (tea.id,))
    first, second = project.log(kind="task_added")
    assert project.log(kind="task_added", after=first.seq) == [second]
    with pytest.raises(ForgeError, match='no task "coffee"'):
        project.task("coffee")


def test_one_name_serves_as_after_an_id_as_a_gate_and_bad_values_are_refused(swarm):
    project = Project(swarm.configure(PLAN + CODER + MERGE).root)
    tea = project.add_task("tea", "Make tea")
    assert project.add_task("cake", "Bake", after="tea").after == (tea.id,)
    assert project.approve(str(project.gates()[0].id)).state == "approved"
    with pytest.raises(ForgeError, match="0 or more"):
        project.wait(timeout=-1)
