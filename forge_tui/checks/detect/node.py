"""Settings for a JavaScript or TypeScript package."""

import json
import re
import shutil

from forge_tui.checks.changes import is_test
from forge_tui.checks.detect.project import Project, Toolchain, ask

_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
# A link to the operator's node_modules would lead a workspace's packages back to the operator's code.
_INSTALLS = {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile --prefer-offline",
    "yarn.lock": "yarn install --frozen-lockfile",
    "package-lock.json": "npm ci --prefer-offline --no-audit --no-fund",
    "package.json": "npm install --no-package-lock --prefer-offline --no-audit --no-fund",
}
_NODE_COVERAGE = (
    "--experimental-test-coverage --test-reporter=spec --test-reporter-destination=stdout "
    "--test-reporter=lcov --test-reporter-destination=coverage.lcov"
)
_LCOV = "coverage/lcov.info"


def toolchain(project: Project) -> Toolchain | None:
    tests = [path for path in project.files if path.endswith(_SUFFIXES) and is_test(path)]
    packaged = "package.json" in project.files
    if not packaged and not any("node:test" in project.text(path) for path in tests):
        return None
    chain = Toolchain("JavaScript and TypeScript", _SUFFIXES)
    try:
        package = json.loads(project.text("package.json") or "{}")
        scripts = {name: str(line) for name, line in package.get("scripts", {}).items()}
        needs = {*package.get("dependencies", {}), *package.get("devDependencies", {})}
    except (ValueError, AttributeError, TypeError) as error:
        chain.notes.append(f"package.json cannot be read ({error}), so no JavaScript check is set.")
        return chain
    install = next((line for lock, line in _INSTALLS.items() if lock in project.files), "node")
    manager = install.split()[0]
    if missing := [tool for tool in ("node", manager) if not shutil.which(tool)]:
        chain.notes.append(f"`{missing[0]}` is not on PATH, so no JavaScript check is set. Install it.")
        return chain
    chain.setup = install if needs or "workspaces" in package else None
    chain.commands = {name: f"{manager} run {name}" for name in ("lint", "build") if name in scripts}
    script = scripts.get("test", "")
    if script and "no test specified" not in script:
        # Without CI, some runners watch for changes and never end.
        chain.commands["tests"] = f"CI=true {manager} test"
    elif any("node:test" in project.text(path) for path in tests):
        script = chain.commands["tests"] = "node --test"
    else:
        return chain
    chain.coverage = _coverage(script, chain.commands["tests"], " --" * (manager == "npm"), needs)
    if chain.coverage is None:
        tool = "@vitest/coverage-v8" if "vitest" in script else "c8"
        chain.notes.append(
            f"Coverage and CRAP need a report: add {tool} to the project, "
            "and set `run` and `report` in [checks.coverage]."
        )
    return chain


def _coverage(script: str, tests: str, dashes: str, needs: set[str]) -> tuple[str, str] | None:
    last = re.split(r"&&|\|\||[;|]", script)[-1]
    if re.search(r"\bjest\b|react-scripts test", last):
        flags = (
            "--coverage --coverageReporters=lcovonly --coverageDirectory=coverage --coverageThreshold='{}'"
        )
        return f"{tests}{dashes} {flags}", _LCOV
    if re.search(r"\bvitest\b", last):
        provider = next((name for name in ("v8", "istanbul") if f"@vitest/coverage-{name}" in needs), None)
        options = ("enabled", f"provider={provider}", "reporter=lcovonly", "reportsDirectory=coverage")
        flags = " ".join(f"--coverage.{option}" for option in options)
        return (f"{tests}{dashes} {flags}", _LCOV) if provider else None
    if (
        re.match(r"node (\S+ )*--test( |$)", script)
        and "--test-reporter" not in script
        and _node_writes_lcov()
    ):
        # Node takes its flags only before the files, so they cannot be passed through the package manager.
        return re.sub(r"--test(?= |$)", f"--test {_NODE_COVERAGE}", script, count=1), "coverage.lcov"
    for tool in ("c8", "nyc"):
        if tool in needs:
            return f"node_modules/.bin/{tool} --reporter=lcovonly --report-dir=coverage env {tests}", _LCOV
    return None


def _node_writes_lcov() -> bool:
    return tuple(map(int, re.findall(r"\d+", ask("node", "--version") or ""))) >= (20, 11)
