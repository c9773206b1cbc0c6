"""Mistakes in a feature file, among them those that the official parser accepts in silence."""

import difflib
import re
from collections.abc import Iterator
from typing import Any

from gherkin.dialect import Dialect
from gherkin.errors import ParserError
from gherkin.parser import Parser

from forge_tui.pipeline.result import Finding
from forge_tui.text import one_line

Node = Any
Problem = tuple[int, str]
_PROSE = {"the", "they", "them", "an", "than"}


def lint(path: str, raw: bytes) -> tuple[int, list[Finding]]:
    """The number of scenarios, and what is wrong."""
    scenarios, problems = _lint(raw)
    return scenarios, [Finding(path, line, one_line(text, 200)) for line, text in sorted(set(problems))]


def _lint(raw: bytes) -> tuple[int, list[Problem]]:
    try:
        text = raw.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        return 0, [(raw.count(b"\n", 0, error.start) + 1, "is not UTF-8 text; save it as UTF-8")]
    try:
        feature: Node = Parser().parse(text).get("feature")
    except ParserError as error:
        errors: list[Any] = getattr(error, "errors", [error])
        return 0, [(one.location["line"], re.sub(r"^\(\d+:\d+\): ", "", str(one))) for one in errors]
    if not feature:
        return 0, [(1, "has no Feature")]
    dialect: Any = Dialect.for_name(feature["language"])
    parts = list(_parts(feature))
    scenarios = [node for kind, node in parts if kind == "scenario"]
    lines = text.split("\n")
    problems = [problem for kind, node in parts for problem in _lost_lines(kind, node, dialect, lines)]
    problems += [problem for node in scenarios for problem in _scenario(node, dialect)]
    for kind, node in parts:
        if kind in ("feature", "rule"):
            problems += _group(node)
    return len(scenarios), problems


def _parts(node: Node, kind: str = "feature") -> Iterator[tuple[str, Node]]:
    yield kind, node
    for child in node.get("children", ()):
        for inner_kind, inner in child.items():
            yield from _parts(inner, inner_kind)
    for examples in node.get("examples", ()):
        yield "examples", examples


def _line(node: Node) -> int:
    return int(node["location"]["line"])


def _group(node: Node) -> Iterator[Problem]:
    if not any(kind == "scenario" for kind, _ in _parts(node)):
        yield _line(node), f"this {node['keyword']} has no scenario"
    seen = set()
    for scenario in (child["scenario"] for child in node["children"] if "scenario" in child):
        if scenario["name"] and scenario["name"] in seen:
            yield _line(scenario), f'a second scenario is named "{scenario["name"]}"'
        seen.add(scenario["name"])


def _lost_lines(kind: str, node: Node, dialect: Any, lines: list[str]) -> Iterator[Problem]:
    """A line with a misspelt keyword is taken for description, and never runs."""
    headings = [*dialect.scenario_keywords, *dialect.scenario_outline_keywords, *dialect.background_keywords]
    steps = [*dialect.given_keywords, *dialect.when_keywords, *dialect.then_keywords]
    if kind not in ("feature", "rule"):
        steps += [*dialect.and_keywords, *dialect.but_keywords]
    for prose in filter(None, map(str.strip, node["description"].split("\n"))):
        number = next((n for n, line in enumerate(lines, 1) if n > _line(node) and line.strip() == prose), 1)
        heading, colon, _ = prose.partition(":")
        word = prose.split()[0]
        if colon and (meant := _near(heading.strip(), headings, 0.85)):
            yield number, f'"{heading}:" is read as description; write "{meant}:"'
        elif kind in ("scenario", "background") and (meant := _near(word.rstrip(":"), steps, 0.75)):
            yield number, f'"{word}" is not a step keyword, so this step never runs; write "{meant}"'
        elif kind == "examples" and "|" in prose:
            yield number, "this row is read as description; start it with |"


def _near(word: str, keywords: list[str], cutoff: float) -> str | None:
    known = {keyword.strip().lower(): keyword.strip() for keyword in keywords if keyword.strip() != "*"}
    typed = word.lower()
    swapped = [keyword for keyword in known if sorted(keyword) == sorted(typed)]
    # "The" is one letter from "Then", and starts many a true description.
    near = swapped or ([] if typed in _PROSE else difflib.get_close_matches(typed, known, 1, cutoff))
    return known[near[0]] if near else None


def _scenario(node: Node, dialect: Any) -> Iterator[Problem]:
    if not node["steps"]:
        yield _line(node), "this scenario has no steps"
    outline = node["keyword"] in dialect.scenario_outline_keywords
    if outline and not node["examples"]:
        yield _line(node), "this outline has no Examples"
    used = {name: _line(step) for step in node["steps"] for name in _placeholders(step["text"])}
    everywhere = "\n".join([node["name"], *(text for step in node["steps"] for text in _texts(step))])
    for examples in node["examples"]:
        if not examples.get("tableBody"):
            yield _line(examples), "these Examples have no rows"
            continue
        header = examples["tableHeader"]
        columns = [cell["value"] for cell in header["cells"]]
        for name, line in used.items():
            if name not in columns:
                yield line, f"<{name}> has no column in the Examples at line {_line(examples)}"
        for name in columns:
            if columns.count(name) > 1:
                yield _line(header), f'the column "{name}" appears twice'
            elif f"<{name}>" not in everywhere:
                yield _line(header), f'the column "{name}" is used by no step'


def _placeholders(text: str) -> list[str]:
    return re.findall(r"<(\w(?:[\w .-]*\w)?)>", text)


def _texts(step: Node) -> Iterator[str]:
    yield step["text"]
    yield step.get("docString", {}).get("content", "")
    for row in step.get("dataTable", {}).get("rows", ()):
        yield from (cell["value"] for cell in row["cells"])
