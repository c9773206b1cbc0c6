"""Test runners that are known well enough to be made faster."""

import re

_WORD = r"""(?:[^\s;&|<>()`#'"\\]|'[^']*'|"[^"`\\]*")+"""
_SINGLE = re.compile(rf"\s*{_WORD}(?:[ \t]+{_WORD})*\s*")
_VARIABLES = re.compile(rf"\s*(?:\w+=(?:{_WORD})?\s+)*")
_LAUNCHER = _VARIABLES.pattern + r"(?:(?:uv|poetry|pdm|pipenv)\s+run\s+|npx\s+|pnpm\s+exec\s+)?(?:[^\s=]*/)?"
_PYTHON = r'python[\d.]*"?\s+(?:-[A-Za-ln-z]+\s+)*-m\s+'
_PYTEST = re.compile(rf'{_LAUNCHER}(?:{_PYTHON})?pytest"?(?!\S)')
_WITH_PLUGIN_PATH = """sh -c 'export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$FORGE_PLUGINS"; exec "$@"' sh """
_FAIL_FAST = (
    (_PYTEST, "-x"),
    (re.compile(rf"{_LAUNCHER}{_PYTHON}unittest(?:\s+discover)?(?!\S)"), "-f"),
    (re.compile(rf"{_LAUNCHER}go\s+test(?!\S)(?!\s+-C)"), "-failfast -count=1"),
    (re.compile(rf"(?!.*--bail){_LAUNCHER}(?:jest|vitest\s+run)(?!\S)"), "--bail=1"),
)


def fail_fast(line: str) -> str:
    """The command, stopping at its first failing test. Anything but one known command stays as it is."""
    for runner, flags in _FAIL_FAST:
        if hurried := _with_flags(line, runner, flags):
            return hurried
    return line


def with_pytest_plugin(line: str, plugin: str) -> str | None:
    """The command with a plugin from `$FORGE_PLUGINS`, or None when it is not one plain pytest command."""
    loading = _with_flags(line, _PYTEST, f"-p {plugin}")
    # The line may set PYTHONPATH itself, so the folder is added after its variables.
    return loading and _VARIABLES.sub(lambda found: found[0] + _WITH_PLUGIN_PATH, loading, count=1)


def _with_flags(line: str, runner: re.Pattern[str], flags: str) -> str | None:
    found = _SINGLE.fullmatch(line) and "$(" not in line and runner.match(line)
    return f"{found[0]} {flags}{line[found.end() :]}" if found else None
