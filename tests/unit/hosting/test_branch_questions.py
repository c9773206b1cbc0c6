import pytest

from forge_tui.errors import ForgeError
from forge_tui.hosting.branches import branch_name, has_landed, is_protected
from forge_tui.hosting.settings import HostingSettings
from forge_tui.repo.git import Git
from tests.support.repos import commit, git


def test_a_typed_name_is_never_an_option_or_a_refspec(checkout):
    assert branch_name(Git(checkout), " fix/größe ") == "fix/größe"
    bad = ["", "-f", "--delete", "+main", "a:main", ":main", "a b", "a..b", "@{-1}", "@", "HEAD", "a*", "a\0"]
    for typed in [*bad, "refs/tags/v1", "a.lock", "a\nb", "a\u202eb", "\udcff", "f" * 40, "x" * 300]:
        with pytest.raises(ForgeError, match="cannot be a branch's name"):
            branch_name(Git(checkout), typed)


def test_patterns_protect_a_branch_without_a_host():
    settings = HostingSettings(protected=("main", "release/*"))
    names = ("main", "release/1", "maintenance")
    assert [is_protected(name, settings, None) for name in names] == [True, True, False]


def test_squashed_work_has_landed_even_after_the_target_changed_it_again(checkout):
    repo = Git(checkout)
    git(checkout, "switch", "-q", "-c", "work")
    commit(checkout, {"a": "1\n"})
    squashed = commit(checkout, {"a": "2\n", "b": "b\n"})
    extra = commit(checkout, {"c": "never merged\n"})
    git(checkout, "switch", "-q", "main")
    commit(checkout, {"other": "x\n"})
    assert not has_landed(repo, squashed, "main")
    git(checkout, "merge", "-q", "--squash", squashed)
    commit(checkout, {})
    assert has_landed(repo, squashed, "main")
    commit(checkout, {"a": "3\n"})
    assert has_landed(repo, squashed, "main")
    assert not has_landed(repo, extra, "main")
