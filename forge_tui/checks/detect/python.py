"""Settings for a Python project."""

import re
import shutil

from forge_tui.checks.changes import is_source, is_test
from forge_tui.checks.detect.project import Project, Toolchain, ask

_MANIFESTS = (
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "tox.ini",
    "requirements.txt",
    "requirements-dev.txt",
)
_MODULES = ("pytest", "pytest_cov", "coverage", "ruff", "flake8")
_PROBE = "import sys, importlib.util as u; print(*(m for m in sys.argv[1:] if u.find_spec(m)))"


def toolchain(project: Project) -> Toolchain | None:
    files = sorted(path for path in project.files if path.endswith(".py"))
    tests = [path for path in files if is_test(path)]
    declared = not project.files.isdisjoint(_MANIFESTS)
    other = not project.files.isdisjoint(("go.mod", "package.json"))
    if not (declared or tests or (any(map(is_source, files)) and not other)):
        return None
    chain = Toolchain("Python", (".py",))
    found = _interpreter(project)
    if found is None:
        chain.notes.append("No Python was found in .venv or on PATH, so no Python check is set.")
        return chain
    python, modules = found
    # The worktree comes first on the path, or an editable install would have the main checkout tested.
    folders = ["$PWD/src", "$PWD"] if any(path.startswith("src/") for path in files) else ["$PWD"]
    python = f'PYTHONPATH="{":".join(folders)}" {python}'
    _add_lint(chain, project, python, modules)
    runner = _runner(project, tests, modules)
    if runner is None:
        chain.notes.append(
            "The tests need pytest, which is not installed. Install it and set [checks.tests]."
        )
        return chain
    chain.commands["tests"] = f"{python} -m {runner}"
    if "pytest_cov" in modules and runner.startswith("pytest"):
        flags = "--cov=. --cov-report=lcov:coverage.lcov --cov-fail-under=0"
        chain.coverage = f"{python} -m {runner} {flags}", "coverage.lcov"
    elif "coverage" in modules:
        report = f"{python} -m coverage lcov -i --fail-under=0 -o coverage.lcov"
        # The report is written even when a test fails, since the base may fail it too.
        line = f"{python} -m coverage run --source=. -m {runner}; code=$?; {report} && exit $code"
        chain.coverage = line, "coverage.lcov"
    else:
        chain.notes.append(
            "Coverage and CRAP need coverage.py: run `pip install coverage` in the project's environment, "
            "and set `run` and `report` in [checks.coverage]."
        )
    return chain


def _interpreter(project: Project) -> tuple[str, set[str]] | None:
    """The word that starts the project's Python in a shell, and the tools that it has."""
    # A committed environment is the repository's code, which nobody has trusted yet.
    own = [path for name in (".venv", "venv") if (path := f"{name}/bin/python") not in project.tracked]
    choices = [(f'"$FORGE_ROOT/{path}"', str(project.root / path)) for path in own]
    choices += [(name, name) for name in ("python3", "python")]
    for word, program in choices:
        if shutil.which(program) and (answer := ask(program, "-c", _PROBE, *_MODULES)) is not None:
            return word, set(answer.split())
    return None


def _runner(project: Project, tests: list[str], modules: set[str]) -> str | None:
    if "pytest" in modules:
        return "pytest -q"
    if any(re.search(r"^(import pytest|from pytest|def test)", project.text(path), re.M) for path in tests):
        return None
    # Discovery enters only folders that are packages.
    for folder in ("tests", "test"):
        if f"{folder}/__init__.py" not in project.files and any(t.startswith(f"{folder}/") for t in tests):
            return f"unittest discover -s {folder}"
    return "unittest discover"


def _add_lint(chain: Toolchain, project: Project, python: str, modules: set[str]) -> None:
    config = "\n".join(map(project.text, _MANIFESTS))
    linters = (
        ("ruff", "check .", "[tool.ruff" in config or project.files & {"ruff.toml", ".ruff.toml"}),
        ("flake8", ".", "[flake8]" in config or ".flake8" in project.files),
    )
    for tool, arguments, configured in linters:
        if not configured:
            continue
        if tool in modules:
            chain.commands.setdefault("lint", f"{python} -m {tool} {arguments}")
        elif shutil.which(tool):
            chain.commands.setdefault("lint", f"{tool} {arguments}")
        else:
            chain.notes.append(f"{tool} is configured but not installed, so it is not in [checks.lint].")
