"""Tells whether clang may have passed over an overload candidate because it has no annotation.

Clang then silently calls another overload, where NVRTC calls the best one. Clang's own list of
functions is slow to get, so the preprocessed source is searched first. That search finds too much
and never too little, because no macro and no branch of an #if is left to hide a function.
"""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Collection, Iterable

OPERATOR = "operator"  # any operator may compete with a built-in one, which the IR does not name
_LINE_MARKER = re.compile(rb'(?m)^# \d+ ("(?:\\.|[^"\\])*")[ \d]*$')
_LITERAL = re.compile(
    rb'R"([^\s()\\"]{0,16})\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|(?<![\w])(?:u8|[uUL])?\'(?:\\.|[^\'\\\n])*\'',
    re.DOTALL,
)
_PRAGMA = re.compile(rb"(?m)^[ \t]*#.*")
_OCTAL_ESCAPE = re.compile(rb"\\([0-7]{3})")
_PIECE = re.compile(rb"([^;{}]*)([;{}])")
_ANNOTATION = re.compile(rb"__attribute__\s*\(\(\s*_*(?:device|global|host)_*\b")
_INNERMOST_BRACKETS = re.compile(rb"\([^()]*\)")
_BRACKETS = b"@"  # stands for a pair of parentheses, with all that is inside
_NAME = re.compile(rb"\b(operator\b|\w+(?=\s*(?:<[^<>]*>)?\s*@))")


def own_code(preprocessed: bytes, files: Iterable[str]) -> bytes:
    """Return the part of the preprocessor's output that comes from these files."""
    real = functools.cache(os.path.realpath)
    own = set(map(real, files))
    _, *parts = _LINE_MARKER.split(preprocessed)
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return b"".join(code for literal, code in pairs if real(_path(literal)) in own)


def _path(literal: bytes) -> str:
    """Return the path in a line marker's string, where clang writes unprintable bytes in octal."""
    plain = _OCTAL_ESCAPE.sub(lambda match: bytes([int(match[1], 8)]), literal[1:-1])
    return os.fsdecode(re.sub(rb"\\(.)", rb"\1", plain))


def unannotated_names(code: bytes) -> set[str]:
    """Return the names of all functions that are defined with no annotation, and some other words."""
    found = set()
    for head, end in _PIECE.findall(_PRAGMA.sub(b"", _LITERAL.sub(b"0", code))):
        if end == b"{" and b"(" in head:
            found.update(_names_in(head))
    return {name.decode() for name in found}


def _names_in(head: bytes) -> list[bytes]:
    head = _ANNOTATION.sub(b"__annotated__ ((", head)
    count = 1
    while count:
        head, count = _INNERMOST_BRACKETS.subn(_BRACKETS, head)
    # An open bracket is left where a default argument has braces, and a closed one after `for (;;)`.
    head = re.sub(rb"(?s)\(.*", _BRACKETS, head)
    return [] if b")" in head or b"__annotated__" in head else _NAME.findall(head)


def may_be_among(name: str, symbols: Collection[str]) -> bool:
    """Return whether one of `symbols`, the functions that device code uses, may have this name."""
    word = re.split(r"\W", name)[0]
    mangled = f"{len(word)}{word}"
    return word == OPERATOR or word in symbols or any(mangled in symbol for symbol in symbols)
