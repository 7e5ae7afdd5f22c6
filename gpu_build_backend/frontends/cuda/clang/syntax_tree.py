"""Has clang list the functions that a job's own files declare, with their source locations."""

from __future__ import annotations

import functools
import mmap
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

_FUNCTIONS = frozenset(
    "FunctionDecl CXXMethodDecl CXXConstructorDecl CXXDestructorDecl CXXConversionDecl".split()
)
_SPACES = {"CUDAHostAttr": "host", "CUDADeviceAttr": "device", "CUDAGlobalAttr": "global"}
_BODIES = ("CompoundStmt", "CXXTryStmt")
# Matches a location's own "file" key, which follows its offset. That of an including file does not.
_NEW_FILE = re.compile(rb',\n +"file": (".*"),\n')
_DEEPEST_TREE = 20_000  # a long chain of `else if` is as deep as it is long


class _Location(msgspec.Struct, rename="camel", gc=False):
    offset: int | None = None
    file: str = ""  # left out if the location before it in the dump has the same
    tok_len: int = 0
    # A token that a macro made has only these two.
    spelling_loc: _Location | None = None
    expansion_loc: _Location | None = None


class _Range(msgspec.Struct, gc=False):
    begin: _Location
    end: _Location


class _Node(msgspec.Struct, rename="camel", gc=False):
    id: str = ""
    kind: str = ""
    name: str = ""
    mangled_name: str = ""
    loc: _Location | None = None
    range: _Range | None = None
    previous_decl: str = ""
    is_implicit: bool = False
    explicitly_defaulted: str = ""
    variadic: bool = False
    inline: bool = False
    array_filler: list[_Node] = msgspec.field(default_factory=list, name="array_filler")
    inner: list[_Node] = []


class _Unit(msgspec.Struct):
    inner: list[msgspec.Raw]


@dataclass(frozen=True)
class Token:
    """A token's place in a file. For a token that a macro made, it is where the macro was used."""

    path: str  # with links resolved, and relative to the job's folder if it lies in there
    start: int
    end: int
    by_macro: bool


@dataclass(frozen=True)
class Declaration:
    kind: str
    first: Token | None


@dataclass
class Function:
    id: str
    previous: str  # the id of its declaration before this one
    name: str
    symbol: str
    first: Token
    name_token: Token
    last: Token
    within: Declaration
    spaces: frozenset[str]  # of host, device and global, whether written or implied
    has_body: bool
    is_inline: bool  # whether it is declared with that keyword
    is_variadic: bool
    launches: bool = False


def functions(clang: Iterable[str | Path], files: Iterable[str]) -> list[Function]:
    """Return the functions that these files declare.

    `clang` is a whole command, with its source. Errors in the source are skipped, as far as clang
    can recover from them.
    """
    command = [*clang, "-fsyntax-only", "-w", "-ferror-limit=0", "-Xclang", "-ast-dump=json"]
    sys.setrecursionlimit(_DEEPEST_TREE)
    # With the standard headers in it, the dump has hundreds of megabytes.
    with tempfile.TemporaryFile(dir=".out") as dump:
        done = subprocess.run(command, stdout=dump, stderr=subprocess.DEVNULL)
        if done.returncode not in (0, 1) or not dump.tell():
            return []
        text = mmap.mmap(dump.fileno(), 0, access=mmap.ACCESS_READ)
        return _Reader(files).read(msgspec.json.decode(text, type=_Unit))


class _Reader:
    def __init__(self, files: Iterable[str]) -> None:
        self._real = functools.cache(_without_links)
        self._own = set(map(self._real, files))
        self._path = ""  # of the last location that was read
        self._found: list[Function] = []

    def read(self, unit: _Unit) -> list[Function]:
        for raw in unit.inner:
            names = [msgspec.json.decode(name) for name in _NEW_FILE.findall(memoryview(raw))]
            paths = [self._path, *map(self._real, names)]
            if self._own.intersection(paths):
                node = msgspec.json.decode(raw, type=_Node)
                self._visit(node, Declaration("TranslationUnitDecl", None), None)
            self._path = paths[-1]
        return self._found

    def _visit(self, node: _Node, within: Declaration, inside: Function | None) -> None:
        name, first, last = self._tokens(node)
        if node.kind == "CUDAKernelCallExpr" and inside:
            inside.launches = True
        is_written = not node.is_implicit and not node.explicitly_defaulted
        if node.kind in _FUNCTIONS and is_written and name and first and last:
            inside = _function(node, within, first, name, last)
            if first.path == last.path and first.path in self._own:
                self._found.append(inside)
        here = Declaration(node.kind, first)
        for child in (*node.array_filler, *node.inner):
            self._visit(child, here, inside)

    def _tokens(self, node: _Node) -> Iterator[Token | None]:
        """Yield the node's name, first and last token.

        They must be read in the dump's order, because a location omits a file that has not changed.
        """
        yield self._token(node.loc)
        yield self._token(node.range.begin if node.range else None)
        yield self._token(node.range.end if node.range else None)

    def _token(self, location: _Location | None, by_macro: bool = False) -> Token | None:
        if location and location.expansion_loc:
            self._token(location.spelling_loc)
            return self._token(location.expansion_loc, by_macro=True)
        if not location or location.offset is None:
            return None
        if location.file:
            self._path = self._real(location.file)
        return Token(self._path, location.offset, location.offset + location.tok_len, by_macro)


def _without_links(path: str) -> str:
    """Return a name that means the same file in every job of this source."""
    real = os.path.realpath(path)
    return real if os.path.isabs(path) else os.path.relpath(real)


def _function(node: _Node, within: Declaration, first: Token, name: Token, last: Token) -> Function:
    parts = [child.kind for child in node.inner]
    return Function(
        id=node.id,
        previous=node.previous_decl,
        name=node.name,
        symbol=node.mangled_name,
        first=first,
        name_token=name,
        last=last,
        within=within,
        spaces=frozenset(_SPACES[kind] for kind in parts if kind in _SPACES),
        has_body=any(kind in _BODIES for kind in parts),
        is_inline=node.inline,
        is_variadic=node.variadic,
    )
