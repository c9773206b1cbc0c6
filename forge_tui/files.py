"""Files that the product ships, and writes that a crash cannot tear."""

import os
import tempfile
from pathlib import Path


def bundled(name: str) -> Path:
    """The shipped `packs` or `themes` folder, in a wheel or in a checkout."""
    here = Path(__file__).resolve().parent
    packaged = here / "_bundled" / name
    return packaged if packaged.is_dir() else here.parent / name


def write_atomically(path: Path, content: str | bytes, mode: int = 0o644) -> None:
    """Readers see the old file or the new one. A symlink at `path` is replaced, never followed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".tmp")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            os.fchmod(descriptor, mode)
        Path(name).replace(path)
    except BaseException:
        Path(name).unlink(missing_ok=True)
        raise
