"""Working check settings for a project, for `init` to write."""

import shutil
from pathlib import Path

from forge_tui.checks.changes import is_source
from forge_tui.checks.detect import go, node, python
from forge_tui.checks.detect.project import Detected, Project, Toolchain

__all__ = ["Detected", "detect"]


def detect(root: Path) -> Detected:
    """Each command works in a fresh worktree. What cannot work here becomes a note instead."""
    project = Project(root)
    found = [chain for reader in (python, go, node) if (chain := reader.toolchain(project))]
    found.sort(key=lambda chain: -sum(is_source(f) and f.endswith(chain.suffixes) for f in project.files))
    detected = Detected(
        setup=" && ".join(chain.setup for chain in found if chain.setup) or None,
        notes=[note for chain in found for note in chain.notes],
    )
    for name in ("tests", "lint", "build"):
        lines = " && ".join(chain.commands[name] for chain in found if name in chain.commands)
        # A Makefile tends to name a .venv that a fresh worktree lacks, so it comes second.
        if line := lines or _make(project, "test" if name == "tests" else name):
            detected.checks[name] = {"run": line}
    if tested := [chain for chain in found if "tests" in chain.commands]:
        _add_measures(detected, tested[0], alone=len(found) == 1)
    if "tests" not in detected.checks:
        detected.notes.append("No test command was found. Set `run` in [checks.tests].")
    if found:
        from forge_tui.checks.dry import INSTALL, find_jscpd

        if not find_jscpd():
            detected.notes.append(
                f"The `dry` check needs jscpd: run `{INSTALL}` where forge-tui is installed."
            )
    return detected


def _add_measures(detected: Detected, main: Toolchain, alone: bool) -> None:
    scope = {} if alone else {"paths": [f"**/*{suffix}" for suffix in main.suffixes]}
    if main.coverage:
        detected.checks["coverage"] = {"run": main.coverage[0], "report": main.coverage[1], **scope}
        if scope:
            detected.checks["crap"] = {**scope}
    detected.checks["mutation"] = {"run": main.commands["tests"], **scope}
    if scope:
        detected.notes.append(
            f"Coverage, CRAP and mutation are set for {main.name} only. "
            "For another language, add a check with its own `kind` and `paths`."
        )


def _make(project: Project, target: str) -> str | None:
    makefile = project.text("Makefile") or project.text("makefile") or project.text("GNUmakefile")
    rules = (line.partition(":") for line in makefile.split("\n") if not line.startswith(("\t", "#")))
    has = any(target in names.split() and colon and not rest.startswith("=") for names, colon, rest in rules)
    return f"make {target}" if has and shutil.which("make") else None
