"""CUDA C++ to PTX, through nvcc, which also takes files that hold host code."""

from __future__ import annotations

import re
from pathlib import Path

from gpu_build_backend import targets
from gpu_build_backend.binary.model import Description
from gpu_build_backend.toolchains import cpp, nvjitlink, packages, ptxas, system
from gpu_build_backend.toolchains.job import Result
from gpu_build_backend.toolchains.workspace import ToolError, Workspace

_INSTANCE = re.compile(rf"(?m)^.*\b{cpp.INSTANCE}(\d+) = (?:generic\()?([\w$]+)\)?;\n")
# nvcc names internal symbols after the folder that it runs in.
_FOLDER_HASH = re.compile(r"(_GLOBAL__N__|_INTERNAL_|__nv_static_\d+__)[0-9a-f]{8}")


def build(space: Workspace) -> Result:
    job, options = space.job, space.options
    cpp.append_instances(space, "")
    try:
        if options.link:
            flags = ("-rdc=true", "-fatbin")
            text = nvjitlink.link(space, [_compile(space, name, *flags) for name in job.sources])
        else:
            text = _compile(space, job.sources[0], "-ptx", *["-G"] * options.debug).decode(
                "latin-1"
            )
            cpp.check_extern_variables(
                space, lambda: _compile(space, job.sources[0], "-ptx", "-rdc=true")
            )
        text = _portable(text)
        for index, symbol in _INSTANCE.findall(text):
            space.result.instances[job.instances[int(index)].name] = symbol
        if not options.debug:
            text = _INSTANCE.sub("", text)
        ptxas.finish(space, ptxas.tidy(text, space.root), job.targets, "nvcc")
        if job.describe:
            space.result.description = found = Description()
            for source in job.sources:
                debug = _compile(space, source, "-ptx", "-G", "-w", *["-rdc=true"] * options.link)
                part = ptxas.describe(debug.decode("latin-1"))
                part.kernels = {_portable(name): each for name, each in part.kernels.items()}
                part.globals = {_portable(name): each for name, each in part.globals.items()}
                found.update(part)
    except ToolError as error:
        raise cpp.explain(space, error) from None
    return space.result


def _portable(text: str) -> str:
    return _FOLDER_HASH.sub(r"\g<1>00000000", text)


def _compile(space: Workspace, source: str, *extra: str) -> bytes:
    options = space.options
    home = system.cuda_home() if options.system else packages.CUDA["13"]["nvcc"].locate()
    # nvcc finds its headers from its own path, which thereby stays out of assert's strings.
    nvcc = system.nvcc() if options.system else f"{space.link('cuda', home)}/bin/nvcc"
    arch = targets.as_ptx(space.job.targets[0])
    code = arch.replace("compute", "lto") if "-fatbin" in extra else arch
    log = space.run(
        "nvcc",
        nvcc,
        f"-ccbin={system.host_compiler()}",
        f"-gencode=arch={arch},code={code}",
        f"-std=c++{options.std}",
        "-frandom-seed=1",
        "--expt-relaxed-constexpr",
        "-Wno-deprecated-gpu-targets",
        "-diag-suppress=177",
        *(f"-I{folder}" for folder in (*options.include_dirs, space.ours)),
        *["-include", "gpu_build/program.h", "-diag-error=940"] * options.program,
        *["--use_fast_math"] * options.fast_math,
        *["-lineinfo"] * (options.lineinfo and "-G" not in extra),
        *_through_a_header(options.macros()),
        *options.cuda_flags,
        *extra,
        *("-x", "cu", _plain_name(source), "-o", ".out/nvcc.out"),
    )
    space.warn(log)
    return Path(".out/nvcc.out").read_bytes()


def _through_a_header(macros: list[str]) -> list[str]:
    """nvcc hands its arguments to a shell and splits them at commas, so users' text goes by file."""
    lines = ["#define {} {}\n".format(*macro[2:].split("=", 1)) for macro in macros]
    Path(".out/defines.h").write_text("".join(lines), encoding="utf-8")
    return ["-Xcompiler=-imacros,.out/defines.h"]


def _plain_name(source: str) -> str:
    if re.fullmatch(r"\w[\w./ -]*", source):
        return source
    Path(".source.cu").write_text(f'#include "{source}"\n', encoding="utf-8")
    return ".source.cu"
