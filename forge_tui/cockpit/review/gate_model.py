"""Loads a gate for its screen, and sends the operator's answer. Everything here runs in a worker."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from forge_tui.commands import comments, gates, goal_plans
from forge_tui.commands.gate_drafts import Drafts
from forge_tui.commands.review import Review, review
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ConfigError
from forge_tui.pipeline import review_text
from forge_tui.pipeline.comments import Comment
from forge_tui.pipeline.gate import POST, Field, Gate


@dataclass(frozen=True)
class GateModel:
    workspace: Workspace
    review: Review
    drafts: Drafts
    author: str | None
    """The role that a rejection goes to."""

    @classmethod
    def load(cls, workspace: Workspace, gate_id: int | str) -> "GateModel":
        found = workspace.run(review, gate_id)
        drafts, commit = Drafts.of(workspace, found.gate), found.gate.commit
        if drafts.current.lines and commit and not found.candidates:
            lines = workspace.run(comments.carried_over, drafts.current.lines, commit)
            drafts.current = replace(drafts.current, lines=lines)
        return cls(workspace, found, drafts, found.author)

    @property
    def gate(self) -> Gate:
        return self.review.gate

    @property
    def name(self) -> str:
        return self.review.task.name if self.review.task else self.gate.role or "the swarm"

    @property
    def overridable(self) -> bool:
        return self.gate.overridable

    @property
    def takes_comments(self) -> bool:
        return self.gate.traits.takes_comments

    @property
    def fields(self) -> tuple[Field, ...]:
        """The fields that need a box. An override's decision and reason have keys instead."""
        keyed = ("decision", "reason") if self.overridable else ()
        return tuple(field for field in self.gate.fields if field.name not in keyed)

    @property
    def pull_comments(self) -> list[Comment]:
        """The comments on lines that the review of a pull request has, as its text now stands."""
        if not self.review.pull_diff:
            return []
        written = next(field.default for field in self.gate.fields if field.name == "text")
        return review_text.comments_in(self.drafts.current.answers.get("text", written))

    def approve(self, answers: Mapping[str, str]) -> str:
        self.workspace.run(gates.approve, self.gate.id, answers)
        self.drafts.discard()
        if self.gate.traits.is_question:
            return f"Answered {self.gate.role or self.name}."
        if self.review.plan:
            return f"Started {self.name}."
        if self.gate.kind == POST and self.fields:
            return f"Posting the review of {self.name}."
        return f"Approved the {self.gate.kind} of {self.name}."

    def override(self, reason: str) -> str:
        if not reason.strip():
            raise ConfigError("An override needs a reason, for the audit log.")
        self.approve({**self.drafts.current.answers, "decision": "override", "reason": reason})
        return f"Let {self.name} through."

    def fail(self) -> str:
        reason = {"reason": "given up by the operator"} if self.overridable else {}
        self.approve({"decision": "fail", **reason})
        return f"Ended {self.name} as failed."

    def reject(self, comment: str) -> str:
        drafts = self.drafts
        drafts.current = replace(drafts.current, rejection=comment)
        drafts.save()
        self.workspace.run(gates.reject, self.gate.id, comment, drafts.current.every_comment)
        drafts.discard()
        if self.gate.traits.is_budget:
            return f"Paused {self.name}."
        return f"Sent {self.name} back to {self.author}." if self.author else f"Cancelled {self.name}."

    def drop(self, name: str) -> None:
        self.workspace.run(goal_plans.drop, self.gate.id, name)

    def rerun(self) -> str:
        self.workspace.run(gates.rerun_checks, self.gate.id, self.name)
        return f"Checking {self.name} again."

    def cancel(self) -> str:
        self.workspace.run(gates.cancel_task, self.gate.id, self.name)
        return f"Cancelled {self.name}. Its commits stay on its branch."
