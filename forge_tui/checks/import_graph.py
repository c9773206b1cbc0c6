"""Which of the project's own files a source file imports."""

import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tree_sitter import Node

from forge_tui.checks.changes import Language, language
from forge_tui.checks.context import CannotMeasure
from forge_tui.checks.coverage_data import go_modules
from forge_tui.checks.syntax import Source, line_of, text_of
from forge_tui.repo import nofollow

_SCRIPT_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts")
_JSON_EXTRAS = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/|,(?=\s*[}\]])', re.DOTALL)


@dataclass(frozen=True)
class Edge:
    importer: str
    line: int
    imported: str
    """A file; for Go, one file of the package."""
    types_only: bool = False


def module_of(path: str) -> str:
    """What an import names: a file, or in Go its folder."""
    return (posixpath.dirname(path) or ".") if path.endswith(".go") else path


def _join(*parts: str) -> str:
    return posixpath.normpath(posixpath.join(*parts))


class Resolver:
    def __init__(self, root: Path, tracked: set[str]) -> None:
        self._root, self._tracked = root, tracked
        self._modules = go_modules(root, tracked)
        go = sorted(path for path in tracked if path.endswith(".go") and not path.endswith("_test.go"))
        self._packages = {module_of(path): path for path in reversed(go)}
        marked = (path for path in tracked if posixpath.basename(path) == "__init__.py")
        self._python_roots = sorted({self._python_root(path) for path in marked})
        self._configs: dict[str, list[tuple[str, str]]] = {}

    def edges(self, source: Source) -> list[Edge]:
        read = {Language.PYTHON: self._python, Language.GO: self._go}.get(source.language, self._script)
        found = (
            Edge(source.path, line_of(node), target, _types_only(node))
            for node in source.nodes()
            for target in read(source.path, node)
            if target and language(target) and module_of(target) != module_of(source.path)
        )
        return list(dict.fromkeys(found))

    def _first(self, *guesses: str) -> str | None:
        return next((guess for guess in map(_join, guesses) if guess in self._tracked), None)

    def _go(self, path: str, node: Node) -> Iterator[str | None]:
        if node.type == "import_spec":
            name = text_of(node.child_by_field_name("path"))[1:-1] + "/"
            for module, folder in self._modules:
                if name.startswith(module):
                    yield self._packages.get(_join(folder, name[len(module) :]))
                    return

    def _python_root(self, path: str) -> str:
        folder = posixpath.dirname(path)
        while folder and f"{folder}/__init__.py" in self._tracked:
            folder = posixpath.dirname(folder)
        return folder

    def _python(self, path: str, node: Node) -> Iterator[str | None]:
        if node.type not in ("import_statement", "import_from_statement"):
            return
        names = [text_of(n.child_by_field_name("name") or n) for n in node.children_by_field_name("name")]
        module = text_of(node.child_by_field_name("module_name"))
        if not module:
            yield from (self._python_file(path, name) for name in names)
            return
        dot = "" if module.endswith(".") else "."
        for name in names or ["*"]:
            yield self._python_file(path, module + dot + name) or self._python_file(path, module)

    def _python_file(self, importer: str, name: str) -> str | None:
        parts = name.lstrip(".").split(".")
        if dots := len(name) - len(name.lstrip(".")):
            roots = [_join(importer, *[".."] * dots)]
        else:
            packages = (r for r in self._python_roots if _join(r, parts[0], "__init__.py") in self._tracked)
            roots = [self._python_root(importer), "", "src", *packages]
        stems = [_join(root, *parts) for root in roots]
        return self._first(*(stem + end for stem in stems for end in ("/__init__.py", ".py")))

    def _script(self, path: str, node: Node) -> Iterator[str | None]:
        named = None
        if node.type in ("import_statement", "export_statement", "import_require_clause"):
            named = node.child_by_field_name("source")
        elif node.type == "call_expression" and text_of(node.children[0]) in ("require", "import"):
            named = next(iter(node.children[-1].named_children), None)
        if named is None or named.type != "string":
            return
        name = text_of(named)[1:-1]
        stems = [_join(path, "..", name)] if name.startswith(".") else self._aliased(path, name)
        for stem in stems:
            # TypeScript imports `a.ts` as `a.js`.
            bare = re.sub(r"\.[cm]?jsx?$", "", stem)
            probes = (start + suffix for start in (bare, f"{stem}/index") for suffix in _SCRIPT_SUFFIXES)
            if found := self._first(stem, *probes):
                yield found
                return

    def _aliased(self, path: str, name: str) -> Iterator[str]:
        folders = PurePosixPath(path).parents
        config = self._first(*(f"{folder}/{kind}config.json" for folder in folders for kind in ("ts", "js")))
        for pattern, target in self._aliases(config) if config else ():
            if found := re.fullmatch(re.escape(pattern).replace(r"\*", "(.*)"), name):
                yield target.replace("*", "".join(found.groups()))

    def _aliases(self, config: str) -> list[tuple[str, str]]:
        """The `paths` and `baseUrl` of a tsconfig.json, and of the local one that it extends."""
        if config not in self._configs:
            aliases = self._configs[config] = []
            text = nofollow.read(self._root, config).decode("utf-8-sig", "replace")
            try:
                data = json.loads(_JSON_EXTRAS.sub(r"\1", _JSON_EXTRAS.sub(r"\1", text)))
                options = data.get("compilerOptions", {})
                base = _join(config, "..", options.get("baseUrl", "."))
                aliases += [
                    (key, _join(base, to)) for key, tos in options.get("paths", {}).items() for to in tos
                ]
            except (ValueError, AttributeError, TypeError) as error:
                raise CannotMeasure(
                    f"{config} cannot be read, so its aliases are unknown: {error}"
                ) from error
            aliases += [("*", _join(base, "*"))] if "baseUrl" in options else []
            parent = _join(config, "..", str(data.get("extends")))
            if extended := self._first(parent, parent + ".json"):
                aliases += self._aliases(extended)
        return self._configs[config]


def _types_only(node: Node) -> bool:
    if any(child.type == "type" for child in node.children):
        return True
    guard = node.parent and node.parent.parent
    return bool(guard and text_of(guard.child_by_field_name("condition")).endswith("TYPE_CHECKING"))
