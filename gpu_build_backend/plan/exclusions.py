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
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpu_build_backend.model.errors import BuildError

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
# Those with which it leaves out everything else: by git's patterns, and by paths from the top.
_SELECTING_KEYS = ("hatch.build.include", "hatch.build.targets.sdist.include")
_SELECTING_PATH_KEYS = (
    "hatch.build.only-include",
    "hatch.build.packages",
    "hatch.build.targets.sdist.only-include",
    "hatch.build.targets.sdist.packages",
    "pdm.build.includes",
)
_COMMITTED_FILES_ONLY = "mesonpy"  # the inner backend whose sdist is an archive of a commit
_ATTRIBUTE_LINE = re.compile(r'\s*(?:"(?P<quoted>[^"]+)"|(?P<plain>\S+))(?P<attributes>.*)')
_MERCURIAL_LINE = re.compile(r"(?:(?P<syntax>re|regexp|relre|glob|relglob|rootglob):)?(?P<rule>.*)")


class Exclusions:
    def __init__(self, root: Path) -> None:
        self._root = Path(os.path.realpath(root))
        self._git = _GitRules(_nearest_with(self._root, ".git"))
        tools = _tools(root)
        backend = tools.get("gpu-build", {}).get("backend")
        if self._git.ignores(self._root, is_folder=True):
            # As an unpacked sdist is, in the build folder of some other project.
            self._git = _GitRules(self._root)
        self._untracked = self._git.untracked(only_ignored=backend != _COMMITTED_FILES_ONLY)
        self._specs = [_spec(patterns) for patterns in _excluding_patterns(tools)]
        self._specs.append(_spec(_manifest_patterns(_text(root / "MANIFEST.in"))))
        selecting = list(_selecting_patterns(tools))
        if backend == "maturin":
            cargo = _toml(root / tools.get("maturin", {}).get("manifest-path", "Cargo.toml"))
            self._specs.append(_spec(_patterns_at(cargo, "package.exclude")))
            selecting += _patterns_at(cargo, "package.include")
        if backend == "hatchling.build":
            self._specs.append(_hatchlings_ignored(self._root))
        self._selected = _spec(selecting)
        hatch = tools["hatch"].get("build", {})
        hatch = hatch | hatch.get("targets", {}).get("sdist", {})
        self._only_packages = hatch.get("only-packages", False)
        self._mercurial_top = _nearest_with(self._root, ".hg")
        self._mercurial = list(_mercurial_rules(_text(self._mercurial_top / ".hgignore")))

    def excludes(self, name: str) -> bool:
        """Return whether a rule excludes this path from the project's folder, or its link's target."""
        path = self._root / name
        return any(map(self._excludes, {Path(os.path.normpath(path)), path.resolve()}))

    def _excludes(self, path: Path) -> bool:
        if self._git.ignores(path) or not self._untracked.isdisjoint((path, *path.parents)):
            return True
        if path.is_relative_to(self._mercurial_top):
            name = path.relative_to(self._mercurial_top).as_posix()
            if any(rule.search(name) for rule in self._mercurial):
                return True
        if not path.is_relative_to(self._root):
            return False
        if self._only_packages and not os.path.isfile(path.parent / "__init__.py"):
            return True
        name = path.relative_to(self._root).as_posix()
        if self._selected.patterns and not self._selected.match_file(name):
            return True
        return any(spec.match_file(name) for spec in self._specs)


class _GitRules:
    """The ignore files and export-ignore attributes from one folder down, with or without git."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self._ignored_in = functools.cache(self._read_ignored)
        self._unexported_in = functools.cache(self._read_unexported)
        self.ignores = functools.cache(self._ignores)

    def untracked(self, only_ignored: bool) -> set[Path]:
        """Return the files and folders that git itself does not track, or none without git.

        Git knows more than its files of rules show, such as core.ignoreCase.
        """
        if not os.path.exists(self._top / ".git"):
            return set()
        which = ("--ignored", "--exclude-standard") if only_ignored else ()
        listed = _git(self._top, "ls-files", "-z", "--others", "--directory", *which)
        return {self._top / name for name in listed.split("\0") if name}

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
        lines = filter(None, map(_ATTRIBUTE_LINE.match, text.splitlines()))
        return [[line["quoted"] or line["plain"], *line["attributes"].split()] for line in lines]


def _tools(root: Path) -> dict[str, Any]:
    """Return the table `tool` of pyproject.toml. The tables of hatch.toml replace Hatch's there."""
    tools: dict[str, Any] = _toml(root / "pyproject.toml").get("tool", {})
    return tools | {"hatch": tools.get("hatch", {}) | _toml(root / "hatch.toml")}


def _excluding_patterns(tools: dict[str, Any]) -> Iterator[Iterable[str]]:
    for key in _EXCLUDING_KEYS:
        yield _patterns_at(tools, key)
    for override in tools.get("scikit-build", {}).get("overrides", ()):
        yield _patterns_at(override, "sdist.exclude")


def _selecting_patterns(tools: dict[str, Any]) -> Iterator[str]:
    for key in _SELECTING_KEYS:
        yield from _patterns_at(tools, key)
    for key in _SELECTING_PATH_KEYS:
        yield from (f"/{path.lstrip('/')}" for path in _patterns_at(tools, key))
    if tools.get("pdm", {}).get("build", {}).get("includes"):
        yield from _patterns_at(tools, "pdm.build.source-includes")
    if tools.get("scikit-build", {}).get("sdist", {}).get("inclusion-mode") == "explicit":
        yield from _patterns_at(tools, "scikit-build.sdist.include")


def _hatchlings_ignored(root: Path) -> GitIgnoreSpec:
    """Return the rules of the nearest ignore files, which Hatchling reads as if they were in `root`.

    It needs no repository for that, and drops the rules if they match the project itself.
    """
    lines = []
    for name, marker in ((".gitignore", ".git"), (".hgignore", ".hg")):
        lines += _text(_nearest_with(root, name, marker) / name).splitlines()
    spec = _spec(lines)
    return _spec([]) if spec.match_file(root) else spec


def _nearest_with(root: Path, *markers: str) -> Path:
    """Return the nearest folder, from `root` upwards, that has one of these entries, or else `root`."""
    folders = (root, *root.parents)
    found = (each for each in folders for marker in markers if os.path.exists(each / marker))
    return next(found, root)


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
            continue
        own_syntax, rule = _MERCURIAL_LINE.findall(line)[0]
        if (own_syntax or syntax).endswith("glob"):
            yield from (each.regex for each in _spec([f"**/{rule}"]).patterns if each.regex)
        else:
            with contextlib.suppress(re.error):
                yield re.compile(rule)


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
        # Git also skips a line that is no pattern. It reads [[:alpha:]] itself, of which re warns.
        with contextlib.suppress(ValueError), warnings.catch_warnings(action="ignore"):
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return GitIgnoreSpec(patterns)


def _toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(_text(path))
    except tomllib.TOMLDecodeError as error:
        raise BuildError(f"{path.name} is not valid TOML: {error}. Correct that line.") from None


def _text(path: Path) -> str:
    if not os.path.isfile(path):
        return ""
    return path.read_text(encoding="utf-8-sig", errors="surrogateescape")
