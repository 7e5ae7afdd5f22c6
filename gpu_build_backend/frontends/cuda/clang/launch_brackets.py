"""Closes up the brackets of `kernel << <grid, block >> >()`, which nvcc takes and clang does not.

Visual Studio's formatter writes launches that way.
"""

from __future__ import annotations

import os
import re
from pathlib import Path

from gpu_build_backend.engine.workspace import Workspace

_GAP = rb"(?:\s|\\\n|/\*.*?\*/|//[^\n]*\n)*+"
_MAY_BE_SPACED = re.compile(rb"<<[\s\\/]" + _GAP + rb"<|<<[/\\]|<<<")
_TOKEN = re.compile(
    rb"""
      R"(?P<delimiter>[^\s()\\"]{0,16})\(.*?\)(?P=delimiter)"
    | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])+' | //[^\n]* | /\*.*?\*/
    | operator GAP << | \d[\w']* | \w+
    | (?P<opening> << GAP < ) | (?P<closing> >+ (?: GAP >+ )* )
    | (?P<deeper> [(\[{] ) | (?P<shallower> [)\]}] ) | (?P<end> ; )
    """.replace(b"GAP", _GAP),
    re.VERBOSE | re.DOTALL,
)
_SPACED_CLOSING = re.compile(rb">>(" + _GAP + rb")>\Z", re.DOTALL)


def close_up_in_job(space: Workspace) -> None:
    """Rewrite the job's copies of its files. No line or column after a launch moves."""
    for name, original in space.job.files.items():
        if not os.path.isabs(name) and _MAY_BE_SPACED.search(original) and b"\0" not in original:
            text = Path(name).read_bytes()
            if (closed := closed_up(text)) != text:
                Path(name).write_bytes(closed)


def closed_up(text: bytes) -> bytes:
    """Return the text with the gap in each launch's brackets moved to just inside them."""
    result = bytearray(text)
    depth = None  # the nesting of brackets in a launch's configuration, or None outside one
    for token in _TOKEN.finditer(text):
        if token["opening"]:
            result[token.start() : token.end()] = b"<<<" + token[0][2:-1]
            depth = 0
        elif depth is None:
            continue
        elif token["deeper"]:
            depth += 1
        elif token["shallower"]:
            depth -= 1
        elif token["end"] and depth <= 0:
            depth = None
        elif token["closing"] and depth == 0 and (end := _SPACED_CLOSING.search(token[0])):
            result[token.start() + end.start() : token.end()] = end[1] + b">>>"
            depth = None
    return bytes(result)
