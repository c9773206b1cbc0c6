"""`python -m tests.cockpit.key_reference` writes docs/keys.md from the action table."""

from pathlib import Path

from forge_tui.cockpit.actions.table import reference

PAGE = Path(__file__).resolve().parents[2] / "docs" / "keys.md"

if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
