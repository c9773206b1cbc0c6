"""Prepares a task from something that is written already: an issue, a pull request or an artifact."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from forge_tui import artifacts
from forge_tui.actions.pull_request.remote_host import RemoteHost
from forge_tui.commands import tasks
from forge_tui.engine import trust
from forge_tui.engine.settings import load_settings
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ConfigError, ForgeError
from forge_tui.hosting.host import PullState
from forge_tui.hosting.quoting import BY_ITS_AUTHOR, quote, quote_issue
from forge_tui.pipeline.facts import ISSUE_NUMBER, ISSUE_TITLE, PR_REMOTE, PULL_HEAD, PULL_NUMBER, PULL_URL
from forge_tui.pipeline.task import Task
from forge_tui.text import one_line


@dataclass(frozen=True)
class TaskOutline:
    """A task to be added. The operator may give it another name or pack."""

    name: str
    parts: Sequence[str]
    facts: Mapping[str, str] = field(default_factory=dict)
    pack: str | None = None

    def add(self, workspace: Workspace, name: str | None, pack: str | None, **options: Any) -> Task:
        """Adds the task. `options` are those of `tasks.add`."""
        text = "\n\n".join(filter(None, self.parts))
        return tasks.add(
            workspace, name or self.name, text, pack=pack or self.pack, facts=self.facts, **options
        )


def trusted_link(workspace: Workspace, remote: str = "", timeout: float = 60) -> RemoteHost:
    """Returns the git remote and its host. [hosting] says where requests go, so it must be trusted."""
    settings = load_settings(workspace.root)
    trust.require(
        workspace, [line for line in trust.written_commands(settings) if line.startswith("hosting")]
    )
    return RemoteHost.to(settings.config, remote, timeout)


def of_issue(workspace: Workspace, number: int, text: str = "") -> TaskOutline:
    """Outlines a task that resolves an issue. `text` is the operator's own addition."""
    _require_number(number)
    issue = trusted_link(workspace).hosted()[1].issue(number)
    parts = (text, quote_issue(issue))
    facts = ISSUE_NUMBER.entry(number) | ISSUE_TITLE.entry(issue.title)
    return TaskOutline(one_line(issue.title, 80) or f"issue {number}", parts, facts)


def of_pull(workspace: Workspace, number: int, text: str = "") -> TaskOutline:
    """Outlines a review. The pull request is fetched and never checked out, so nothing runs its code."""
    _require_number(number)
    remote_host = trusted_link(workspace)
    remote, host = remote_host.hosted()
    pull = host.pull(number)
    if pull.state is not PullState.OPEN:
        raise ForgeError(f"Pull request #{number} is {pull.state}. Give the number of an open one.")
    head, tip = remote.fetch_pull(number), remote.fetch(pull.target)
    fork = tip and workspace.git.merge_base(tip, head)
    if not fork:
        raise ForgeError(f"Pull request #{number} shares no history with its target. Look at it: {pull.url}")
    parts = (
        text,
        f"Review pull request #{number}: {pull.url}",
        f"Its code is not in your worktree. Read it with `git diff {fork} {head}` and "
        f"`git show {head}:PATH`. Never check it out or run it.",
        BY_ITS_AUTHOR,
        quote(f"{pull.title}\nBy {pull.author}\n\n{pull.body}"),
    )
    facts = PULL_NUMBER.entry(number) | PULL_URL.entry(pull.url) | PULL_HEAD.entry(head)
    facts |= PR_REMOTE.entry(remote_host.name)
    return TaskOutline(f"review {number}", parts, facts, "review-pr")


def of_artifact(workspace: Workspace, identity: int | str, text: str = "") -> TaskOutline:
    """Outlines a task that holds an artifact's whole text, since the commit with it may never land."""
    artifact = artifacts.get(workspace.store, identity)
    if artifact.binary:
        raise ForgeError(f"Artifact {artifact.id} ({artifact.path}) is not text. Choose a report.")
    parts = (
        text or "Do what this report recommends.",
        f'From {artifact.path} of the task "{artifact.task}":',
        artifacts.read_text(workspace.state / "artifacts", artifact),
    )
    return TaskOutline(f"follow up {artifact.task}", parts)


def _require_number(number: int) -> None:
    if not 0 < number < 2**31:
        raise ConfigError(f"{number} is not the number of an issue or a pull request. They start at 1.")
