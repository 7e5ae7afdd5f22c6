"""Tells whether clang may have passed over an overload candidate because it has no annotation.

Clang then silently calls another overload, where NVRTC calls the best one. Clang's own list of
functions is slow to get, so the preprocessed source is searched first. No macro and no branch of an
#if is left there to hide a function, and where a declaration is unusual all its words count as names.
"""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

_OPERATOR = b"operator"
_LINE_MARKER = re.compile(rb'(?m)^# \d+ ("(?:\\.|[^"\\])*")( [12]\b)?[ \d]*$')
_ENTERS, _RETURNS = b" 1", b" 2"  # a line marker's flags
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
_ATTRIBUTE = re.compile(rb"\[\[.*?\]\]", re.DOTALL)
_CONSTEXPR = re.compile(rb"\bconstexpr\b")  # to clang, such a function is for both sides
_WORD = re.compile(rb"[A-Za-z_]\w*")
_CLASS = re.compile(rb"\b(?:struct|class|union)\b([^;{}:<,>]*)")


class Names(NamedTuple):
    """The names of the functions that are defined with no annotation, and some other words."""

    all: set[str]
    # Those whose rival may leave no symbol in the IR: a built-in operator, an implicit constructor,
    # or a function that is only evaluated as a constant or named in a decltype.
    with_unseen_rivals: set[str]


def own_code(preprocessed: bytes, files: Iterable[str]) -> bytes:
    """Return the part of the preprocessor's output that comes from these files."""
    real = functools.cache(os.path.realpath)
    own = set(map(real, files))
    _, *parts = _LINE_MARKER.split(preprocessed)
    # After #line a marker has any name, so only entering and leaving a file changes whose code it is.
    is_own = [True]
    found = []
    for literal, flag, code in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if flag == _ENTERS:
            path = real(_path(literal))
            is_own.append(path in own or not os.path.exists(path))
        elif flag == _RETURNS and len(is_own) > 1:
            is_own.pop()
        if is_own[-1]:
            found.append(code)
    return b"".join(found)


def _path(literal: bytes) -> str:
    """Return the path in a line marker's string, where clang writes unprintable bytes in octal."""
    plain = _OCTAL_ESCAPE.sub(lambda match: bytes([int(match[1], 8)]), literal[1:-1])
    return os.fsdecode(re.sub(rb"\\(.)", rb"\1", plain))


def unannotated_names(code: bytes) -> Names:
    code = _ATTRIBUTE.sub(b" ", _PRAGMA.sub(b"", _LITERAL.sub(b"0", code)))
    classes = set(_WORD.findall(b" ".join(_CLASS.findall(code))))
    found = set()
    rivals = {_OPERATOR}
    for head, end in _PIECE.findall(code):
        if b"(" not in head:
            continue
        if _ANNOTATION.search(head) or _CONSTEXPR.search(head):
            rivals.update(_names_in(head))
        elif end == b"{":
            names = _names_in(head)
            found.update(names)
            rivals.update(classes.intersection(names) if b"template" in head else ())
    found.discard(b"__attribute__")  # or every aligned struct would cost a list of functions
    return Names({name.decode() for name in found}, {name.decode() for name in found & rivals})


def _names_in(head: bytes) -> list[bytes]:
    """Return the words that may be the name of the function which the head declares."""
    outline = head
    count = 1
    while count:
        outline, count = _INNERMOST_BRACKETS.subn(_BRACKETS, outline)
    # Braces between brackets end a head early, as in decltype(T{}) or in a default argument.
    outline = re.sub(rb"(?s)\(.*", _BRACKETS, outline.rpartition(b")")[2])
    if re.search(rb"@\s*@", outline):  # as in int (name)(float)
        return _WORD.findall(head)
    return _NAME.findall(outline)


def may_be_among(name: str, symbols: Collection[str]) -> bool:
    """Return whether one of `symbols`, the functions that device code uses, may have this name."""
    word = re.split(r"\W", name)[0]
    mangled = f"{len(word)}{word}"
    return word in symbols or any(mangled in symbol for symbol in symbols)
