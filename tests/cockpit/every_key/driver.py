"""Presses keys in the installed `forge-tui`, in a real tmux, and compares its screen with a full repaint."""

import contextlib
import json
import select
import socket
import subprocess
import sys
from pathlib import Path

import psutil
from textual import events
from textual.keys import key_to_character

from forge_tui.cockpit.terminal import strokes
from forge_tui.tmux import sgr
from tests.support.waiting import wait_for

PROGRAM = Path(sys.executable).with_name("forge-tui")
RELEASE = "ctrl+right_square_bracket"
_ENDED = "The cockpit ended with status"


class Driver:
    """`screens` names the open screens, the front one last. It is empty once the cockpit has quit."""

    def __init__(self, folder, size):
        self._folder, self._size, self._link = folder, size, None
        self.screens, self.focus, self.takes_text = [], "", False
        self.pressed, self.roots = [], []

    def start(self, root):
        self.close()
        self.roots.append(root)
        self._socket, address = (self._folder / f"{name}{len(self.roots)}" for name in ("tmux", "probe"))
        with socket.socket(socket.AF_UNIX) as listener:
            listener.settimeout(60)
            listener.bind(str(address))
            listener.listen()
            probe = (f"PYTHONPATH={Path(__file__).with_name('probe')}", f"COCKPIT_PROBE={address}")
            env = ("env", "-u", "COLUMNS", "-u", "LINES", "COLORTERM=truecolor", *probe)
            shell = ("sh", "-c", f'"$@"; echo "{_ENDED} $?."; exec cat', "sh")
            width, height = self._size
            self.tmux("new-session", "-d", "-x", width, "-y", height, *shell, *env, PROGRAM, "-C", root)
            self._connection = listener.accept()[0]
        self._link, self._keys = self._connection.makefile("rw"), 0
        wait_for(lambda: " help " in self.text(), lambda: f"the first frame\n{self.story()}")
        self.settle()

    def close(self):
        """Ends the cockpit as a power cut would, so that it leaves no daemon behind."""
        if self._link:
            for cockpit in psutil.Process(int(self.tmux("display", "-p", "#{pane_pid}"))).children():
                with contextlib.suppress(psutil.NoSuchProcess):
                    cockpit.kill()
                    cockpit.wait(60)
            with contextlib.suppress(OSError):
                self._link.close()
            self._connection.close()
            self._link, self.screens = None, []
            self.tmux("kill-server")

    def press(self, *keys, compare=True):
        for key in keys:
            character = key_to_character(key)
            stroke = strokes.key_stroke(events.Key(key, character), b"\n")
            if key == "escape":
                stroke = b"\x1b[27u"  # A bare one is only known for a key after a pause.
            named = isinstance(stroke, strokes.Named)
            self._send(key, [stroke.name] if named else ["-H", *stroke.hex(" ").split()], compare)

    def paste(self, text, compare=True):
        self._send(repr(text), ["-l", f"\x1b[200~{text}\x1b[201~"], compare)

    def settle(self, compare=True):
        """Waits until every key has had its effect, or the cockpit has quit without an error."""
        state = self._ask(self._keys)
        if state is None:
            wait_for(lambda: _ENDED in self.text(), lambda: f"the cockpit to end\n{self.story()}")
            assert f"{_ENDED} 0." in self.text(), self.story()
            assert "Traceback" not in self.story(), self.story()
            self.close()
            return
        self.screens, self.focus, self.takes_text = state["screens"], state["focus"], state["takes_text"]
        if compare:
            shown = self._capture(state)
            state = self._ask("repaint")
            assert state, self.story()
            pairs = enumerate(zip(shown, self._capture(state), strict=True))
            stale = [
                f"row {y} was {_words(old)}\nrepainted {_words(new)}" for y, (old, new) in pairs if old != new
            ]
            assert not stale, "\n".join(("The screen differs from a full repaint.", *stale[:4], self.story()))
        self._tell("go on")

    def text(self):
        return self.tmux("capture-pane", "-p")

    def story(self):
        screen = self.tmux("capture-pane", "-pJ", "-S", "-200")
        return f"On {self.screens} after {' '.join(self.pressed[-40:])}\n{screen}"

    def tmux(self, *words):
        argv = ["tmux", "-u", "-f", "/dev/null", "-S", *map(str, (self._socket, *words))]
        return subprocess.run(argv, capture_output=True, text=True, timeout=60, check=True).stdout

    def _send(self, name, words, compare):
        assert self._link, f"The cockpit has quit after {self.pressed[-40:]}"
        self.pressed.append(name)
        self._keys += 1
        self.tmux("send-keys", *words)
        self.settle(compare)

    def _tell(self, words):
        with contextlib.suppress(ConnectionError):
            print(words, file=self._link, flush=True)

    def _ask(self, words):
        """Returns the probe's answer, or None if the cockpit has ended. It detaches an attached tmux."""
        detached = False

        def answered():
            nonlocal detached
            if select.select([self._connection], [], [], 0.5)[0]:
                return True
            if not detached and "ctrl+] detaches" in self.text():
                detached = True
                self.tmux("send-keys", "C-]")
            return False

        self._tell(words)
        wait_for(answered, lambda: f"the cockpit to come to rest\n{self.story()}", timeout=90)
        with contextlib.suppress(ConnectionError):
            state = json.loads(self._link.readline() or "null")
            assert not (state and "error" in state), f"{state['error']}\n{self.story()}"
            return state
        return None

    def _capture(self, state):
        def drawn():
            title, *rows = self.tmux("display", "-p", "#{pane_title}", ";", "capture-pane", "-peN").split(
                "\n"
            )
            return title == state["title"] and sgr.parse(rows)

        return wait_for(drawn, lambda: f"tmux to show the screen\n{self.story()}")


def _words(line):
    return " ".join(f"{run.text!r} {run.style.foreground}/{run.style.background}" for run in line)
