"""A role has at most one alert at a time: the most pressing thing about it."""

from dataclasses import dataclass

from forge_tui.pipeline.alert import Alert
from forge_tui.store.store import Store

KINDS = ("launch", "dead", "dialog", "limited", "stuck", "unknown", "idle", "deaf", "draft")


@dataclass(frozen=True)
class Concern:
    kind: str
    text: str
    detail: str = ""


def voice(store: Store, role: str, concern: Concern | None) -> None:
    standing = [alert for alert in store.open_alerts() if alert.subject == role and alert.kind in KINDS]
    for alert in standing:
        if concern is None or alert.kind != concern.kind:
            store.resolve(alert.kind, role)
    if concern and not any(Concern(old.kind, old.text, old.detail) == concern for old in standing):
        store.alert(Alert(concern.kind, role, concern.text, role=role, detail=concern.detail))
