"""Reads the `ssh://` address of a project on another machine."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from forge_tui.errors import ConfigError

SCHEME = "ssh://"
# Neither a user nor a host may begin with "-" or hold what a shell reads: ssh hands both to a ProxyCommand.
_HOST = re.compile(
    r"(?:(?P<user>\w[\w.@+-]{0,127})@)?"
    r"(?:(?P<name>\w[\w.+-]{0,252})|\[(?P<ipv6>[0-9A-Fa-f:.]{2,45})\])"
    r"(?::(?P<port>[0-9]{1,5})?)?",
    re.ASCII,
)
_LONGEST_PATH = 4096


@dataclass(frozen=True)
class Host:
    name: str
    """A host's name or address, or an alias from the user's ssh config."""
    user: str | None = None
    port: int | None = None

    @classmethod
    def parse(cls, text: str) -> "Host":
        found = _HOST.fullmatch(text)
        if not found or not 0 < int(found["port"] or 22) < 65536:
            # The text is not repeated, because it may hold a password.
            raise ConfigError(
                f"That address has no usable host. Write {SCHEME}[USER@]HOST[:PORT]/PATH, without a password."
            )
        return cls(
            found["name"] or found["ipv6"], found["user"], int(found["port"]) if found["port"] else None
        )

    def __str__(self) -> str:
        name = f"[{self.name}]" if ":" in self.name else self.name
        return (f"{self.user}@" if self.user else "") + name + (f":{self.port}" if self.port else "")


def is_address(text: str) -> bool:
    return text.lower().startswith(SCHEME)


def parse_address(text: str) -> tuple[Host, Path]:
    """Split an address. Its path is absolute or begins with `~`, and `%20` is a space, as it is to git."""
    authority, _, rest = text[len(SCHEME) :].partition("/")
    host, path = Host.parse(authority), unquote(rest)
    if not path or len(path) > _LONGEST_PATH or not path.isprintable():
        raise ConfigError(
            f"That address has no usable path. Write {SCHEME}{host}/srv/shop, "
            f"or {SCHEME}{host}/~/shop for a folder in your home there."
        )
    return host, Path(path if path.partition("/")[0] == "~" else f"/{path.lstrip('/')}")


def refuse_scp_form(text: str) -> None:
    """Answer `HOST:PATH`, as scp and git take it, with the address that is meant."""
    host, _, path = text.partition(":")
    if path and not path.startswith("//") and _HOST.fullmatch(host):
        meant = address_of(Host.parse(host), Path(path) if path.startswith("~") else Path("~", path))
        raise ConfigError(f"{text} is not a folder. For a project on another machine, write {meant}.")


def address_of(host: Host, path: Path) -> str:
    return f"{SCHEME}{host}/{str(path).lstrip('/').replace('%', quote('%'))}"
