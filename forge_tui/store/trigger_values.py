"""The values that the store keeps for triggers. The number in each key is the version of its format."""

import hashlib
import json
from dataclasses import dataclass
from functools import partial

from forge_tui.pipeline.trigger import IssueRun, TriggerState
from forge_tui.store import codec
from forge_tui.store.values import Flag, Texts, Value


@dataclass(frozen=True)
class _Runs:
    runs: tuple[IssueRun, ...]


class TriggerValues:
    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self.names = Value[list[str]](texts, "triggers:1", json.loads, json.dumps)
        """The triggers of the config that the daemon last had."""
        self.issue_runs = Value[tuple[IssueRun, ...]](
            texts, "issue-runs:1", lambda it: codec.load(_Runs, it).runs, lambda it: codec.dump(_Runs(it))
        )
        """The runs whose comment may still change, oldest first."""

    def state(self, name: str) -> Value[TriggerState]:
        return Value(self._texts, f"trigger:1:{name}", partial(codec.load, TriggerState), codec.dump)

    def handled(self, event: str) -> Flag:
        """Whether this scheduled time or labelling has been dealt with. It is never unset."""
        return Flag(self._texts, f"trigger-event:1:{event}")

    def trusted_at(self, line: str) -> Value[float]:
        """When the operator trusted a trigger as it is written in this line."""
        return Value(self._texts, f"trigger-trusted:1:{hashlib.sha256(line.encode()).hexdigest()}", float)
