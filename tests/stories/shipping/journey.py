"""Steps that the shipping stories share."""

from tests.support import repos
from tests.support.swarm import CODER, stage
from tests.support.waiting import wait_for

ENDING = (
    stage("gate", "pr") + stage("action", "publish") + stage("action", "feedback") + stage("gate", "cleanup")
)
SHORT = stage("gate", "branch") + stage("role", "coder") + ENDING
BARE = CODER + ENDING
"""The least that ends in a pull request."""
NAMED = stage("role", "planner") + SHORT
HEADINGS = ("Changes", "Affected surface", "Env vars", "Breaking changes", "Risks", "Test strategy")
PASS_ON = """\
case "$(forge-agent next)" in
  *TASK_NAME:*) forge-agent handoff | grep -q AUDIT_REQUIRED && forge-agent handoff ;;
esac
"""


def plan(headings=HEADINGS):
    return "".join(f"## {heading}\n\nSomething.\n\n" for heading in headings)


def bare_remote(swarm, name="origin"):
    path = swarm.root.parent / f"{name}.git"
    repos.git(swarm.root.parent, "init", "-q", "--bare", "-b", "main", path)
    swarm.git("remote", "add", name, path)
    swarm.git("push", "-q", name, "main")
    return path


def branches(swarm, remote="origin"):
    rows = (line.split() for line in swarm.git("ls-remote", "--heads", remote).splitlines())
    return {ref.removeprefix("refs/heads/"): commit for commit, ref in rows}


def colleague_pushes(swarm, files, branch="main", start=None):
    clone = swarm.root.parent / "colleague"
    if not clone.exists():
        repos.git(swarm.root.parent, "clone", "-q", swarm.git("remote", "get-url", "origin"), clone)
    repos.git(clone, "fetch", "-q")
    repos.git(clone, "switch", "-q", "--detach", f"origin/{start or branch}")
    commit = repos.commit(clone, files, "Their change")
    repos.git(clone, "push", "-q", "origin", f"HEAD:refs/heads/{branch}")
    return commit


def sets(**answers):
    return [word for key, value in answers.items() for word in ("--set", f"{key}={value}")]


def defaults(gate):
    return {field.name: field.default for field in gate.fields}


def refusal(swarm, gate, **answers):
    """The error for these answers. The gate must still be the only one pending."""
    done = swarm.attempt("gate", "approve", gate.id, *sets(**answers))
    assert done.code in (1, 2), done
    assert swarm.store.pending_gates() == [gate]
    return done.err


def waits_because(swarm, name, words):
    return wait_for(lambda: words in swarm.task(name).reason and swarm.task(name), swarm.story)
