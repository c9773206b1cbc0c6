"""Reads `[notify.phone]` from the user's own config, and says which gates it lets a phone answer."""

import difflib
import os
import re
from dataclasses import dataclass, field

from forge_tui import process
from forge_tui.config.table import Table
from forge_tui.pipeline.concern import Reason
from forge_tui.pipeline.gate import (
    BRANCH,
    BUDGET,
    CLEANUP,
    ESCALATION,
    LANDING,
    POST,
    PR,
    PROPOSAL,
    QUESTION,
    Gate,
    Topic,
)
from forge_tui.pipeline.gate_kinds import GateKind

PACK = "pack"
"""In `gates`, it stands for every gate that a pack has named itself, such as `plan`."""
OVERRIDE = "override"
DEFAULT_GATES = (QUESTION, PACK, PROPOSAL, LANDING)
_WORDS = (
    *DEFAULT_GATES,
    OVERRIDE,
    BUDGET,
    Reason.FINDINGS,
    Reason.UNMEASURED,
    Topic.RACE,
    BRANCH,
    PR,
    POST,
    CLEANUP,
)

_SHORTEST_SECRET = 12
_TOKEN = (r"[!-~]{1,200}", "an access token in quotes")
_SHAPES = {
    "server": (
        r"https?://(?:[\w.-]{1,253}|\[[0-9a-fA-F:]{2,45}\])(?::\d{1,5})?/?",
        'an address with no path or password, such as "https://ntfy.example.com"',
    ),
    "topic": (r"[\w-]{1,56}", 'up to 56 letters, digits, "-" and "_"'),
    "token": _TOKEN,
    "token_env": (r"(?!tk_)[A-Za-z_]\w{0,99}", 'the name of a variable. The token itself goes into "token"'),
    "button_token": _TOKEN,
}


@dataclass(frozen=True)
class Phone:
    server: str
    topic: str = field(repr=False)
    token: str = field(default="", repr=False)
    token_env: str = ""
    button_token: str = field(default="", repr=False)
    """The only token that goes into buttons, for a server on which nobody may post without one."""
    gates: tuple[str, ...] = DEFAULT_GATES
    expires_hours: float = 12
    unconfined: bool = False
    """Whether buttons are offered even while roles run without a sandbox."""

    @property
    def answers_topic(self) -> str:
        """Where buttons post, so that the right to post there need not be the right to read notices."""
        return f"{self.topic}-answers"

    @property
    def secrets(self) -> list[str]:
        """The topic and the tokens, less any that is short enough to be an ordinary word."""
        return [it for it in (self.topic, self.token, self.button_token) if len(it) >= _SHORTEST_SECRET]

    @property
    def lacks_token(self) -> bool:
        return bool(self.token_env and not self.token)

    def unlisted(self, gate: Gate) -> list[str]:
        """The words that `gates` lacks for this gate to be answered from the phone."""
        kind = OVERRIDE if gate.traits.escalates or gate.overrides else gate.kind
        is_packs_own = gate.traits == GateKind() and gate.topic is not Topic.RACE and not gate.overrides
        needed = [] if is_packs_own and PACK in self.gates else [kind]
        # Approving these accepts what no check has passed, which amounts to an override.
        needed += [it.reason.value for it in gate.concerns if it.reason is not Reason.REVIEW]
        return [word for word in needed if word not in self.gates]


def load_phone(table: Table) -> Phone:
    table.only((*_SHAPES, "gates", "expires_hours", "unconfined"))
    table.require("server", "topic")
    given = {key: _checked(table, key) for key in _SHAPES}
    if variable := given["token_env"]:
        if given["token"]:
            raise table.error("token_env", f'set "token" or "token_env"{table.where}, not both.')
        process.withhold(variable)
        given["token"] = os.environ.get(variable, "").strip()
    phone = Phone(
        given["server"].rstrip("/"),
        given["topic"],
        given["token"],
        variable,
        given["button_token"],
        _gates(table),
        table.number("expires_hours", Phone.expires_hours, least=0.01, most=24 * 30),
        table.flag("unconfined"),
    )
    _withhold_copies(phone)
    return phone


def _gates(table: Table) -> tuple[str, ...]:
    """Refuses a word that is nearly one of ours. Any other may name a gate of some project's pack."""
    words = tuple(OVERRIDE if word == ESCALATION else word for word in table.words("gates", DEFAULT_GATES))
    for word in words:
        if word not in _WORDS and (near := difflib.get_close_matches(word.lower(), _WORDS, 1, 0.8)):
            raise table.error("gates", f'"{word}" is no kind of gate{table.where}. Did you mean "{near[0]}"?')
    return words


def _withhold_copies(phone: Phone) -> None:
    """Keep from roles and checks any other variable that holds a token, the topic or its address."""
    address = f"{phone.server.partition('://')[2]}/{phone.topic}"
    parts = [address, *(secret for secret in phone.secrets if secret != phone.topic)]
    for name, value in os.environ.items():
        if value in phone.secrets or any(part in value for part in parts):
            process.withhold(name)


def _checked(table: Table, key: str) -> str:
    """The value of a key, or "" without it. An error does not repeat the value, which may be a secret."""
    if key not in table:
        return ""
    value, (pattern, expected) = table.data[key], _SHAPES[key]
    if not (isinstance(value, str) and re.fullmatch(pattern, value.strip(), re.ASCII)):
        raise table.error(key, f'"{key}"{table.where} must be {expected}.')
    return value.strip()
