"""The real `forge-tui`, in a tmux that stands in for the operator's terminal."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from forge_tui.commands import tasks
from forge_tui.engine import daemon_lock
from tests.support import repos
from tests.support.swarm import CODER, MERGE, PLAN, WORKER, stage
from tests.support.waiting import wait_for

slow = pytest.mark.slow


class Terminal:
    def __init__(self, socket, root):
        self._tmux = ["tmux", "-u", "-f", "/dev/null", "-S", str(socket)]
        # Importing readline, as pytest does, leaves a size in the environment.
        argv = ("env", "-u", "COLUMNS", "-u", "LINES", sys.executable, "-m", "forge_tui", "-C", root)
        self.tmux(
            "set", "-g", "remain-on-exit", "on", ";", "new-session", "-d", "-x", "120", "-y", "32", *argv
        )
        self.pid = int(self.tmux("display", "-p", "#{pane_pid}"))

    def tmux(self, *args):
        done = subprocess.run([*self._tmux, *map(str, args)], capture_output=True, text=True, timeout=60)
        return done.stdout.strip()

    def keys(self, *keys):
        self.tmux("send-keys", *keys)

    def screen(self):
        return self.tmux("capture-pane", "-p", "-S", "-5")

    def shows(self, words):
        wait_for(lambda: words in self.screen(), lambda: f"{words!r} in\n{self.screen()}")
        return self

    def drops(self, words):
        wait_for(lambda: words not in self.screen(), lambda: f"{words!r} to go from\n{self.screen()}")
        return self

    def ends(self):
        def gone():
            try:
                return psutil.Process(self.pid).status() == psutil.STATUS_ZOMBIE
            except psutil.NoSuchProcess:
                return True

        wait_for(gone, lambda: f"the cockpit to end\n{self.screen()}")


@pytest.fixture
def terminal(swarm):
    opened = []
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:

        def open_one():
            opened.append(Terminal(Path(folder, str(len(opened))), swarm.root))
            return opened[-1]

        yield open_one
        for each in opened:
            each.tmux("kill-server")
            each.ends()
        if swarm.workspace.state.exists() and swarm.events("daemon_started"):
            # A hang-up hands over to a background daemon, which must be there before it can be stopped.
            wait_for(lambda: swarm.store.values.stopped.get() or daemon_lock.holder(swarm.workspace.state))


def in_background(swarm):
    holder = daemon_lock.holder(swarm.workspace.state)
    return holder and holder.mode is daemon_lock.Mode.BACKGROUND


def test_the_main_job_by_key_presses(swarm, terminal):
    swarm.configure(stage("role", "planner") + PLAN + CODER + MERGE).script("all", WORKER)
    screen = terminal().shows("stub agent coder")
    screen.keys("n", "tea", "Tab", "Make tea.", "C-s")
    screen.shows("a open gate")
    assert screen.tmux("display", "-p", "#{pane_title}") == "(•_•)! 1 needs you · shop · forge-tui"

    first = swarm.role("coder").until("idle").pid
    screen.keys("2", "x")
    screen.shows("Kill coder?").keys("y")
    screen.shows("Killed coder")
    assert not psutil.pid_exists(first) or psutil.Process(first).status() == psutil.STATUS_ZOMBIE
    screen.keys("R")
    second = wait_for(lambda: swarm.store.seat("coder").pid)

    screen.keys("a")
    screen.shows("y approve").keys("y")
    assert swarm.until("tea", "done").text == "Make tea."
    assert (swarm.root / "tea.txt").read_text() == "planner\ncoder\n"

    screen.shows("finished").keys("1", "Enter", "quit x", "Enter", "C-]", "q")
    screen.shows("leave the swarm running?").keys("Enter")
    screen.shows("The swarm keeps running").ends()
    wait_for(lambda: "quit x" in swarm.role("planner").typed)
    wait_for(lambda: in_background(swarm))
    assert psutil.pid_exists(second)


def test_each_screen_that_is_imported_on_first_use_opens(swarm, terminal):
    swarm.configure()
    screen = terminal().shows("stub agent coder")
    for key in ("F", "E", "K", "N"):
        screen.keys(key)
        screen.drops("stub agent coder").shows("esc back").keys("Escape")
        screen.shows("stub agent coder")


def test_the_lit_row_of_a_scrolled_list_is_the_one_that_keys_act_on(swarm, terminal):
    swarm.configure(PLAN + CODER + MERGE)
    for number in range(20):
        tasks.add(swarm.workspace, f"job-{number:02}", "Do it.")
    screen = terminal().shows("stub agent coder")

    def lit(name):
        wait_for(lambda: re.search(f"▌.. ?{name}", screen.screen()), lambda: f"{name}\n{screen.screen()}")

    screen.keys("Tab", "Tab", "G")
    lit("job-19")
    for number in (18, 17, 16):
        screen.keys("k")
        lit(f"job-{number}")
    screen.keys("C")
    screen.shows("Cancel job-16?")


@slow
@pytest.mark.parametrize("how", ["hang-up", "SIGTERM"])
def test_losing_the_cockpit_leaves_the_swarm_running(swarm, terminal, how):
    swarm.configure()
    screen = terminal().shows("stub agent coder")
    pid = swarm.role("coder").until("idle").pid
    screen.tmux("kill-server") if how == "hang-up" else os.kill(screen.pid, signal.SIGTERM)
    screen.ends()
    wait_for(lambda: in_background(swarm))
    assert swarm.json("status")["roles"][0]["pid"] == pid


@slow
def test_two_cockpits_see_a_stop_from_outside_and_either_starts_and_stops_the_swarm(swarm, terminal):
    swarm.configure()
    one, two = terminal().shows("stub agent coder"), terminal().shows("stub agent coder")
    swarm.cli("stop")
    one.shows("Press S to start it")
    two.shows("Press S to start it").keys("S")
    # Midway through a stop, the banner stands beside a role that is still idle.
    one.drops("Press S to start it").shows("○ idle")
    two.drops("Press S to start it")
    one.keys("q")
    one.shows("leave the swarm running?").keys("x")
    one.shows("The swarm is stopped, and its work is kept").ends()
    two.shows("Press S to start it").keys("q")
    two.ends()
    assert swarm.json("status")["daemon"] is None


@slow
def test_the_terminal_is_lent_to_tmux_and_to_the_editor_and_comes_back(swarm, terminal, monkeypatch):
    monkeypatch.setenv("VISUAL", """sh -c 'echo From my editor > "$0"'""")
    swarm.configure()
    screen = terminal().shows("○ idle")
    screen.keys("t")
    screen.shows("ctrl+] detaches").keys("attached", "Enter")
    wait_for(lambda: "attached" in swarm.role("coder").typed)
    screen.keys("C-]")
    screen.shows("Needs you").keys("n")
    screen.shows("New task").keys("C-o")
    screen.shows("From my editor").keys("C-s")
    wait_for(lambda: swarm.task("From my editor"))


@slow
def test_a_remapped_key_takes_the_keyboard_back_and_the_usual_one_is_the_agents(swarm, terminal, home):
    swarm.configure()
    repos.write(home, {".config/forge-tui/config.toml": 'keys.pane.release = "ctrl+g"'})
    screen = terminal().shows("○ idle")
    screen.keys("Enter")
    screen.shows("typing goes here").keys("a", "C-]", "b", "Enter", "C-g", "q")
    screen.shows("leave the swarm running?")
    wait_for(lambda: swarm.role("coder").typed)
    assert (swarm.scripts / "coder.typed").read_text() == "a\x1db\n"


@slow
def test_a_dead_role_shows_its_status_and_last_lines(swarm, terminal):
    swarm.configure().script("coder", "echo 'out of [b]memory'; kill -9 $PPID")
    screen = terminal().shows("○ idle")
    screen.keys("Enter", "go", "Enter", "C-]")
    screen.shows("out of [b]memory")
    wait_for(lambda: swarm.events("role_exited"))


@slow
def test_nothing_starts_until_the_commands_are_trusted(swarm, terminal):
    swarm.configure()
    config = (swarm.root / "forge.toml").read_text()
    repos.commit(swarm.root, {"forge.toml": f'{config}\n[checks.tests]\nrun = "echo something new"\n'})
    declined = terminal().shows("echo something new")
    declined.keys("q")
    declined.shows("Nothing was started").ends()
    assert swarm.events("daemon_started") == []
    screen = terminal().shows("y trust")
    screen.keys("y")
    screen.shows("stub agent coder")


@slow
@pytest.mark.parametrize(
    ("text", "problem"),
    [('theme = "lite"', 'Did you mean "light"?'), ('keys.home.zoom = "n"', "would be both")],
)
def test_a_mistake_in_the_users_config_is_said_before_anything_starts(swarm, terminal, home, text, problem):
    swarm.configure()
    repos.write(home, {".config/forge-tui/config.toml": text})
    screen = terminal()
    screen.ends()
    assert problem in screen.tmux("capture-pane", "-pJ", "-S", "-5")
    assert swarm.events("daemon_started") == []


@slow
def test_work_starts_once_the_dialog_is_answered_and_keys_still_go_to_the_pane(swarm, terminal):
    swarm.configure().script("all", WORKER).script(
        "coder.start", "printf 'Trust this folder? (y/n) '; read a"
    )
    swarm.add("tea")
    screen = terminal().shows("1 needs you")
    screen.keys("Enter")
    screen.shows("typing goes here").keys("y", "Enter")
    swarm.until("tea", "done")
    screen.keys("q", "Enter")
    wait_for(lambda: "q" in swarm.role("coder").typed)


@slow
def test_a_drag_reaches_the_terminals_clipboard_and_leaves_the_keyboard_with_the_cockpit(swarm, terminal):
    swarm.configure()
    screen = terminal().shows("○ idle").shows("stub agent coder")
    screen.tmux("set", "-s", "set-clipboard", "on")
    rows = screen.tmux("capture-pane", "-p").split("\n")
    y, x = next((y, row.index("agent coder") + 1) for y, row in enumerate(rows, 1) if "agent coder" in row)
    screen.keys("-l", f"\x1b[<0;{x};{y}M\x1b[<32;{x + 4};{y}M\x1b[<0;{x + 4};{y}m")
    wait_for(lambda: screen.tmux("show-buffer") == "agent")
    screen.keys("q")
    screen.shows("leave the swarm running?")
