"""The manual against the product: its links, its commands and the audit log's kinds."""

import importlib
import re
from pathlib import Path

import pytest

from forge_tui.cli.registry import COMMANDS
from forge_tui.cli.words import WORDS
from forge_tui.store.audit_kinds import AuditKind

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CLI = (ROOT / "docs" / "cli.md").read_text()
KINDS = {
    kind
    for row in CLI.partition("### Kinds")[2].splitlines()
    if row.startswith("| `")
    for kind in re.findall(r"`(\w+)`", row.split("|")[1])
}


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not target.exists():
        return False
    return not anchor or anchor in anchors(target)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_leads_to_a_file_and_its_heading(page):
    links = [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in link]
    assert [link for link in links if not resolves(page, link)] == []


def test_the_readme_links_to_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in prose(PAGES[0])] == []


def test_every_command_is_named():
    for word in WORDS.values():
        importlib.import_module(f"forge_tui.cli.{word.module}")
    names = [" ".join(words) for words in COMMANDS]
    assert "task add" in names
    assert [name for name in names if not re.search(f"`{name}[ `]", CLI)] == []


def test_the_listed_audit_kinds_are_those_of_the_product():
    assert set(AuditKind) == KINDS
