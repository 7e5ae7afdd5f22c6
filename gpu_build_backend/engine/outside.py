"""The state of a path outside a job. A cached result is used only while those it noted still hold."""

from __future__ import annotations

import contextlib
import hashlib
import os

ABSENT = b""
UNKNOWN = b"unknown"  # no path is ever in this state


def state(path: bytes) -> bytes:
    if not os.path.isfile(path):
        return ABSENT
    try:
        with open(path, "rb") as file:
            return hashlib.sha256(file.read()).digest()
    except OSError:
        return ABSENT


def state_since(path: bytes, started_ns: int) -> bytes:
    """The state that a compiler must have met, if it started at that time of the file system."""
    found = state(path)
    with contextlib.suppress(OSError):
        if found != ABSENT and os.stat(path).st_ctime_ns >= started_ns:
            return UNKNOWN
    return found
