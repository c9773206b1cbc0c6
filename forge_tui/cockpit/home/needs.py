"""The "Needs you" panel, which lists open alerts, and under them the pending gates."""

from dataclasses import dataclass

from textual.content import Content
from textual.message import Message

from forge_tui.clock import span
from forge_tui.cockpit import dialogs, glyphs
from forge_tui.cockpit.actions.home import NEEDS
from forge_tui.cockpit.glyphs import IDLE, line
from forge_tui.cockpit.home.cells import joined, spread
from forge_tui.cockpit.home.panel import Panel
from forge_tui.cockpit.home.snapshot import Snapshot
from forge_tui.commands.overview import GateView
from forge_tui.pipeline.alert import Alert
from forge_tui.pipeline.alert_kinds import NETWORK
from forge_tui.pipeline.gate import Gate
from forge_tui.text import count

Need = GateView | Alert
_EXCERPT = 2
_ALERT_WORDS = {
    "deaf": "not reading mail",
    "draft": "not woken",
    "overrun": "over time",
    "unknown": "state unclear",
}
"""Plain words for the kinds of alert whose stored names say little."""


class NeedsList(Panel[Need]):
    SCOPE = NEEDS

    @dataclass
    class Opened(Message):
        need: Need

    _title = ""
    _alerts_seen: frozenset[int] = frozenset()

    def read(self, picture: Snapshot) -> None:
        """A new alert is scrolled into view, unless the operator is in the list. The title counts it too."""
        gates, alerts = picture.overview.gates, picture.overview.alerts
        title = f"Needs you ({picture.needs})" if picture.needs else "Needs you"
        among = count(len(alerts), "alert") if alerts and gates else ""
        if self._title != title + among:
            self._title = title + among
            self.border_title = joined(title, glyphs.ALERT(among) if among else None)
        self.set_class(bool(picture.needs), "-calling")
        self.fill((*alerts, *gates))
        new = [it for it in alerts if it.id not in self._alerts_seen and it in self.items]
        self._alerts_seen = frozenset(it.id for it in alerts)
        if new and not self.has_focus:
            self.select(self.items.index(new[0]))

    def on_blur(self) -> None:
        """Goes back up to the alerts when the operator leaves the list for another part of the screen."""
        has_left = self.screen.focused not in (self, None)
        if has_left and isinstance(self.selected, GateView) and isinstance(self.items[0], Alert):
            self.select(0)

    def task_of(self, item: Need) -> int | None:
        if isinstance(item, GateView):
            return item.gate.task
        views = self.snapshot.overview.tasks if self.snapshot else ()
        return next((view.task.id for view in reversed(views) if view.task.name == item.task), None)

    def identity(self, item: Need) -> tuple[str, int]:
        return ("gate", item.gate.id) if isinstance(item, GateView) else ("alert", item.id)

    def empty(self) -> str:
        return "Nothing, for now."

    def lines_of(self, item: Need) -> int:
        return 2 if isinstance(item, GateView) else 2 + len(_excerpt(item))

    def draw(self, item: Need, width: int, picture: Snapshot) -> list[Content]:
        if isinstance(item, GateView):
            opened, rest = item.gate.opened, [line(question(item.gate))]
        else:
            opened = item.opened
            rest = [line(item.text[:300]), *(line(f"│ {each[:300]}") for each in _excerpt(item))]
        age = Content.styled(span(picture.now - opened), IDLE)
        return [
            spread(headline(item), age, width),
            *(Content.assemble("  ", each).stylize(IDLE) for each in rest),
        ]

    @property
    def gate(self) -> GateView | None:
        """The selected gate, or else the oldest."""
        return next((each for each in (self.selected, *self.all_items) if isinstance(each, GateView)), None)

    def why_not(self, action: str) -> str | None:
        if action == "allow_host" and not refused_host(self.selected):
            return "Only a host that was refused is allowed."
        return "Nothing needs you." if action in ("open", "read") and not self.items else None

    def action_open(self) -> None:
        self.post_message(self.Opened(self.items[self.index]))

    def action_allow_host(self) -> None:
        def allow() -> str:
            from forge_tui.commands import network

            return network.confirmation(self.workspace, network.allow(self.workspace, host))

        host = refused_host(self.selected)
        self.command(allow)

    def action_read(self) -> None:
        self.app.push_screen(reader(self.items[self.index]))


def refused_host(need: Need | None) -> str:
    """Returns the host that an alert is about, or nothing for any other row."""
    return need.subject if isinstance(need, Alert) and need.kind == NETWORK else ""


def headline(need: Need) -> Content:
    if isinstance(need, GateView):
        return joined(glyphs.GATE(need.gate.kind), need.task or need.gate.role)
    return joined(glyphs.ALERT(_ALERT_WORDS.get(need.kind, need.kind)), need.role or need.task)


def question(gate: Gate) -> str:
    """Returns what a gate asks, in one line."""
    return gate.text.strip().partition("\n")[0][:300]


def reader(need: Need) -> dialogs.Reader:
    if isinstance(need, GateView):
        return dialogs.Reader(joined(need.gate.kind, need.task, by=" · ").plain, need.gate.text)
    return dialogs.Reader(
        joined(need.kind, need.role or need.task, by=" · ").plain, f"{need.text}\n\n{need.detail}".strip()
    )


def _excerpt(alert: Alert) -> list[str]:
    """Returns the last lines of an alert's detail that hold words, and not only a dialog's frame."""
    lines = (each.strip(" │┃|") for each in alert.detail.splitlines())
    return [each for each in lines if any(map(str.isalnum, each))][-_EXCERPT:]
