"""Says how far the demo has got, and what a newcomer should notice there."""

from enum import Enum

from forge_tui.commands.overview import TaskView
from forge_tui.pipeline.task import Phase

NEXT = """\
That was the demo, with scripted agents and made-up costs.
To try forge-tui on a repository of yours:

  cd your-project
  forge-tui         # sets the project up, and asks for your first task
  forge-tui doctor  # says what is missing, such as an agent CLI"""


class Scene(Enum):
    """What is happening. `{name}` stands for the key of that action."""

    SEATS = "Two coders do small tasks side by side, while the specifier plans a third. Just watch."
    PLAN = "The plan for coupons waits for you, and no code is written until you agree. Press {approve}."
    CODING = "A coder writes the coupons. Its script makes it cheat, so watch what it does to an old test."
    CAUGHT = "Caught: the coder weakened a test, so the work went back to it. Press {failure} to see how."
    RESTORED = "The coder put the test back and mended its bug. Next, planted faults test the tests."
    SURVIVED = "A mutant survived: no test sees a planted fault, so nothing lands. Press {failure} to see it."
    KILLED = "The architect adds a test of exactly $50, to kill the mutant."
    MERGING = "The mutant is dead. Every check runs once more, on the merge with main."
    LANDED = (
        "It landed, and you read only the plan. The costs are made up. "
        "Next: press {quit}, and run `forge-tui` in a repository of yours."
    )


def scene_of(view: TaskView) -> Scene | None:
    """Returns the scene that the demo's main task is in, or None if the operator has ended the task."""
    if not view.task.live:
        return Scene.LANDED if view.task.phase is Phase.DONE else None
    if view.stage == "merge":
        return Scene.MERGING
    if any(result.name == "mutation" for result in view.checks):
        return Scene.SURVIVED if view.failure else Scene.KILLED
    if view.task.told:
        return Scene.CAUGHT if view.failure else Scene.RESTORED
    return {"specifier": Scene.SEATS, "plan": Scene.PLAN}.get(view.stage or "", Scene.CODING)
