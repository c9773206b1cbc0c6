"""Notes for the next gate of a pack without the `integrity` check: how a change weakens the checks.

The signs are that check's. Its test runs are not made, so edits to tests are read from their text.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from forge_tui.checks.changes import Changes, is_test
from forge_tui.checks.languages import language
from forge_tui.config.table import Table
from forge_tui.repo.git import Git
from forge_tui.text import count, one_line

if TYPE_CHECKING:
    from forge_tui.checks.integrity.signs.change import Change

_TEST_NAME = re.compile(
    r"^[ \t]*(?:async[ \t]+)?def[ \t]+(test\w*)|^func (?:\(.*?\) )?((?:Test|Fuzz|Example)\w*)"
    r"|^[ \t]*(?:await )?(?:t\.)?[xf]?(?:it|test)(?:\.\w+)*\(\s*['\"`](.+?)['\"`]\s*[,)]"
    r"|^[ \t]*(?:Scenario(?: Outline| Template)?|Example):[ \t]*(.*\S)",
    re.MULTILINE,
)
_SKIP = re.compile(
    r"\bmark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail|importorskip)\(|\bskipTest\(|\bSkipTest\b"
    r"|@(?:unittest\.)?(?:skip|skipIf|skipUnless|expectedFailure|ignore|wip)\b|\b__test__ *= *False"
    r"|\b[tbf]\.Skip(?:f|Now)?\(|^//go:build "
    r"|\b(?:it|test|describe|suite|t)\.(?:skip|skipIf|todo|only|failing)\b"
    r"|(?<![\w.])(?:xit|xtest|xdescribe|fit|fdescribe)\(['\"`]|\b(?:skip|todo|only): *(?:true|['\"])",
    re.MULTILINE,
)


def flags(git: Git, base: str, commit: str, settings: Mapping[str, Table]) -> list[str]:
    from forge_tui.checks.integrity.signs import agent_settings, check_scripts, config, suppressions
    from forge_tui.checks.integrity.signs.change import Change

    change = Change(Changes(git, base, commit), base, settings)
    found = [*config.find(change), *check_scripts.find(change), *suppressions.find(change)]
    found += agent_settings.find(change)
    for path in change.touched:
        if posixpath.basename(path) == "conftest.py" and all(flag.file != path for flag in found):
            found += config.edit(change, path, "test or lint config")
    return [one_line(text, 300) for text in (*(flag.text for flag in found), *_test_edits(change))]


def new_dependencies(changes: Changes, settings: Mapping[str, Table]) -> list[str]:
    """Describe each dependency that a change adds, or takes from another place. Nothing is installed."""
    from forge_tui.checks.integrity.signs import dependencies
    from forge_tui.checks.integrity.signs.change import Change

    found = dependencies.find(Change(changes, changes.base, settings)) if changes.base else ()
    return [one_line(flag.text, 100) for flag in found]


def _test_edits(change: "Change") -> Iterator[str]:
    moved = {old: new for new, old in change.changes.origins.items() if old}
    lost: dict[str, Counter[str]] = {}
    gained: Counter[str] = Counter()
    for path in filter(_holds_tests, change.touched):
        if path in moved and path not in change.new and _holds_tests(moved[path]):
            if _named_as_test(path) and not _named_as_test(moved[path]):
                yield f"test file renamed so that it may not run: {path} → {moved[path]}"
            continue
        origin = change.origin(path)
        old, new = change.old.text(origin) if _holds_tests(origin) else "", change.new.text(path)
        if (added := len(_SKIP.findall(new)) - len(_SKIP.findall(old))) > 0:
            yield f"tests skipped in {path}: {count(added, 'new skip or only mark')}"
        lost[path] = _tests(old) - _tests(new)
        gained += _tests(new) - _tests(old)
    for path, names in lost.items():
        # A test that turns up in another file was moved.
        gone, gained = names - gained, gained - names
        if gone:
            listed = ", ".join(list(gone)[:5]) + ", …" * (len(gone) > 5)
            yield f"{count(gone.total(), 'test')} deleted or renamed in {path}: {listed}"


def _holds_tests(path: str) -> bool:
    return path.endswith(".feature") or (is_test(path) and language(path) is not None)


def _named_as_test(path: str) -> bool:
    return _holds_tests(posixpath.basename(path))


def _tests(text: str) -> Counter[str]:
    text = re.sub(r"(?ms)^[ \t]*/\*.*?\*/|^([ \t]*/\*.*)", r"\1", text)
    return Counter("".join(groups) for groups in _TEST_NAME.findall(text))
