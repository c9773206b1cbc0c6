"""The real claude and codex use memory through MCP, and hear of a failed check in the same turn."""

import json
import re

import pytest
import tomlkit

from tests.real_agents.model_server import Mcp, Shell
from tests.real_agents.test_real_pipeline import ONE_ROLE, forge, swarm
from tests.support.waiting import wait_for

pytestmark = pytest.mark.real_agents


def pack(**keys):
    stages = [{"role": "coder", "self_audit": False, **keys}, {"action": "merge"}]
    checks = {"ripe": {"run": "! grep green pears.txt"}}
    return {**ONE_ROLE, "pack/pack.toml": tomlkit.dumps({"stages": stages, "checks": checks})}


def in_turn(steps):
    def script(conversation):
        done = sum(kind == "result" for kind, _ in conversation.entries)
        return steps[done] if done < len(steps) else "Finished."

    return script


def once_connected(script):
    """A CLI offers an MCP tool once its server has started. Until then, wait for the next wake-up."""
    offered = re.compile(r'"name": ?"(mcp__forge__)?memory_save"')
    return lambda conversation: script(conversation) if offered.search(conversation.text) else "Not yet."


def grow(colour):
    return Shell(f"echo {colour} > pears.txt && git add -A && git commit -m {colour} && forge-agent handoff")


def finish(root, model):
    def report():
        return f"the task\n{forge(root, 'log')}\n{str(model.conversations[-1].entries)[-3000:]}"

    forge(root, "task", "add", "pears", "Add pears.")
    wait_for(lambda: "task_done" in forge(root, "log"), report, timeout=150)
    return [json.loads(line) for line in forge(root, "log", "--json").splitlines()]


@pytest.mark.parametrize("cli", ["claude", "codex"])
def test_a_cli_searches_and_saves_through_mcp_with_no_dialog(cli, model, tmp_path, home):
    with swarm(
        tmp_path, home, model, "pack", {"coder": cli}, pack(memory="write", require_memory_search=True)
    ) as root:
        forge(root, "memory", "add", "Quinces ripen in October.")
        calls = [Mcp("memory_search", {"query": "quinces"}), Mcp("memory_save", {"text": "Pears bruise."})]
        model.script = once_connected(in_turn([Shell("forge-agent next"), *calls, grow("yellow")]))
        finish(root, model)
    assert any("ripen in October" in conversation.text for conversation in model.conversations)
    saved = json.loads(forge(root, "memory", "search", "bruise", "--json"))
    assert [(entry["text"], entry["author"]) for entry in saved] == [("Pears bruise.", "coder")]


@pytest.mark.parametrize("cli", ["claude", "codex"])
def test_the_stop_hook_brings_a_failed_check_back_with_no_second_wake_up(cli, model, tmp_path, home):
    first, second = (in_turn([Shell("forge-agent next"), grow(colour)] * 2) for colour in ("green", "yellow"))

    def script(conversation):
        if "Your handoff came back" in conversation.text:
            return second(conversation)
        return (
            first(conversation) if sum(kind == "result" for kind, _ in conversation.entries) < 2 else "Done."
        )

    with swarm(
        tmp_path, home, model, "pack", {"coder": cli}, pack(checks=["ripe"], feedback_on_stop=True)
    ) as root:
        model.script = script
        kinds = [event["kind"] for event in finish(root, model)]
    assert (kinds.count("check_failed"), kinds.count("woken")) == (1, 1)
    assert (root / "pears.txt").read_text() == "yellow\n"
