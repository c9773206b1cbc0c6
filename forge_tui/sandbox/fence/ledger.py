"""Keeps the files through which proxies report refusals and learn the operator's answers.

They are files, and no part of the database, because a proxy outlives the daemon and the installed release.
No sandbox shows their folder.
"""

import contextlib
import hashlib
import json
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from forge_tui.errors import ForgeError
from forge_tui.files import write_atomically
from forge_tui.pipeline.hosts import Host

FORMAT = 1
MOST_WAITING = 50
_KEPT_FOR = 24 * 3600


@dataclass(frozen=True)
class Refusal:
    host: Host
    """What would have to be listed."""
    role: str = ""
    """Empty for a check or a set-up command."""
    name: str = ""
    """The listed name that has this private address, if that was the reason."""


@dataclass(frozen=True)
class Answers:
    allowed: tuple[Host, ...] = ()
    denied: tuple[Host, ...] = ()
    """These stay refused, and the operator is not asked again."""


@dataclass(frozen=True)
class Ledger:
    folder: Path

    @property
    def answers_file(self) -> Path:
        return self.folder / "answers.json"

    def answers(self) -> Answers:
        try:
            data = json.loads(self.answers_file.read_bytes())
            if data["format"] != FORMAT:
                raise ValueError("another release wrote it")
            return Answers(*(tuple(map(Host.parse, data[key])) for key in ("allowed", "denied")))
        except FileNotFoundError:
            return Answers()
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise ForgeError(f"{self.answers_file} cannot be read ({error}). Mend or delete it.") from error

    def save(self, answers: Answers) -> None:
        lists = {key: list(map(str, hosts)) for key, hosts in vars(answers).items()}
        write_atomically(self.answers_file, json.dumps({"format": FORMAT, **lists}, indent=2))

    def report(self, refusal: Refusal, launch: str) -> None:
        """Note a refusal for the operator, and under the mark of the command that met it."""
        text = json.dumps({"format": FORMAT, **vars(refusal), "host": str(refusal.host)})
        name = hashlib.sha256(str(refusal.host).encode()).hexdigest()[:16]
        # A role's refusal excuses no check, so only those of other commands are kept by their marks.
        for folder in (*([] if refusal.role else [self._launches / launch]), self._waiting):
            known = _files(folder)
            if len(known) < MOST_WAITING and folder / f"{name}.json" not in known:
                write_atomically(folder / f"{name}.json", text)

    def has_waiting(self) -> bool:
        return bool(_files(self._waiting))

    def take_waiting(self) -> Iterator[Refusal]:
        """Yield each refusal that nobody has been told of, and forget it once the next is asked for."""
        for file in _files(self._waiting):
            yield from _read(file)
            file.unlink(missing_ok=True)

    def met_by(self, launches: Iterable[str]) -> list[Refusal]:
        return [each for mark in launches for file in _files(self._launches / mark) for each in _read(file)]

    def tidy(self) -> None:
        """Forget the refusals of commands that ended long ago."""
        for folder in self._launches.glob("*"):
            with contextlib.suppress(OSError):
                if time.time() - folder.stat().st_mtime > _KEPT_FOR:
                    for file in folder.iterdir():
                        file.unlink()
                    folder.rmdir()

    @property
    def _waiting(self) -> Path:
        return self.folder / "waiting"

    @property
    def _launches(self) -> Path:
        return self.folder / "launches"


def _files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.json"))


def _read(file: Path) -> list[Refusal]:
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        if (data := json.loads(file.read_bytes()))["format"] == FORMAT:
            return [Refusal(Host.parse(data["host"]), data["role"], data["name"])]
    return []
