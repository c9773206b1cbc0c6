"""Finds what text for the operator must not show."""

import re

_INTERNALS = re.compile(
    r"""
    (?<!commit\ )(?<![\w/-])(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,64}\b  # a hash that nothing calls a commit
    | \b[A-Z]{2,}(?:_[A-Z]+)+\b | HANDOFF\ INVALID                    # a token of the helper's protocol
    | \(\?[a-z:=!<] | \\[bdsw] | \.[*+] | '\^ | \$'                   # a piece of a regular expression
    """,
    re.VERBOSE,
)


def internals_in(text):
    return _INTERNALS.findall(text)
