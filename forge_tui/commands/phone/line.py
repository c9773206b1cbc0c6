"""The daemon's line to the phone. A front end hands it to the daemon, which cannot import commands."""

from forge_tui.engine.settings import Settings
from forge_tui.engine.workspace import Workspace
from forge_tui.notify import Notice, Receipt
from forge_tui.notify.phone.settings import Phone
from forge_tui.notify.phone.subscription import Subscription


class Line:
    """It does nothing, and imports little, unless the user's config names a phone."""

    _settings: Settings

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._subscription: Subscription | None = None

    def tick(self, settings: Settings) -> None:
        self._settings, phone = settings, settings.targets.phone
        if phone == (self._subscription and self._subscription.phone):
            return
        from forge_tui.commands.phone.answers import Answers

        if old := self._subscription:
            old.close()
            Answers(self._workspace, old.phone, lambda: settings).report(None)
            self._subscription = None
        if phone:
            self._subscription = Subscription(phone, Answers(self._workspace, phone, lambda: self._settings))

    def send_gate(self, phone: Phone, notice: Notice, deadline: float) -> Receipt:
        from forge_tui.commands.phone import gate_notice

        return gate_notice.send(self._workspace, self._settings, phone, notice, deadline)

    def close(self) -> None:
        if self._subscription:
            self._subscription.close(patience=1)
            self._subscription = None
