"""Finds the gate, alert, mail or artifact that a person means by a name, and lists the names in use."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from forge_tui.commands import artifacts, mail
from forge_tui.engine.workspace import Workspace
from forge_tui.errors import ForgeError
from forge_tui.text import clean, one_line

_MOST_CHOICES = 10


class Numbered(StrEnum):
    """The things that have an id and no name of their own."""

    GATE = "gate"
    ALERT = "alert"
    MAIL = "mail"
    ARTIFACT = "artifact"


@dataclass(frozen=True)
class Known:
    id: int
    names: tuple[str | None, ...]
    """What it can be called, such as its task or its role. The most telling name comes first."""
    about: str


def identify(workspace: Workspace, kind: Numbered, typed: str) -> str:
    """Return the id of the one thing that has this name. A number, or a name of nothing, is left as it is."""
    name = clean(typed).strip()
    if name.isdecimal():
        return typed
    every = known(workspace, kind)
    found = [it for it in every if name in it.names] or [
        it for it in every if name.casefold() in (other.casefold() for other in it.names if other)
    ]
    if len(found) > 1:
        choices = "".join(f"\n  {it.id}  {one_line(it.about, 70)}" for it in found[:_MOST_CHOICES])
        raise ForgeError(f'"{one_line(name)}" fits more than one {kind}. Give the number of one:{choices}')
    return str(found[0].id) if found else typed


def known(workspace: Workspace, kind: Numbered) -> list[Known]:
    """List those that a name can mean: the open gates, alerts and mail, and the latest artifacts."""
    return _KNOWN[kind](workspace)


def _gates(workspace: Workspace) -> list[Known]:
    found = []
    for gate in workspace.store.pending_gates():
        task = workspace.store.tasks.lookup(gate.task)
        names = (task.name, task.slug) if task else (gate.role,)
        found.append(Known(gate.id, names, f"{gate.kind}: {gate.text}"))
    return found


def _alerts(workspace: Workspace) -> list[Known]:
    return [Known(it.id, (it.task, it.role, it.kind), it.text) for it in workspace.store.open_alerts()]


def _mail(workspace: Workspace) -> list[Known]:
    waiting = mail.listing(workspace, history=0)
    return [Known(it.id, (it.task_name, it.role), f"{it.box}: {it.reason or it.body}") for it in waiting]


def _artifacts(workspace: Workspace) -> list[Known]:
    latest = {(it.task, it.path): it for it in artifacts.listing(workspace)}
    return [
        Known(it.id, (it.path, it.path.rpartition("/")[2], it.task), f"{it.path} of {it.task}")
        for it in latest.values()
    ]


_KNOWN: dict[Numbered, Callable[[Workspace], list[Known]]] = {
    Numbered.GATE: _gates,
    Numbered.ALERT: _alerts,
    Numbered.MAIL: _mail,
    Numbered.ARTIFACT: _artifacts,
}
