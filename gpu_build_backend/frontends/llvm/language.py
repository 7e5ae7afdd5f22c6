"""The record of LLVM IR, as text or as bitcode."""

from __future__ import annotations

import functools

from gpu_build_backend.backends import llvm
from gpu_build_backend.engine.job import Result
from gpu_build_backend.engine.tool import Needs, Tool
from gpu_build_backend.engine.workspace import Workspace
from gpu_build_backend.frontends.files import Dependencies, ProjectFiles, as_it_is, as_source_text
from gpu_build_backend.frontends.llvm import compiler
from gpu_build_backend.frontends.llvm.back_ends import BACK_ENDS
from gpu_build_backend.frontends.record import FileType, Language, all_at_once
from gpu_build_backend.model.binary import ANY_VENDOR
from gpu_build_backend.model.options import Options


def build(space: Workspace) -> Result:
    (source,) = space.job.sources
    compiler.compile_module(space, space.job.files[source], ANY_VENDOR)
    return space.result


def _needs(vendor: str, options: Options) -> Needs:
    return llvm.NEEDS + BACK_ENDS[vendor].needs(options)


def _tool(vendor: str) -> Tool:
    return Tool(
        name="llvm",
        build=build,
        options=compiler.OPTIONS | BACK_ENDS[vendor].options,
        needs=functools.partial(_needs, vendor),
        describes_every_variable=False,
    )


def _dependencies(files: ProjectFiles, source: str, options: Options) -> Dependencies:
    return files.alone(source, as_it_is if source.endswith(llvm.BITCODE_SUFFIX) else as_source_text)


LLVM_IR = Language(
    name="LLVM IR",
    file_types=(FileType(llvm.TEXT_SUFFIX), FileType(llvm.BITCODE_SUFFIX)),
    dependencies=_dependencies,
    planners={vendor: all_at_once(_tool(vendor)) for vendor in BACK_ENDS},
    no_kernel_hint='Give a function the attribute "gpu-kernel".',
    packages=(llvm.LLVMLITE,),
)
