"""Decodes, cleans and shortens text from users and agents, so that it is safe to show and store."""

import codecs
import re
import unicodedata

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff]")
_SURROGATES = re.compile(r"[\ud800-\udfff]")
_HASH = re.compile(
    r"(?:\bcommit )?(?<![\w/.#=-])(?:[0-9a-f]{64}|[0-9a-f]{40}|(?!\d{10})[0-9a-f]{10})(?![\w/-])"
)


def decoded(raw: bytes) -> str:
    """Decode UTF-8, or UTF-16 with a byte order mark. Raises `UnicodeDecodeError`."""
    return raw.decode("utf-16" if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")


def clean(text: str | bytes) -> str:
    """Return valid Unicode with LF line ends, and no terminal escape or control character but tab."""
    if isinstance(text, bytes):
        text = text.decode("utf-8", "replace")
    if text.isprintable():
        return text
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _SURROGATES.sub("\ufffd", _CONTROLS.sub("", _ESCAPES.sub("", text)))


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(clean(text).split())
    return line if limit is None or len(line) <= limit else line[: limit - 1] + "…"


def without_hashes(text: str) -> str:
    """Returns a preview of text that was written for an agent, with "a commit" for each commit's hash."""
    return _HASH.sub("a commit", text)


def tail(text: str, lines: int = 40, characters: int = 6000) -> str:
    return "\n".join(clean(text[-characters:]).rstrip().split("\n")[-lines:])


def slug(name: str) -> str:
    """Return a name that is safe as a file, a ref and a shell word. Different names may share one."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9]+", "-", plain)[:48].strip("-") or "task"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
