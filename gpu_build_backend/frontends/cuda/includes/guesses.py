"""Works out which files `#include MACRO` may name, under any definitions that its macros have.

Macro expansion makes a name only from the text of the macros that it meets. So the name is one of
their strings, or is put together from their other tokens. Whatever else the project has is left out.
"""

from __future__ import annotations

import itertools
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from gpu_build_backend.frontends.cuda.includes.directives import Macro
from gpu_build_backend.frontends.tree import Tree

_STRING = re.compile(r'"((?:\\.|[^"\\\n\0])*)"')
_ANGLED = re.compile(r"<([^<>\s\0]+)>")
_TOKEN = re.compile(r"\w+|\S")
_ABSOLUTE = re.compile(r"(?<![\w.)/+-])/")
# A compiler or a header of its own may define such a word, as it does __CUDA_ARCH__.
_LIKE_A_MACRO = re.compile(r"__\w+|[A-Z_][A-Z\d_]{3,}")
_NO_HEADERS = ("/proc/", "/sys/", "/dev/")


class Guess(NamedTuple):
    folder: str
    written: str


class Guesses:
    """The files that a computed `#include` or `#embed` may name.

    One instance serves one of the two keywords. It is given more macros as the search finds files.
    """

    def __init__(self, tree: Tree, keyword: str) -> None:
        self._tree = tree
        self._asks = re.compile(rf'__has_{keyword}\w*+(?!\s*\(\s*["<])')
        self._unmet: dict[str, list[Macro]] = defaultdict(list)  # by name
        self._defined = {"__has_include", "__has_include_next", "__has_embed"}
        self._users: dict[str, list[Macro]] = defaultdict(list)  # by each word in their bodies
        self._asking: set[str] = set()  # macros that hand their arguments to __has_include
        self._waiting: list[Macro] = []
        self._tokens: set[str] = set()
        self._joins_tokens = False
        self._steps_up = 0
        self._is_absolute = False
        self._listings: dict[str, set[str]] = {}
        self._names: dict[str, set[str]] = defaultdict(set)  # by their first part
        self.spelled_by: dict[str, set[str]] = defaultdict(set)  # the files that hold each name

    def add_operand(self, text: str, file: str) -> None:
        self._waiting.append(Macro("", (), text, file))

    def add_macros(self, macros: Iterable[Macro]) -> None:
        for macro in macros:
            self._defined.add(macro.name)
            if macro.name in self._tokens:
                self._waiting.append(macro)
            elif macro.name:
                self._unmet[macro.name].append(macro)
            if self._asks.search(macro.body) or not self._asking.isdisjoint(macro.words):
                self._add_asking(macro)
            else:
                for word in macro.words:
                    self._users[word].append(macro)

    def _add_asking(self, macro: Macro) -> None:
        askers = [macro]
        while askers:
            asker = askers.pop()
            self._waiting.append(asker)
            if asker.name:
                self._asking.add(asker.name)
                askers += self._users.pop(asker.name, ())

    def in_folders(self, folders: list[str]) -> Iterator[Guess]:
        """Yield each path from these folders that the macros so far can name, and that may exist."""
        self._meet_macros()
        yield from self._named_in(folders, self._names)
        if self._joins_tokens:
            can_spell = self._speller()
            for folder in [*folders, "/"] if self._is_absolute else folders:
                yield from self._spelled_in(folder, can_spell, self._steps_up, ())

    def through_unseen_macros(self, folders: list[str]) -> Iterator[Guess]:
        """Yield the files that the remaining macros name, if an unseen macro may expand to one of them.

        An unseen macro is one from the compiler's own headers. For example, a system's
        BOOST_PP_ITERATE() expands to the project's BOOST_PP_FILENAME_1.
        """
        if self._meets_unseen_macro():
            names: dict[str, set[str]] = defaultdict(set)
            for macro in itertools.chain(*self._unmet.values()):
                for name in _enclosed_names(macro):
                    names[name.partition("/")[0]].add(name)
            yield from self._named_in(folders, names)

    def _meets_unseen_macro(self) -> bool:
        return any(map(_LIKE_A_MACRO.fullmatch, self._tokens - self._defined))

    def _named_in(self, folders: list[str], names: dict[str, set[str]]) -> Iterator[Guess]:
        """Yield each name in each folder that has its first part."""
        yield from (Guess("/", name) for name in sorted(names.get("", ())))
        for folder in folders:
            for first in sorted(names.keys() & {*self._listing(folder), ".", ".."}):
                yield from (Guess(folder, name) for name in sorted(names[first]))

    def _meet_macros(self) -> None:
        """Read each macro that expanding the operands can meet."""
        while True:
            while self._waiting:
                self._read(self._waiting.pop())
            if "##" not in self._tokens:
                return
            pasted = list(filter(self._speller(), self._unmet))
            if not pasted:
                return
            for name in pasted:
                self._waiting += self._unmet.pop(name)

    def _read(self, macro: Macro) -> None:
        code = _STRING.sub(" ", macro.body)
        for name in _enclosed_names(macro):
            self._names[name.partition("/")[0]].add(name)
            self.spelled_by[name].add(macro.file)
        tokens = set(_TOKEN.findall(code)).difference(macro.parameters)
        # A macro of the compiler's own headers may paste too, if it is called.
        if "##" in code or "(" in tokens:
            tokens.add("##")
        self._joins_tokens |= "(" in tokens or "<" in tokens
        self._steps_up += code.count("..") - code.count("...")
        self._is_absolute |= bool(_ABSOLUTE.search(code))
        self._tokens |= tokens
        for token in tokens:
            self._waiting += self._unmet.pop(token, ())

    def _speller(self) -> Callable[[str], bool]:
        """Return a test of whether a text is a sequence of the tokens."""
        pieces = self._tokens | {" "}
        if self._meets_unseen_macro():
            pieces.update("0123456789")
        by_initial: dict[str, list[str]] = defaultdict(list)
        for piece in pieces:
            by_initial[piece[0]].append(piece)

        def can_spell(text: str) -> bool:
            ends = {0}
            for start in range(len(text)):
                if start in ends:
                    rest = text[start:]
                    found = [each for each in by_initial[rest[0]] if rest.startswith(each)]
                    ends.update(start + len(each) for each in found)
            return len(text) in ends

        return can_spell

    def _spelled_in(
        self, folder: str, can_spell: Callable[[str], bool], steps_up: int, passed: tuple[str, ...]
    ) -> Iterator[Guess]:
        real = self._tree.real(folder)
        if real in passed or f"{real}/".startswith(_NO_HEADERS):  # a link may lead in a circle
            return
        has_slash = "/" in self._tokens
        for entry in sorted(filter(can_spell, self._listing(folder))):
            name = self._tree.way(folder, entry).name
            if not os.path.isdir(self._tree.path(name)):
                yield Guess(folder, entry)
            elif has_slash:
                for inner in self._spelled_in(name, can_spell, 0, (*passed, real)):
                    yield Guess(folder, f"{entry}/{inner.written}")
        if has_slash and steps_up:
            parent = self._tree.way(folder, "..").name
            for inner in self._spelled_in(parent, can_spell, steps_up - 1, ()):
                yield Guess(folder, f"../{inner.written}")

    def _listing(self, folder: str) -> set[str]:
        if folder not in self._listings:
            try:
                self._listings[folder] = set(os.listdir(self._tree.path(folder)))
            except OSError:
                self._listings[folder] = set()
        return self._listings[folder]


def _enclosed_names(macro: Macro) -> list[str]:
    names = (*_STRING.findall(macro.body), *_ANGLED.findall(macro.body))
    return [name for name in names if name and not name.startswith(_NO_HEADERS)]
