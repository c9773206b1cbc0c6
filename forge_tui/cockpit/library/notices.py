"""The screen that shows where each notice went, and whether it arrived."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from forge_tui import notify
from forge_tui.cockpit.actions.other_screens import NOTICES
from forge_tui.cockpit.base import KeyFooter
from forge_tui.cockpit.choices import heading
from forge_tui.cockpit.dialogs import Reader
from forge_tui.cockpit.glyphs import DONE, FAILED, IDLE, WORKING, Glyph, line, plain
from forge_tui.cockpit.library.page import Shelf, local_time
from forge_tui.commands import notices
from forge_tui.notify import Delivery, Notice, Receipt, State
from forge_tui.text import count, one_line

_MARK = {
    State.PENDING: Glyph("◌", WORKING),
    State.DELIVERED: Glyph("✓", DONE),
    State.FAILED: Glyph("✗", FAILED),
}
_FILTERS = (None, State.FAILED, State.PENDING, State.DELIVERED)
_WHERE = "Targets are set under [notify] in your own config, ~/.config/forge-tui/config.toml by default."


class NoticesScreen(Shelf[tuple[Notice, Delivery]]):
    SCOPE = NOTICES
    _filter: State | None = None
    _testing = False

    def compose(self) -> ComposeResult:
        yield Static(heading("Notices", "what was sent to you, and whether it arrived"), classes="top")
        yield from self.panels()
        yield KeyFooter()

    def reader(self) -> Callable[[], dict[int, tuple[Notice, Delivery]]]:
        state, limit = self._filter, self.most_rows
        self.rows.border_title = f"{(state or 'all').capitalize()} deliveries"
        return lambda: {pair[1].id: pair for pair in notices.listing(self.workspace, state, limit)}

    def nothing(self) -> str:
        if self._filter:
            return f"No delivery is {self._filter}."
        return f"No notice yet. One goes out when a task needs you, fails or finishes.\n\n{_WHERE}"

    def row(self, item: tuple[Notice, Delivery]) -> Content:
        notice, delivery = item
        return Content.assemble(
            _MARK[delivery.state](delivery.state),
            " " * (10 - len(delivery.state)),
            (f"{local_time(notice.created)[5:-3]}  ", IDLE),
            plain(f"{one_line(delivery.label, 18):18}  ", IDLE),
            line(notice.title),
        )

    def detail(self, item: tuple[Notice, Delivery]) -> Content:
        notice, delivery = item
        pending = delivery.state is State.PENDING
        facts = {
            "To": delivery.label,
            "Arrived": delivery.delivered and local_time(delivery.delivered),
            "Evidence" if delivery.state is State.DELIVERED else "Reason": delivery.answer,
            "Tried": delivery.attempts and count(delivery.attempts, "time"),
            "Next try": pending
            and (local_time(delivery.retry_at) if delivery.retry_at else "as soon as possible"),
            "Task": notice.task,
        }
        return Content("\n").join(
            [
                Content.assemble(_MARK[delivery.state](delivery.state), "  ", line(notice.title, "bold")),
                *(Content.assemble((f"{key:9}", IDLE), line(value)) for key, value in facts.items() if value),
                plain(f"\n{notice.body}"),
            ]
        )

    def why_not(self, action: str) -> str | None:
        if action == "test" and self._testing:
            return "A test is under way."
        return "No delivery is selected." if action == "resend" and self.selected is None else None

    def action_back(self) -> None:
        self.dismiss()

    def action_filter(self) -> None:
        self._filter = _FILTERS[(_FILTERS.index(self._filter) + 1) % len(_FILTERS)]
        self.load()

    def action_resend(self) -> None:
        def queued(rows: list[Delivery]) -> None:
            self.app.notify(f"Queued for {', '.join(row.label for row in rows)}.")
            self.load()

        if identity := self.rows.selected:
            self.work(lambda: notices.resend(self.workspace, identity), queued)

    def action_test(self) -> None:
        def test() -> tuple[bool, list[tuple[str, Receipt]]]:
            targets = notices.targets()
            return targets.bell, notify.test(targets)

        self._testing = True
        self.app.notify("Sending a test notice to each target…", timeout=3)
        self.refresh_bindings()
        self.work(
            test, lambda it: self._tested(*it), lambda problem: self._report([_MARK[State.FAILED](problem)])
        )

    def _tested(self, bell: bool, receipts: list[tuple[str, Receipt]]) -> None:
        lines = [
            Content.assemble(
                _MARK[State.DELIVERED if it.arrived else State.FAILED](label), "  ", line(it.answer)
            )
            for label, it in receipts
        ]
        if bell:
            self.app.bell()
            lines.insert(0, Content.assemble(_MARK[State.DELIVERED]("bell"), "  rung in this terminal"))
        self._report([*lines, plain(f"\n{_WHERE}", IDLE)])

    def _report(self, lines: list[Content]) -> None:
        self._testing = False
        self.app.push_screen(Reader("Test of the targets", Content("\n").join(lines)))
