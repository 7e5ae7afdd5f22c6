"""Checks that rustc read only the job's files and variables, which are all that the cache key covers."""

from __future__ import annotations

import os
from pathlib import Path

from gpu_build_backend.engine.workspace import Workspace
from gpu_build_backend.frontends import variables
from gpu_build_backend.frontends.rust import modules
from gpu_build_backend.model.errors import BuildError

FILE = ".out/kernels.d"
_VARIABLE = "# env-dep:"


def check(space: Workspace) -> None:
    known = variables.recorded_in(space.job.files)
    for line in os.fsdecode(Path(FILE).read_bytes()).split("\n"):
        if line.startswith(_VARIABLE):
            name = line.removeprefix(_VARIABLE).partition("=")[0]
            if name not in known:
                raise BuildError(
                    f"{space.job.label} reads the environment variable {name} by a computed name, "
                    f'so a change to it would go unnoticed. Write env!("{name}") or '
                    f'option_env!("{name}").'
                )
        elif line.endswith(":"):  # each file has a rule of its own, with nothing after the colon
            _check_file(space, line.removesuffix(":").replace("\\ ", " "))


def _check_file(space: Workspace, written: str) -> None:
    label = space.job.label
    name = os.path.normpath(written)
    if name not in space.job.files:
        raise BuildError(
            f"{label} reads {name} by a computed path, so a change to it would go unnoticed. "
            "Write the path as one string, or with concat! and env! alone."
        )
    # Of a file with an absolute path, rustc reads the original and not the job's copy.
    if (
        os.path.isabs(name)
        and modules.clean(Path(name).read_bytes(), name) != space.job.files[name]
    ):
        raise BuildError(f"{name} changed while {label} was compiled. Build again.")
