"""The polling baselines: `pollers.py mail OUTBOX INBOX` and `pollers.py panes SOCKET PANE...`."""

import subprocess
import sys
import time
from pathlib import Path


def mail(outbox, inbox):
    while True:
        for file in Path(outbox).glob("*.handoff"):
            Path(inbox, file.name).write_bytes(file.read_bytes())
            file.unlink()
        time.sleep(1)


def panes(socket, *ids):
    while True:
        began = time.monotonic()
        for pane in ids:
            argv = ["tmux", "-S", socket, "capture-pane", "-pe", "-t", pane]
            subprocess.run(argv, capture_output=True, check=True)
        time.sleep(max(0, began + 0.1 - time.monotonic()))


if __name__ == "__main__":
    print("polling", flush=True)
    {"mail": mail, "panes": panes}[sys.argv[1]](*sys.argv[2:])
