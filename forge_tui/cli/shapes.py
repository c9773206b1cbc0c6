"""Builds the JSON that commands print. Scripts rely on it, so keys are only ever added."""

from dataclasses import asdict
from typing import Any

from forge_tui.clock import iso
from forge_tui.commands.log import Event
from forge_tui.commands.overview import GateView, RoleView, TaskView
from forge_tui.pipeline import facts
from forge_tui.pipeline.alert import Alert
from forge_tui.pipeline.flag import Flag
from forge_tui.pipeline.mail import Mail
from forge_tui.pipeline.result import Result

Json = dict[str, Any]


def _time(seconds: float | None) -> str | None:
    return iso(seconds) if seconds else None


def role(view: RoleView) -> Json:
    seat = view.seat
    return {
        "name": seat.name,
        "role": seat.role,
        "state": seat.state,
        "pid": seat.pid,
        "task": view.task,
        "worktree": seat.worktree,
        "reason": seat.reason,
        "rule": seat.rule if seat.pid and seat.rule else None,
        "excerpt": seat.excerpt or None,
        "since": _time(seat.since),
        "agent": seat.agent or None,
        "instead_of": seat.instead_of or None,
        "escalated_to": seat.escalated_to or None,
        "permissions": seat.permissions or None,
        "exit_status": seat.exit_status,
        "resumed": seat.resumed,
        "resets_at": _time(seat.resets_at),
        "queue": {"new": view.new, "in_process": view.in_process, "failed": view.failed},
    }


def task(view: TaskView) -> Json:
    it = view.task
    return {
        "name": it.name,
        "state": view.state,
        "stage": view.stage,
        "branch": it.branch,
        "commit": it.commit,
        "id": str(it.id),
        "text": it.text,
        "reason": view.why or None,
        "pack": view.pack.name,
        "pack_version": view.pack.version,
        "priority": it.priority,
        "base": it.base,
        "landed_as": landed.after if (landed := facts.LANDED.of(it)) else None,
        "target": it.target,
        "attempts": it.attempts,
        "batch": list(view.batch),
        "pull_request": facts.PULL_URL.of(it),
        "created": _time(it.created),
        "ended": _time(it.ended),
        "no_change": it.no_change,
        "keeps_behaviour": it.keeps_behaviour,
        "accept": [criterion.text for criterion in it.criteria],
        "parent": view.parent,
        "children": [child.name for child in view.children],
    }


def gate(view: GateView) -> Json:
    it = view.gate
    return {
        "id": str(it.id),
        "kind": it.kind,
        "task": view.task,
        "commit": it.commit,
        "state": it.state,
        "role": it.role,
        "text": it.text,
        "flags": list(it.flags),
        "findings": list(map(flag, it.findings)),
        "fields": {field.name: it.answers.get(field.name, field.default) for field in it.fields},
        "comment": it.comment or None,
        "opened": _time(it.opened),
        "closed": _time(it.closed),
    }


def flag(it: Flag) -> Json:
    return {"id": it.id, **{key: value for key, value in asdict(it).items() if key != "digest"}}


def alert(it: Alert) -> Json:
    about = {"kind": it.kind, "role": it.role, "task": it.task, "text": it.text, "detail": it.detail or None}
    return {"id": str(it.id), **about, "opened": _time(it.opened)}


def mail(it: Mail) -> Json:
    return {
        "id": str(it.id),
        "role": it.role,
        "box": it.box,
        "from": it.sender,
        "to": list(it.to or (it.role,)),
        "type": it.type,
        "priority": it.priority,
        "task": it.task_name,
        "commit": it.commit,
        "body": it.body,
        "reason": it.reason or None,
        "created": _time(it.created),
    }


def result(it: Result) -> Json:
    return {**asdict(it), "flags": list(map(flag, it.flags)), "blocks": it.blocks}


def event(it: Event) -> Json:
    fixed = {"seq": it.seq, "time": it.time, "kind": it.kind, "actor": it.actor, "task": it.task}
    fixed |= {"commit": it.commit, "role": it.role, "text": it.text, "hash": it.hash}
    return {**fixed, **{key: value for key, value in it.data.items() if key not in fixed}}
