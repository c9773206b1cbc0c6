"""The tab that lists every role's mail, with failed mail first."""

from functools import partial

from textual.content import Content

from forge_tui.clock import span
from forge_tui.cockpit import dialogs
from forge_tui.cockpit.actions.home import MAIL
from forge_tui.cockpit.glyphs import DONE, FAILED, IDLE, NEEDS_YOU, WORKING, Glyph, line
from forge_tui.cockpit.home.cells import fit, joined, right
from forge_tui.cockpit.home.panel import Panel
from forge_tui.cockpit.home.snapshot import Snapshot
from forge_tui.commands import mail
from forge_tui.pipeline.mail import Box, Mail

_WIDE, _WIDER = 60, 100
_BOXES = {
    Box.FAILED: (Glyph("✗", FAILED), "failed"),
    Box.IN_PROCESS: (Glyph("●", WORKING), "taken"),
    Box.NEW: (Glyph("◌", NEEDS_YOU), "new"),
    Box.SENT: (Glyph("→", IDLE), "sent"),
    Box.COMPLETED: (Glyph("✓", DONE), "done"),
}


class MailList(Panel[Mail]):
    SCOPE = MAIL
    wanted: int | None = None
    """Mail to put the cursor on, once it is listed."""

    def read(self, picture: Snapshot) -> None:
        self.work(lambda: mail.listing(self.workspace), self._arrived, self.fail, latest="mail")

    def identity(self, item: Mail) -> int:
        return item.id

    def empty(self) -> str:
        return "No mail yet. A task's text and every handoff will be listed here."

    def heading(self, width: int) -> Content:
        sender = f"{'from':<11}" if width >= _WIDE else ""
        priority = "priority " if width >= _WIDER else ""
        return Content(f"{'state':<9}{sender}{'to':<11}{priority} age subject")

    def draw(self, item: Mail, width: int, picture: Snapshot) -> list[Content]:
        mark, box = _BOXES[item.box]
        words = mail.subject(item)[: 2 * width].removeprefix(f"{item.task_name} ")
        return [
            joined(
                fit(mark(box), 8),
                fit(item.sender, 10, IDLE) if width >= _WIDE else None,
                fit(_recipients(item), 10),
                right(str(item.priority), 8, IDLE) if width >= _WIDER else None,
                right(span(picture.now - item.created), 4, IDLE),
                line(item.task_name or "", "bold"),
                line(words, FAILED if item.box is Box.FAILED else ""),
            )
        ]

    def words_of(self, item: Mail, picture: Snapshot) -> str:
        return f"{super().words_of(item, picture)} {item.sender} {_recipients(item)}"

    def why_not(self, action: str) -> str | None:
        if action not in (row.name for row in MAIL.actions):
            return None
        if (item := self.selected) is None:
            return "There is no mail."
        if action == "open" or (item.box is Box.FAILED and action != "reroute"):
            return None
        if action == "retry":
            return "Only failed mail is retried."
        if item.box is not Box.NEW:
            return "This mail is not waiting."
        return "This mail carries a task. Cancel the task instead." if item.task else None

    def action_open(self) -> None:
        item = self.items[self.index]
        fields = {"from": item.sender, "in": f"{item.role}'s {item.box}", "to": ", ".join(item.to)}
        fields |= {
            "task": item.task_name or "",
            "commit": item.commit or "",
            "priority": f"{item.priority:02}",
        }
        head = "\n".join(f"{name:<9} {value}" for name, value in fields.items() if value)
        self.work(
            lambda: mail.content(self.workspace, item),
            lambda text: self.app.push_screen(
                dialogs.Reader(f"Mail {item.id} · {item.type}", f"{head}\n\n{text}")
            ),
        )

    def action_retry(self) -> None:
        item = self.items[self.index]
        self.command(lambda: mail.retry(self.workspace, item.id), f"It is back in {item.role}'s outbox.")

    def action_drop(self) -> None:
        item = self.items[self.index]
        drop = partial(self.command, lambda: mail.drop(self.workspace, item.id), f"Dropped mail {item.id}.")
        kept = "Its file stays in failed/." if item.box is Box.FAILED else f"{item.role} will never read it."
        self.app.push_screen(dialogs.Confirm(f"Drop mail {item.id}?", kept, "Drop", drop))

    async def action_reroute(self) -> None:
        item = self.items[self.index]

        def send(role: str) -> None:
            self.command(lambda: mail.reroute(self.workspace, item.id, role), f"Sent on to {role}.")

        roles = [each.seat.name for each in self.snapshot.overview.roles] if self.snapshot else []
        choices = [dialogs.Choice(line(role), partial(send, role)) for role in roles if role != item.role]
        await self.app.push_screen(dialogs.Picker(f"Send mail {item.id} to", choices))

    def _arrived(self, found: list[Mail]) -> None:
        self.fill(found)
        for index, item in enumerate(found):
            if item.id == self.wanted:
                self.select(index)
        self.wanted = None


def _recipients(item: Mail) -> str:
    """Sent and failed mail lies with its sender, and all other mail with its recipient."""
    return ", ".join(item.to) or "-" if item.box in (Box.SENT, Box.FAILED) else item.role
