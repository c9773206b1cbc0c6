"""Putting off imports and generated methods until they are first used.

Half of start-up is spent defining classes, and most of them are not needed for the first frame or launch.
"""

import dataclasses
import functools
import importlib
from collections.abc import Callable
from typing import Any


def on_first_use(package: str, **modules: str) -> Callable[[str], object]:
    """A package's `__getattr__`. Each keyword is one of its modules, with the names that it defines."""
    homes = {name: module for module, names in modules.items() for name in (module, *names.split())}

    def find(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = importlib.import_module(f"{package}.{homes[name]}")
        return module if name in modules else getattr(module, name)

    return find


def defer_dataclass_methods() -> None:
    """Compile the `__eq__`, `__repr__` and the like of our own dataclasses when they are first called.

    Python 3.11 and 3.12 compile each one apart, for a fifth of a command's import time, and most are never
    called. The hook is private, but those versions no longer change. Later ones lack it, and are left alone.
    """
    create = getattr(dataclasses, "_create_fn", None)
    if create is None:
        return

    def create_later(name: str, *source: Any, **scope: Any) -> Any:
        module = (scope.get("globals") or {}).get("__name__", "")
        if name == "__init__" or not module.startswith(f"{__package__}."):
            return create(name, *source, **scope)
        compiled = functools.cache(functools.partial(create, name, *source, **scope))

        def method(*arguments: Any) -> Any:
            return compiled()(*arguments)

        method.__name__ = name
        return method

    dataclasses._create_fn = create_later  # type: ignore[attr-defined]
