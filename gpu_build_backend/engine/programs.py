"""Finds installed programs and files. A failed search lists every place that it tried."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from gpu_build_backend.engine.packages import MissingCompiler

OR_WHEELS = 'or set toolchain = "wheels" to have the compilers downloaded'


def first(what: str, places: Iterable[Path | str], hint: str) -> Path:
    """A plain name is looked up on PATH."""
    tried = []
    for place in places:
        if isinstance(place, Path):
            if place.exists():
                return place
            tried.append(str(place))
        elif found := shutil.which(place):
            return Path(found)
        else:
            tried.append(f"{place} on PATH")
    raise MissingCompiler(f"{what} was not found. Looked for: {', '.join(tried)}. {hint}.")


def named_by(*variables: str) -> list[str]:
    """The values of those environment variables that are set."""
    return [os.environ[name] for name in variables if os.environ.get(name)]


def folders_in(*variables: str) -> list[Path]:
    return [Path(value) for value in named_by(*variables)]


def output(*command: str | Path) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise MissingCompiler(f"{command[0]} cannot be run: {error.strerror}.") from None
    return done.stdout + done.stderr


@functools.cache
def version(program: Path) -> str:
    lines = output(program, "--version").splitlines() or [""]
    return next((line for line in lines if re.search(r"\d+\.\d+", line)), lines[0]).strip()


def identity(program: Path) -> tuple[str, bytes]:
    """A wrapper script has the version of what it wraps, so its text counts too."""
    with contextlib.suppress(OSError), program.open("rb") as file:
        if file.read(2) == b"#!":
            return version(program), file.read()
    return version(program), b""
