"""Reads the files that a module is built from, and remembers which they were.

What a language reads here is the cache key, the sdist's contents, what an editable install
watches, and all that a compiler gets to see.
"""

from __future__ import annotations

import codecs
import functools
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from gpu_build_backend.engine.withholding import PLACEHOLDER, Privacy
from gpu_build_backend.frontends.tree import FOREIGN, Tree, printable
from gpu_build_backend.model.errors import BuildError

# Each alternative starts with a plain character, which lets the search skip ahead quickly.
_COMMENT_OR_TEXT = re.compile(
    rb'"(?<=R")([^\s()\\"]{0,16})\(.*?\)\1"'  # a raw string
    rb'|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])\'|//[^\n]*|/\*.*?\*/',
    re.DOTALL,
)


class File(NamedTuple):
    name: str  # the path from the project's folder, as a job has it
    path: Path  # where it really is


@dataclass
class Dependencies:
    """A source, and the files that its compiler may read."""

    files: dict[str, bytes] = field(default_factory=dict)  # by name
    elsewhere: set[str] = field(default_factory=set)  # includes left to the compiler's own folders
    turns: set[str] = field(default_factory=set)  # the folders that a `..` left or entered
    embedded: set[str] = field(default_factory=set)  # the files whose every byte counts
    # From each file to those that it may make a compiler read, and to those that it always does.
    possible: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    certain: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    private: set[str] = field(default_factory=set)  # they leave this machine only if they are read
    has_guessed_variables: bool = False  # it holds environment variables that it may not read

    def update(self, other: Dependencies) -> None:
        self.files |= other.files | {name: self.files[name] for name in self.embedded}
        self.turns |= other.turns
        self.embedded |= other.embedded
        self.elsewhere |= other.elsewhere
        self.private |= other.private
        self.has_guessed_variables |= other.has_guessed_variables
        for own, others in ((self.possible, other.possible), (self.certain, other.certain)):
            for name, named in others.items():
                own[name] |= named

    def privacy(self) -> Privacy:
        return Privacy(frozenset(self.private), self.possible, self.certain)


Cleaner = Callable[[bytes, str], bytes]  # from a file's bytes and name to what a job gets


class ProjectFiles:
    def __init__(self, root: Path, excludes: Callable[[str], bool]) -> None:
        self.root = root
        self._excludes = functools.cache(excludes)
        self.left_out: set[str] = set()  # of the sdist that this project was unpacked from
        self.environ: Mapping[str, str] = os.environ  # whose flags may name files too
        self.tree = Tree(root)
        self.include_dirs: list[str] = []  # by the name that a job has for each
        self.paths: dict[str, Path] = {}  # every file that was read
        self.absent: set[Path] = set()  # places where a new file would change the result
        self._contents: dict[tuple[str, Cleaner], bytes] = {}

    def file(self, name: str) -> File:
        return File(name, self.tree.path(name))

    def is_private(self, name: str) -> bool:
        """Return whether the file may leave this machine only if a compiler reads it."""
        # A job with an absolute path stays on this machine, and the project's exclusions do not
        # cover other packages' folders.
        if name.startswith(("/", FOREIGN)):
            return False
        # Of the files outside the project's folder, only those in include-dirs are meant to travel.
        is_around = name.startswith("../") and not name.startswith(self._folders_around())
        return is_around or self._excludes(name)

    def _folders_around(self) -> tuple[str, ...]:
        return tuple(
            f"{folder}/" for folder in self.include_dirs if posixpath.basename(folder) != ".."
        )

    def read(self, file: File, clean: Cleaner) -> bytes:
        if file.name in self.left_out:
            return PLACEHOLDER
        if (file.name, clean) not in self._contents:
            check_name(file.name)
            try:
                data = file.path.read_bytes()
            except OSError as error:
                raise BuildError(f"cannot read {file.name}: {error.strerror}.") from None
            self._contents[file.name, clean] = clean(data, file.name)
            self.paths[file.name] = file.path
        return self._contents[file.name, clean]

    def alone(self, source: str, clean: Cleaner) -> Dependencies:
        """Return the dependencies of a source that can name no other file."""
        return Dependencies({source: self.read(self.file(source), clean)})

    def follow(
        self,
        start: Iterable[File],
        clean: Cleaner,
        leads_to: Callable[[File, bytes], Iterable[File]],
        dependencies: Dependencies,
    ) -> Dependencies:
        """Add the files in `start` to `dependencies`, with all that they lead to, and return it."""
        waiting = list(start)
        while waiting:
            file = waiting.pop()
            if file.name not in dependencies.files:
                dependencies.files[file.name] = self.read(file, clean)
                named = list(leads_to(file, dependencies.files[file.name]))
                dependencies.possible[file.name].update(each.name for each in named)
                waiting += named
        dependencies.files = dict(sorted(dependencies.files.items()))
        return dependencies


def check_name(name: str) -> None:
    if printable(name) != name:
        raise BuildError(
            f"the name {printable(name)} is not UTF-8, which compilers and archives need. "
            "Rename it, and save the files that name it as UTF-8."
        )


def as_it_is(data: bytes, name: str) -> bytes:
    return data


def as_text(data: bytes) -> bytes:
    """Return the text with the same bytes however an editor saved it.

    UTF-16 becomes UTF-8, lines end in LF, and a byte order mark and trailing NULs are removed.
    """
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", errors="replace").encode()
    data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.rstrip(b"\0")


def as_source_text(data: bytes, name: str) -> bytes:
    text = as_text(data)
    if b"\0" in text:
        raise BuildError(f"{name} holds a NUL byte, so it is not source text. Save it as UTF-8.")
    return text


def code_of(text: bytes) -> bytes:
    """Return the text without C-style comments and line continuations."""
    return _COMMENT_OR_TEXT.sub(_without_comment, text.replace(b"\\\n", b""))


def _without_comment(match: re.Match[bytes]) -> bytes:
    return b" " if match[0].startswith(b"/") else match[0]


def as_argument(source: str) -> str:
    """Return the name in a spelling that a compiler cannot take for a flag or a file of flags."""
    return f"./{source}" if source.startswith(("-", "@")) else source
