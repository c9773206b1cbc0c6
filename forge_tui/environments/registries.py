"""Finds the package registries that a project's tools are set to use.

No registry is named here. Each comes from a tool, from the operator's settings or from a commit's.
"""

import contextlib
import functools
import os
import posixpath
import re
import shutil
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from forge_tui import process
from forge_tui.environments.tree import Tree, list_at, table_at, value_at
from forge_tui.pipeline.hosts import Host

_URL = re.compile(r"https?://[^\s\"'<>,|\\]+")
_SETTING = re.compile(r"(?i)registry|index[-_]url|find[-_]links|^-[if] |\"dl\"")
_MAVEN_SOURCE = re.compile(r"<(/?)(?:repository|pluginRepository|mirror)>|<url>([^<]*)")
_BY_LINE = re.compile(r"\.npmrc|\.yarnrc(\.yml)?|pip\.conf|(requirements|constraints).*\.(txt|in)")
_TOML = re.compile(r"(pyproject|uv)\.toml|Pipfile")
_MOST_FILES = 100
_PIP_DEFAULTS = "from pip._internal.models.index import PyPI as it; print(it.url, it.file_storage_domain)"


def of_operator(tree: Tree, more: Iterable[str] = ()) -> list[Host]:
    """The registries of the operator's own tools, for the kinds of project that a tree holds.

    `more` names files that the tree is taken to have.
    """
    names = {posixpath.basename(path) for path in (*tree.files, *more)}
    names |= {"pyproject.toml" for name in names if name.endswith(".py") or name == "requirements.txt"}
    return _hosts(text for marker, ask in _TOOLS.items() if marker in names for text in ask(names))


def of_commit(tree: Tree) -> list[Host]:
    """The registries that the committed settings name."""
    readers = ((path, _reader(path)) for path in sorted(tree.files, key=lambda it: (it.count("/"), it)))
    found = [(path, read) for path, read in readers if read][:_MOST_FILES]
    return _hosts(text for path, read in found for text in read(tree, path))


def _hosts(texts: Iterable[str]) -> list[Host]:
    hosts = (Host.of_url(url) for text in texts for url in _URL.findall(text))
    return list(dict.fromkeys(host for host in hosts if host))


def _reader(path: str) -> Callable[[Tree, str], Iterable[str]] | None:
    name = posixpath.basename(path)
    if _BY_LINE.fullmatch(name):
        return _in_lines
    if _TOML.fullmatch(name) or f"/{path}".endswith("/.cargo/config.toml"):
        return _in_toml
    return (lambda tree, path: _in_maven(tree.text(path))) if name == "pom.xml" else None


def _in_lines(tree: Tree, path: str) -> list[str]:
    lines = (line.strip().partition(" #")[0] for line in tree.text(path).splitlines())
    return [line for line in lines if _SETTING.search(line.partition("://")[0]) and line[0] not in "#;"]


def _in_toml(tree: Tree, path: str) -> list[str]:
    """The indexes of uv, Poetry, PDM, Pipenv and Cargo. Other addresses, such as a home page, are none."""
    data, found = tree.toml(path), list[object]()
    for table in (data, *(table_at(data, "tool", tool) for tool in ("uv", "poetry", "pdm"))):
        found += (table.get(key) for key in ("index-url", "extra-index-url", "find-links"))
        found += (value_at(row, "url") for key in ("index", "source") for row in list_at(table, key))
    for section, key in (("source", "registry"), ("registries", "index")):
        found += (value_at(each, key) for each in table_at(data, section).values())
    return [str(value) for value in found if value]


def _in_maven(text: str) -> Iterator[str]:
    is_source = False
    for found in _MAVEN_SOURCE.finditer(text):
        if found[2] is None:
            is_source = not found[1]
        elif is_source:
            yield found[2]


def _python(names: set[str]) -> Iterator[str]:
    settings = _ask(sys.executable, "-P", "-m", "pip", "config", "list").splitlines()
    yield from (line for line in settings if _SETTING.search(line.partition("=")[0]))
    yield from (value for name, value in os.environ.items() if re.fullmatch("UV_.*(INDEX.*|LINKS)", name))
    for folder in (Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"), Path("/etc")):
        yield from _in_toml(Tree(folder), "uv/uv.toml")
    # uv and Poetry have the same default as pip, and take no notice of its mirror.
    if names & {"uv.lock", "poetry.lock"} or not any(".index-url=" in line for line in settings):
        yield from (f"https://{it.rpartition('//')[2]}" for it in _python_says(_PIP_DEFAULTS).split())


def _python_says(code: str) -> str:
    return _ask(sys.executable, "-P", "-c", code)


def _node(names: set[str]) -> Iterator[str]:
    tools = {"npm": "package.json", "pnpm": "pnpm-lock.yaml", "yarn": "yarn.lock"}
    yield from (_ask(tool, "config", "get", "registry") for tool, sign in tools.items() if sign in names)
    for name in (".npmrc", ".yarnrc", ".yarnrc.yml"):
        yield from _in_lines(Tree(Path.home()), name)
    yield from (os.environ.get(name, "") for name in ("COREPACK_NPM_REGISTRY", "YARN_NPM_REGISTRY_SERVER"))


def _go(_names: set[str]) -> Iterator[str]:
    proxies, _, sums = _ask("go", "env", "GOPROXY", "GOSUMDB").partition("\n")
    yield proxies
    if "." in sums:
        yield sums if "://" in sums else f"https://{sums.partition('+')[0].strip()}"


def _cargo(_names: set[str]) -> Iterator[str]:
    """Cargo cannot be asked. But it keeps each index that it has used in a folder named after its host."""
    home = Tree(Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo"))
    yield from _in_toml(home, "config.toml")
    yield from (value for name, value in os.environ.items() if re.fullmatch(r"CARGO_REG\w+_INDEX", name))
    for file in home.root.glob("registry/index/*/config.json"):
        yield f"https://{file.parent.name.rpartition('-')[0]}"
        yield str(Tree(file.parent).json(file.name).get("dl"))


def _maven(_names: set[str]) -> Iterator[str]:
    yield from _in_maven(Tree(Path.home()).text(".m2/settings.xml"))
    if program := shutil.which("mvn"):
        for jar in Path(program).resolve().parents[1].glob("lib/maven-model-builder*.jar"):
            with contextlib.suppress(OSError, KeyError, zipfile.BadZipFile), zipfile.ZipFile(jar) as files:
                yield from _in_maven(files.read("org/apache/maven/model/pom-4.0.0.xml").decode())


_TOOLS = {
    "pyproject.toml": _python,
    "package.json": _node,
    "go.mod": _go,
    "Cargo.toml": _cargo,
    "pom.xml": _maven,
}


def _ask(*argv: str) -> str:
    """What a tool of the operator's prints, or nothing if it fails. Each is asked once in a process."""
    env = {**os.environ, "COREPACK_ENABLE_NETWORK": "0", "npm_config_update_notifier": "false"}
    return _answer(argv, tuple(env.items()))


@functools.lru_cache(maxsize=32)
def _answer(argv: Sequence[str], env: Sequence[tuple[str, str]]) -> str:
    # Outside every checkout, so that no setting of a task's is read. Warnings may name other hosts.
    quiet = ("sh", "-c", 'exec "$@" 2>/dev/null', "sh", *argv)
    outcome = process.run(process.Command(quiet, Path("/"), dict(env)), 60)
    return "" if outcome.code else outcome.output
