"""One source file, parsed: whether it is valid, and which of its lines are code."""

import ast
import codecs
import functools
import importlib
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import tree_sitter
from tree_sitter import Node

from forge_tui.checks.changes import Language, language
from forge_tui.checks.context import CannotMeasure
from forge_tui.repo import nofollow

_GRAMMARS = {
    Language.PYTHON: ("tree_sitter_python", "language"),
    Language.GO: ("tree_sitter_go", "language"),
    Language.JAVASCRIPT: ("tree_sitter_javascript", "language"),
    Language.TYPESCRIPT: ("tree_sitter_typescript", "language_typescript"),
    Language.TSX: ("tree_sitter_typescript", "language_tsx"),
}
_BODIES = {"module", "block", "program", "statement_block", "statement_list", "switch_case", "switch_default"}
IMPORTS = {"import_statement", "import_from_statement", "future_import_statement", "import_declaration"}
_INERT = IMPORTS | {"interface_declaration", "type_alias_declaration", "ambient_declaration", "string"}


@functools.cache
def _grammar(kind: Language) -> tree_sitter.Language:
    module, function = _GRAMMARS[kind]
    return tree_sitter.Language(getattr(importlib.import_module(module), function)())


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def text_of(node: Node | None) -> str:
    return ((node and node.text) or b"").decode(errors="replace")


@dataclass(frozen=True)
class Source:
    path: str
    language: Language
    data: bytes
    root: Node

    @classmethod
    def parse(cls, path: str, data: bytes) -> "Source":
        """Lenient: a broken file gives as much of a tree as can be made."""
        kind = language(path)
        assert kind, path
        data = data.removeprefix(codecs.BOM_UTF8)
        return cls(path, kind, data, tree_sitter.Parser(_grammar(kind)).parse(data).root_node)

    @classmethod
    def read(cls, root: Path, path: str) -> "Source":
        """Strict: what does not parse cannot be measured."""
        source = cls.parse(path, nofollow.read(root, path))
        if line := source.broken_line():
            raise CannotMeasure(f"{path}:{line} does not parse; fix it, or add it to `exclude`")
        return source

    def broken_line(self) -> int | None:
        if self.language is Language.PYTHON:
            # The grammar forgives bad indentation, and this Python may be older than the project's.
            try:
                with warnings.catch_warnings(action="ignore"):
                    ast.parse(self.data)
            except (SyntaxError, ValueError, RecursionError) as error:
                old = any(node.type in ("print_statement", "exec_statement") for node in self.nodes())
                if old or isinstance(error, IndentationError) or self.root.has_error:
                    return getattr(error, "lineno", None) or 1
            return None
        if not self.root.has_error:
            return None
        return next((line_of(node) for node in self.nodes() if node.is_error or node.is_missing), 1)

    def nodes(self) -> Iterator[Node]:
        """Every node, parents first."""
        stack = [self.root]
        while stack:
            node = stack.pop()
            yield node
            stack += reversed(node.children)

    def without(self, types: Iterable[str]) -> bytes:
        """The text with these nodes blanked, so that every line keeps its number."""
        unwanted, data = set(types), bytearray(self.data)
        for node in self.nodes():
            if node.type in unwanted:
                span = slice(node.start_byte, node.end_byte)
                data[span] = re.sub(rb"[^\n]", b" ", data[span])
        return bytes(data)

    @functools.cached_property
    def code(self) -> Mapping[int, int]:
        """Each line with more than comments and brackets, and the first line of its statement."""
        found: dict[int, int] = {}
        stack = [(self.root, 0)]
        while stack:
            node, start = stack.pop()
            if node.type == "comment":
                continue
            if (
                not node.children
                and (node.is_named or node.type.isalpha())
                and node.end_byte > node.start_byte
            ):
                for line in range(line_of(node), node.end_point[0] + 2):
                    found.setdefault(line, start or line)
            body = node.type in _BODIES
            stack += [(child, line_of(child) if body else start) for child in reversed(node.children)]
        return found

    @functools.cached_property
    def statements(self) -> frozenset[int]:
        """The first line of each statement that does something, for a file that no report has."""
        bodies = (node for node in self.nodes() if node.type in _BODIES)
        return frozenset(line_of(child) for body in bodies for child in body.named_children if _acts(child))


def _acts(node: Node) -> bool:
    if node.type == "export_statement":
        inner = node.child_by_field_name("declaration") or node.child_by_field_name("value")
        return inner is not None and _acts(inner)
    if node.type == "expression_statement" and node.named_children:
        return _acts(node.named_children[0])
    return node.type not in _INERT and node.type not in ("comment", "hash_bang_line", "statement_list")
