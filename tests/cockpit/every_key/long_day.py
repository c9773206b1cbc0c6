"""A project after a long day, in which every list is longer than its panel.

It has no wide characters. Where the edge of a dialog or a toast cuts one in half, Textual leaves the
other half to the terminal, and whether a toast does so depends on the clock.
"""

import re
import types

from forge_tui import notify
from forge_tui.commands import projects, roles
from forge_tui.memory import Memory
from forge_tui.pipeline.gate import Field
from forge_tui.pipeline.result import Status
from forge_tui.pipeline.task import Phase
from tests.cockpit.home import scene as home
from tests.cockpit.review import scene as review
from tests.support.goals import DIAMOND, planned
from tests.support.swarm import MERGE, PLAN, stage
from tests.support.waiting import wait_for

_STAGES = "".join(
    (stage("role", "planner", checks=["tests"]), PLAN, stage("role", "coder", checks=["tests"]), MERGE)
)
_LONG_FILE = {"rates.py": "".join(f"RATE_{n} = {n}  # per cent\n" for n in range(90))}


class LongDay(home.Scene):
    """Moves tasks by the real rules, as the screens' own scenes do, in a project whose stub agents run."""

    check, open, work = review.Scene.check, review.Scene.open, review.Scene.work

    def __init__(self, swarm):
        swarm.configure(_STAGES, '[checks.tests]\nrun = "true"', files={"shop.py": review.BEFORE})
        swarm.script("planner.start", "seq 200").script("coder.start", "seq 200")
        self.root, self.workspace, self.store = swarm.root, swarm.workspace, swarm.store
        self.head, self.clock = swarm.git("rev-parse", "HEAD"), types.SimpleNamespace(advance=lambda _: None)
        self.failing, self.flags, self.log = False, (), swarm.scripts / "tests.log"
        self.log.write_text("".join(f"test_{n} \x1b[32mok\x1b[m\n" for n in range(200)))
        projects.add_typed(self.root.parent, str(self.root))
        self._add_tasks()
        self._add_gates()
        self._add_records()

    def open_in(self, driver):
        """Starts the cockpit. The first time, it waits for the roles, since many keys need them."""
        driver.start(self.root)
        if len(driver.roots) == 1:
            wait_for(lambda: re.search("planner +idle.*\n.*coder +idle", driver.text()), driver.story)

    def _add_tasks(self):
        for number in range(9):
            phase = (Phase.DONE, Phase.FAILED, Phase.CANCELLED)[number % 3]
            self.end(self.add(f"ended-{number}", at=2), phase, "It ended.")
        for number in range(24):
            task = self.add(f"café [b]{number}" if number % 5 == 0 else f"job-{number}", at=number % 3)
            self.spend("coder", task, number / 10)
            self.measure(task, Status.PASSED, "41 passed", log=str(self.log))
        self.fail_checks("coupons", log=str(self.log), findings=(review.SURVIVOR,))

    def _add_gates(self):
        for number in range(3):
            self.work(review.WORK | _LONG_FILE, self.add(f"refunds-{number}").name)
        planned(self.workspace, "returns", *DIAMOND)
        self.open("budget", "job-3 has spent $5.10 of $5.", task=self.task("job-3").id)
        self.open(
            "form",
            "Fill this in.",
            fields=(Field("title", "Title"), Field("fee", "Fee", "no", ("yes", "no"))),
        )

    def _add_records(self):
        memory, bell = Memory(self.store), notify.Targets((), bell=True)
        for number in range(45):
            memory.add(f"Rule {number}: money is whole cents.", pinned=number < 2)
            notify.enqueue(
                self.store, bell, "failed", f"job-{number} failed", "2 failed.", None, f"n{number}"
            )
        for number in range(6):
            self.fail_mail()
            roles.message(self.workspace, "coder", f"Note {number}.")
        with self.store.transaction():
            for number in range(300):
                self.store.audit.record("message", "(Operator)", f"to coder: word {number}")
