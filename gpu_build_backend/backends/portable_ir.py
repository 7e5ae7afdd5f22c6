"""The records with which a back end says how to compile portable LLVM IR for its vendor."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gpu_build_backend import ir
from gpu_build_backend.engine.tool import Needs
from gpu_build_backend.engine.workspace import Workspace
from gpu_build_backend.model.binary import Description
from gpu_build_backend.model.options import Options
from gpu_build_backend.model.target import Target
from gpu_build_backend.passes.portable import Snippet


@dataclass(frozen=True)
class Processor:
    """A target as LLVM spells it."""

    triple: str
    name: str
    features: tuple[str, ...] = ()


@dataclass(frozen=True)
class Libraries:
    """The libraries that are linked into a module."""

    bitcode: list[Path]
    text: str  # one more module, as the text of its IR


@dataclass(frozen=True)
class Lowered:
    """A module that is ready for code generation. Both objects are llvmlite's."""

    module: Any
    machine: Any
    target: Target


def _no_passes(space: Workspace, module: ir.Module, target: Target) -> None:
    pass


@dataclass(frozen=True, kw_only=True)
class BackEnd:
    options: frozenset[str]  # the options that its functions read
    needs: Callable[[Options], Needs]
    processor: Callable[[Target, Options], Processor]

    # The meaning of portable IR.
    kernel_convention: str
    read_index: Callable[[str, str], Snippet]  # reads thread_id or another index, on one axis
    barrier: Snippet
    math_function: Callable[[str, int], str]  # the library's name for a function and a bit width
    run_passes: Callable[[Workspace, ir.Module, Target], None] = _no_passes  # before optimisation
    libraries: Callable[[Workspace, ir.Module, Target], Libraries]
    supplied_later: tuple[str, ...] = ()  # functions that may stay undefined
    optimises_itself: bool = False  # `finish` wants the module as it was written

    finish: Callable[[Workspace, Lowered], None]  # adds the image to the result
    describe: Callable[[Workspace, Lowered], Description]  # reads the module's debug information
