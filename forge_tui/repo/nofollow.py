"""Files in a checkout where an agent's code has run. No symlink on the way to one is followed."""

import contextlib
import errno
import os
import stat
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from forge_tui.errors import ForgeError

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


class Planted(ForgeError):
    """Something other than a plain file or folder stands where one was expected."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} leads out of the checkout, through a symlink, or is not a regular file")


@contextlib.contextmanager
def parent(root: Path, name: str, *, make: bool = False) -> Iterator[tuple[int, str]]:
    """A descriptor of the folder that holds `name`, and the name's last part."""
    path = PurePosixPath(os.path.normpath(name))
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise Planted(name)
    with contextlib.ExitStack() as opened:
        folder = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
        opened.callback(os.close, folder)
        for part in path.parts[:-1]:
            if make:
                with contextlib.suppress(FileExistsError):
                    os.mkdir(part, dir_fd=folder)
            folder = _open(part, _FOLDER, folder, name)
            opened.callback(os.close, folder)
        yield folder, path.name


def reader(root: Path, name: str) -> BinaryIO:
    with parent(root, name) as (folder, leaf):
        descriptor = _open(leaf, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY, folder, name)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise Planted(name)
    return os.fdopen(descriptor, "rb")


def read(root: Path, name: str) -> bytes:
    with reader(root, name) as file:
        return file.read()


def write(root: Path, name: str, content: bytes, mode: int = 0o644, stamp: float | None = None) -> None:
    """Replace whatever has that name. `stamp` is the new file's time."""
    temporary = f".{os.urandom(6).hex()}.tmp"
    with parent(root, name, make=True) as (folder, leaf):
        descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=folder)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(content)
                file.flush()
                if stamp is not None:
                    os.utime(descriptor, (stamp, stamp))
            os.replace(temporary, leaf, src_dir_fd=folder, dst_dir_fd=folder)
        except OSError:
            os.unlink(temporary, dir_fd=folder)
            raise


def remove(root: Path, name: str) -> None:
    with contextlib.suppress(FileNotFoundError), parent(root, name) as (folder, leaf):
        os.unlink(leaf, dir_fd=folder)


def _open(part: str, flags: int, folder: int, name: str) -> int:
    try:
        return os.open(part, flags, dir_fd=folder)
    except OSError as error:
        if error.errno in (errno.ELOOP, errno.ENOTDIR, errno.ENXIO):
            raise Planted(name) from error
        raise
