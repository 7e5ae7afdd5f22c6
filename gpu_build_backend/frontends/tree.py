"""Follows paths as the operating system does, so that a copy of some files can do the same.

A name is a path from the project's folder. It keeps a `..` that follows a link, because that leads
to the parent of the link's target.
"""

from __future__ import annotations

import os
import posixpath
import stat
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

FOREIGN = ".include/"  # the names of files from outside the project start with this
_LINKED = ".linked"  # holds what lies around a link's target


class Way(NamedTuple):
    name: str
    turns: tuple[str, ...]  # the folders that a `..` left or entered


@dataclass
class Layout:
    """The places of files, folders and links in a job's copy. No place leads through a link."""

    places: dict[str, str] = field(default_factory=dict)  # by name
    links: dict[str, str] = field(default_factory=dict)  # from one place to another


class Tree:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._mounts: dict[str, Path] = {}
        self._real = {".": os.path.realpath(root), "/": "/"}
        self._hard_linked: dict[tuple[int, int], str] = {}
        self.turns: set[str] = set()  # of every way so far

    def mount(self, name: str, folder: Path) -> None:
        """Give a folder from outside the project a name that starts with FOREIGN."""
        self._mounts[name] = folder
        self._real[name] = os.path.realpath(folder)

    def path(self, name: str) -> Path:
        """Return the name's path on disk.

        Links are not resolved, so that whoever watches the path notices when one is pointed
        elsewhere.
        """
        for mounted, folder in self._mounts.items():
            if name == mounted or name.startswith(f"{mounted}/"):
                return folder / name[len(mounted) + 1 :]
        return self._root / name

    def way(self, folder: str, written: str) -> Way:
        """Return the name that a path leads to from this folder, with the turns that its `..` take."""
        name = "/" if written.startswith("/") else folder
        turns: list[str] = []
        for part in written.split("/"):
            if part == ".." and os.path.isdir(self.real(name)):
                parent = self._parent(name)
                turns += [name, parent]
                name = parent
            elif part not in ("", "."):
                name = _child(name, part)
        self.turns.update(turns)
        return Way(name, tuple(turns))

    def name_of(self, written: str) -> str:
        """Return the name for a path in the settings. It is absolute only outside the project."""
        name = self.way(".", written).name
        # It may leave the project's folder and come back into it.
        back_in = os.path.relpath(self.real("."), self.real("..")) + "/"
        for start in (f"{self._root}/", f"{self.real('.')}/", f"../{back_in}"):
            if f"{name}/".startswith(start):
                return self.way(".", name[len(start) :]).name
        return name

    def real(self, name: str) -> str:
        """Return a real path, which is the same for all the names of one file or folder."""
        if name not in self._real:
            if posixpath.basename(name) == "..":
                self._real[name] = posixpath.dirname(self.real(folder_of(name)))
            else:
                self._real[name] = self._target(self._entry(name))
        return self._real[name]

    def layout(self, names: Iterable[str]) -> Layout:
        """Return the layout of a copy in which these names lead to one another as they do here.

        A link becomes a plain file or folder, unless its target has another name too, or a `..`
        leads out of it.
        """
        steps = _with_folders(name for name in names if not name.startswith("/"))
        parents = self._parents(steps)
        placed = {self.real("."): "."}  # by real path
        for name in steps:
            if set(name.split("/")) == {".."}:
                placed.setdefault(self.real(name), name)
        tops: list[str] = []

        def place(real: str) -> str:
            if real not in placed and real in parents:
                placed[real] = _child(place(parents[real]), printable(posixpath.basename(real)))
            elif real not in placed:
                placed[real] = f"{_LINKED}/{len(tops)}"
                tops.append(real)
            return placed[real]

        layout = Layout({".": "."})
        for name in steps:
            real = self.real(name)
            if posixpath.basename(name) != "..":
                entry = _child(layout.places[folder_of(name)], posixpath.basename(name))
                if real not in parents:
                    placed.setdefault(real, entry)
                if place(real) != entry:
                    layout.links[entry] = place(real)
            layout.places[name] = place(real)
        return layout

    def _parents(self, steps: list[str]) -> dict[str, str]:
        """Return the parent of each real path that one of the steps enters or leaves without a link."""
        parents = {}
        for name in steps:
            start = self.real(folder_of(name))
            if posixpath.basename(name) == ".." and start != "/":
                parents[start] = self.real(name)
            elif posixpath.basename(name) != ".." and not self._is_link(name):
                parents[self.real(name)] = start
        return parents

    def _parent(self, name: str) -> str:
        if name == "/":
            return name
        if posixpath.basename(name) in (".", "..") or self._is_link(name):
            return _child(name, "..")
        return folder_of(name)

    def _entry(self, name: str) -> str:
        return posixpath.join(self.real(folder_of(name)), posixpath.basename(name))

    def _is_link(self, name: str) -> bool:
        return self.real(name) != self._entry(name)

    def _target(self, entry: str) -> str:
        try:
            status = os.lstat(entry)
            if stat.S_ISLNK(status.st_mode):
                entry = os.path.realpath(entry)
                status = os.stat(entry)
        except (OSError, ValueError):
            return entry
        if stat.S_ISREG(status.st_mode) and status.st_nlink > 1:
            return self._hard_linked.setdefault((status.st_dev, status.st_ino), entry)
        return entry


def folder_of(name: str) -> str:
    return posixpath.dirname(name) or "."


def printable(name: str) -> str:
    """Return the name, with an escape for each byte that is not UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _child(folder: str, part: str) -> str:
    return part if folder == "." else posixpath.join(folder, part)


def _with_folders(names: Iterable[str]) -> list[str]:
    """Return the names and all the folders above them, each folder before what is in it."""
    found = {"."}
    for name in names:
        while name not in found:
            found.add(name)
            name = folder_of(name)
    return sorted(found - {"."}, key=lambda name: (name.count("/"), name))
