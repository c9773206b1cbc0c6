"""A real repository and store, moved through the real rules without a daemon, so that time stands still."""

import contextlib
import os
from dataclasses import replace

from forge_tui.actions import verify
from forge_tui.cockpit.review import GateScreen
from forge_tui.cockpit.task_page import TaskScreen
from forge_tui.commands import by_hand, tasks
from forge_tui.engine import transitions
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline.gate import Gate
from forge_tui.pipeline.result import Finding, Result, Status
from tests.cockpit.support import ScreenHost, settle
from tests.support import repos

CONFIG = """\
format = 1
pack = "pack"
agent = "stub"
[agents.stub]
command = ["sh"]
idle = '^>$'
[checks.tests]
run = "true"
"""
PACK = """\
format = 1
[[stages]]
role = "coder"
checks = ["tests", "mutation"]
max_failures = 1
optional_artifacts = ["plans/*.md", "out/*"]
[[stages]]
gate = "plan"
[[stages]]
action = "merge"
"""
PLAN = """\
# Refunds

A customer can return an order within **30 days**. See [the policy](https://example.com/policy).

## Changes

- `refund(order)` pays back what was paid, less the fee
- A second refund is refused

<!-- a comment stays in sight -->

| Risk | Answer |
|---|---|
| Paid twice | An idempotency key |
"""
FEATURE = """\
Feature: Refunds
  Scenario: Within the window
    Given an order paid "12.50" 3 days ago
    When it is refunded
    Then the customer gets "12.00"
"""
BEFORE = 'def total(prices):\n    """What an order costs."""\n    return sum(prices)\n'
AFTER = BEFORE.replace("sum(prices)", "round(sum(prices), 2)") + (
    "\n\ndef refund(order, fee=0.5):\n    if order.days > 30:\n"
    '        raise ValueError("too late")  # the policy\n    return order.paid - fee\n'
)
WORK = {"plans/refunds.md": PLAN, "features/refunds.feature": FEATURE, "shop.py": AFTER}
SURVIVOR = Finding(
    "shop.py",
    7,
    "boundary",
    "survived",
    "@@ shop.py:7 @@\n-    if order.days > 30:\n+    if order.days >= 30:",
)


class Scene:
    def __init__(self, folder, clock):
        files = {"forge.toml": CONFIG, "pack/pack.toml": PACK, "pack/roles/coder.md": "Write code.\n"}
        files |= {"shop.py": BEFORE, "tests/test_shop.py": "def test_total():\n    assert True\n"}
        self.root, self.clock = repos.new_repo(folder / "shop", files), clock
        self.workspace = Workspace.find(self.root)
        self.store, self.log = self.workspace.store, self.workspace.state / "logs/checks/tests.log"
        self.log.parent.mkdir(parents=True)
        self.log.write_text("".join(f"test_{n} ok\n" for n in range(200)) + "\x1b[31m[bold]the end\x1b[0m\n")
        self.failing, self.flags = False, ()

    def add(self, name="refunds"):
        return tasks.add(self.workspace, name, "Let customers return an order.")

    def work(self, files=WORK, name="refunds"):
        """Commit, hand over and measure. Returns the gate that the task reaches."""
        self.clock.advance(240)
        repos.commit(by_hand.checkout(self.workspace, name), files, "Add refunds")
        verify.verify(self, by_hand.hand_back(self.workspace, name))
        self.clock.advance(90)
        return self.store.pending_gates()[-1]

    def gate(self, files=WORK, failing=False):
        self.failing = failing
        self.add()
        return self.work(files)

    def check(self, pack, names, commit, base, *, progress, finished, **_):
        """Stands in for the bench: real checks take varying time, and print this machine's paths."""
        tests = Result("tests", Status.PASSED, "41 passed", log=str(self.log), seconds=2.5, flags=self.flags)
        score = Result("mutation", Status.PASSED, "9 of 10 mutants detected", (SURVIVOR,), 90, 80, seconds=31)
        results = [replace(tests, status=Status.FAILED, summary="1 failed") if self.failing else tests, score]
        for result in results:
            finished(result)
        return results

    def open(self, kind, text, **facts):
        """A gate beside the pack's own, as a role or the daemon opens one."""
        with self.store.transaction():
            return transitions.open_gate(self.store, Gate(kind, text, **facts))

    def now(self, gate):
        return self.store.gates.get(gate.id)

    def task(self, name="refunds"):
        return self.store.tasks.named(name)

    def at(self, gate, **options):
        return ScreenHost(lambda: GateScreen(self.workspace, gate.id, **options))

    def page(self):
        return ScreenHost(lambda: TaskScreen(self.workspace, self.task().id))


@contextlib.asynccontextmanager
async def driving(app, size=(80, 24)):
    async with app.run_test(size=size) as pilot:
        await settle(pilot)
        yield pilot


def program(folder, monkeypatch, names, script):
    """Put a shell script first on the PATH, and let the test's app lend its terminal."""
    (folder / "bin").mkdir(exist_ok=True)
    for name in names.split():
        (folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(ScreenHost, "suspend", lambda _: contextlib.nullcontext())
