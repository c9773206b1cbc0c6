"""Installed outside the checkout, it finds its packs and themes and runs."""

import os
import pwd
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
BUNDLED = "from forge_tui.cockpit import themes; print(themes.__file__, *themes.load().by_name)"


@pytest.mark.slow
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("source", ["wheel", "git URL"])
def test_an_installed_copy_runs_the_demo(source, tmp_path):
    def run(*argv, **env):
        done = subprocess.run(argv, cwd=tmp_path, env=os.environ | env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout

    # pip needs the user's own settings and cache.
    home = pwd.getpwuid(os.getuid()).pw_dir
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", "dist", CHECKOUT, HOME=home)
    package = next(tmp_path.glob("dist/*.whl")) if source == "wheel" else f"git+file://{CHECKOUT}"
    run(sys.executable, "-m", "venv", "own")
    run("own/bin/pip", "install", "--quiet", package, HOME=home)

    location, *themes = run("own/bin/python", "-c", BUNDLED).split()
    assert Path(location).is_relative_to(tmp_path / "own")
    assert set(themes) >= {"dark", "light", "high-contrast"}
    assert "Landed on main" in run("own/bin/forge-tui", "demo", "--headless")
