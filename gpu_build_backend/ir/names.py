"""How LLVM spells names and strings."""

from __future__ import annotations

import functools
import re

_PLAIN = re.compile(r"[-A-Za-z$._][-A-Za-z0-9$._]*|[0-9]+")
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2})|\\\\")
_NEEDS_ESCAPE = re.compile(rb"[^ !#-\[\]-~]")
# %5 is a value with no name, and %"5" another with one. No name of LLVM's holds this character.
_QUOTED_NUMBER = "\0"


def read(spelling: str) -> str:
    """Return the name that follows a sigil, without its quotes and escapes."""
    if not spelling.startswith('"'):
        return spelling
    name = string_value(spelling).decode(errors="surrogateescape")
    return _QUOTED_NUMBER + name if name.isascii() and name.isdigit() else name


@functools.lru_cache(maxsize=1 << 16)
def spelled(name: str) -> str:
    if _PLAIN.fullmatch(name):
        return name
    return quoted(name.removeprefix(_QUOTED_NUMBER).encode(errors="surrogateescape"))


def string_value(literal: str) -> bytes:
    """Return the bytes between a string's quotes."""
    inside = literal[1:-1].encode(errors="surrogateescape")
    return _ESCAPE.sub(
        lambda match: bytes.fromhex(match[1].decode()) if match[1] else b"\\", inside
    )


def quoted(data: bytes) -> str:
    escaped = _NEEDS_ESCAPE.sub(lambda match: b"\\%02X" % match[0][0], data)
    return f'"{escaped.decode()}"'


def is_intrinsic(name: str) -> bool:
    return name.startswith("llvm.")
