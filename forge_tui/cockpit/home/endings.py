"""Shows a closing card when tasks end, and handles the keys for a task's failure, diff and undo."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from forge_tui.cockpit import dialogs
from forge_tui.cockpit.actions.home import CARD, HOME, PANE
from forge_tui.cockpit.actions.offers import key_of
from forge_tui.cockpit.glyphs import line
from forge_tui.cockpit.home import navigation
from forge_tui.cockpit.home.layout import Layout
from forge_tui.cockpit.home.panel import Commanding
from forge_tui.cockpit.home.snapshot import Snapshot
from forge_tui.cockpit.home.task_keys import ask_to_revert
from forge_tui.commands.check_history import last_failure
from forge_tui.commands.checks import Measurement
from forge_tui.commands.overview import TaskView
from forge_tui.engine.workspace import Workspace
from forge_tui.pipeline.task import Task

if TYPE_CHECKING:
    from forge_tui.cockpit.home.card import ClosingCard
    from forge_tui.commands.closing_card import Card

_MOST = 50
"""A card sums up no more tasks, since each costs a diff."""


class Endings(Commanding, Layout):
    """The card lies over the half of the main area that is not in use, so no pane changes its size."""

    SCOPE = CARD

    def __init__(self, workspace: Workspace, *, demo: bool) -> None:
        super().__init__(workspace, demo=demo)
        self._card: ClosingCard | None = None
        self._cards: Sequence[Card] = ()
        self._ended: list[int] = []
        """The tasks for the card, in the order in which they ended."""
        self._heading = self._card_keys = ""

    def announce(self, task_ids: Sequence[int], heading: str = "") -> None:
        """Adds tasks to the closing card, and shows it once their figures are read."""
        self._ended = list(dict.fromkeys((*self._ended, *task_ids)))
        self._heading = heading or self._heading
        self.work(partial(_read, self.workspace, self._ended[-_MOST:]), self._show_cards, latest="cards")

    def notice_endings(self, before: Snapshot, after: Snapshot) -> None:
        """Announces what has ended since the last snapshot. The lit task's card is in sight already."""
        known = {(view.task.id, view.task.ended) for view in before.overview.tasks if not view.task.live}
        tasks = sorted((view.task for view in after.overview.tasks), key=lambda task: task.ended or 0)
        lit = self.lit_task.task.id if self.lit_task and not self.zoomed else None
        new = [it.id for it in tasks if not it.live and (it.id, it.ended) not in known and it.id != lit]
        carded = {card.task.id: card.task for card in self._cards}
        if new or any(carded.get(task.id, task) != task for task in tasks):
            self.announce(new)

    def close_card(self) -> bool:
        """Returns whether a card was in sight."""
        if not self._card_in_sight:
            return False
        self._cards, self._ended, self._heading = (), [], ""
        self.follow_selection()
        return True

    def follow_selection(self) -> None:
        super().follow_selection()
        if self._card:
            self._card.display = self._card_in_sight
            self._card.set_class(self._focused_panel.parent is self.dock, "-above")
            if self._card_keys != (keys := self._keys_of_card()):
                self._card_keys, self._card.border_subtitle = keys, line(keys)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Leaves the key for undo to the lit row, whenever that is about a task."""
        if parameters == ("undo",):
            return bool(self._offered)
        return super().check_action(action, parameters)

    def why_not(self, action: str) -> str | None:
        if action == "undo" and not any(card.can_undo for card in self._offered):
            return "Only a task that has landed is undone."
        if action == "diff" and not (self.lit_task or self._offered):
            return "Select a task first."
        if action == "failure" and not (self._failing and self._failing.failure):
            return "" if self._failing else "No check is failing. Past failures are among the checks."
        return None

    def action_diff(self) -> None:
        def show(task: Task) -> None:
            navigation.task(self.app, self.workspace, task.id, tab="diff")

        if (view := self.lit_task) is None:
            self._choose("The diff of", [card.task for card in self._offered], show)
        else:
            is_goal = view.pack.plan_gate is not None and view.children
            self._choose("The diff of", view.children if is_goal else [view.task], show)

    def action_undo(self) -> None:
        landed = [card.task for card in self._offered if card.can_undo]
        self._choose("Undo", landed, partial(ask_to_revert, self, self.workspace))

    def action_failure(self) -> None:
        def show(task: Task, found: Measurement | None) -> None:
            if found:
                navigation.check(self.app, task.name, found.result)
            else:
                self.app.notify(f'No check has stopped "{task.name}".')

        if view := self._failing:
            if view.failure:
                navigation.check(self.app, view.task.name, view.failure)
            else:
                self.work(partial(last_failure, self.workspace, view.task.id), partial(show, view.task))

    @property
    def _failing(self) -> TaskView | None:
        """The lit task, or else the one that a check has stopped most lately."""
        views = self.snapshot.overview.tasks if self.snapshot else ()
        stopped = (view for view in views if view.failure)
        return self.lit_task or max(stopped, key=lambda view: view.task.entered, default=None)

    @property
    def _card_in_sight(self) -> bool:
        return bool(self._cards) and not self.zoomed

    @property
    def _offered(self) -> Sequence["Card"]:
        """The cards that keys act on. A lit task comes first."""
        cards = self._cards if self._card_in_sight and not self.lit_task else ()
        return [part for card in cards for part in card.parts or (card,)]

    def _keys_of_card(self) -> str:
        keys = [f"{key_of(self, HOME, 'diff')} diff"] if self._offered else []
        keys += [] if self.why_not("undo") else [f"{key_of(self, CARD, 'undo')} undo"]
        typing = any(tile.view.typing for tile in self.panes.tiles.values())
        first = f"{key_of(self, PANE, 'release')}, then " if typing else ""
        return first + " · ".join((*keys, f"{key_of(self, HOME, 'back')} close"))

    def _choose(self, title: str, tasks: Sequence[Task], act: Callable[[Task], None]) -> None:
        if len(tasks) == 1:
            act(tasks[0])
        else:
            choices = [dialogs.Choice(line(task.name), partial(act, task)) for task in reversed(tasks)]
            self.app.push_screen(dialogs.Picker(title, choices))

    def _show_cards(self, cards: Sequence["Card"]) -> None:
        from forge_tui.cockpit.home.card import ClosingCard

        known = {card.task.id for card in self._cards}
        self._cards = cards if self._ended else ()
        if self.zoomed and (new := [card for card in self._cards if card.task.id not in known]):
            self.app.notify(f"{new[-1].task.name}: {new[-1].outcome}. Leave the zoom to see its card.")
        if self._cards:
            if self._card is None:
                self._card = ClosingCard()
                self.main.mount(self._card)
            cut = f"the last {_MOST} of {len(self._ended)}" if len(self._ended) > _MOST else ""
            self._card.show(cards, ", ".join(filter(None, (self._heading, cut))))
        self.follow_selection()


def _read(workspace: Workspace, task_ids: Sequence[int]) -> list["Card"]:
    from forge_tui.commands.closing_card import closing_cards

    return closing_cards(workspace, task_ids)
