"""Mutants of a feature file: each value of its Examples tables, changed a little."""

import datetime
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gherkin.errors import ParserError
from gherkin.parser import Parser

from forge_tui.checks.context import CannotMeasure
from forge_tui.checks.mutation.mutant import Mutant
from forge_tui.text import one_line

_TAG = "@no-mutate"
_CELL = re.compile(r"(?:\\.|[^|\\])*")
_PAIRS = {"true": "false", "yes": "no", "on": "off"}
_OPPOSITES = _PAIRS | {second: first for first, second in _PAIRS.items()}


@dataclass(frozen=True)
class Example:
    mutant: Mutant
    scenario: range
    """The lines of its scenario."""
    ignored: bool


def examples(path: str, source: bytes) -> list[Example]:
    try:
        text = source.decode()
        feature = Parser().parse(text.removeprefix("\ufeff")).get("feature")
    except (UnicodeDecodeError, ParserError) as error:
        raise CannotMeasure(f"{path} does not parse: {one_line(str(error), 200)}") from error
    lines, found = text.split("\n"), []
    for scenario, ignored in _scenarios(feature, False) if feature else ():
        rows = [(table, row) for table in scenario["examples"] for row in table["tableBody"]]
        for table, row in rows:
            span = range(scenario["location"]["line"], rows[-1][1]["location"]["line"] + 1)
            for heading, cell in zip(table["tableHeader"]["cells"], row["cells"], strict=True):
                mutant = _mutant(path, source, lines, cell["location"], one_line(heading["value"]))
                found.append(Example(mutant, span, ignored or _tagged(table)))
    return found


def _tagged(node: Any) -> bool:
    return any(tag["name"] == _TAG for tag in node["tags"])


def _scenarios(parent: Any, ignored: bool) -> Iterator[tuple[Any, bool]]:
    ignored = ignored or _tagged(parent)
    for child in parent["children"]:
        if "rule" in child:
            yield from _scenarios(child["rule"], ignored)
        elif "scenario" in child:
            yield child["scenario"], ignored or _tagged(child["scenario"])


def _mutant(path: str, source: bytes, lines: list[str], place: Any, heading: str) -> Mutant:
    line, column = lines[place["line"] - 1], place["column"] - 1
    cell = _CELL.match(line, column)
    value = cell[0].rstrip() if cell else ""
    start = len("\n".join([*lines[: place["line"] - 1], line[:column]]).encode())
    return Mutant(path, source, start, start + len(value.encode()), changed(value).encode(), f"<{heading}>")


def changed(value: str) -> str:
    """Another value of the same shape, so that a step still matches and only an assertion can object."""
    if opposite := _OPPOSITES.get(value.lower()):
        return opposite.upper() if value.isupper() else opposite.title() if value.istitle() else opposite
    if date := re.match(r"\d{4}-\d\d-\d\d", value):
        try:
            return f"{datetime.date.fromisoformat(date[0]) + datetime.timedelta(1)}{value[date.end() :]}"
        except (ValueError, OverflowError):
            pass  # An invalid date on purpose: its number changes like any other.
    if number := re.search(r"[0-9]{1,18}", value):
        return f"{value[: number.start()]}{int(number[0]) + 1:0{len(number[0])}}{value[number.end() :]}"
    if letter := re.search(r"(?<!\\)[^\W\d_]", value):
        other = "y" if letter[0].lower() == "x" else "x"
        return (
            value[: letter.start()]
            + (other.upper() if letter[0].isupper() else other)
            + value[letter.end() :]
        )
    return "x" + value
