"""Reads the conditions of a gate by risk: a stage's `when`, and forge.toml's `[review]`."""

from collections.abc import Sequence

from forge_tui.config import outputs
from forge_tui.config.table import Table
from forge_tui.pipeline.pack import Stage
from forge_tui.pipeline.risk import When


def read_when(table: Table, earlier: Sequence[Stage] | None = None) -> When | None:
    """Read one table of conditions. Returns None if it sets none. A stage's may test `earlier` stages."""
    table.only(("paths", "lines", "findings", *(("always",) if earlier is None else outputs.CONDITION_KEYS)))
    lines = table.integer("lines") if "lines" in table else None
    output = outputs.read_condition(table, earlier or ())
    when = When(table.patterns("paths"), lines, table.flag("findings"), output, table.flag("always"))
    return None if when == When() else when
