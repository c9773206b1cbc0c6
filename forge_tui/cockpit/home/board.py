"""The tab that shows tasks as a board, with a lane for each stage and a card or a row for each task."""

from collections.abc import Sequence

from rich.cells import cell_len
from textual.content import Content

from forge_tui.clock import span
from forge_tui.cockpit import glyphs
from forge_tui.cockpit.actions.home import BOARD
from forge_tui.cockpit.glyphs import FAILED, IDLE, line
from forge_tui.cockpit.home.cells import fit, joined, spread
from forge_tui.cockpit.home.lanes import NARROWEST_CARD, Cell, Lane, flow, lane_names, lane_of
from forge_tui.cockpit.home.snapshot import Snapshot
from forge_tui.cockpit.home.task_keys import TaskPanel
from forge_tui.cockpit.home.task_words import mark_of, reason
from forge_tui.commands.overview import TaskView
from forge_tui.engine.costs import combined
from forge_tui.text import count

_CARD, _WIDEST = 5, 44
_ROOM_FOR_REASONS = 40


class Board(TaskPanel):
    SCOPE = BOARD
    _lanes: tuple[Lane, ...] = ()
    _names: Sequence[str] = ()
    _first = 0
    """The leftmost lane in view."""
    _wants_rows: bool | None = None
    """The operator's choice. Without one, the board is dense when its cards do not fit."""
    _columns: Sequence[Sequence[Cell]] = ()
    """The dense form; empty while cards are shown."""

    def read(self, picture: Snapshot) -> None:
        views = picture.overview.tasks
        self._names = names = lane_names(picture.settings.pack if picture.settings else None, views)
        self.fill(
            sorted(views, key=lambda v: (names.index(lane_of(v)), -(v.task.ended or 0), v.task.priority))
        )

    def words_of(self, item: TaskView, picture: Snapshot) -> str:
        return f"{super().words_of(item, picture)} {lane_of(item)}"

    def lines_of(self, item: TaskView) -> int:
        return _CARD

    def draw(self, item: TaskView, width: int, picture: Snapshot) -> list[Content]:
        task, mark = item.task, mark_of(item)
        age = Content.styled(span(picture.now - (task.ended or task.entered or task.created)), IDLE)
        costs = picture.spending.by_task
        spent = combined(costs[each.id] for each in (task, *item.children) if each.id in costs)
        cost = spent.dollars_label if spent.dollars is not None else None
        facts = joined(
            line(item.label, glyphs.of_task(task, item.state).colour),
            f"of {item.parent}" if item.parent else None,
            count(task.attempts, "attempt") if task.attempts and task.live and not item.children else None,
            f"p{task.priority}" if task.priority != 50 and task.live else None,
            by=" · ",
        )
        checks = joined(
            *(glyphs.of_result(each)(each.name) for each in sorted(item.checks, key=lambda r: not r.blocks))
        )
        batch = line(f"with {', '.join(item.batch)}", IDLE) if item.batch else None
        why = joined(reason(item, self.gate_keys), batch, by=" · ")
        rest = [facts, *([checks] if checks else []), *(why.wrap(max(8, width - 2)) if why else [])]
        if len(rest) > _CARD - 2:
            rest[_CARD - 3 :] = [joined(*(part.rstrip() for part in rest[_CARD - 3 :]))]
        card = [spread(joined(mark(), line(task.name, "bold")), joined(cost, age), width)]
        card += [Content.assemble("  ", part) for part in rest]
        return card + [Content()] * (_CARD - len(card))

    def lay_out(self) -> None:
        self._lanes = tuple(
            Lane(name, tuple(n for n, view in enumerate(self.items) if lane_of(view) == name))
            for name in self._names
        )
        if not self.items:
            super().lay_out()
            return
        # The size includes the scroll bar, so the bar's coming and going cannot change the form.
        top, (width, height) = len(self.filter_lines()), self.size
        depth = _CARD * max(len(lane.cards) for lane in self._lanes)
        fits = top + depth <= height and sum(lane.least for lane in self._lanes if lane.cards) <= width
        dense = not fits if self._wants_rows is None else self._wants_rows
        self._columns = flow(self._lanes, width, height - top) if dense else ()
        self.resize_to(top + (max(map(len, self._columns)) if dense else depth))

    def reveal(self) -> None:
        if self.items and self.size.height:
            top, (_, row) = len(self.filter_lines()), self._cursor
            if self._columns:
                # A lane's heading comes into view with its first task.
                self.scroll_lines_into_view(max(0, row - 1), top + 1 + bool(row))
            else:
                self.scroll_lines_into_view(_CARD * row, top + _CARD)

    def line_at(self, y: int) -> tuple[Content, bool]:
        if not (self.items and self.snapshot):
            return super().line_at(y)
        if y < len(top := self.filter_lines()):
            return top[y], False
        y -= len(top)
        if self._columns:
            cells = [self._row(column, y + self.scroll_offset.y) for column in self._columns]
        elif y == 0:
            cells = self._headings(self._in_view())
        else:
            row, part = divmod(y - 1 + self.scroll_offset.y, _CARD)
            cells = [self._card(lane, row, part, width, self.snapshot) for lane, width in self._in_view()]
        return Content.styled("│", "$panel-lighten-2").join(cells), False

    def index_at(self, x: int, y: int) -> int | None:
        y -= len(self.filter_lines()) + (not self._columns)
        if y < 0 or not self.items:
            return None
        row = (y + self.scroll_offset.y) // (1 if self._columns else _CARD)
        dense = [(column, self._column_width) for column in self._columns]
        for cells, width in dense or [(lane.cards, width) for lane, width in self._in_view()]:
            if x < width:
                return cell if row < len(cells) and isinstance(cell := cells[row], int) else None
            x -= width
        return None

    def action_left(self) -> None:
        self._step(self._stacks[: self._cursor[0]][::-1])

    def action_right(self) -> None:
        self._step(self._stacks[self._cursor[0] + 1 :])

    def action_density(self) -> None:
        self._wants_rows = not self._columns
        self.lay_out()
        self.reveal()

    def _step(self, beyond: Sequence[Sequence[Cell]]) -> None:
        """Selects the task that is nearest to the cursor's row, in the first stack that has one."""
        row = self._cursor[1]
        for stack in beyond:
            if near := [(abs(n - row), cell) for n, cell in enumerate(stack) if isinstance(cell, int)]:
                self.select(min(near)[1])
                return

    @property
    def _stacks(self) -> Sequence[Sequence[Cell]]:
        """What stands side by side: the columns of the dense form, or the lanes."""
        return self._columns or [lane.cards for lane in self._lanes]

    @property
    def _cursor(self) -> tuple[int, int]:
        """The cursor's stack, and its place there."""
        places = ((n, stack.index(self.index)) for n, stack in enumerate(self._stacks) if self.index in stack)
        return next(places, (0, 0))

    @property
    def _page(self) -> int:
        return max(1, self.size.height - 1) if self._columns else super()._page

    @property
    def _column_width(self) -> int:
        return (self.width + 3) // len(self._columns)

    def _row(self, column: Sequence[Cell], row: int) -> Content:
        width = self._column_width
        if row >= len(column):
            return fit("", width - 1)
        if isinstance(cell := column[row], Lane):
            return fit(Content.assemble(" ", _title(cell)), width - 1)
        view = self.items[cell]
        words = joined(mark_of(view)(), line(view.task.name, FAILED if view.failure else ""))
        if width >= _ROOM_FOR_REASONS:
            above = column[row - 1] if row else None
            why = reason(view, self.gate_keys) or line(view.label, IDLE)
            before = reason(self.items[above], self.gate_keys).plain if isinstance(above, int) else None
            if not view.failure and before == why.plain:
                why = line("the same", IDLE)
            part_of = line(f"of {view.parent}", IDLE) if view.parent else None
            longest = max(cell_len(each.task.name) for each in self.items)
            words = joined(fit(words, min(longest + 3, width // 2)), joined(why, part_of, by=" · "))
        return self._marked(cell, words, width)

    def _card(self, lane: Lane, row: int, part: int, width: int, picture: Snapshot) -> Content:
        if row >= len(lane.cards) or part == _CARD - 1:
            return fit("", width - 1)
        index = lane.cards[row]
        return self._marked(index, self.draw(self.items[index], width - 3, picture)[part], width)

    def _marked(self, index: int, words: Content, width: int) -> Content:
        body = fit(words, width - 2)
        if index == self.index and self.has_focus:
            return Content.assemble(("▌", "$primary"), body).stylize_before("on $primary 22%")
        return Content.assemble(" ", body)

    def _in_view(self) -> list[tuple[Lane, int]]:
        """As many lanes as fit, the cursor's among them, each with its width."""
        room, lanes, here = self.width + 2, self._lanes, self._cursor[0]

        def need(first: int, last: int) -> int:
            return sum(lane.least for lane in lanes[first : last + 1])

        first = min(self._first, here)
        while first < here and need(first, here) > room:
            first += 1
        last = max((n for n in range(here, len(lanes)) if need(first, n) <= room), default=here)
        while first and need(first - 1, last) <= room:
            first -= 1
        self._first, shown = first, lanes[first : last + 1]
        spare, full = room - need(first, last), sum(bool(lane.cards) for lane in shown)
        extra = min(spare // full, _WIDEST - NARROWEST_CARD)
        rest = (spare - extra * full) // len(shown)
        return [(lane, lane.least + rest + (extra if lane.cards else 0)) for lane in shown]

    def _headings(self, shown: list[tuple[Lane, int]]) -> list[Content]:
        cells = []
        for lane, width in shown:
            before = "‹" if lane is shown[0][0] and lane is not self._lanes[0] else " "
            after = "›" if lane is shown[-1][0] and lane is not self._lanes[-1] else " "
            cells.append(
                Content.assemble((before, "$accent"), fit(_title(lane), width - 3), (after, "$accent"))
            )
        return cells


def _title(lane: Lane) -> Content:
    name = lane.name.strip("()")
    return line(f"{name} {len(lane.cards)}", "bold") if lane.cards else line(name, IDLE)
