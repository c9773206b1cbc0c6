"""A dialog that shows one check's findings in colour, and then its log."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from textual.app import ComposeResult
from textual.widgets import Input, Static

from forge_tui.checks.conclusion import ending
from forge_tui.cockpit import glyphs
from forge_tui.cockpit.actions.home import CHECK_LOG
from forge_tui.cockpit.base import Dialog, KeyFooter
from forge_tui.cockpit.home.cells import joined
from forge_tui.cockpit.viewers import sheet
from forge_tui.cockpit.viewers.entries import check_entry
from forge_tui.cockpit.viewers.sheet import Sheet, SheetLine, Tone
from forge_tui.cockpit.viewers.viewer import Viewer
from forge_tui.errors import ForgeError
from forge_tui.masking import mask
from forge_tui.pipeline.result import Result


class CheckLog(Dialog[None]):
    SCOPE = CHECK_LOG
    DEFAULT_CSS = """
    CheckLog { background: $background; align: left top; }
    CheckLog > Static { max-height: 3; padding: 0 1; background: $panel; }
    """

    def __init__(self, task: str, result: Result) -> None:
        super().__init__()
        self._heading = joined(task, result.name, glyphs.verdict(result), by=" · ")
        self._result, self._viewer = result, Viewer()

    def compose(self) -> ComposeResult:
        yield from (Static(self._heading), self._viewer, KeyFooter())

    def on_mount(self) -> None:
        self.set_focus(self._viewer.page)
        self.work(lambda: evidence(self._result), self._viewer.show)

    def why_not(self, action: str) -> str | None:
        return "Search first." if action.endswith("_match") and not self._viewer.searching else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Textual does not know that a text box takes `/`."""
        return not (parameters == ("search",) and isinstance(self.focused, Input))

    def action_search(self) -> None:
        self._viewer.start_search()

    def action_next_match(self) -> None:
        self._viewer.step(1)

    def action_previous_match(self) -> None:
        self._viewer.step(-1)

    def action_back(self) -> None:
        if self._viewer.searching:
            self._viewer.end_search()
        else:
            self.dismiss()


def evidence(result: Result, log_lines: int | None = None, *, summary: bool = True) -> Sheet:
    """Returns the flags and findings, and under them the log, or only its last `log_lines`.

    With nothing but a log to read, the view opens at its end.
    """
    from forge_tui.cockpit.review.findings import findings_sheet

    secrets = tuple(flag for flag in result.flags if flag not in result.questions)
    found = check_entry("", replace(result, flags=secrets), "").load()
    lines = list(found.lines) if isinstance(found, Sheet) else []
    gap = next((n for n, it in enumerate(lines) if not it.text), len(lines))
    log = _log(result)[-(log_lines or 0) :]
    parts = (
        lines[:gap] if summary else (),
        findings_sheet(result.questions).lines,
        lines[gap:],
        [SheetLine("The end of its log" if log_lines else "Its log", Tone.TITLE), *log] if log else (),
    )
    spaced = [it for part in map(_trimmed, parts) if part for it in (SheetLine(""), *part)]
    return Sheet(tuple(spaced[1:]), follow=not (result.findings or result.flags))


def _trimmed(lines: Sequence[SheetLine]) -> Sequence[SheetLine]:
    filled = [n for n, it in enumerate(lines) if it.text]
    return lines[filled[0] : filled[-1] + 1] if filled else ()


def _log(result: Result) -> list[SheetLine]:
    """Returns the log without its last lines, which repeat the findings and the verdict."""
    try:
        lines = list(sheet.log(Path(result.log)).lines) if result.log else []
    except ForgeError as error:
        return sheet.lines_of(str(error))
    *repeated, verdict = sheet.split(mask(ending(replace(result, summary=""))))
    texts = [it.text for it in lines]
    last = next((n for n in reversed(range(len(texts))) if texts[n].startswith(verdict)), len(texts))
    first = max(0, last - len(repeated))
    return lines[:first] if texts[first:last] == repeated else lines[:last]
