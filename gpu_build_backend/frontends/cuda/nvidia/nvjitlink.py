"""Links several sources into one PTX module, which ptxas then takes like any other."""

from __future__ import annotations

import ctypes

from gpu_build_backend.backends.nvidia import targets, toolkit
from gpu_build_backend.engine.tool import Needs
from gpu_build_backend.engine.workspace import Workspace
from gpu_build_backend.frontends.cuda.flags import cuda_flags
from gpu_build_backend.model.options import Options

_FAST_MATH = {"ftz": "true", "prec-div": "false", "prec-sqrt": "false"}
# nvJitLink's name for each of these switches of nvcc.
_SWITCHES = {"ftz": "ftz", "prec-div": "prec-div", "prec-sqrt": "prec-sqrt", "fmad": "fma"}
_NUMBERS = ("maxrregcount", "jump-table-density")
_ANY_INPUT = 10  # NVJITLINK_INPUT_ANY


def needs(options: Options, cuda: str) -> Needs:
    """Return nvJitLink's package if the module links, even where a toolkit is installed.

    `cuda` is the front end's release.
    """
    if not options.link:
        return Needs()
    return Needs(packages=(toolkit.CUDA[cuda]["nvjitlink"],))


def _code_generation_flags(options: Options) -> list[str]:
    """Return the flags for arithmetic and code generation, in the linker's spelling.

    The linker makes the PTX, and does not learn these from its inputs.
    """
    given = dict(map(cuda_flags.parts, options.cuda_flags))
    if options.fast_math or "use_fast_math" in given:
        given = _FAST_MATH | given
    flags = []
    for name, own_name in _SWITCHES.items():
        if name in given:
            flags.append(f"-{own_name}={int(given[name] == 'true')}")
    return flags + [f"-{name}={given[name]}" for name in _NUMBERS if name in given]


def link(space: Workspace, parts: list[bytes], cuda: str) -> str:
    options = space.options
    # cuda-bindings serves one major release, and one build may need the linkers of two.
    folder = toolkit.CUDA[cuda]["nvjitlink"].locate() / "lib"
    linker = ctypes.CDLL(str(folder / f"libnvJitLink.so.{cuda}"))
    flags = [f"-arch={targets.as_cubin(space.job.targets[0])}", "-lto", "-ptx"]
    flags += _code_generation_flags(options)
    if options.lineinfo or options.debug:
        flags.append("-lineinfo")
    handle = ctypes.c_void_p()

    def fetch(what: str) -> str:
        size = ctypes.c_size_t()
        linker[f"nvJitLinkGet{what}Size"](handle, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value + 1)
        linker[f"nvJitLinkGet{what}"](handle, buffer)
        return buffer.value.decode("latin-1")

    def check(status: int) -> None:
        if status:
            raise space.failure("nvJitLink", fetch("ErrorLog") or f"It gave status {status}.")

    try:
        words = (ctypes.c_char_p * len(flags))(*map(str.encode, flags))
        check(linker.nvJitLinkCreate(ctypes.byref(handle), len(flags), words))
        for source, part in zip(space.job.sources, parts, strict=True):
            size = ctypes.c_size_t(len(part))
            check(linker.nvJitLinkAddData(handle, _ANY_INPUT, part, size, source.encode()))
        check(linker.nvJitLinkComplete(handle))
        return fetch("LinkedPtx")
    finally:
        linker.nvJitLinkDestroy(ctypes.byref(handle))
