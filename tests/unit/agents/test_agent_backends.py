import pytest

from forge_tui.agents.backend import load_backends
from forge_tui.config.table import Table
from forge_tui.errors import ConfigError

MINE = '[agents.mine]\ncommand = ["my-agent", "--rules", "{prompt_file}"]\n'


def load(text):
    return load_backends(Table.parse(text, "forge.toml").named("agents"))


def test_seven_are_bundled_and_two_are_marked_untested():
    backends = load("")
    assert set(backends) == {"claude", "codex", "gemini", "copilot", "opencode", "grok", "agy"}
    assert {name for name, backend in backends.items() if not backend.tested} == {"grok", "agy"}
    assert all(backend.program == name and backend.bundled for name, backend in backends.items())


def test_a_command_and_an_idle_pattern_make_a_backend():
    mine = load(MINE + "idle = '^>$'")["mine"]
    assert (mine.program, mine.submit_delay, mine.interrupt_keys) == ("my-agent", 0.05, ())
    assert not (mine.bundled or mine.tested or mine.has_mcp or mine.has_stop_hook)


def test_extending_keeps_all_but_the_replaced_command():
    backends = load('[agents.a]\nextends = "b"\n[agents.b]\nextends = "claude"\ncommand = ["/opt/wrap"]')
    assert backends["a"].program == "/opt/wrap"
    assert backends["a"].bundled
    assert backends["a"].always == backends["claude"].always
    assert backends["a"].signs == backends["claude"].signs


def test_a_new_idle_pattern_drops_the_inherited_start_up_sign():
    assert load('[agents.a]\nextends = "codex"')["a"].signs.started
    assert not load('[agents.a]\nextends = "codex"\nidle = "^>$"')["a"].signs.started


def test_a_bundled_name_overrides_keys_and_adds_arguments():
    claude = load('[agents.claude]\nworking = "BUSY"\nargs = ["--verbose"]')["claude"]
    assert [pattern.pattern for pattern in claude.signs.working] == ["BUSY"]
    assert claude.always.args == (*load("")["claude"].always.args, "--verbose")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MINE + "idel = '>'", 'forge.toml:3: unknown key "idel" in [agents.mine]. Did you mean "idle"?'),
        (MINE, 'forge.toml:1: "idle" is missing in [agents.mine]'),
        (MINE + "idle = '('", 'forge.toml:3: "idle" in [agents.mine] is not a regular expression'),
        (MINE + "idle = ''", 'forge.toml:3: "idle" in [agents.mine] is empty'),
        (MINE + "input_box = '>'", 'forge.toml:3: "input_box" in [agents.mine] needs a group'),
        (MINE + "idle = '>'\nenv = { A = 1 }", 'forge.toml:4: "A" in [agents.mine.env] must be text'),
        (MINE + "idle = '>'\nusage.fil = 'x'", 'forge.toml:4: unknown key "fil"'),
        (MINE + "idle = '>'\nwhen.readonly.args = []", 'Did you mean "read-only"?'),
        (MINE + "format = 2", "forge.toml:3: format 2 is newer"),
        ("[agents.mine]\nidle = '>'", 'forge.toml:1: "command" is missing'),
        ("[agents.mine]\ncommand = []", 'forge.toml:2: "command" in [agents.mine] names no program'),
        ("[agents.mine]\ncommand = 'a b'", 'forge.toml:2: "command" in [agents.mine] must be a list'),
        ("[agents.mine]\nextends = 'cluade'", 'Did you mean "claude"?'),
        ("[agents.a]\nextends = 'b'\n[agents.b]\nextends = 'a'", "goes in a circle: a → b → a"),
    ],
)
def test_a_mistake_is_named_with_its_place(text, message):
    with pytest.raises(ConfigError) as caught:
        load(text)
    assert message in str(caught.value)
