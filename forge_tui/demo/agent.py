"""The demo's agent. It has no model: it follows a script, with real git and the real helpers."""

import difflib
import json
import os
import shlex
import signal
import subprocess
import sys
import textwrap
import time
import tty
from pathlib import Path

from forge_tui.demo.script import header, step_for

ROLE = os.environ.get("SWARMFORGE_ROLE", "")
_BOLD, _DIM, _RED, _GREEN, _BLUE, _PLAIN = (f"\x1b[{code}m" for code in (1, 2, 31, 32, 34, 0))
_CLEAR, _PROMPT = "\r\x1b[K", "\n> "
_WORKING = f"{_DIM}✻ working… (scripted){_PLAIN}"
_LINES_OF_AN_EDIT = 4
_NARROW = 38
"""A small tile shows only the left of its pane."""


class Agent:
    def __init__(self, pace: float) -> None:
        self._pace = pace

    def think(self, text: str, pause: int = 0) -> None:
        words = "\n  ".join(textwrap.wrap(text, _NARROW))
        self._show(f"{_GREEN}●{_PLAIN} {words}", beats=2 + pause)

    def run(self, *argv: str) -> str:
        """Shows a command, runs it and returns its output."""
        self._show(f"{_BLUE}${_PLAIN} {shlex.join(argv)}", beats=0)
        return _output(*argv)

    def turn(self) -> None:
        mail = _output("forge-agent", "next")
        if "PAYLOAD:" not in mail:
            return
        if not (task := header(mail, "TASK_NAME")):
            self.think("I am scripted, so I cannot act on a message.")
            _output("forge-agent", "done")
            return
        step = step_for(ROLE, mail)
        back = "The checks sent back" if header(mail, "FROM") == "(Checks)" else "Working on"
        self._show(f"{_BOLD}{back} {task}{_PLAIN}", beats=0)
        self.think(step.thought, step.pause)
        for name, text in step.files.items():
            self._edit(Path(name), text)
        if step.files:
            _output("git", "add", *step.files)
            self.run("git", "commit", "-m", step.subject)
        _report_usage(mail, "".join(step.files.values()))
        tests = [f"--test={number}={test}" for number, test in enumerate(step.tests, 1)]
        reply = _output("forge-agent", "handoff", *tests)
        if "AUDIT_REQUIRED" in reply:
            reply = _output("forge-agent", "handoff")
        handed = f"{_GREEN}✓{_PLAIN} Handed {task} over."
        self._show(handed if "HANDOFF QUEUED" in reply else reply.strip(), beats=0)

    def _edit(self, path: Path, text: str) -> None:
        old = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        diff = list(difflib.unified_diff(old, text.splitlines(), n=0))[2:]
        rows = [
            f"  {_GREEN if row[0] == '+' else _RED}{row[0]} {row[1:].strip()}{_PLAIN}"
            for row in diff
            if row[0] in "+-" and row[1:].strip()
        ]
        title = f"{_BLUE}●{_PLAIN} {_BOLD}{'Edit' if old else 'Write'}{_PLAIN} {path}"
        self._show("\n".join([title, *rows[:_LINES_OF_AN_EDIT]]), beats=1)

    def _show(self, text: str, beats: int) -> None:
        _write(f"{_CLEAR}{text}\n{_WORKING}")
        time.sleep(self._pace * beats)


def _output(*argv: str) -> str:
    done = subprocess.run(argv, capture_output=True, text=True, timeout=120, check=False)
    return done.stdout + done.stderr


def _report_usage(read: str, written: str) -> None:
    """Records made-up token counts where the demo's config looks for them."""
    call = {"time": time.time(), "model": "scripted", "input": 10 * len(read), "output": 200 + len(written)}
    with Path(".usage.jsonl").open("a", encoding="utf-8") as file:
        print(json.dumps(call), file=file)


def _write(text: str) -> None:
    """Writes in one piece, so that the screen always says whether the agent is idle or at work."""
    os.write(1, text.encode())


def _read_line() -> str:
    """Reads and echoes a line. Its end is left for the caller to show."""
    line = ""
    while (key := sys.stdin.read(1)) != "\n":
        if key in ("", "\x04"):
            raise EOFError
        if key == "\x7f" and line:
            line = line[:-1]
            _write("\b \b")
        elif key.isprintable():
            line += key
            _write(key)
    return line


def main() -> None:
    agent = Agent(float(sys.argv[1]))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if sys.stdin.isatty():
        tty.setcbreak(sys.stdin)
    _write(f"{_BOLD}{ROLE}{_PLAIN} {_DIM}· scripted, not a model{_PLAIN}\n{_PROMPT}")
    while True:
        try:
            line = _read_line()
            _write(f"\n{_WORKING}")
            agent.turn() if "forge-agent" in line else agent.think("I am scripted, and only act on mail.")
            _write(f"{_CLEAR}{_PROMPT}")
        except KeyboardInterrupt:
            _write(f"{_CLEAR}Interrupted.\n{_PROMPT}")
        except EOFError:
            return


if __name__ == "__main__":
    main()
