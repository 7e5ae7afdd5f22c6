"""Reads a project's own rules for the files that must not leave the machine.

A file that they exclude still leaves if a compiler reads it. So where a rule is read more widely
than its own tool does, that costs only the time of asking.
"""

from __future__ import annotations

import contextlib
import functools
import os
import posixpath
import re
import subprocess
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# The keys under [tool] whose patterns an inner backend leaves out of its sdist.
_EXCLUDING_KEYS = (
    "flit.sdist.exclude",
    "hatch.build.exclude",
    "hatch.build.targets.sdist.exclude",
    "maturin.exclude",
    "pdm.build.excludes",
    "poetry.exclude",
    "py-build-cmake.sdist.exclude",
    "scikit-build.sdist.exclude",
    "uv.build-backend.source-exclude",
)
# Those with which it leaves out everything else.
_SELECTING_KEYS = ("hatch.build.targets.sdist.include", "hatch.build.targets.sdist.only-include")


class Exclusions:
    def __init__(self, root: Path) -> None:
        self._root = Path(os.path.realpath(root))
        self._git = _GitRules(_repository_of(self._root))
        if self._git.ignores(self._root, is_folder=True):
            # As an unpacked sdist is, in the build folder of some other project.
            self._git = _GitRules(self._root)
        tools = tomllib.loads(_text(root / "pyproject.toml")).get("tool", {})
        self._specs = [_spec(_patterns_at(tools, key)) for key in _EXCLUDING_KEYS]
        self._specs.append(_spec(_manifest_patterns(_text(root / "MANIFEST.in"))))
        self._selected = _spec(each for key in _SELECTING_KEYS for each in _patterns_at(tools, key))
        self._mercurial = list(_mercurial_rules(_text(root / ".hgignore")))

    def excludes(self, name: str) -> bool:
        """Return whether a rule excludes this path from the project's folder, or its link's target."""
        path = self._root / name
        return any(map(self._excludes, {Path(os.path.normpath(path)), path.resolve()}))

    def _excludes(self, path: Path) -> bool:
        if self._git.ignores(path):
            return True
        if not path.is_relative_to(self._root):
            return False
        name = path.relative_to(self._root).as_posix()
        if self._selected.patterns and not self._selected.match_file(name):
            return True
        if any(rule.search(name) for rule in self._mercurial):
            return True
        return any(spec.match_file(name) for spec in self._specs)


class _GitRules:
    """The ignore files and export-ignore attributes from one folder down, with or without git."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self._ignored_in = functools.cache(self._read_ignored)
        self._unexported_in = functools.cache(self._read_unexported)
        self.ignores = functools.cache(self._ignores)

    def _ignores(self, path: Path, is_folder: bool = False) -> bool:
        if self._top not in path.parents:
            return False
        if path.name == ".git" or self.ignores(path.parent, is_folder=True):
            return True
        folders = path.parents[: path.parents.index(self._top) + 1]
        for spec_of in (self._ignored_in, self._unexported_in):
            for folder in folders:  # the nearest folder that has a rule for it decides
                name = path.relative_to(folder).as_posix() + ("/" if is_folder else "")
                verdict = spec_of(folder).check_file(name).include
                if verdict:
                    return True
                if verdict is False:
                    break
        return False

    def _read_ignored(self, folder: Path) -> GitIgnoreSpec:
        files = [folder / ".gitignore"]
        if folder == self._top and (folder / ".git").exists():
            files = [*_personal_ignore_files(folder), *files]
        return _spec(line for file in files for line in _text(file).splitlines())

    def _read_unexported(self, folder: Path) -> GitIgnoreSpec:
        names = {"export-ignore"}
        # Only the top folder defines macros of attributes, and one macro may name another.
        macros = [each for each in self._attributes_in(self._top) if each[0].startswith("[attr]")]
        for _ in macros:
            names |= {head.removeprefix("[attr]") for head, *rest in macros if names & set(rest)}
        lines = [each for each in self._attributes_in(folder) if each not in macros]
        return _spec(pattern for pattern, *attributes in lines if names & set(attributes))

    def _attributes_in(self, folder: Path) -> list[list[str]]:
        text = _text(folder / ".gitattributes")
        if folder == self._top:
            text += "\n" + _text(folder / ".git/info/attributes")
        return [line.split() for line in text.splitlines() if line.strip()]


def _repository_of(root: Path) -> Path:
    return next((each for each in (root, *root.parents) if os.path.exists(each / ".git")), root)


def _personal_ignore_files(repository: Path) -> list[Path]:
    """Return the user's ignore file and the clone's."""
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"))
    users = _git(repository, "config", "--path", "core.excludesFile") or settings / "git/ignore"
    clones = _git(repository, "rev-parse", "--git-path", "info/exclude") or ".git/info/exclude"
    return [repository / users, repository / clones]


def _git(repository: Path, *arguments: str) -> str:
    """Return git's answer, which is empty where it has none or is not installed."""
    try:
        done = subprocess.run(["git", *arguments], cwd=repository, capture_output=True)
    except OSError:
        return ""
    return os.fsdecode(done.stdout).strip()


def _manifest_patterns(manifest: str) -> Iterator[str]:
    """Yield MANIFEST.in's commands as git's patterns. In both, the last one that matches decides."""
    for line in manifest.replace("\\\n", " ").splitlines():
        command, *words = line.partition("#")[0].split() or [""]
        if command in ("prune", "graft"):
            patterns = [f"{word}/**/*" for word in words]
        elif command.startswith("recursive-"):
            patterns = [f"{words[0]}/**/{word}" for word in words[1:]]
        elif command.startswith("global-"):
            patterns = [f"**/{word}" for word in words]
        else:
            patterns = words
        sign = "" if command.endswith(("exclude", "prune")) else "!"
        yield from (f"{sign}/{posixpath.normpath(pattern)}" for pattern in patterns)


def _mercurial_rules(text: str) -> Iterator[re.Pattern[str]]:
    syntax = "regexp"
    for line in filter(None, (line.partition("#")[0].strip() for line in text.splitlines())):
        if line.startswith("syntax:"):
            syntax = line.removeprefix("syntax:").strip()
        elif syntax.endswith("glob"):
            yield from (each.regex for each in _spec([f"**/{line}"]).patterns if each.regex)
        else:
            with contextlib.suppress(re.error):
                yield re.compile(line)


def _patterns_at(table: Any, key: str) -> Iterator[str]:
    for part in key.split("."):
        table = table.get(part) if isinstance(table, dict) else None
    for entry in table if isinstance(table, list) else ():
        pattern = entry.get("path") if isinstance(entry, dict) else entry
        if isinstance(pattern, str):
            yield pattern.removeprefix("./")


def _spec(lines: Iterable[str]) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec  # slow to import, and most builds send no file anywhere

    patterns: list[Any] = []
    for line in lines:
        with contextlib.suppress(ValueError):  # git also skips a line that is no pattern
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return GitIgnoreSpec(patterns)


def _text(path: Path) -> str:
    if not os.path.isfile(path):
        return ""
    return path.read_text(encoding="utf-8-sig", errors="surrogateescape")
