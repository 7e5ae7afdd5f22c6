"""Makes copies of a job's files in which host and device code may both call unannotated functions.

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

# The pragmas hide behind short macros, because clang's messages quote the marked line. The marks
# add no line.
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
    order: int  # sorts the insertions at one offset
    text: str


def write_copies(helpers: list[Function], exported: set[str]) -> list[str]:
    """Write the marked copies, and return the flags that make clang read them in place of the files.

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
        # -remap-file would cut the file's name at a semicolon. A link with a plain name serves as
        # well, because clang identifies a file by its inode.
        alias = Path(f".out/unmarked_{number}")
        alias.unlink(missing_ok=True)
        os.symlink(os.path.abspath(path), alias)
        flags += ["-Xclang", "-remap-file", "-Xclang", f"{alias};{copy}"]
    return flags


def _marks(function: Function, text: bytes, exported: set[str]) -> Iterator[_Insertion]:
    start = function.first.start
    end = _end_of(function, text)
    # Marks are kept in a set. Each one's order holds the offset of its partner, so that two pairs
    # which share one end stay distinct.
    yield _Insertion(start, end, f"{_BEGIN} ")
    yield _Insertion(end, -start - 1, f" {_END} ")
    if function.symbol not in exported and _takes_inline(function, text):
        yield _Insertion(start, len(text) + 1, "inline ")


def _takes_inline(function: Function, text: bytes) -> bool:
    """Return whether to add `inline` to the function.

    Templates, and members that are defined within their class, are already emitted only on demand.
    """
    first = function.first
    if function.within.kind not in _NAMESPACES or text[first.start : first.end] == b"template":
        return False
    # Such a macro may expand to other text before the function, such as extern "C".
    if first.by_macro and first in (function.name_token, function.within.first):
        return False
    return function.has_body and not function.is_inline and not function.spaces


def _end_of(function: Function, text: bytes) -> int:
    """Return the offset of the function's end, past its semicolon if it has one.

    The closing mark must follow the semicolon, because clang acts on a pragma one token early.
    """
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
