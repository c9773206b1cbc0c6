"""Finds a usage-limit notice: the CLI's own sentence, at the start of a line and the end of a turn."""

import re
from collections.abc import Sequence
from itertools import takewhile

from forge_tui.agents.backend import Signs
from forge_tui.agents.prompt import prompt_length, quoted

_LEAD = r"^[\s│┃⎿■●•✗✕✘∷⚠ℹ!\ufe0f]*(?:\[?(?:api )?error\]?[:!]? *(?:429 *)?)?"
_KIND = r"(?:[\w-]+ ){0,3}"
_STOP = r"(?=\s*$|\s*[.!·∙|:,;—–(-]| for | on | until | resets?\b| try\b)"
_PLAIN = re.compile(
    _LEAD + rf"(?:you(?:['’]ve| have) (?:hit|reached|exceeded|exhausted) (?:your|the) {_KIND}"
    r"(?:limit|quota|capacity)|you(?:['’]re| are) out of (?:extra )?(?:usage|credits)"
    r"|(?:claude (?:ai )?)?(?:usage|session|weekly|daily|monthly|opus|sonnet|\d+-hour) "
    r"(?:usage )?(?:limit|quota) (?:reached|exceeded|hit)|credit balance (?:is )?too low)" + _STOP,
    re.IGNORECASE,
)
# Programs under test print these too, so they count only with a time to come back.
_AMBIGUOUS = re.compile(
    _LEAD + r"(?:(?:rate[ -]limit|quota|limit) (?:reached|exceeded|hit)|rate[ -]limited)" + _STOP,
    re.IGNORECASE,
)
_COME_BACK = re.compile(r"^(?>.*?\b(resets?|try again|retry|until)\b).*\d", re.IGNORECASE)
_WRAPPED = re.compile(r"(?!\w+ for <?\d+[smh]\b)[\w(/]")
_LATER_ENTRY = re.compile(r"^ ?[❯›>●•✦⏺] +\S")
_CODE = re.compile(
    r"""^\s*(\d+\s+[+-]?\s|[+-]|#|//|/?\*)|["'`](?>[^"'`]*limit)[^"'`]*["'`][,;)]*$|\w\(["'`]"""
)


def find_notice(signs: Signs, lines: Sequence[str]) -> tuple[str, str] | None:
    """The newest notice that no later message has overtaken, and the backend's pattern for it, if any."""
    for index in reversed(range(len(lines))):
        line = lines[index]
        rest = takewhile(_WRAPPED.match, (text.strip(" │┃") for text in lines[index + 1 : index + 3]))
        notice = " ".join((line, *rest))
        own = next((pattern for pattern in signs.limited if pattern.search(line)), None)
        if own and not _CODE.search(line):
            return notice, quoted("limited", own)
        if _PLAIN.match(line) or (_AMBIGUOUS.match(line) and _COME_BACK.search(notice)):
            return notice, ""
        if _LATER_ENTRY.match(line) or prompt_length(signs.idle, line):
            break
    return None
