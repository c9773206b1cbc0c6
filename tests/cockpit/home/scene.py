"""A real repository and store with no daemon, so that the home screen shows the same on every run."""

import contextlib
import time
from dataclasses import replace

from forge_tui.cockpit.app import Cockpit
from forge_tui.commands import tasks
from forge_tui.daemon.embedded import EmbeddedDaemon
from forge_tui.engine import assignments, daemon_lock, transitions, trust
from forge_tui.engine.settings import load_settings
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline import rules
from forge_tui.pipeline.alert import Alert
from forge_tui.pipeline.mail import Box, Mail
from forge_tui.pipeline.move import Letter, end, enter, next_turn
from forge_tui.pipeline.result import Result, Status
from forge_tui.pipeline.seat import RoleState
from forge_tui.pipeline.task import Phase
from forge_tui.store import usage
from forge_tui.store.rows import Measurement
from tests.cockpit.support import settle
from tests.support import repos
from tests.support.swarm import MERGE, PLAN, stage

NO_PROCESS = 2**22 + 1
CONFIG = """\
format = 1
pack = "team"
agent = "cat"

[agents.cat]
command = ["cat"]
idle = '^>$'

[checks.tests]
run = "true"
"""


class StillHost(EmbeddedDaemon):
    def open(self):
        pass


class Scene:
    def __init__(self, folder, roles=("planner", "coder", "cleaner")):
        first, *others = roles
        stages = stage("role", first) + PLAN + "".join(stage("role", it, checks=["tests"]) for it in others)
        files = {"forge.toml": CONFIG, "team/pack.toml": f"format = 1\n{stages}{MERGE}"}
        self.root = repos.new_repo(
            folder / "shop", files | {f"team/roles/{it}.md": "Work.\n" for it in roles}
        )
        self.workspace = Workspace.find(self.root)
        self.store, self.head = self.workspace.store, repos.git(self.root, "rev-parse", "HEAD")
        trust.accept(self.workspace, trust.config_commands(load_settings(self.root)))

    def app(self, **options):
        return Cockpit(self.workspace, StillHost(self.workspace), **options)

    @contextlib.asynccontextmanager
    async def cockpit(self, size=(120, 36), **options):
        async with self.app(**options).run_test(size=size) as pilot:
            await settle(pilot)
            yield pilot

    def seat(self, role, state, **fields):
        running = state not in (RoleState.DEAD, RoleState.STOPPED)
        known = {"pid": NO_PROCESS if running else None, "agent": "cat", "launched": 1, "since": time.time()}
        self.store.seats.change(
            self.workspace.seat(role).id, state=state, **{**known, "reason": "", **fields}
        )

    def add(self, name, at=0, **options):
        task = tasks.add(self.workspace, name, f"Please make {name}.", **options)
        if not at:
            return task
        task = replace(task, base=self.head, commit=self.head, attempts=1)
        return transitions.apply(self.workspace, enter(task, self.store.pack(task), at, Letter("planner")))

    def task(self, name):
        return tasks.find(self.workspace, name)

    def end(self, task, phase, reason):
        transitions.apply(self.workspace, end(task, phase, reason))

    def measure(self, task, status, summary, name="tests", **fields):
        result = Result(name, status, summary, seconds=4, **fields)
        self.store.measurements.add(Measurement(task.id, "coder", self.head, self.head, result, time.time()))
        self.store.audit.record(f"check_{status}", "(checks)", f"{name}: {summary}", task)
        return result

    def fail_checks(self, name, **fields):
        task = replace(self.add(name, at=2), worker=2)
        result = self.measure(task, Status.FAILED, "2 of 41 failed", **fields)
        return transitions.apply(
            self.workspace, rules.on_checks_failed(task, self.store.pack(task), [result], "Fix it.")
        )

    def fail_mail(self, role="coder"):
        reason = 'There is no role "claener".'
        mail = assignments.send(
            self.workspace, Mail(role, role, "", box=Box.FAILED, reason=reason, file="draft")
        )
        self.store.alert(Alert("mail", str(mail.id), "draft could not be sent", role=role, detail=reason))
        return mail

    def spend(self, role, task, dollars):
        counts = (12_400, 31_000, 0, 360_000, 8_900)
        usage.keep(self.store, usage.Metered(role, f"{task.id}", task.id, time.time(), "m", *counts, dollars))

    def busy(self, clock):
        """A working afternoon."""
        self.end(self.add("login", at=4), Phase.DONE, "landed on main")
        self.spend("planner", self.add("refunds", at=1), 0.61)
        self.spend("coder", self.fail_checks("coupons"), 1.23)
        checking = next_turn(self.add("장바구니 [b]cart", at=3), Phase.CHECKING)
        self.measure(self.store.tasks.put(checking), Status.PASSED, "41 passed")
        self.store.remember(f"progress:{checking.id}", "mutation: 12 of 40")
        self.add("receipts", after=["coupons"], priority=10)
        self.seat("planner", RoleState.IDLE, reason="Its prompt is showing")
        self.seat("coder", RoleState.WORKING, reason="Its spinner is showing", permissions="bypass")
        self.seat("cleaner", RoleState.BLOCKED, reason="a dialog is open")
        excerpt = "╭────╮\n│ Do you trust this folder? │\n│ 1. Yes  2. No │\n╰────╯"
        self.store.alert(Alert("dialog", "cleaner", "cleaner shows a dialog", role="cleaner", detail=excerpt))
        clock.advance(150)
        return self

    def daemon(self):
        return daemon_lock.claim(self.workspace.state, daemon_lock.Mode.FOREGROUND)
