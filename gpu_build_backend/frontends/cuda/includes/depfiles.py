"""Has gcc or clang list the files that it read, and records those that lie outside the job.

A header that appears in an earlier folder changes a result as much as an edit, so the places where
the compiler found nothing are noted too.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from gpu_build_backend.engine import withholding
from gpu_build_backend.engine.workspace import ToolError, Workspace
from gpu_build_backend.frontends.cuda.includes import directives
from gpu_build_backend.frontends.cuda.includes.directives import Include

_RULE = ".out/read.d"
GCC_FLAGS = ("-MD", "-MF", _RULE, "-MT", "out", "-Xpreprocessor", "-v")
# For device code clang's driver ignores -MD, so these are for its front end.
CLANG_FLAGS = ("-dependency-file", _RULE, "-MT", "out", "-sys-header-deps", "-v")
_SEARCH_LIST = re.compile(
    r"^(?:clang -cc1 version .*\n)?(?P<ignored>(?:ignoring .*\n(?:  as it is .*\n)?)*)"
    r'#include "\.\.\." search starts here:\n(?P<quoted>(?: .*\n)*)'
    r"#include <\.\.\.> search starts here:\n(?P<angled>(?: .*\n)*)End of search list\.\n?",
    re.MULTILINE,
)
_WORD = re.compile(r"(?:\\[ #]|[^ \n])+")


def run(space: Workspace, tool: str, *command: str | Path) -> str:
    """Run a compiler, record the outside files that it read, and return its log.

    The command must have GCC_FLAGS or CLANG_FLAGS. The list of search folders that those flags
    print is removed from the log.
    """
    try:
        log = space.run(tool, *command, env={"LC_ALL": "C"}, errors="surrogateescape")
    except ToolError as error:
        raise ToolError(_SEARCH_LIST.sub("", str(error))) from None
    searches = list(_SEARCH_LIST.finditer(log))
    if not searches or not os.path.exists(_RULE):
        raise space.failure(tool, "It did not list the headers that it read. Use gcc or clang.")
    read = _files_in(os.fsdecode(Path(_RULE).read_bytes()))
    os.remove(_RULE)
    for path in read:
        if space.is_outside(path):
            space.depends_on(path, was_read=True)
    _note_places_tried(space, read, searches[-1])
    return os.fsencode(_SEARCH_LIST.sub("", log)).decode(errors="replace")


def _files_in(rule: str) -> list[str]:
    words = _WORD.findall(rule.replace("\\\n", " ").partition(":")[2])
    return [re.sub(r"\\([ #])|\$(\$)", r"\1\2", word) for word in dict.fromkeys(words)]


def _note_places_tried(space: Workspace, read: list[str], search: re.Match[str]) -> None:
    # The compiler does not say where a missing folder stands in the order, so it counts as first.
    always = re.findall(r'nonexistent directory "(.*)"', search["ignored"])
    always += _lines(search["quoted"])
    ordered = _lines(search["angled"])
    outside = {folder for folder in (*always, *ordered) if space.is_outside(folder)}
    if not outside:
        return
    includes: set[Include] = set()
    # `read` also lists files that __has_include found and nothing read. Placeholders are skipped,
    # because reading one counts as a request for the file that it withholds.
    withheld = set(map(os.path.realpath, withholding.placeholders(space.job.files)))
    for path in filter(os.path.isfile, read):
        if withheld and os.path.realpath(path) in withheld:
            continue
        for include in directives.includes(Path(path).read_bytes()):
            includes.add(include)
            if include.quoted and space.is_outside(path):
                space.depends_on(os.path.join(os.path.dirname(path), include.quoted))
    for include in sorted(includes):
        name = include.quoted or include.angled
        if name and include.keyword != "embed":
            for folder in outside.intersection((*always, *_tried(include, name, ordered))):
                space.depends_on(os.path.join(folder, name))


def _tried(include: Include, name: str, folders: list[str]) -> Iterator[str]:
    for folder in folders:
        yield folder
        if include.keyword != "include_next" and os.path.isfile(os.path.join(folder, name)):
            return


def _lines(text: str) -> list[str]:
    return [line[1:] for line in text.splitlines()]
