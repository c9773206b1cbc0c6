"""The tab that shows the audit log. It loads only a few pages around the cursor, however long the log is."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from textual.content import Content

from forge_tui.cockpit import dialogs
from forge_tui.cockpit.actions.home import AUDIT
from forge_tui.cockpit.actions.offers import key_of
from forge_tui.cockpit.glyphs import DONE, FAILED, IDLE, NEEDS_YOU, line
from forge_tui.cockpit.home import navigation
from forge_tui.cockpit.home.cells import fit, joined
from forge_tui.cockpit.home.panel import Panel
from forge_tui.cockpit.home.snapshot import Snapshot
from forge_tui.commands import log
from forge_tui.commands.check_history import fold_skipped
from forge_tui.commands.log import EVERYTHING, Event
from forge_tui.text import without_hashes

PAGE = 200
_MOST, _NEAR = 3 * PAGE, PAGE // 4
_KIND = 16
_TABLE = re.compile(r": \{.*?(?:\}(?=; )|$)")
_TONES = (
    (FAILED, ("failed", "error", "refused", "alert", "exited", "killed", "rejected")),
    (NEEDS_YOU, ("gate_opened", "override", "returned", "paused", "waiting")),
    (DONE, ("passed", "approved", "done", "merged", "resolved")),
)


def _words(event: Event, most: int) -> str:
    """Returns the start of an event's text, without hashes or tables of settings. Enter shows it whole."""
    text = _TABLE.sub("", event.text) if event.kind == "trusted" else event.text
    return without_hashes(text[:most])


class AuditLog(Panel[Event]):
    SCOPE = AUDIT
    only, following = EVERYTHING, True
    _read_to = -1
    """Every matching event from the first item up to this one is among the items."""
    _matches = 0
    _at_start = _busy = _placing = False

    def read(self, picture: Snapshot) -> None:
        if self._read_to < 0 and not self._busy:
            self._jump(to_end=True)
        self._page_in()
        self._count()

    def identity(self, item: Event) -> int:
        return item.seq

    def empty(self) -> str:
        if self.only == EVERYTHING:
            return "Nothing has happened yet."
        return f"No event matches. Press {key_of(self.screen, AUDIT, 'clear')} to show all."

    @property
    def status(self) -> str:
        given = {"role": self.only.role, "task": self.only.task, "kind": self.only.kind}
        filters = (f"{name}: {value}" for name, value in given.items() if value)
        return " · ".join((*filters, "following" if self.following else "paused"))

    def draw(self, item: Event, width: int, picture: Snapshot) -> list[Content]:
        tone = next((colour for colour, ends in _TONES if item.kind.endswith(ends)), "")
        kind, wide = item.kind.replace("_", " "), width >= 76
        when = datetime.fromisoformat(item.time).astimezone()
        today = when.date() == datetime.fromtimestamp(picture.now).date()
        return [
            joined(
                line(when.strftime("%H:%M:%S" if today else "%b%d %Hh"), IDLE),
                fit(item.actor, 10, IDLE if item.actor.startswith("(") else "$secondary") if wide else None,
                fit(kind, max(_KIND, len(kind)), tone) if wide else line(kind, tone or "$secondary"),
                line(item.task or "", "bold"),
                _words(item, 2 * width + 64),
            )
        ]

    def why_not(self, action: str) -> str | None:
        if action == "clear" and self.only == EVERYTHING:
            return "Every event is shown already."
        return "There is no event." if action in ("open", "read") and not self.items else None

    def select(self, index: int) -> None:
        self.following = self.following and index >= len(self.items) - 1
        super().select(index)
        self._page_in()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if not self._placing:
            self._page_in()

    def on_mouse_scroll_up(self) -> None:
        self.following = False
        self.post_message(self.Moved())

    def action_first(self) -> None:
        self._jump(to_end=False)

    def action_last(self) -> None:
        self._jump(to_end=True)

    def action_follow(self) -> None:
        if self.following:
            self.following = False
            self.post_message(self.Moved())
        else:
            self._jump(to_end=True)

    def action_open(self) -> None:
        if (event := self.items[self.index]).data.get("log"):
            navigation.check_event(self, self.workspace, event)
        else:
            self.action_read()

    def action_read(self) -> None:
        event = self.items[self.index]
        fields = {"time": event.time, "actor": event.actor, "role": event.role, "task": event.task}
        fields |= {"commit": event.commit, "hash": event.hash}
        fields |= {
            k: v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for k, v in event.data.items()
        }
        table = "\n".join(f"{name:<11} {value}" for name, value in fields.items() if value)
        self.app.push_screen(
            dialogs.Reader(f"Event {event.seq} · {event.kind}", f"{event.text}\n\n{table}".strip())
        )

    def matching(self, items: Sequence[Event]) -> Sequence[Event]:
        """The store has filtered them, since only a few pages are loaded."""
        return items

    def counts(self) -> tuple[int, int]:
        return self._matches, self.snapshot.overview.events if self.snapshot else 0

    def apply_filter(self) -> None:
        self._narrow(search=self.filter_text or None)

    def clear_first(self) -> bool:
        if narrowed := self.only != EVERYTHING:
            self.action_clear()
        return narrowed

    def action_filter(self) -> None:
        def offer(kinds: list[str]) -> None:
            view = self.snapshot.overview if self.snapshot else None
            roles = [role.seat.name for role in view.roles] if view else []
            names = dict.fromkeys(each.task.name for each in reversed(view.tasks)) if view else ()
            choices = [
                dialogs.Choice(joined(line(field, IDLE), value), partial(self._narrow, **{field: value}))
                for field, values in (("role", [*roles, "(operator)"]), ("task", names), ("kind", kinds))
                for value in values
            ]
            self.app.push_screen(dialogs.Picker("Show only", choices))

        self.work(partial(log.kinds, self.workspace), offer)

    def action_clear(self) -> None:
        self.only, self.filter_text = EVERYTHING, ""
        self._jump(to_end=True)

    def _narrow(self, **field: str | None) -> None:
        self.only = replace(self.only, **field)  # type: ignore[arg-type]
        self._jump(to_end=True)
        self._count()

    def _count(self) -> None:
        def counted(matches: int) -> None:
            self._matches = matches
            self.redraw()

        if self.filter_text:
            self.work(partial(log.count, self.workspace, self.only), counted, latest="count")

    def _jump(self, *, to_end: bool) -> None:
        workspace, only = self.workspace, self.only
        self.following, self._busy = to_end, True

        def fetch() -> tuple[int, list[Event]]:
            length = log.length(workspace)
            if to_end:
                return length, log.before(workspace, length + 1, only, PAGE)
            return length, log.after(workspace, 0, only, PAGE)

        def arrive(found: tuple[int, list[Event]]) -> None:
            length, events = found
            self._at_start = not to_end or len(events) < PAGE
            self._place(events, length if to_end or len(events) < PAGE else events[-1].seq)
            Panel.select(self, len(events) - 1 if to_end else 0)
            self._page_in()

        self.work(fetch, arrive, self._failed, latest="page")

    def _page_in(self) -> None:
        if self._busy or self.snapshot is None or self._read_to < 0:
            return
        workspace, only = self.workspace, self.only
        top, length = self.scroll_offset.y, self.snapshot.overview.events
        if length > self._read_to and (self.following or top + self.size.height + _NEAR > len(self.items)):
            self._busy, after = True, self._read_to
            self.work(
                lambda: log.after(workspace, after, only, PAGE),
                partial(self._append, length),
                self._failed,
                latest="page",
            )
        elif self.items and not (self._at_start or self.following) and top < _NEAR:
            self._busy, before = True, self.items[0].seq
            self.work(
                lambda: log.before(workspace, before, only, PAGE), self._prepend, self._failed, latest="page"
            )

    def _append(self, length: int, events: list[Event]) -> None:
        if self.following and len(events) == PAGE:
            self._jump(to_end=True)
            return
        newest, both = events[-1].seq if events else 0, [*self.items, *events]
        self._at_start = self._at_start and len(both) <= _MOST
        self._place(both[-_MOST:], newest if len(events) == PAGE else max(length, newest))
        self._page_in()

    def _prepend(self, events: list[Event]) -> None:
        both, self._at_start = [*events, *self.items], len(events) < PAGE
        self._place(both[:_MOST], self._read_to if len(both) <= _MOST else both[_MOST - 1].seq)
        self._page_in()

    def _place(self, events: list[Event], read_to: int) -> None:
        """Change the pages under the viewport without moving what it shows."""
        top = self.items[min(self.scroll_offset.y, len(self.items) - 1)].seq if self.items else 0
        self._placing, self._busy, self._read_to = True, False, max(read_to, 0)
        self.fill(events if self.only.kind or self.only.search else fold_skipped(events))
        if self.following:
            Panel.select(self, len(self.items) - 1)
        else:
            self.scroll_to(
                y=sum(each.seq < top for each in self.items), animate=False, immediate=True, force=True
            )
        self._placing = False
        self.post_message(self.Moved())

    def _failed(self, problem: str) -> None:
        self._busy, self._read_to = False, -1
        self.fail(problem)
