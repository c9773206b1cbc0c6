"""Names that a package offers at once, and imports only when they are first used.

Half of start-up is spent defining classes, and most of them are not needed for the first frame or launch.
"""

import importlib
from collections.abc import Callable


def on_first_use(package: str, **modules: str) -> Callable[[str], object]:
    """A package's `__getattr__`. Each keyword is one of its modules, with the names that it defines."""
    homes = {name: module for module, names in modules.items() for name in (module, *names.split())}

    def find(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = importlib.import_module(f"{package}.{homes[name]}")
        return module if name in modules else getattr(module, name)

    return find
