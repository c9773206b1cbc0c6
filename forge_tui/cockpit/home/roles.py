"""The panel that lists the roles, each with its state and its mail."""

from textual.content import Content

from forge_tui.clock import span
from forge_tui.cockpit import glyphs
from forge_tui.cockpit.actions.home import ROLES
from forge_tui.cockpit.glyphs import FAILED, IDLE
from forge_tui.cockpit.home.cells import fit, joined, spread
from forge_tui.cockpit.home.panel import Panel
from forge_tui.cockpit.home.snapshot import Snapshot
from forge_tui.commands.overview import RoleView
from forge_tui.pipeline.permissions import Permissions
from forge_tui.pipeline.seat import RoleState, Seat
from forge_tui.text import one_line


class RoleList(Panel[RoleView]):
    SCOPE = ROLES
    BORDER_TITLE = "Roles"

    def read(self, picture: Snapshot) -> None:
        subtitle = "unconfined · ✉ new/taken" if picture.unconfined else "mail: new/taken"
        if subtitle != self.border_subtitle:
            self.border_subtitle = subtitle
        self.fill(picture.overview.roles)

    def identity(self, item: RoleView) -> str:
        return item.seat.name

    def empty(self) -> str:
        return "No roles: the config cannot be read."

    @property
    def shows_cursor(self) -> bool:
        """The cursor is always shown, because the role keys work from every panel."""
        return True

    def draw(self, item: RoleView, width: int, picture: Snapshot) -> list[Content]:
        seat, mark, number = item.seat, glyphs.ROLE[item.seat.state], self.all_items.index(item) + 1
        queue = Content.styled(f"{item.new}/{item.in_process}", "" if item.new or item.in_process else IDLE)
        flag = "bypass" if width > 34 else "⚠"
        stand_in = seat.agent if seat.instead_of else seat.escalated_to
        end = joined(
            Content.styled(f"→{one_line(stand_in, 10)}", IDLE) if stand_in else None,
            Content.styled(flag, f"bold {FAILED}") if seat.permissions == Permissions.BYPASS else None,
            Content.styled(f"✗{item.failed}", FAILED) if item.failed else None,
            queue,
        )
        names = min(max(len(each.seat.name) for each in self.all_items), max(6, width - 17))
        state = Content.styled(state_words(seat, picture.now, brief=width < 32), mark.colour)
        start = joined(
            Content.styled(str(number) if number < 10 else " ", IDLE), mark(), fit(seat.name, names)
        )
        return [spread(joined(start, state), end, width)]

    def select_named(self, name: str) -> None:
        if all(item.seat.name != name for item in self.items):
            self.filter_by("")
        for index, item in enumerate(self.items):
            if item.seat.name == name:
                self.select(index)

    def why_not(self, action: str) -> str | None:
        return why_no_keyboard(self.selected) if action == "open" else None

    async def action_open(self) -> None:
        await self.app.run_action("type_in_pane", self.screen)


def why_no_keyboard(role: RoleView | None) -> str | None:
    if role is None:
        return "There is no role."
    return None if role.seat.pid else f"{role.seat.name} is not running."


def state_words(seat: Seat, now: float, *, brief: bool = False) -> str:
    """The state, with its one figure: how long, when a limit resets, or an exit status."""
    if seat.state is RoleState.LIMITED and seat.resets_at:
        left = span(seat.resets_at - now)
        return f"{left} left" if brief else f"limited, {left} left"
    if seat.state is RoleState.DEAD and seat.exit_status is not None:
        return f"exit {seat.exit_status}" if brief else f"dead, exit {seat.exit_status}"
    if seat.state in (RoleState.WORKING, RoleState.BLOCKED, RoleState.STUCK) and seat.since and not brief:
        return f"{seat.state} {span(now - seat.since)}"
    return seat.state
