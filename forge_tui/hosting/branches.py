"""Questions about a branch: is its name sound, is it protected, has its work landed."""

import re

from forge_tui.errors import ForgeError
from forge_tui.hosting.errors import redact
from forge_tui.hosting.host import Host
from forge_tui.hosting.settings import HostingSettings
from forge_tui.pipeline.globs import matches
from forge_tui.repo.git import Git, GitError
from forge_tui.text import one_line

_MISREAD = re.compile(r"[-+].*|refs/.*|@|(?:[A-Z]+_)?HEAD|[0-9a-f]{40}|[0-9a-f]{64}")
_LONGEST_NAME = 240
_MOST_CANDIDATES = 200


def branch_name(git: Git, typed: str) -> str:
    """The name without stray spaces, if git can take it for nothing but a branch."""
    name = typed.strip()
    sound = name.isprintable() and len(name.encode()) <= _LONGEST_NAME and not _MISREAD.fullmatch(name)
    if not sound or not git.succeeds("check-ref-format", f"refs/heads/{name}"):
        raise ForgeError(
            f'"{one_line(redact(name), 80)}" cannot be a branch\'s name. '
            'Use letters, digits, "-" and "/", starting with a letter, as in "fix/refund-total".'
        )
    return name


def require_commit(git: Git, revision: str) -> str:
    commit = git.commit(revision)
    if commit is None:
        raise GitError(f'"{one_line(revision, 80)}" is not a commit in {git.path}. Fetch it first.')
    return commit


def is_protected(branch: str, settings: HostingSettings, host: Host | None) -> bool:
    """By the config or by the host. A host that does not answer raises, and so never means "no"."""
    return matches(branch, settings.protected) or (host is not None and host.protects(branch))


def has_landed(git: Git, commit: str, target: str) -> bool:
    """Whether all that `commit` changed has reached `target`, by a merge, a squash or a rebase."""
    commit, target = require_commit(git, commit), require_commit(git, target)
    fork = git.merge_base(commit, target)
    if fork is None:
        return False
    if fork == commit or _adds_nothing(git, commit, target):
        return True
    # The target may have changed the same lines again since. Then an earlier commit of it holds the work.
    paths = git.changed(fork, commit)[:100]
    walk = ("rev-list", "--first-parent", "--reverse", f"{fork}..{target}", "--", *paths)
    earlier = git.run(*walk, env={"GIT_LITERAL_PATHSPECS": "1"}).split()
    return any(_adds_nothing(git, commit, point) for point in earlier[:_MOST_CANDIDATES])


def _adds_nothing(git: Git, commit: str, target: str) -> bool:
    merged = git.call("merge-tree", "--write-tree", target, commit)
    if merged.returncode > 1:
        reason = one_line(merged.stderr.decode(errors="replace"), 200)
        raise GitError(f"git merge-tree failed in {git.path}: {reason}. It needs git 2.38 or later.")
    return not merged.returncode and merged.stdout.decode().strip() == git.run(
        "rev-parse", f"{target}^{{tree}}"
    )
