"""Finds the licence notices that other people's code in an image must be distributed with.

A tool notes them in its result, so a build from the cache has them without any compiler.
"""

from __future__ import annotations

import re
import textwrap
from pathlib import Path

from gpu_build_backend import shim
from gpu_build_backend.engine.job import Notice
from gpu_build_backend.engine.workspace import Workspace

# The texts that the compilers' packages lack.
_KEPT = shim.TEMPLATES / "wheel/notices"
_COMMENT = re.compile(r"/\*.*?\*/|(?:^//.*?\n)+", re.DOTALL | re.MULTILINE)
_COMMENT_MARKS = re.compile(r"/\*+-?|[ \t]*\*+/|^[ \t]*(?:\*+|//)", re.MULTILINE)
_APACHE = re.compile(r"Apache License,? (?:Version |v)2|SPDX-License-Identifier: Apache-2")
_WAIVER = re.compile(r"LLVM[- ][Ee]xception")
_DEMANDS_A_NOTICE = re.compile(
    r"Redistributions in binary form|SPDX-License-Identifier: BSD"
    r"|permission notice shall be included"  # MIT
    r"|must include, in the user documentation"  # NVIDIA's own headers
)
# NVIDIA's headers ask for their disclaimer and what follows it, and not for these paragraphs.
_NVIDIAS_TERMS = re.compile(r"NOTICE TO LICENSEE:.*?(?=NOTWITHSTANDING ANY TERMS)", re.DOTALL)


def add(space: Workspace, component: str, text: str) -> None:
    notice = Notice(component, textwrap.dedent(text).strip("\n"))
    if notice not in space.result.notices:
        space.result.notices.append(notice)


def add_kept(space: Workspace, component: str, name: str) -> None:
    """Add the text of a file in templates/wheel/notices."""
    add(space, component, (_KEPT / name).read_text(encoding="utf-8"))


def add_apache_licence(space: Workspace) -> None:
    add_kept(space, "The Apache License, Version 2.0, which other notices name", "apache-2.0.txt")


def add_from_header(space: Workspace, component: str, header: Path) -> None:
    """Add each comment of a header whose licence asks for a notice with compiled code."""
    for comment in _COMMENT.findall(header.read_text(encoding="utf-8", errors="replace")):
        is_apache = _APACHE.search(comment) and not _WAIVER.search(comment)
        if is_apache or _DEMANDS_A_NOTICE.search(comment):
            add(space, component, _NVIDIAS_TERMS.sub("", _COMMENT_MARKS.sub("", comment)))
        if is_apache:
            add_apache_licence(space)
