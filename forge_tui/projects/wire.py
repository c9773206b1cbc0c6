"""Turns values into JSON for another machine, and reads what comes from one, which is not trusted.

Every value is checked against its type, and every text is cleaned. An unknown field is ignored and a missing
one takes its default, so that two releases understand each other as far as they can.
"""

import dataclasses
import functools
import json
import types
import typing
from collections.abc import Mapping, Sequence
from enum import Enum
from pathlib import Path
from typing import Any

from forge_tui.text import clean

_LARGEST_NUMBER = 2**63
_hints = functools.cache(typing.get_type_hints)


class Unreadable(Exception):
    """The data does not have the form that this release expects."""


def dump(value: object) -> str:
    """Return one line of ASCII."""
    return json.dumps(value, default=_plain, separators=(",", ":"))


def load(hint: Any, text: str | bytes) -> Any:
    try:
        return read(hint, json.loads(text))
    except (ValueError, RecursionError) as error:
        raise Unreadable from error


def read(hint: Any, data: Any) -> Any:
    """Build a value of this type from parsed JSON."""
    try:
        return _read(hint, data)
    except (TypeError, ValueError, RecursionError) as error:
        raise Unreadable from error


def _plain(value: Any) -> object:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Path):
        return str(value)
    return dict(value) if isinstance(value, Mapping) else list(value)


def _read(hint: Any, data: Any) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint in (Any, object):
        return _read_untyped(data)
    if origin in (types.UnionType, typing.Union):
        return _read_one_of(arguments, data)
    if origin in (dict, Mapping):
        pairs = _expect(dict, data).items()
        return {_read(arguments[0], key): _read(arguments[1], value) for key, value in pairs}
    if origin is tuple and arguments[-1] is not ...:
        return tuple(_read(*pair) for pair in zip(arguments, _expect(list | tuple, data), strict=True))
    if origin in (tuple, list, frozenset, Sequence):
        items = (_read(arguments[0], item) for item in _expect(list | tuple, data))
        return (tuple if origin is Sequence else origin)(items)
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        hints, given = _hints(hint), _expect(dict, data)
        return hint(**{name: _read(hints[name], given[name]) for name in hints if name in given})
    return _read_single(hint, data)


def _read_untyped(data: Any) -> Any:
    if isinstance(data, list | tuple):
        return tuple(map(_read_untyped, data))
    return {key: _read_untyped(value) for key, value in data.items()} if isinstance(data, dict) else data


def _read_one_of(hints: Sequence[Any], data: Any) -> Any:
    if data is None and types.NoneType in hints:
        return None
    for hint in hints:
        try:
            return _read(hint, data)
        except (TypeError, ValueError):
            continue
    raise TypeError(hints)


def _read_single(hint: Any, data: Any) -> Any:
    if hint in (str, Path):
        return hint(clean(_expect(str, data)))
    if hint in (int, float):
        if not abs(_expect(int | hint, data)) < _LARGEST_NUMBER:
            raise ValueError(data)
        return data
    return hint(data) if issubclass(hint, Enum) else _expect(hint, data)


def _expect(kind: Any, data: Any) -> Any:
    if not isinstance(data, kind):
        raise TypeError(kind)
    return data
