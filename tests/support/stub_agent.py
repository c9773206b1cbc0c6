"""A scripted agent for tests: `stub_agent.py FOLDER`.

It logs each line typed at it to FOLDER/<role>.typed. On each line it runs FOLDER/<role>.sh, or else
FOLDER/all.sh, if there is one; with neither it does nothing, and the test calls the helpers in its place.
FOLDER/<role>.start.sh runs once at launch.
"""

import os
import subprocess
import sys

folder, role = sys.argv[1], os.environ["SWARMFORGE_ROLE"]


def run_first(*names):
    for name in names:
        if os.path.exists(path := f"{folder}/{name}"):  # noqa: PTH110
            subprocess.run(["sh", path], check=False)
            return


print(f"stub agent {role}", flush=True)
run_first(f"{role}.start.sh")
while True:
    try:
        line = input("> ")
        with open(f"{folder}/{role}.typed", "a") as log:  # noqa: PTH123
            log.write(line + "\n")
        print("working...", flush=True)
        run_first(f"{role}.sh", "all.sh")
        print()
    except KeyboardInterrupt:
        print("\ninterrupted")
    except EOFError:
        break
