import json
import re
import subprocess
import types
import typing
from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass, replace
from pathlib import Path

import pytest

from forge_tui.commands import far_side, gates, projects
from forge_tui.config import forge
from forge_tui.config.forge import Project
from forge_tui.config.ssh_address import Host, address_of, parse_address
from forge_tui.errors import ConfigError, ForgeError
from forge_tui.pipeline.gate import Gate, GateState
from forge_tui.projects import ssh, wire
from forge_tui.projects.board import ProjectBoard
from forge_tui.projects.far import FarWorkspace
from forge_tui.projects.far_verbs import MARK, VERBS, Request, Shown
from tests.support.repos import write
from tests.support.swarm import CODER, MERGE, PLAN


@pytest.mark.parametrize(
    ("text", "host", "path"),
    [
        ("ssh://box/srv/shop", Host("box"), "/srv/shop"),
        ("ssh://me@corp@box.example:2222/~/my shop/", Host("box.example", "me@corp", 2222), "~/my shop"),
        ("SSH://[::1]:22//a%20b%25?#", Host("::1", None, 22), "/a b%?#"),
        ("ssh://box:/srv/shop", Host("box"), "/srv/shop"),
        ("ssh://box/-oProxyCommand=x", Host("box"), "/-oProxyCommand=x"),
    ],
)
def test_an_address_is_split_and_written_back(text, host, path):
    assert parse_address(text) == (host, Path(path)) == parse_address(address_of(host, Path(path)))


@pytest.mark.parametrize(
    "rest",
    [
        *("-oProxyCommand=x/a", "-l@box/a", "me@-x/a", "a b/c", "$(x)/a", "`x`@box/a", "/a", "[box]/a"),
        *("me:hunter2@box/a", "box:0/a", "box:65536/a", "box:x/a", "box", "box/", "box/a\nb", "box/a%00"),
    ],
)
def test_an_unusable_address_is_refused(rest):
    with pytest.raises(ConfigError, match="has no usable") as refusal:
        parse_address(f"ssh://{rest}")
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("box:/srv/shop", "box/srv/shop"), ("me@box:shop", "me@box/~/shop"), ("box:~/shop", "box/~/shop")],
)
def test_an_address_in_the_form_of_scp_is_answered_with_ours(tmp_path, typed, meant):
    with pytest.raises(ConfigError, match=f"write ssh://{meant}\\.$"):
        projects.add_typed(tmp_path, typed)


def test_the_far_shell_gets_each_word_as_it_is(home):
    words = ["""a 'b' "c" $(d) `e` \\ ! * ; ~""", "~/my shop", "~root", ""]
    argv = ssh.terminal_argv(Host("box"), ["printf", "%s\n", *words])
    line = " ".join(argv[argv.index("--") + 2 :])
    printed = subprocess.run(["sh", "-c", line], capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == [words[0], f"{home}/my shop", "~root", ""]


def test_one_path_is_listed_once_on_each_machine_and_only_then_is_the_format_new():
    here, there = Project("a", Path("/srv/shop")), Project("b", Path("/srv/shop"), Host("box", "me", 22))
    forge.enlist(here)
    before = forge.list_file().read_text()
    forge.enlist(there)
    assert forge.load_projects() == [here, there] and forge.local_projects() == [here]
    assert before.startswith("format = 1") and forge.list_file().read_text().startswith("format = 2")
    with pytest.raises(ForgeError, match="ssh://me@box:22/srv/shop is listed already"):
        forge.enlist(replace(there, name="c"))
    forge.forget("b")
    assert forge.list_file().read_text() == before


def test_a_stored_host_cannot_become_an_option():
    forge.enlist(Project("a", Path("/srv/shop"), Host("-oProxyCommand=x")))
    with pytest.raises(ConfigError, match="host must be"):
        forge.load_projects()


def test_far_text_is_cleaned_and_unknown_fields_are_ignored():
    gate = wire.read(Gate, {"kind": "plan\x1b]0;x\x07", "text": "a\x1b[2Jb", "state": "void", "novel": 1})
    assert gate == Gate("plan", "ab", state=GateState.VOID)


@pytest.mark.parametrize(
    "text",
    [
        *("", "[]", '{"done": "1"}', '{"done": 1e3}', '{"done": 99999999999999999999}', '{"working": "ab"}'),
        *('{"cost": {"dollars": NaN}}', '{"gates": [{"kind": "plan"}]}', '{"gates": [null]}', "[" * 5000),
    ],
    ids=range(10),
)
def test_a_value_of_the_wrong_form_is_refused(text):
    with pytest.raises(wire.Unreadable):
        wire.load(ProjectBoard, text)


def example(hint):
    """A value of this type, with something in every field and collection."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        return example(arguments[0])
    if origin in (dict, Mapping):
        return {example(arguments[0]): example(arguments[1])}
    if origin:
        return (tuple if origin is Sequence else origin)(example(it) for it in arguments if it is not ...)
    if is_dataclass(hint):
        return hint(**{name: example(it) for name, it in typing.get_type_hints(hint).items()})
    plain = {
        str: "a",
        int: 2,
        float: 0.5,
        bool: True,
        Path: Path("/a"),
        types.NoneType: None,
        typing.Any: (1,),
    }
    return plain[hint] if hint in plain else next(iter(hint))


@pytest.mark.parametrize("verb", VERBS, ids=lambda verb: verb.name)
def test_every_argument_and_result_of_a_verb_crosses_unchanged(verb):
    function = far_side.function_of(verb)
    assert function.__module__ == f"forge_tui.{verb.module}"
    for hint in list(typing.get_type_hints(function).values())[1:]:
        assert wire.load(hint, wire.dump(example(hint))) == example(hint)


def test_every_command_that_a_gate_runs_is_a_verb():
    folder = Path(far_side.__file__).parents[1] / "cockpit"
    sources = (it.read_text() for name in ("review", "viewers") for it in (folder / name).glob("*.py"))
    run = set(re.findall(r"workspace\.run[(,]\s*(?:\w+\.)?(\w+)", "".join(sources)))
    assert "approve" in run and run <= {verb.function for verb in VERBS}


def test_a_far_workspace_never_touches_the_same_path_here(swarm):
    workspace = FarWorkspace(Project("shop", swarm.root, Host("box")))
    for use in (lambda: gates.find(workspace, 1), lambda: workspace.run(lambda _: None)):
        with pytest.raises(ForgeError, match="shop is on box"):
            use()


def test_the_far_side_reads_only_the_logs_of_this_projects_checks(swarm):
    state = swarm.workspace.state
    write(state, {"logs/checks/run/tests.log": "passed", "logs/daemon.log": "hush"})
    (state / "logs/checks/link.log").symlink_to(state / "logs/daemon.log")

    def answer(name):
        request = Request("check.log", "shop", str(swarm.root), (str(state / name),))
        return far_side.serve(wire.dump(request).encode())

    assert '"text":"passed"' in answer("logs/checks/run/tests.log")
    for other in ("logs/daemon.log", "logs/checks/../daemon.log", "logs/checks/link.log"):
        assert "is not a log of this project's checks" in answer(other)


def test_the_far_side_answers_only_the_gate_that_was_shown(swarm, monkeypatch):
    swarm.configure(PLAN + CODER + MERGE).add("tea")
    (gate,) = swarm.store.pending_gates()
    request = Request("gate.approve", "shop", str(swarm.root), (gate.id,), token="t", shown=Shown.of(gate))

    def outcome(**changes):
        printed = far_side.serve(wire.dump(replace(request, **changes)).encode())
        return json.loads(printed.removeprefix(MARK))["outcome"]

    assert outcome(shown=replace(request.shown, commit="f" * 40)) == "refused"
    for unknown in ({"verb": "gate.bless"}, {"protocol": 2}, {"kwargs": {"force": True}}, {"args": ([],)}):
        assert outcome(**unknown) == "not-understood"
    with monkeypatch.context() as in_a_pane:
        in_a_pane.setenv("FORGE_MAILBOX", "mail")
        assert outcome() == "refused"
    assert swarm.store.pending_gates() == [gate]
    assert (outcome(), outcome(), outcome(token="another")) == ("done", "done", "refused")
