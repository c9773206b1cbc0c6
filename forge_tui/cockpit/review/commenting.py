"""The keys that comment at a gate: on the line under the cursor, on a range, or on a whole file."""

from dataclasses import replace
from functools import partial

from forge_tui.cockpit.dialogs import Confirm, Prompt
from forge_tui.cockpit.review import tabs
from forge_tui.cockpit.review.base import GateBase
from forge_tui.pipeline import review_text
from forge_tui.pipeline.comments import Comment
from forge_tui.text import clean, one_line


class CommentBox(Prompt):
    """A low box at the foot of the screen, so that the lines stay in view above it."""

    DEFAULT_CSS = """
    CommentBox { align: center bottom; background: transparent; }
    CommentBox .dialog { width: 100%; height: 7; padding: 0 1; }
    CommentBox TextArea { height: 1fr; }
    CommentBox .hint, CommentBox .buttons { margin: 0; height: 1; }
    """


class Commenting(GateBase):
    def action_select_lines(self) -> None:
        if lines := self.lines:
            self.set_focus(lines)
            lines.toggle_selection()

    def action_comment(self) -> None:
        if comment := self._comment_here():
            self._edit(comment)

    def action_comment_on_file(self) -> None:
        self._edit(self._written(Comment(str(self.subject), "")))

    def _why_no_comment(self, action: str) -> str | None:
        comment = self._comment_here()
        if comment is None:
            return "Select a file in the plan or the diff first."
        on_no_line = action == "comment_on_file" or comment.removed or not comment.first
        if self._tab == tabs.PULL and action != "select_lines" and on_no_line:
            return "Put the cursor on a line that the pull request adds or keeps."
        return None

    @property
    def _tab(self) -> str:
        """The tab that keys act on. On a wide screen it may be the one beside the current."""
        pages = self.deck.pages.items() if self.deck else ()
        return next((name for name, page in pages if self.deck and page is self.deck.browser), "")

    def _comment_here(self) -> Comment | None:
        """The comment that the cursor is on, or else an empty one for the chosen lines or their file."""
        path, chosen = self.subject, self.lines.chosen if self.lines else ()
        if not isinstance(path, str):
            return None
        if len(chosen) == 1 and isinstance(chosen[0].subject, Comment):
            return chosen[0].subject
        before, after = tabs.commits_of(self.model, self._tab)
        on_note = chosen[0].about if len(chosen) == 1 else ()
        if new := [number for line in chosen for number in line.numbers] or on_note:
            return self._written(Comment(path, "", min(new), max(new), after))
        if old := [line.old for line in chosen if line.old]:
            return self._written(Comment(path, "", min(old), max(old), before, removed=True))
        return self._written(Comment(path, ""))

    def _written(self, blank: Comment) -> Comment:
        """The comment that these lines have already, if any."""
        model = self.model
        every = model.pull_comments if self._tab == tabs.PULL else model.drafts.current.every_comment
        return next((it for it in every if it.has_place_of(blank)), blank)

    def _edit(self, comment: Comment) -> None:
        lines, to_pull = self.lines, self._tab == tabs.PULL

        def closed(text: str | None) -> None:
            self.remove_class("-commenting")
            if text is not None:
                self._keep(comment, clean(text))
                if lines and lines.selecting:
                    lines.toggle_selection()

        when = "It is posted with the review." if to_pull else "It is sent when you request changes."
        hint = when + (" Empty it to remove it." if comment.text else "")
        title = f"Comment on {comment.place}" + (", removed" if comment.removed else "")
        self.add_class("-commenting")
        self.app.push_screen(CommentBox(title, hint, text=comment.text, multiline=True, verb="Save"), closed)

    def _remove_comment(self, comment: Comment) -> None:
        question, remove = f"Remove your comment on {comment.place}?", partial(self._keep, comment, "")
        self.app.push_screen(Confirm(question, one_line(comment.text, 300), "Remove", remove))

    def _keep(self, comment: Comment, text: str) -> None:
        if self._tab == tabs.PULL and self._form and (box := self._form.long_box):
            box.text = review_text.with_comment(box.text, comment, text)
            return
        drafts = self.model.drafts
        drafts.current = drafts.current.with_comment(replace(comment, text=text.strip()))
        self.work(drafts.save)
        self._redraw()
