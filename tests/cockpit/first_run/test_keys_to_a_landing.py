"""Counts the keys from `forge-tui` in a new repository to a first landed task, in a real terminal."""

import json
import re

import pytest

from forge_tui.cockpit.first_run.offer import SetupOffer
from forge_tui.commands import setup
from tests.cockpit.home.test_cockpit_in_a_terminal import terminal  # noqa: F401
from tests.support import repos
from tests.support.swarm import MERGE, stage
from tests.support.waiting import wait_for

MOST_KEYS = 10
# As in Claude Code, "No" is chosen at first, so trusting takes an arrow and Enter.
AGENT = r"""
if [ -z "$TRUSTED" ]; then
  printf 'Trust this folder?\n❯ No, exit\n  Yes\nenter to confirm'; read answer
  [ "$answer" ] || exit 1
fi
clear
while printf '\n> ' && read line; do
  echo working
  forge-agent next | grep -q TASK_NAME || continue
  [ "$SWARMFORGE_ROLE" = investigator ] && mkdir -p findings && file=findings/tea.md || file=tea.txt
  echo "$SWARMFORGE_ROLE" >> $file; git add -A; git commit -qm "Make tea"
  forge-agent handoff | grep -q AUDIT_REQUIRED && forge-agent handoff
done
"""
USER = f"""\
[agents.mine]
command = ["sh", "-c", {json.dumps(AGENT, ensure_ascii=False)}]
idle = '^>$'
working = '^working$'
trust_dialog = 'Trust this folder'
when.trusted.env = {{ TRUSTED = "yes" }}
"""
ROLES = ("planner", "coder", "cleaner", "architect", "hardener", "tester")
PROJECT = {
    "Makefile": "test:\n\ttrue\n",
    ".forge/packs/six/pack.toml": "".join(stage("role", it, self_audit=False) for it in ROLES) + MERGE,
    **{f".forge/packs/six/roles/{it}.md": "Work.\n" for it in ROLES},
}


def test_one_digit_picks_any_bundled_pack_that_takes_tasks(swarm):
    rows = SetupOffer.find(swarm.workspace).pack_rows()
    assert [label.plain.split()[:2] for _, label in rows] == [
        [str(n), it] for n, (it, _) in enumerate(rows, 1)
    ]
    assert {name for name, _ in rows} == setup.pack_choices(swarm.workspace).keys() - {"review-pr"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pack", "lands"), [("six", True), ("investigate", False)], ids=["six roles", "the last"]
)
def test_a_first_task_lands_within_ten_keys_and_its_gates(swarm, terminal, home, pack, lands):  # noqa: F811
    repos.write(home, {".config/forge-tui/config.toml": USER})
    before = repos.commit(swarm.root, PROJECT, "Add a pack")
    assert list(SetupOffer.find(swarm.workspace).packs)[-1] == "investigate"
    screen, counted = terminal(), []

    def press(key, then=""):
        counted.append(key)
        screen.keys(key)
        screen.shows(then)

    def digit_of(name):
        return wait_for(lambda: re.search(rf"(\d) {name} ", screen.screen()), screen.screen)[1]

    press(digit_of("mine"), "Which stages")
    press("Space", "[x] Ask me")
    press(digit_of(pack), "Checks found")
    press("y", "Your first task")
    screen.keys("Make tea. Green, please.")
    press("C-s", "waits for an answer")
    asking = swarm.alert("dialog").role
    press(digit_of(f"(?:! )?{asking}"), "Trust this folder")
    press("Enter", "typing goes here")
    press("Down")
    press("Enter")
    # One key is kept for leaving the pane, or for reading a trial's advice.
    assert len(counted) < MOST_KEYS, counted

    if lands:
        swarm.gate("landing")
        assert swarm.git("rev-parse", "main") == before
        screen.keys("C-]")  # The keyboard is still in the pane.
        screen.shows("You approve every").keys("a")
        screen.shows("y approve").keys("y")
    assert swarm.until("Make tea", "done").text == "Make tea. Green, please."
    assert ("tea.txt" in swarm.git("ls-tree", "main")) == lands
