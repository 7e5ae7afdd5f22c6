"""Reads the preprocessor directives that name a file, and the macros that may compute such a name."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from gpu_build_backend.frontends.files import code_of

_HASH = rb"\n[ \t\f\v]*(?:#|%:)[ \t]*"
_OPERAND = rb'(?:"([^"\n\0]+)"|<([^>\n\0]+)>|(\w[^\n]*))'
_DIRECTIVE = re.compile(_HASH + rb"(include_next|include|import|embed)\b[ \t]*" + _OPERAND)
# The operand is matched in a lookahead, because one line may hold several __has_include.
_QUESTION = re.compile(
    rb"__has_(?<!define __has_)(include_next|include|embed)\s*\((?=[ \t]*" + _OPERAND + b")"
)
_MACRO = re.compile(_HASH + rb"(?:define[ \t]+(\w+)(?:\(([^)\n]*)\))?|if\b|elif\b)([^\n]*)")
_ANY_DIRECTIVE = re.compile(_HASH + rb"(\w+)([^\n]*)")
_GUARD = re.compile(rb"(?:ifndef\s+|if\s*!\s*defined\b\s*\(?\s*)(\w+)\s*\)?\s*")
_RAW_STRING = re.compile(rb'R"([^\s()\\"]{0,16})\(.*?\)\1"', re.DOTALL)
_BACKSLASH_IN_NAME = re.compile(rb"include[^\n\\]*\\.")
_WRITTEN_NAME = re.compile(
    rb'(?m)(?:^[ \t]*#[ \t]*include(?:_next)?|__has_include\s*\()[ \t]*(?:"[^"\n]+"|<[^>\n]+>)'
)


class Include(NamedTuple):
    keyword: str  # include, include_next, import or embed
    quoted: str = ""  # exactly one of these three is set
    angled: str = ""
    computed: str = ""  # text with a macro in it


@dataclass(frozen=True)
class Macro:
    name: str  # empty for a condition, which may hand a file's name to a macro
    parameters: tuple[str, ...]
    body: str
    file: str  # where it is defined

    @functools.cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.body))


def includes(text: bytes) -> list[Include]:
    """Return each #include, #embed, __has_include and __has_embed, whatever #if surrounds it."""
    code = b"\n" + code_of(_through_last_include(text))
    found = _DIRECTIVE.findall(code) + _QUESTION.findall(code)
    return [Include(*map(os.fsdecode, groups)) for groups in dict.fromkeys(found)]


def _through_last_include(text: bytes) -> bytes:
    """Return the text up to the end of its last include, or all of it where a cut is not safe.

    Finding comments is most of the work, and most files have their includes at the top.
    """
    text = text.replace(b"\\\n", b"")
    last = max(text.rfind(word) for word in (b"include", b"import", b"embed"))
    end = text.find(b"\n", max(last, 0))
    if end < 0 or text.rfind(b"/*", 0, end) > text.rfind(b"*/", 0, end):
        return text  # no line follows, or it may end inside a comment
    return text[:end]


def macros(text: bytes, file: str) -> list[Macro]:
    """Return each definition and each condition, whatever #if surrounds it."""
    found = []
    for groups in _MACRO.findall(b"\n" + code_of(text)):
        name, listed, body = map(os.fsdecode, groups)
        parameters = (*re.findall(r"\w+", listed), "__VA_ARGS__")
        found.append(Macro(name, parameters, body, file))
    return found


def unconditional_includes(text: bytes, is_guard: Callable[[str], bool]) -> list[Include]:
    """Return the includes that no #if surrounds, other than the file's include guard."""
    lines = list(_ANY_DIRECTIVE.finditer(b"\n" + _RAW_STRING.sub(b'""', code_of(text))))
    lines = [line for line in lines if line[1] != b"pragma"]
    found = []
    depth = 0
    for line in lines[1:] if _starts_with_guard(lines, is_guard) else lines:
        if line[1].startswith(b"if"):
            depth += 1
        elif depth == 0 and line[1].startswith(b"el"):
            depth = 1  # the guard's other branch
        elif line[1] == b"endif":
            depth = max(depth - 1, 0)
        elif depth == 0 and (match := _DIRECTIVE.match(line[0])):
            found.append(Include(*map(os.fsdecode, match.groups(b""))))
    return found


def _starts_with_guard(lines: list[re.Match[bytes]], is_guard: Callable[[str], bool]) -> bool:
    guard = _GUARD.fullmatch(lines[0][1] + lines[0][2]) if len(lines) > 2 else None
    if not guard or lines[1][1] != b"define" or lines[1][2].split()[:1] != [guard[1]]:
        return False
    return lines[-1][1] == b"endif" and is_guard(guard[1].decode())


def with_forward_slashes(text: bytes) -> bytes:
    """Return the text with slashes in place of the backslashes that Windows allows in headers' names."""
    if not _BACKSLASH_IN_NAME.search(text):
        return text
    return _WRITTEN_NAME.sub(lambda match: match[0].replace(b"\\", b"/"), text)
