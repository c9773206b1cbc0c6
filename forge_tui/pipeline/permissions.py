"""How much a role's CLI may do without asking."""

from enum import StrEnum


class Permissions(StrEnum):
    ASK = "ask"
    ALLOWLIST = "allowlist"
    READ_ONLY = "read-only"
    BYPASS = "bypass"
