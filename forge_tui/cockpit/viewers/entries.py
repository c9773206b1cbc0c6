"""Turns files, commits and check results into the entries of a `Browser`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from textual.content import Content

from forge_tui.cockpit import glyphs
from forge_tui.cockpit.glyphs import line
from forge_tui.cockpit.viewers.browser import BrowserEntry
from forge_tui.cockpit.viewers.diff import diff, patch_lines, size
from forge_tui.cockpit.viewers.notes import GLYPHS, Note, annotated, by_path, of_marks
from forge_tui.cockpit.viewers.sheet import Sheet, SheetLine, Tone, lines_of
from forge_tui.commands.cost import Figures
from forge_tui.engine import flag_reports
from forge_tui.engine.check_reports import criteria_lines
from forge_tui.masking import mask
from forge_tui.pipeline.line_mark import LineMark
from forge_tui.pipeline.result import Finding, Result, Status
from forge_tui.repo import history
from forge_tui.repo.history import Commit, FileDiff
from forge_tui.text import count, one_line

_ReadCommit = Callable[[str], Sequence[FileDiff]]
_Marks = Mapping[str, Sequence[LineMark]]
_STATUS = {"A": glyphs.DONE, "D": glyphs.FAILED}
UNCHANGED = "="
"""The status of a file that is listed only for its notes."""
_NOTE_COLOURS = {Tone.MUTANT: glyphs.FAILED, Tone.EARLIER: glyphs.WORKING}


def file_entries(
    files: Sequence[FileDiff],
    comments: Mapping[str, str],
    marks: Sequence[LineMark] = (),
    notes: Sequence[Note] = (),
) -> list[BrowserEntry]:
    """Returns an entry for each file, with its path as the subject. `comments` are on whole files."""
    on_files = (Note(path, Tone.COMMENT, text) for path, text in comments.items())
    about = by_path((*on_files, *of_marks(marks), *notes))
    return [
        BrowserEntry(
            file.path,
            Content.assemble(
                line(file.status, _STATUS.get(file.status, glyphs.WORKING)),
                " ",
                noted(about[file.path]),
                line(file.path),
                (f"  {size([file])}", glyphs.IDLE),
            ),
            partial(file_sheet, file, about[file.path]),
            file.path,
            bool(about[file.path]),
        )
        for file in files
    ]


def noted(notes: Sequence[Note]) -> Content:
    """Returns the glyph of each kind of note that a file has, to go before its name."""
    tones = [tone for tone in GLYPHS if any(note.tone is tone for note in notes)]
    return Content.assemble(*((f"{GLYPHS[it]} ", _NOTE_COLOURS.get(it, glyphs.NEEDS_YOU)) for it in tones))


def commit_entries(root: Path, commits: Sequence[Commit], marks: _Marks | None = None) -> list[BrowserEntry]:
    return entries_of_commits(commits, lambda sha: history.diff(root, f"{sha}^", sha), marks or {})


def entries_of_commits(commits: Sequence[Commit], read: _ReadCommit, marks: _Marks) -> list[BrowserEntry]:
    return [
        BrowserEntry(
            commit.sha,
            Content.assemble((commit.sha[:10], glyphs.IDLE), " ", line(commit.subject)),
            partial(_commit, read, commit, marks.get(commit.sha, ())),
        )
        for commit in commits
    ]


def check_entry(key: str, result: Result, where: str, tag: str = "") -> BrowserEntry:
    """Returns an entry whose subject is the result. `where` names the commit that was measured."""
    label = Content.assemble(
        glyphs.of_result(result)(result.name),
        (f" {tag}" if tag else "", glyphs.IDLE),
        "  ",
        line(result.outcome),
    )
    return BrowserEntry(key, label, partial(_check, result, where), result)


def verdicts(results: Sequence[Result]) -> Content:
    """Returns the results on one line, with those that block first and the skipped ones last."""
    ordered = sorted(results, key=lambda result: (not result.blocks, result.status is Status.SKIPPED))
    return Content("  ").join(
        glyphs.of_result(result)(f"{result.name} {figures(result)}") for result in ordered
    )


def figures(result: Result) -> str:
    if result.figure is None:
        return ""
    return f"{result.figure:g}" + ("" if result.limit is None else f" (limit {result.limit:g})")


def cost(spent: Figures) -> str:
    return "cost unknown" if spent.tokens is None else spent.label


def file_sheet(file: FileDiff, notes: Sequence[Note], start: object = None) -> Sheet:
    """Returns a file's diff with its notes. The cursor starts at the note whose subject is `start`."""
    empty = SheetLine(
        "The file has not changed." if file.status == UNCHANGED else "An empty file.", Tone.QUIET
    )
    body = (patch_lines(file.path, file.patch) if file.patch else []) or [empty]
    lines = annotated(body, notes)
    cursor = next((n for n, it in enumerate(lines) if it.subject == start), 0) if start else 0
    return Sheet(tuple(lines), cursor=cursor)


def _commit(read: _ReadCommit, commit: Commit, marks: Sequence[LineMark]) -> Sheet:
    head = (SheetLine(f"commit {commit.sha}", Tone.QUIET), SheetLine(commit.subject), SheetLine(""))
    return Sheet((*head, *diff(read(commit.sha), marks).lines))


def _check(result: Result, where: str) -> Sheet:
    also = "; the base fails too" if result.preexisting else ""
    facts = (f"{result.status}{also}", figures(result), f"took {result.seconds:.1f}s")
    lines = [
        *lines_of(result.outcome),
        SheetLine(" · ".join(filter(None, facts)), Tone.QUIET),
        *(lines_of(where, Tone.QUIET) if where else ()),
    ]
    for part in ("\n".join(criteria_lines(result.criteria)), flag_reports.describe(result.flags)):
        lines += [SheetLine(""), *lines_of(part)] if part else []
    if result.findings:
        lines += [SheetLine(""), SheetLine(count(len(result.findings), "finding"))]
    for finding in result.findings:
        lines += _finding(finding)
    return Sheet(tuple(lines))


def _finding(finding: Finding) -> list[SheetLine]:
    place = ":".join(str(part) for part in (finding.file, finding.line) if part)
    value = finding.value or ""
    if not isinstance(value, str):
        value = f"({value:g})"
    title = SheetLine(
        "  ".join(one_line(mask(part)) for part in (place, finding.name, value) if part), Tone.TITLE
    )
    detail = mask(finding.detail or "")
    if detail.startswith("@@"):
        return [title, *patch_lines(finding.file or "", detail.partition("\n")[2]), SheetLine("")]
    return [title, *lines_of(detail), SheetLine("")] if detail else [title]
