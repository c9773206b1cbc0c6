"""Gives `doctor` its line about the phone, without calling the server."""

from forge_tui.commands.diagnosis import Diagnosis, Level
from forge_tui.commands.phone.safety import exposure
from forge_tui.engine.settings import Settings
from forge_tui.engine.workspace import Workspace
from forge_tui.notify import NoticeKind


def examine_phone(workspace: Workspace, settings: Settings) -> list[Diagnosis]:
    if (phone := settings.targets.phone) is None:
        return []
    reason, quiet = exposure(workspace, settings, phone), NoticeKind.NEEDS_YOU not in settings.targets.events
    warnings = {
        f"The variable {phone.token_env} is not set.": phone.lacks_token,
        'No gate is sent, because "events" under [notify] lacks needs-you.': quiet,
        f"No buttons are offered, because {reason}.": reason,
        "With unconfined = true, a role that has no sandbox can read the buttons.": phone.unconfined,
        "It has no token, so whoever knows the topic can answer.": not (phone.token or phone.token_env),
        "Whoever reads a notice gets button_token too.": phone.button_token,
    }
    found = [text for text, holds in warnings.items() if holds]
    facts = f"{phone.server} answers: {', '.join(phone.gates) or 'no gate'}. Try it: `forge-tui notify test`."
    return [Diagnosis("phone", Level.WARNING if found else Level.OK, " ".join((facts, *found)))]
