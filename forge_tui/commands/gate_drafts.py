"""Stores what the operator has typed at a gate and not sent, so that it outlives the cockpit."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline.comments import Comment, request_for_changes
from forge_tui.pipeline.gate import Gate
from forge_tui.store.store import Store
from forge_tui.store.values import SavedDraft


@dataclass(frozen=True)
class AnswerDraft:
    comments: Mapping[str, str] = field(default_factory=dict)
    """By path."""
    answers: Mapping[str, str] = field(default_factory=dict)
    rejection: str = ""
    """A request for changes that was refused."""
    lines: tuple[Comment, ...] = ()
    """The comments on lines."""

    @property
    def every_comment(self) -> tuple[Comment, ...]:
        return (*(Comment(path, text) for path, text in sorted(self.comments.items())), *self.lines)

    def commented(self, path: str, comment: str) -> "AnswerDraft":
        comments = {**self.comments, path: comment.strip()}
        return replace(self, comments={path: text for path, text in comments.items() if text})

    def with_comment(self, comment: Comment) -> "AnswerDraft":
        """Return the draft with this comment in place of any on the same lines. An empty one removes it."""
        if not comment.first:
            return self.commented(comment.path, comment.text)
        others = [it for it in self.lines if not it.has_place_of(comment)]
        return replace(self, lines=(*others, comment) if comment.text.strip() else tuple(others))

    def folded(self, comment: str) -> str:
        """The whole request for changes: the comment, then each of the others under its place."""
        return request_for_changes(comment, self.every_comment)


class Drafts:
    """Keeps one gate's draft. Set `current`, then `save` in a worker; the last save writes the newest."""

    def __init__(self, store: Store, gate: Gate) -> None:
        self._gate, self._lock = gate, threading.Lock()
        # Comments pass to the gate that replaces a voided one. Answers belong to one gate alone.
        values = store.values
        self._stored = (
            values.answer_draft(gate.id)
            if gate.traits.is_question
            else values.review_draft(gate.task, gate.kind)
        )
        self.current = AnswerDraft()
        if saved := self._stored.get():
            answers = saved.answers if saved.gate == gate.id else {}
            self.current = AnswerDraft(saved.comments, answers, saved.rejection, saved.lines)

    @classmethod
    def of(cls, workspace: Workspace, gate: Gate) -> "Drafts":
        return cls(workspace.draft_store, gate)

    def save(self) -> None:
        with self._lock:
            draft = self.current
            saved = SavedDraft(self._gate.id, draft.comments, draft.answers, draft.rejection, draft.lines)
            self._stored.set(None if draft == AnswerDraft() else saved)

    def discard(self) -> None:
        self.current = AnswerDraft()
        self.save()
