"""A SwarmForge project whose backend is the stub agent, from the user's own config."""

import json
import os
import sys

from tests.support import repos
from tests.support.swarm import STUB

TWO = "window coder stub master\nwindow cleaner stub cleaner batch back-one\n"
FOUR = """\
window-invisible specifier stub master
window-invisible coder stub coder
window-invisible refactorer stub refactorer back-one
window-invisible architect stub architect batch back-all
"""


def drop_in(swarm, conf, files=None):
    command = json.dumps([sys.executable, "-I", "-S", str(STUB), str(swarm.scripts)])
    user = f"[agents.stub]\ncommand = {command}\nidle = '^>$'\n"
    repos.write(os.environ["HOME"], {".config/forge-tui/config.toml": user})
    roles = [line.split()[1] for line in conf.splitlines() if line.startswith("window")]
    own = {f"swarmforge/roles/{role}.prompt": f"You are the {role} of this shop.\n" for role in roles}
    own |= {"swarmforge/swarmforge.conf": conf, "swarmforge/constitution.prompt": "Obey the articles.\n"}
    repos.commit(swarm.root, {**own, **(files or {})}, "Add the swarm")
    return swarm


def send(role, **headers):
    """Hand off with a draft, through the self-audit."""
    for _ in range(2):
        lines = "".join(f"{key}: {value}\n" for key, value in {"type": "git_handoff", **headers}.items())
        repos.write(role.worktree, {"tmp/draft": lines})
        done = role.run("swarm_handoff.sh", "draft", cwd="tmp")
        if "AUDIT_REQUIRED" not in done.out:
            break
    return done
