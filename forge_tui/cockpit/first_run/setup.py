"""The guided set-up, in which the operator chooses an agent and a pack, and writes and tries forge.toml."""

from enum import IntEnum
from functools import partial

from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from forge_tui.cockpit.actions.offers import key_of
from forge_tui.cockpit.actions.other_screens import SETUP
from forge_tui.cockpit.base import KeyFooter
from forge_tui.cockpit.choices import Choices, ListPage, heading
from forge_tui.cockpit.dialogs.buttons import buttons
from forge_tui.cockpit.first_run import offer
from forge_tui.cockpit.first_run.offer import SetupOffer
from forge_tui.cockpit.first_run.picture import PackPicture
from forge_tui.cockpit.first_run.trial import TrialScreen
from forge_tui.cockpit.first_run.trust import TrustScreen
from forge_tui.cockpit.glyphs import DONE, FAILED, IDLE, NEEDS_YOU, line, plain
from forge_tui.commands import packs, setup
from forge_tui.commands.setup import ConfigProposal
from forge_tui.config.project import FILE
from forge_tui.engine import trust
from forge_tui.engine.workspace import Workspace


class SetupStep(IntEnum):
    AGENT = 1
    PACK = 2
    REVIEW = 3
    FIRST_TASK = 4
    """The cockpit's own, once this screen is dismissed."""


class SetupScreen(ListPage[bool]):
    """Guides the set-up. Its result is True once a trusted config exists, and False on leaving."""

    SCOPE = SETUP
    DEFAULT_CSS = """
    SetupScreen #frame { height: 1fr; align: center middle; }
    SetupScreen #sheet { max-width: 156; max-height: 32; padding: 0 1; }
    SetupScreen #steps { margin: 0 1; }
    SetupScreen #question { margin: 1 1 0 1; }
    SetupScreen #notes { margin-top: 1; border-top: solid $idle 50%; color: $needs-you; }
    SetupScreen .buttons { height: 1; margin: 0 1; align-horizontal: right; }
    SetupScreen Button { margin-left: 2; min-width: 0; padding: 0 1; }
    """

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._step, self._writing, self._asks = SetupStep.AGENT, False, False
        self._offer: SetupOffer | None = None
        self._proposal: ConfigProposal | None = None
        self._chosen: dict[SetupStep, str | None] = {}
        self._list: Choices[str] = Choices(classes="panel")
        self._picture = PackPicture()
        self._file = VerticalScroll(Static(id="text"), Static(id="notes"), classes="panel")

    def compose(self) -> ComposeResult:
        yield Static(heading("forge-tui", f"setting up {self.workspace.root.name}"), classes="top")
        with Vertical(id="frame"), Vertical(id="sheet"):
            yield Static(id="steps")
            yield Static(id="question")
            yield self._list
            yield self._file
            yield self._picture
            yield buttons(
                ("Next", "open", "primary"),
                (f"Write {FILE}", "write", "primary"),
                ("Back", "back", "default"),
            )
        yield KeyFooter()

    def on_mount(self) -> None:
        self._go(SetupStep.AGENT)
        self.action_look()

    def why_not(self, action: str) -> str | None:
        reasons = (
            (
                action in ("write", "back", "leave", "approval") and self._writing,
                "The file is being written.",
            ),
            (
                action in ("open", "pick") and self._step is SetupStep.REVIEW,
                f"Nothing is left to choose. Press {key_of(self, SETUP, 'write')} to write the file.",
            ),
            (action == "open" and self._list.selected is None, "There is nothing to choose yet."),
            (action == "approval" and self._step is SetupStep.AGENT, "Approval is chosen with the pack."),
            (action == "write" and self._proposal is None, "The file is written at the review step."),
            (action == "look" and self._step is not SetupStep.AGENT, "Agents are chosen at the first step."),
        )
        return next((reason for holds, reason in reasons if holds), None)

    def action_look(self) -> None:
        def found(it: SetupOffer) -> None:
            self._offer, self._chosen[SetupStep.AGENT] = it, next(iter(it.agents))
            self._go(self._step)

        self.work(lambda: SetupOffer.find(self.workspace), found, self._list.fail, latest="look")

    def action_open(self) -> None:
        self._take(self._list.selected)

    def action_pick(self, number: int) -> None:
        if 0 < number <= len(rows := self._rows()):
            self._take(rows[number - 1][0])

    def action_approval(self) -> None:
        self._asks = not self._asks
        self._go(self._step) if self._step is SetupStep.REVIEW else self._draw_pack()

    def action_back(self) -> None:
        self.action_leave() if self._step is SetupStep.AGENT else self._go(SetupStep(self._step - 1))

    def action_leave(self) -> None:
        self.dismiss(False)

    def action_write(self) -> None:
        proposal, self._writing = self._proposal, True
        assert proposal

        def write() -> list[str]:
            # Somebody may have run `init` while this waited, and proposing refuses then.
            self._propose()
            setup.write(self.workspace, proposal)
            return trust.untrusted(self.workspace, trust.config_commands(proposal.settings))

        self.work(write, partial(self._written, proposal), self._failed)

    def _written(self, proposal: ConfigProposal, untrusted: list[str]) -> None:
        def try_it(trusted: bool | None) -> None:
            if trusted:
                self.app.push_screen(TrialScreen(self.workspace, proposal.text), lambda _: self.close(True))
            else:
                self.close(False)

        if untrusted:
            # They are a project pack's own, and the review did not show them.
            self.app.push_screen(TrustScreen(self.workspace), try_it)
        else:
            try_it(True)

    def _propose(self) -> ConfigProposal:
        pack, agent = self._chosen[SetupStep.PACK], self._chosen[SetupStep.AGENT]
        return setup.propose(self.workspace, pack, agent, ask_before_landing=self._asks)

    def _rows(self) -> list[tuple[str, Content]]:
        if self._offer is None:
            return []
        return self._offer.agent_rows() if self._step is SetupStep.AGENT else self._offer.pack_rows()

    def _take(self, name: str | None) -> None:
        self._chosen[self._step] = name
        self._go(SetupStep(self._step + 1))

    def _go(self, step: SetupStep) -> None:
        self._step, self._proposal, reviewing = step, None, step is SetupStep.REVIEW
        self.query_one("#steps", Static).update(Content("  →  ").join(map(self._crumb, SetupStep)))
        self._list.display = self.query_one("#open").display = not reviewing
        self._file.display = self.query_one("#write").display = reviewing
        self._picture.display = step is not SetupStep.AGENT
        self.set_focus(self._file if reviewing else self._list)
        if reviewing:
            self._ask(plain("Looking for this project's checks…", IDLE))
            self._show_file("", ())
            self.work(self._propose, self._proposed, self._failed, latest="propose")
        elif it := self._offer:
            rows = self._rows()
            self._list.show(rows, self._chosen.get(step) or rows[0][0])
            self._ask(it.question if step is SetupStep.AGENT else plain(offer.PACK))
        self._draw_pack()

    def _crumb(self, step: SetupStep) -> Content:
        name = step.name.replace("_", " ").capitalize()
        if step < self._step:
            chosen = self._chosen[step] or ""
            missing = step is SetupStep.AGENT and not (self._offer and self._offer.agents[chosen])
            return line(f"! {chosen}: not installed", NEEDS_YOU) if missing else line(f"✓ {chosen}", DONE)
        return plain(f" {name} ", "bold reverse") if step is self._step else line(name, IDLE)

    def _proposed(self, proposal: ConfigProposal) -> None:
        if self._step is SetupStep.REVIEW:
            self._proposal = proposal
            state = packs.shown(self.workspace.state, self.workspace.root)
            self._file.border_title, self._file.border_subtitle = (
                line(FILE),
                line(f"its database goes in {state}"),
            )
            self._show_file(proposal.text, proposal.notes)
            self._ask(offer.review(proposal))

    def _show_file(self, text: str, notes: tuple[str, ...]) -> None:
        self.query_one("#text", Static).update(plain(text.rstrip()))
        self.query_one("#notes", Static).update(plain("\n".join(f"! {note}" for note in notes)))
        self.query_one("#notes").display = bool(notes)

    def on_option_list_option_highlighted(self) -> None:
        self._draw_pack()

    def _draw_pack(self) -> None:
        name = self._chosen[SetupStep.PACK] if self._step is SetupStep.REVIEW else self._list.selected
        if self._offer and (pack := self._offer.packs.get(name or "")):
            agent = self._chosen[SetupStep.AGENT] or ""
            self._picture.show(pack, agent, self._offer.branch, asks=self._asks)

    def _failed(self, problem: str) -> None:
        self._writing = False
        self._ask(plain(f"✗ {problem}", FAILED))

    def _ask(self, words: Content) -> None:
        self.query_one("#question", Static).update(words)
        self.refresh_bindings()
