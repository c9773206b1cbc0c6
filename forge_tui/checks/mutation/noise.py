"""Code whose mutants no reasonable test would notice."""

import re

from tree_sitter import Node

from forge_tui.checks.mutation.nodes import STRINGS, ancestors, callee, field, parent_type, parts, text

_INERT = frozenset(
    {"import_statement", "import_from_statement", "future_import_statement", "import_declaration"}
    | {"type", "type_alias_statement", "type_parameter", "assert_statement"}
    | {"type_declaration", "array_type", "field_declaration_list"}
    | {"type_annotation", "type_alias_declaration", "interface_declaration", "ambient_declaration"}
    | {"type_arguments", "type_parameters", "literal_type", "function_signature"}
)
_GUARD = re.compile(
    rb"""\(?\s*(__name__\s*==\s*["']__main__["']|["']__main__["']\s*==\s*__name__|(\w+\.)?TYPE_CHECKING"""
    rb"""|require\.main\s*===?\s*module|import\.meta\.main)\s*\)?"""
)
_LOGGING = re.compile(
    rb"(\w+\.)*_?(s?log|logger|logging)\.(debug|info|warn(ing)?|error|exception|critical|trace|print)(f|ln)?"
    rb"|(logging\.)?getLogger|console\.(debug|trace)|warnings\.warn",
    re.IGNORECASE,
)
_DECLARING = re.compile(rb"require|import|(typing\.)?(TypeVar|ParamSpec|NewType)")
_COMPLAINING = re.compile(rb"errors\.New|fmt\.Errorf|panic|(\w+\.)*\w*(Error|Exception)")
_METADATA = re.compile(rb"__(all|slots|version|author)__")
_ALIAS = re.compile(rb"(\w+\.)?TypeAlias")
_LITERAL = re.compile(rb"(\w+\.)?Literal")


def is_noise(node: Node) -> bool:
    """Whether to leave this node, and everything in it, alone."""
    match node.type:
        case "if_statement":
            return bool(_GUARD.fullmatch(text(field(node, "condition"))))
        case "expression_statement":
            return all(part.type in STRINGS or is_noise(part) for part in parts(node))
        case "call" | "call_expression":
            return bool(_LOGGING.fullmatch(callee(node)) or _DECLARING.fullmatch(callee(node)))
        case "assignment":
            left, annotation = text(field(node, "left")), text(field(node, "type"))
            return bool(_METADATA.fullmatch(left) or _ALIAS.fullmatch(annotation))
        case "subscript":
            return bool(_LITERAL.fullmatch(text(field(node, "value"))))
        case "export_statement":
            return field(node, "source") is not None
        case "argument_list" if callee(node.parent or node) == b"make":
            return len(parts(node)) == 3 and text(parts(node)[1]) == b"0"  # only a capacity is left
    return node.is_named and node.type in _INERT


def is_wording(string: Node) -> bool:
    """The text of an error, a key or a type's name: changing it proves little either way."""
    parent = string.parent
    if string in (field(parent, "key"), field(parent, "subscript"), field(parent, "index")):
        return True
    if parent_type(string) in ("concatenated_string", "jsx_attribute"):
        return True
    if parent and parent.parent and callee(parent.parent) in (b"cast", b"typing.cast"):
        return True
    for outer in ancestors(string):
        if outer.type in ("raise_statement", "throw_statement") or _COMPLAINING.fullmatch(callee(outer)):
            return True
        if outer.type.endswith("statement"):
            break
    return False
