"""A real disk that is small enough to fill."""

import contextlib
import subprocess


@contextlib.contextmanager
def small_disk(folder, megabytes):
    """Mounts one on the folder, which needs root on Linux. Yields whether it could."""
    argv = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder]
    mounted = subprocess.run(argv, capture_output=True).returncode == 0
    try:
        yield mounted
    finally:
        if mounted:
            subprocess.run(["umount", "-l", folder], check=True)
