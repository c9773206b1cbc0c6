import shlex
import subprocess

import pytest

from forge_tui.cockpit import outside
from forge_tui.cockpit.forge.app import ForgeApp
from forge_tui.pipeline.gate import GateState
from forge_tui.projects import status
from tests.cockpit.support import press, text_of, until, write
from tests.support.sshd import FORGE_TUI
from tests.support.swarm import CODER, MERGE, PLAN, stage

pytestmark = [pytest.mark.real_hosts, pytest.mark.timeout(600)]


@pytest.fixture
def clock():
    """The real one, since the far side has no other."""


@pytest.fixture
def app(works):
    return ForgeApp(works.folder)


async def test_a_far_gate_is_reviewed_and_its_answer_outlives_a_cut_link(works, far, app):
    checks = '[checks.tidy]\nrun = "echo all is tidy"\n'
    shop = far.project("shop", stage("role", "coder", checks=["tidy"]) + PLAN + MERGE, checks).start()
    shop.add("tea")
    commit = shop.role("coder").work({"plans/tea.md": "# Brew it\n", "tea.py": "LEAVES = 3\n"})
    gate = shop.gate("plan")
    works.cli("project", "add", "ssh://runner/~/shop")
    async with app.run_test() as pilot:
        await until(pilot, "Needs you (1)")
        assert "shop@runner" in text_of(app) and "● open" in text_of(app)
        await press(pilot, "a")
        await until(pilot, "Brew it")
        await press(pilot, "d", "right_curly_bracket")
        await until(pilot, "LEAVES = 3")
        await press(pilot, "l")
        await until(pilot, "all is tidy")
        await press(pilot, "escape", "r")
        await write(pilot, "More leaves")
        far.cut()
        await press(pilot, "ctrl+s")
        assert "✗ " in text_of(app) and "More leaves" in text_of(app) and shop.store.pending_gates() == [gate]

    async with (app := ForgeApp(works.folder)).run_test() as pilot:
        await until(pilot, "✗ unreachable")
        await until(pilot, "link cut")
        await until(pilot, "What is shown is from")
        far.mend()
        await until(pilot, "● open")
        await press(pilot, "r")
        await until(pilot, "More leaves")
        await press(pilot, "ctrl+s")
        await until(pilot, "Nothing, for now.")
    answered = shop.store.gates.get(gate.id)
    assert (answered.state, answered.comment) == (GateState.REJECTED, "More leaves")
    (event,) = (it for it in shop.store.audit.after(0) if it.data.get("via") == "ssh")
    assert (event.data["gate"], event.commit) == (str(gate.id), commit)


async def test_a_task_is_added_to_a_far_project_and_its_cockpit_is_entered(works, far, app, monkeypatch):
    shop, printed = far.project("it's a/shop", PLAN + CODER + MERGE), []
    works.cli("project", "add", f"ssh://runner{shop.root}")

    def run(_, argv, greeting):
        printed.append(subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True).stdout)

    monkeypatch.setattr(outside, "run", run)
    async with app.run_test() as pilot:
        await until(pilot, "■ closed")
        await press(pilot, "ctrl+n", "enter")
        await write(pilot, "Sell tea\nby the ounce.")
        await press(pilot, "ctrl+s")
        assert shop.task("Sell tea").text == "Sell tea\nby the ounce."
        await until(pilot, "Needs you (1)")
        await press(pilot, "a", "y")
        assert not shop.store.pending_gates()
        far.install(f'[ "$1" = -C ] && echo "cockpit of $2" || exec {FORGE_TUI} "$@"')
        await press(pilot, "enter")
        assert printed == [f"cockpit of {shop.root}\n"]


async def test_a_silent_host_holds_up_no_other_project(works, far, app, monkeypatch):
    far.project("shop")
    works.cli("project", "add", "ssh://runner/~/shop")
    blog, held = works.project("blog", PLAN + CODER + MERGE), far.folder / "held"
    held.touch()
    far.install(f'while [ -e {shlex.quote(str(held))} ]; do sleep 0.1; done; exec {FORGE_TUI} "$@"')
    async with app.run_test() as pilot:
        with monkeypatch.context() as impatient:
            impatient.setattr(status, "PATIENCE", 1)
            await until(pilot, "runner has not answered")
        blog.add("feeds")
        await until(pilot, "Needs you (1)")
        held.unlink()
        await until(pilot, lambda: text_of(app).count("■ closed") == 2)
