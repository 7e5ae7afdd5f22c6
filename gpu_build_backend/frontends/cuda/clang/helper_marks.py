"""Makes copies of a job's files in which both sides may call the functions with no annotation.

Each such helper is put under a pragma, and is made inline. Clang emits an inline function, and
reports what it cannot do on a device, only if device code reaches it. So host code stays dropped.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gpu_build_backend.frontends.cuda.clang.syntax_tree import Function

# Macros, because a message shows the line that they are in. No line is added.
_BEGIN = "__helper__"
_END = "__end_helper__"
_FLAGS = (
    f'-D{_BEGIN}=_Pragma("clang force_cuda_host_device begin")',
    f'-D{_END}=_Pragma("clang force_cuda_host_device end")',
    "-fgpu-defer-diag",
    "-Wno-duplicate-decl-specifier",
)
_NAMESPACES = ("TranslationUnitDecl", "NamespaceDecl", "LinkageSpecDecl")
_TOKEN = re.compile(
    rb"""/\*.*?\*/ | //[^\n]* | (?P<code> "(?:\\.|[^"\\])*" | \d[\w']* | '(?:\\.|[^'\\])*' | \w+ | \S )""",
    re.VERBOSE | re.DOTALL,
)


class _Insertion(NamedTuple):
    offset: int
    order: int  # among those at one offset
    text: str


def write_copies(helpers: list[Function], exported: set[str]) -> list[str]:
    """Return the flags with which clang reads the marked copies in place of the files.

    `exported` has the symbols of the helpers that other sources call, which must not be inline.
    """
    by_file: dict[str, list[Function]] = defaultdict(list)
    # An instance of a class template repeats its members, but without the bodies that it has not used.
    defined = {(each.first, each.name_token) for each in helpers if each.has_body}
    for function in helpers:
        if function.has_body or (function.first, function.name_token) not in defined:
            by_file[function.first.path].append(function)
    flags = list(_FLAGS)
    for number, (path, functions) in enumerate(by_file.items()):
        text = Path(path).read_bytes()
        marks = {mark for each in functions for mark in _marks(each, text, exported)}
        copy = Path(f".out/marked_{number}")
        copy.write_bytes(_with_insertions(text, sorted(marks)))
        # Clang knows a file by its inode, and would end its name at a semicolon.
        alias = Path(f".out/unmarked_{number}")
        alias.unlink(missing_ok=True)
        os.symlink(os.path.abspath(path), alias)
        flags += ["-Xclang", "-remap-file", "-Xclang", f"{alias};{copy}"]
    return flags


def _marks(function: Function, text: bytes, exported: set[str]) -> Iterator[_Insertion]:
    start = function.first.start
    end = _end_of(function, text)
    # Marks are kept as a set, so each pair must be told from another that shares one end.
    yield _Insertion(start, end, f"{_BEGIN} ")
    yield _Insertion(end, -start - 1, f" {_END} ")
    if function.symbol not in exported and _takes_inline(function, text):
        yield _Insertion(start, len(text) + 1, "inline ")


def _takes_inline(function: Function, text: bytes) -> bool:
    """Members within their class and templates are emitted only on demand already."""
    first = function.first
    if function.within.kind not in _NAMESPACES or text[first.start : first.end] == b"template":
        return False
    # Such a macro may give other things before the function, as in extern "C".
    if first.by_macro and first in (function.name_token, function.within.first):
        return False
    return function.has_body and not function.is_inline and not function.spaces


def _end_of(function: Function, text: bytes) -> int:
    """Past the semicolon if there is one, since clang acts on a pragma a token early."""
    end = function.last.end
    if function.has_body and not function.last.by_macro:
        return end
    ends_with_its_macro = function.has_body or function.name_token == function.last
    depth = 0
    for token in _TOKEN.finditer(text, end):
        code = token["code"]
        if not code:
            continue
        if not depth and code == b";":
            return token.end()
        if not depth and code != b"(" and ends_with_its_macro:
            break
        if code == b"(":
            depth += 1
        elif code == b")":
            depth -= 1
        end = token.end()
    return end


def _with_insertions(text: bytes, insertions: list[_Insertion]) -> bytes:
    parts = []
    done = 0
    for insertion in insertions:
        parts += [text[done : insertion.offset], insertion.text.encode()]
        done = insertion.offset
    return b"".join([*parts, text[done:]])
