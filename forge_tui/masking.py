"""Secrets are masked before they are stored or sent."""

import re

MASK = "[masked]"

_SHAPES = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)"
    r"|\b(?:gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|sk-[\w-]{20,}|(?:AKIA|ASIA)[0-9A-Z]{16})",
    re.DOTALL,
)


def mask(text: str) -> str:
    return _SHAPES.sub(MASK, text)
