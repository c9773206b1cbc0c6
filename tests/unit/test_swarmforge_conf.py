import pytest

from forge_tui.config import dropin
from forge_tui.config.swarmforge import FILE, parse_conf, read_conf
from forge_tui.errors import ConfigError
from tests.support import repos

MASTER = "window coder claude master\n"


def test_the_whole_grammar_is_read():
    conf = parse_conf(
        "# a comment\n\nwindow coder CLAUDE master --name 'two words' $(id) a#b # why\n"
        "window-invisible QA codex qa batch back-all -m x\nwindow a grok none back-one\nwindow b grok none\n"
        "card review QA a\n"
    )
    assert [(w.role, w.worktree, w.receive, w.back, w.args) for w in conf.windows] == [
        ("coder", "master", "task", "forward-only", ("--name", "two words", "$(id)", "a#b")),
        ("QA", "qa", "batch", "back-all", ("-m", "x")),
        ("a", "none", "task", "back-one", ()),
        ("b", "none", "task", "forward-only", ()),
    ]
    assert conf.routes == {"review": ("QA", "a")}
    assert dropin.role_tables(conf)["coder"]["agent"] == "claude"


def test_windows_line_ends_tabs_and_a_missing_last_newline_read_the_same(tmp_path):
    clean = MASTER + "window cleaner codex cleaner batch back-one --flag\n"
    repos.write(tmp_path, {FILE: "\ufeff" + clean.replace(" ", "\t").replace("\n", " \r\n").rstrip()})
    assert read_conf(tmp_path) == parse_conf(clean)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("window qa codex qa bacth", 'Did you mean "batch"?'),
        ("window qa codex qa batch back_all", 'Did you mean "back-all"?'),
        ("window qa codex qa Batch", 'Did you mean "batch"?'),
        ("window qa codex qa back-one batch", "out of place"),
        ("windw qa codex qa", 'Did you mean "window"?'),
        ("window qa codex", "needs a role"),
        ("window q_a codex qa", 'no "_"'),
        ("window coder codex other", "line 1 too"),
        ("window qa codex master", "line 1 too"),
        ("window qa codex ..", "plain folder"),
        ("window qa codex a/b", "plain folder"),
        ("window qa codex qa --name 'open", "never closed"),
        ("card review codr", 'Did you mean "coder"?'),
    ],
)
def test_a_mistake_is_an_error_with_its_line(line, said):
    with pytest.raises(ConfigError, match=f"^{FILE}:2: ") as caught:
        parse_conf(MASTER + line)
    assert said in str(caught.value)


@pytest.mark.parametrize("flag", ["--yolo", "--permission-mode bypassPermissions"])
def test_a_bypass_flag_becomes_the_flagged_setting(flag):
    tables = dropin.role_tables(
        parse_conf(f"window coder claude master {flag} --verbose\nwindow qa codex qa")
    )
    assert tables == {
        "coder": {"agent": "claude", "args": ["--verbose"], "permissions": "bypass"},
        "qa": {"agent": "codex"},
    }
