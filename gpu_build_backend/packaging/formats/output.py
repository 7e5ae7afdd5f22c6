"""Writes a result so that a failure leaves nothing behind."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from gpu_build_backend.model.errors import BuildError


def source_date_epoch() -> int | None:
    text = os.environ.get("SOURCE_DATE_EPOCH", "").strip()
    if text and not (text.isascii() and text.isdigit() and int(text) < 1 << 32):
        raise BuildError(f"SOURCE_DATE_EPOCH must be a number of seconds, and is {text!r}.")
    return int(text) if text else None


def plain_mode(mode: int) -> int:
    """Return permissions that keep nothing of `mode` but whether the file is executable."""
    return 0o755 if mode & stat.S_IXUSR else 0o644


@contextlib.contextmanager
def creating(path: Path) -> Iterator[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
