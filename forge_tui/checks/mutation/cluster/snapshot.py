"""A commit's files as a git bundle. History stays behind: it is large, and may hold deleted secrets."""

import tempfile
from pathlib import Path

from forge_tui.repo.git import Git

BRANCH = "snapshot"
_NOBODY = {
    f"GIT_{who}_{field}": "forge-tui" for who in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")
}


def bundle(git: Git, commit: str) -> bytes:
    tree = git.run("rev-parse", f"{commit}^{{tree}}")
    objects = (git.path / git.run("rev-parse", "--git-path", "objects")).resolve()
    # A bundle needs a ref, which is made in a repository that only borrows the project's objects.
    with tempfile.TemporaryDirectory(prefix="forge-") as folder:
        own = Git(Path(folder))
        own.run("init", "--bare", f"--object-format={git.run('rev-parse', '--show-object-format')}")
        (own.path / "objects/info/alternates").write_bytes(bytes(objects) + b"\n")
        snapshot = own.run("commit-tree", "--no-gpg-sign", "-m", f"Snapshot of {commit}", tree, env=_NOBODY)
        own.run("update-ref", f"refs/heads/{BRANCH}", snapshot)
        return own.raw("bundle", "create", "--quiet", "-", BRANCH)


def unpack(content: bytes, root: Path) -> None:
    with tempfile.NamedTemporaryFile(dir=root.parent, suffix=".bundle") as file:
        file.write(content)
        file.flush()
        Git(root.parent).run("clone", "--quiet", "--branch", BRANCH, file.name, str(root))
