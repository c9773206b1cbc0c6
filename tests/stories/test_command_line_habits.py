"""What people expect of any command line: help, completion, colour, names and closed pipes."""

import os
import pty
import re
import shlex
import subprocess
import sys

import pytest

from forge_tui.cli import parser
from forge_tui.cli.words import WORDS
from forge_tui.pipeline.alert import Alert
from forge_tui.pipeline.gate import Gate
from tests.support.swarm import cli

ODD = "Odd $(touch x); 'one'"


@pytest.fixture
def shop(swarm):
    swarm.configure(config='[checks.tests]\nrun = "false"\n[checks.lint]\nrun = "true"\n')
    for name in ("Dark mode", "Data export", ODD):
        swarm.add(name)
    return swarm


def open_gate(swarm, name, kind="plan"):
    with swarm.store.transaction():
        return swarm.store.gates.add(Gate(kind=kind, text="Look.", task=swarm.task(name).id))


def program(swarm, *args):
    return [sys.executable, "-m", "forge_tui", "-C", str(swarm.root), *args]


def on_a_terminal(swarm, *args, **env):
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "COLUMNS": "80", **env}
    with subprocess.Popen(program(swarm, *args), stdout=theirs, stderr=subprocess.DEVNULL, env=env):
        os.close(theirs)
        text = subprocess.run(["cat"], stdin=ours, capture_output=True, text=True).stdout
    os.close(ours)
    return text


def completions(folder, line):
    """Ask as bash does on Tab, through the script that the product prints."""
    script = f"""{cli("completion", "bash").out}
COMP_LINE={shlex.quote(line)}; COMP_POINT={len(line)}; COMP_TYPE=9
_python_argcomplete forge-tui; printf '%s\\n' "${{COMPREPLY[@]}}"
"""
    done = subprocess.run(["bash", "-c", script], cwd=folder, capture_output=True, text=True)
    return [word for reply in done.stdout.splitlines() for word in shlex.split(reply)]


def test_help_is_grouped_and_reached_in_the_usual_ways():
    text = cli("--help").out
    assert cli("help").out == text
    assert "Getting started:\n  demo" in text
    assert [word for word in WORDS if f"\n  {word} " not in text] == []
    assert max(map(len, text.splitlines())) <= 80
    assert cli("version").out == cli("-V").out == cli("--version").out
    assert cli("task").out == cli("help", "task").out == cli("task", "-h").out
    assert (cli("mail").code, cli("mail").err) == (0, "")
    assert 'forge-tui task add "Dark mode"' in cli("help", "task", "add").out
    assert 'Did you mean "task"' in cli("help", "tsak").err


@pytest.mark.parametrize("example", [it for word in WORDS.values() for it in word.examples])
def test_every_example_is_a_command(example):
    argv = shlex.split(example)
    assert parser.build(argv[0]).parse_args(argv).command.words[0] == argv[0]


def test_a_shell_completes_commands_and_names(shop):
    open_gate(shop, "Dark mode")
    assert completions(shop.root, "forge-tui sta") == ["status", "stats"]
    assert completions(shop.root, "forge-tui task show Da") == ["Dark mode", "Data export"]
    assert completions(shop.root, "forge-tui task cancel O") == [ODD]
    assert completions(shop.root, "forge-tui gate approve ") == ["Dark mode"]
    assert completions(shop.scripts, f"forge-tui -C {shop.root} role kill c") == ["coder"]
    assert not (shop.root / "x").exists()


def test_completing_makes_no_store_and_no_noise(swarm, tmp_path):
    assert completions(swarm.root, "forge-tui task show ") == []
    assert not swarm.workspace.state.exists()
    assert completions(tmp_path, "forge-tui role kill ") == []


def test_a_name_stands_for_an_id_unless_it_fits_two(shop):
    gate = open_gate(shop, "Dark mode")
    for name in ("Dark mode", "dark MODE", "dark-mode", gate.id):
        assert shop.json("gate", "show", name)["id"] == str(gate.id)
    assert 'There is no gate "Data export"' in shop.attempt("gate", "approve", "Data export").err
    second = open_gate(shop, "Dark mode", "question")
    refused = shop.attempt("gate", "approve", "Dark mode")
    assert refused.code == 1
    assert f"{second.id}  question" in refused.err
    assert len(shop.store.pending_gates()) == 2

    with shop.store.transaction():
        shop.store.alert(Alert("stuck", "coder", "It is stuck.", role="coder"))
    assert shop.json("alert", "dismiss", "coder")["kind"] == "stuck"


def test_an_id_stands_for_a_task_unless_one_has_that_name(shop):
    identity = str(shop.task("Data export").id)
    assert shop.json("task", "priority", identity, "7")["name"] == "Data export"
    shop.add(identity)
    assert shop.json("task", "show", identity)["name"] == identity


def test_check_ends_with_its_verdict(shop):
    failed = shop.attempt("check", "tests", "lint")
    assert (failed.code, failed.out.splitlines()[-1]) == (1, "FAILED: tests (1 passed)")
    assert shop.cli("check", "lint").splitlines()[-1] == "PASSED (1 passed)"


def test_colour_is_for_terminals_that_want_it(shop):
    shop.cli("task", "cancel", "Dark mode")
    coloured, plain = on_a_terminal(shop, "status"), on_a_terminal(shop, "status", NO_COLOR="1")
    assert "\x1b[2mcancelled" in coloured
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured).split() == plain.split()
    assert "\x1b" not in plain + shop.cli("status")


def test_colour_lets_no_escape_of_anyone_else_through(shop, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    with shop.store.transaction():
        shop.store.alert(Alert("stuck", "coder", "a\x1b[35mb\x1b]0;title\x07c"))
    text = shop.cli("status")
    assert "\x1b[1m" in text
    assert text.rstrip().endswith("abc")


def test_a_long_cell_wraps_between_words(shop):
    with shop.store.transaction():
        shop.store.alert(Alert("stuck", "coder", "unmistakable " * 11))
    lines = on_a_terminal(shop, "alert", "list", NO_COLOR="1").splitlines()
    assert max(map(len, lines)) <= 80
    assert " ".join(lines).split().count("unmistakable") == 11


@pytest.mark.parametrize(
    ("args", "code"),
    [(["--help"], 0), (["status", "--json"], 0), (["log", "-f"], 0), (["check", "lint", "tests"], 1)],
)
def test_a_closed_pipe_is_silent_and_keeps_the_exit_code(shop, args, code):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(program(shop, *args), stdout=writer, stderr=subprocess.PIPE, text=True, timeout=100)
    os.close(writer)
    assert (done.returncode, done.stderr) == (code, "")
