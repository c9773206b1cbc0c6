"""Files that the product ships, and writes that a crash cannot tear."""

import os
from pathlib import Path


def bundled(name: str) -> Path:
    """The shipped `packs` or `themes` folder, in a wheel or in a checkout."""
    here = Path(__file__).resolve().parent
    packaged = here / "_bundled" / name
    return packaged if packaged.is_dir() else here.parent / name


def write_atomically(path: Path, content: str | bytes, mode: int = 0o644) -> None:
    """Readers see the old file or the new one. A symlink at `path` is replaced, never followed."""
    temporary = path.with_name(f".{os.urandom(6).hex()}.tmp")
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    try:
        descriptor = os.open(temporary, flags, 0o600)
    except FileNotFoundError:
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(temporary, flags, 0o600)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            os.fchmod(descriptor, mode)
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
