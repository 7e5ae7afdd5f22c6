"""What clang's routes to AMD and to the CPU share: from one source to its LLVM IR."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import msgspec

from gpu_build_backend.engine.workspace import Workspace
from gpu_build_backend.languages.cpp import (
    clang_arithmetic,
    clang_host_code,
    clang_statics,
    common,
    constants,
    default_device,
    dependencies,
    foreign_macros,
    launch_brackets,
    portable_flags,
    template_parameters,
    template_probes,
    user_macros,
)
from gpu_build_backend.languages.files import as_argument
from gpu_build_backend.languages.record import Unit
from gpu_build_backend.languages.tree import FOREIGN
from gpu_build_backend.model.options import Options

Command = list[str | Path]
OPTIONS = common.OPTIONS | {"assume_sm", "unbuilt_sms", "cuda_flags"}
UNOPTIMISED = ("-Xclang", "-disable-llvm-passes")
_INSTANCE = re.compile(rf"(?m)^@{common.INSTANCE}(\d+) = [^@\n]*@([\w$.]+)")
_STATIC_VARIABLE = re.compile(
    r"(?m)^@(_Z(?!\w*gpu_build)\w+) = [\w ]*addrspace\(1\) (?:externally_initialized )?global "
)
_KERNEL_HEAD = re.compile(r"(?m)^define [^@\n]*_kernel void @(?P<symbol>[\w$.]+)\(")


def to_cc1(*flags: str | Path) -> Command:
    return [part for flag in flags for part in ("-Xclang", flag)]


def job_options(unit: Unit) -> Options:
    """Return the unit's options without what cannot change its images."""
    options = unit.options
    if not any(b"__CUDA_ARCH" in text for text in unit.reach.files.values()):
        options = msgspec.structs.replace(options, unbuilt_sms=())
    if not any(source.endswith(common.CUDA_SUFFIX) for source in unit.sources):
        return msgspec.structs.replace(options, cuda_flags=(), assume_sm=0, unbuilt_sms=())
    return portable_flags.select(options)


def prepare_sources(space: Workspace) -> None:
    launch_brackets.close_up_in_job(space)


def _append_instances(space: Workspace) -> None:
    # LLVM emits nothing for a variable in this section.
    unseen = '__attribute__((section("llvm.metadata")))'
    common.append_instances(space, unseen)
    constants.append(space, unseen)


def user_header_flags(space: Workspace) -> list[str]:
    flags = []
    for folder in space.options.include_dirs:
        # Another package's headers are not the user's to mend, so their warnings stay hidden.
        flags.append(f"-isystem{folder}" if folder.startswith(FOREIGN) else f"-I{folder}")
    return flags


def after_prelude_flags(space: Workspace) -> list[str]:
    flags = []
    if space.options.program:
        flags += ["-include", "gpu_build/program.h", "-Werror=return-type"]
    for name in user_macros.pre_includes(space):
        flags += ["-include", name]
    return flags + [f"-D{macro}" for macro in common.macros(space.options)]


def cuda_source_flags(space: Workspace, ours: list[str], hidden: Iterable[str]) -> list[str]:
    """Return the flags that give a .cu source its meaning, in nvcc's order.

    `ours` bring the target's headers and prelude, and `hidden` are the macros that nvcc lacks.
    """
    options = space.options
    return [
        f"-std=c++{portable_flags.standard(options)}",
        common.assumed_arch(options.assume_sm),
        *clang_arithmetic.FLAGS,
        *portable_flags.before_defines(options),
        *user_header_flags(space),
        *ours,
        *foreign_macros.hiding_flags(space, hidden),
        *after_prelude_flags(space),
        *portable_flags.after_defines(options),
    ]


def run(space: Workspace, commands: list[Command]) -> list[str]:
    """Takes a command for each of the job's sources, and gives the names of the files with the IR."""
    front_ends = []
    for index, (clang, source) in enumerate(zip(commands, space.job.sources, strict=True)):
        output = Path(f".out/{index}.ll")
        to_ir = (*to_cc1(*dependencies.CLANG_FLAGS), *UNOPTIMISED, "-S", "-emit-llvm", "-o", output)
        front_ends.append(default_device.FrontEnd((*clang, as_argument(source)), to_ir, output))
    ask = template_probes.from_clang(dict(zip(space.job.sources, commands, strict=True)))
    with template_parameters.bound_by_name(space, ask):
        _append_instances(space)
        clang_host_code.run_clang(space, front_ends)
    for each in front_ends:
        text = each.output.read_text(encoding="utf-8")
        for number, symbol in _INSTANCE.findall(text):
            space.result.instances[space.job.instances[int(number)].name] = symbol
        constants.read_from_ir(space, text)
        space.result.hidden_variables += _STATIC_VARIABLE.findall(text)
        if space.job.is_share:
            text = _only_instances(space, text)
        if not space.options.link:
            text = clang_statics.expose(text)
        each.output.write_text(text, encoding="utf-8")
    return [str(each.output) for each in front_ends]


def _only_instances(space: Workspace, text: str) -> str:
    """Makes each other kernel a function that nothing calls, which the optimiser then drops."""
    wanted = set(space.result.instances.values())
    mentions = Counter(re.findall(r"@([\w$.]+)", text))

    def demoted(head: re.Match[str]) -> str:
        if head["symbol"] in wanted or mentions[head["symbol"]] > 1:
            return head[0]
        return f"define internal void @{head['symbol']}("

    return _KERNEL_HEAD.sub(demoted, text)
