"""CUDA C++ to PTX, through NVRTC."""

from __future__ import annotations

import ctypes
import functools
import os
from pathlib import Path
from typing import Any

from gpu_build_backend import targets
from gpu_build_backend.binary.model import Description
from gpu_build_backend.toolchains import cpp, nvjitlink, packages, ptxas, stand_ins
from gpu_build_backend.toolchains.job import Result
from gpu_build_backend.toolchains.workspace import ToolError, Workspace


@functools.cache
def _bindings(cuda: str) -> Any:
    # Loaded by path, because the bindings' own search misses an isolated build's packages.
    folder = packages.CUDA[cuda]["nvrtc"].locate() / "lib"
    for library in (*folder.glob(f"libnvrtc-builtins.so.{cuda}.*"), folder / f"libnvrtc.so.{cuda}"):
        ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL)
    return nvjitlink.import_bindings("nvrtc", cuda)


def build(space: Workspace) -> Result:
    job, options = space.job, space.options
    try:
        if options.link:
            parts = [_compile(space, source, "-rdc=true", "-dlto") for source in job.sources]
            text = nvjitlink.link(space, parts)
        else:
            text = _compile(space, job.sources[0], *["-G"] * options.debug).decode("latin-1")
            cpp.check_extern_variables(space, lambda: _compile(space, job.sources[0], "-rdc=true"))
        ptxas.finish(space, ptxas.tidy(text, space.root), job.targets, "NVRTC")
        if job.describe:
            space.result.description = found = Description()
            for source in job.sources:
                debug = _compile(space, source, "-G", "-w", *["-rdc=true"] * options.link)
                found.update(ptxas.describe(debug.decode("latin-1")))
    except ToolError as error:
        raise cpp.explain(space, error) from None
    return space.result


def _flags(space: Workspace, source: str) -> list[str]:
    options, cuda = space.options, packages.CUDA[space.options.cuda]
    stand_in_folder = space.shared_files("nvrtc-headers", stand_ins.for_nvrtc, cached=False)
    folders = [*options.include_dirs, space.ours, space.link("libc", stand_in_folder)]
    folders += [space.link(n, cuda[n].locate() / "include") for n in ("cudart", "nvcc", "cccl")]
    return [
        f"-arch={targets.as_ptx(space.job.targets[0])}",
        f"-std=c++{options.std}",
        "-default-device",
        "-device-int128",
        f"-frandom-seed={source}",
        # libcu++ defines the prelude's macros again (47), and only the host calls a kernel (177).
        "-diag-suppress=47,177",
        *(f"-I{folder}" for folder in (*folders, f"{folders[-1]}/cccl")),
        "--pre-include=nvrtc/prelude.h",
        *["--pre-include=gpu_build/program.h", "-diag-error=940"] * options.program,
        *["--use_fast_math"] * options.fast_math,
        *options.macros(),
        *options.cuda_flags,
    ]


def _compile(space: Workspace, source: str, *extra: str) -> bytes:
    nvrtc = _bindings(space.options.cuda)
    flags = [*_flags(space, source), *extra]
    if space.options.lineinfo and "-G" not in extra:
        flags.append("-lineinfo")
    instances = [each for each in space.job.instances if each.source == source]
    _, program = nvrtc.nvrtcCreateProgram(Path(source).read_bytes(), os.fsencode(source), 0, [], [])

    def fetch(what: str) -> bytes:
        buffer = bytearray(getattr(nvrtc, f"nvrtcGet{what}Size")(program)[1])
        getattr(nvrtc, f"nvrtcGet{what}")(program, buffer)
        return bytes(buffer)

    try:
        for instance in instances:
            nvrtc.nvrtcAddNameExpression(program, instance.expression.encode())
        (status,) = nvrtc.nvrtcCompileProgram(program, len(flags), list(map(os.fsencode, flags)))
        log = fetch("ProgramLog").rstrip(b"\0").decode(errors="replace")
        if int(status):
            raise space.failure("NVRTC", log or status.name)
        space.warn(log)
        for instance in instances:
            symbol = nvrtc.nvrtcGetLoweredName(program, instance.expression.encode())[1]
            space.result.instances[instance.name] = symbol.decode()
        return fetch("LTOIR") if "-dlto" in extra else fetch("PTX").rstrip(b"\0")
    finally:
        nvrtc.nvrtcDestroyProgram(program)
