"""Turns PTX into NVIDIA images. This is the last step for every language."""

from __future__ import annotations

import re
from pathlib import Path

from gpu_build_backend.backends.nvidia import cubin, ptx, targets, toolkit
from gpu_build_backend.backends.record import Targets
from gpu_build_backend.binary import symbols
from gpu_build_backend.engine.job import Output
from gpu_build_backend.engine.workspace import Workspace
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.model.target import Target

OPTIONS = toolkit.OPTIONS | {"opt_level", "lineinfo", "ptxas_flags", "use_ptxas", "keep"}
_SPILLS = re.compile(r"Function properties for (\S+)\s+\d+ bytes stack frame, (\d+) bytes spill")
_EXTERN = re.compile(r"^\s*\.extern\s+\.func\s+(?:\([^)]*\)\s*)?([\w$]+)", re.MULTILINE)
_SETS_LEVEL = re.compile(r"-O|--opt-level|--Ofast-compile|-g$|--device-debug")
_REGISTER_LIMIT = re.compile(r"(?:^| )--?maxrregcount[= ](\S+)")
_KERNEL_HEAD = re.compile(r"(?m)^(?:\.\w+ +)?\.entry\s[^{;]*(?=\{)")
# The prefixes of the functions that the driver defines when it loads an image.
_DRIVER_FUNCTIONS = tuple(
    "vprintf malloc free __assertfail __cuda_syscall cudaCG cudaGraph".split()
)


def finish(
    space: Workspace, text: str, wanted: Targets, front_end: str, retarget: bool = True
) -> None:
    """Add an image to the result for each wanted target.

    With `retarget`, the PTX's .target line is first changed to name that target.
    """
    toolchain = f"{front_end}, {toolkit.identity(space.options)}"
    _check_defined(space, text)
    for target in wanted:
        own = text
        if retarget:
            line = f".target {targets.as_cubin(target)}"
            own = re.sub(r"(?m)^\.target sm_\w+", line, text, count=1)
        space.keep(target, ".ptx", own)
        if not targets.is_ptx(target):
            space.result.outputs.append(_assemble(space, own, target, toolchain))
            continue
        if space.options.use_ptxas and all(map(targets.is_ptx, wanted)):
            _assemble(space, own, targets.as_cubin(target), toolchain)  # finds errors now
        space.result.outputs.append(_embed(space, own, target, toolchain))


def _check_defined(space: Workspace, text: str) -> None:
    for symbol in _EXTERN.findall(text):
        if not symbol.startswith(_DRIVER_FUNCTIONS) and text.count(symbol) > 1:
            name = "::".join(symbols.split(symbol).path)
            raise space.failure("ptxas", f"Unresolved extern function '{name}'")


def _embed(space: Workspace, text: str, target: Target, toolchain: str) -> Output:
    label = space.job.label
    data = _with_register_limit(text, space.options.ptxas_flags).encode("latin-1")
    binary = ptx.read(data, label)
    if targets.sm_number(targets.named(binary.target)) > targets.sm_number(target):
        raise BuildError(
            f"{label} is PTX for {binary.target}, which {target} is too old for. "
            f'Narrow it: {{ path = "{label}", targets = ["{binary.target}"] }}.'
        )
    return Output(data, toolchain, binary, target.vendor)


def _with_register_limit(text: str, flags: tuple[str, ...]) -> str:
    """Return the PTX with the limit of --maxrregcount written into each kernel.

    The driver compiles PTX without flags, so each kernel must state the limit itself.
    """
    limits = _REGISTER_LIMIT.findall(" ".join(flags))
    if not limits or not limits[-1].isdigit():
        return text

    def limited(head: re.Match[str]) -> str:
        # As with the flag, a kernel's own bounds win.
        if re.search(r"\.(maxnreg|maxntid|reqntid|minnctapersm)\b", head[0]):
            return head[0]
        return f"{head[0]}.maxnreg {limits[-1]}\n"

    return _KERNEL_HEAD.sub(limited, text)


def _assemble(space: Workspace, text: str, target: Target, toolchain: str) -> Output:
    options = space.options
    Path(".out/kernel.ptx").write_text(text, encoding="latin-1")
    command: list[str | Path] = [toolkit.file(options, "bin/ptxas"), f"-arch={target}", "-v"]
    flags = options.ptxas_flags
    if re.search(r"(?m)^\.target .*\bdebug", text):
        command += ["-g", "-O0"]
    else:
        if not any(map(_SETS_LEVEL.match, flags)):
            command.append(f"-O{options.opt_level}")
        if options.lineinfo:
            command.append("-lineinfo")
    command += [*flags, "kernel.ptx", "-o", "kernel.cubin"]
    # ptxas runs where it cannot find the sources. With line numbers it would record their times.
    log = space.run("ptxas", *command, cwd=".out")
    warnings = "\n".join(line for line in log.splitlines() if "warning" in line)
    if "Unresolved extern" in warnings:  # a variable, which ptxas would quietly define
        raise space.failure("ptxas", warnings)
    space.warn(log if "-v" in flags or "--verbose" in flags else warnings)
    data = Path(".out/kernel.cubin").read_bytes()
    binary = cubin.read(data, space.what)
    if not cubin.target_agrees(target.name, binary.target):
        problem = f"The flags made an image for {binary.target}. Name GPUs in targets only."
        raise space.failure("ptxas", problem)
    binary.target = target.name
    for symbol, spills in _SPILLS.findall(log):
        if symbol in binary.kernels:
            binary.kernels[symbol].spills = int(spills)
    return Output(data, toolchain, binary, target.vendor)
