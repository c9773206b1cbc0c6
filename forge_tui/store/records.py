"""A table of frozen dataclasses, each with an integer `id` that is never reused."""

import dataclasses
import functools
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from forge_tui.store import codec
from forge_tui.store.database import Database


class Identified(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def id(self) -> int: ...


Record = TypeVar("Record", bound=Identified)

_SMALL = 4096


def _decode(kind: type[Any], identity: int, body: str) -> Any:
    return codec.load(kind, body, id=identity)


_decode_small = functools.lru_cache(maxsize=1024)(_decode)
"""Every pass reads the same seats, tasks and queues. They are frozen, and an edit makes another key."""


class Records(Generic[Record]):
    """`where` and `order` are SQL written in this package; values always go in as parameters."""

    def __init__(self, database: Database, table: str, kind: type[Record]) -> None:
        self._database, self._table, self._kind = database, table, kind

    def add(self, record: Record) -> Record:
        with self._database.transaction():
            cursor = self._database.execute(
                f"INSERT INTO {self._table} (body) VALUES (?)", codec.dump(record)
            )
        return dataclasses.replace(record, id=cursor.lastrowid)

    def put(self, record: Record) -> Record:
        with self._database.transaction():
            sql = f"UPDATE {self._table} SET body = ? WHERE id = ?"
            self._database.execute(sql, codec.dump(record), record.id)
        return record

    def change(self, identity: int, **fields: Any) -> Record:
        """Set some fields of the record as it stands now, leaving what others wrote to the rest."""
        with self._database.transaction():
            old = self.get(identity)
            new = dataclasses.replace(old, **fields)
            return old if new == old else self.put(new)

    def remove(self, identity: int) -> None:
        with self._database.transaction():
            self._database.execute(f"DELETE FROM {self._table} WHERE id = ?", identity)

    def get(self, identity: int) -> Record:
        return self.find("id = ?", identity)[0]

    def find(self, where: str = "1", *values: Any, order: str = "id", limit: int = -1) -> list[Record]:
        sql = f"SELECT id, body FROM {self._table} WHERE {where} ORDER BY {order} LIMIT ?"
        rows = self._database.execute(sql, *values, limit)
        return [
            (_decode_small if len(body) < _SMALL else _decode)(self._kind, identity, body)
            for identity, body in rows
        ]

    def last(self, where: str = "1", *values: Any) -> Record | None:
        return next(iter(self.find(where, *values, order="id DESC", limit=1)), None)

    def count(self, where: str = "1", *values: Any) -> int:
        sql = f"SELECT count(*) FROM {self._table} WHERE {where}"
        return int(self._database.execute(sql, *values).fetchone()[0])
