"""Finds the CUDA toolkit's parts, in the pinned packages or in an installed toolkit."""

from __future__ import annotations

import functools
import os
import re
from pathlib import Path

import msgspec

from gpu_build_backend.backends import host
from gpu_build_backend.backends.nvidia import targets
from gpu_build_backend.engine import programs
from gpu_build_backend.engine.packages import Package
from gpu_build_backend.engine.programs import OR_WHEELS
from gpu_build_backend.engine.tool import Needs
from gpu_build_backend.model.options import Options
from gpu_build_backend.model.target import Target

OPTIONS = frozenset({"system", "cuda"})
_HOMES = ("CUDA_HOME", "CUDA_PATH")
_VARIABLES = (
    *host.COMPILER_VARIABLES,
    # Planning has read these two, and the job's options hold their flags.
    "NVCC_PREPEND_FLAGS",
    "NVCC_APPEND_FLAGS",
    "PTXAS_FLAGS",
    "CUDAFE_FLAGS",
    "INCLUDES",
    "SYSTEM_INCLUDES",
)


def _cuda_12(name: str, version: str, folder: str, extra: str, *more: str) -> Package:
    requirements = (f"cuda-toolkit[{extra}]==12.9.2.0", *more)
    return Package(f"nvidia-{name}-cu12", version, f"nvidia/{folder}", requirements)


def _cuda_13(name: str, version: str, *more: str) -> Package:
    # It is required by its own name, because CUDA 12's cuda-toolkit may be installed beside it.
    return Package(f"nvidia-{name}", version, "nvidia/cu13", (f"nvidia-{name}=={version}", *more))


# nvcc's package asks for these in any version, and a newer one makes PTX that its ptxas refuses.
_WITH_NVCC_13 = ("nvidia-nvvm==13.0.88", "nvidia-cuda-crt==13.0.88", "nvidia-cuda-runtime==13.0.96")
# The oldest minor release that serves, because newer PTX needs a newer driver.
CUDA = {
    "12": {
        "nvrtc": _cuda_12("cuda-nvrtc", "12.9.86", "cuda_nvrtc", "nvrtc", "cuda-bindings==12.9.*"),
        "nvcc": _cuda_12("cuda-nvcc", "12.9.86", "cuda_nvcc", "nvcc"),
        "cudart": _cuda_12("cuda-runtime", "12.9.79", "cuda_runtime", "cudart"),
        "cccl": _cuda_12("cuda-cccl", "12.9.27", "cuda_cccl", "cccl"),
        "nvjitlink": _cuda_12("nvjitlink", "12.9.86", "nvjitlink", "nvjitlink"),
    },
    "13": {
        "nvrtc": _cuda_13("cuda-nvrtc", "13.0.88", "cuda-bindings==13.0.*"),
        "nvcc": _cuda_13("cuda-nvcc", "13.0.88", *_WITH_NVCC_13),
        "nvvm": _cuda_13("nvvm", "13.0.88"),
        "crt": _cuda_13("cuda-crt", "13.0.88"),
        "cudart": _cuda_13("cuda-runtime", "13.0.96"),
        "cccl": _cuda_13("cuda-cccl", "13.0.85"),
        "profiler": _cuda_13("cuda-profiler-api", "13.0.85"),
        "nvtx": _cuda_13("nvtx", "13.0.85"),
        "nvjitlink": _cuda_13("nvjitlink", "13.0.88"),
    },
}
NEWEST_PTX_OF_CUDA_12 = "8.8"


def needs(options: Options, *parts: str) -> Needs:
    """Return what a job needs for ptxas and libdevice, which come with nvcc, and for `parts`."""
    if options.system:
        return Needs(programs=(system_nvcc(),), unset=_VARIABLES, chosen_by=_HOMES)
    release = CUDA[options.cuda]
    return Needs(packages=tuple(release[part] for part in ("nvcc", *parts)), unset=_VARIABLES)


def file(options: Options, name: str) -> Path:
    """Return the path of one of the files that come with nvcc, such as bin/ptxas."""
    if options.system:
        hint = f"Install the whole CUDA toolkit, {OR_WHEELS}"
        return programs.first(Path(name).name, [_system_home() / name], hint)
    return CUDA[options.cuda]["nvcc"].locate() / name


def identity(options: Options) -> str:
    if options.system:
        version = programs.version(file(options, "bin/ptxas")).rpartition("V")[2]
    else:
        version = CUDA[options.cuda]["nvcc"].identity().split()[1]
    return f"CUDA {version}"


def configure(options: Options) -> Options:
    """Return the options with the CUDA version of an installed toolkit, if one is used.

    That version wins over the one that the project names.
    """
    if not options.system:
        return options
    release = re.search(r"release (\d+)", programs.version(system_nvcc()))
    major = "13" if release and int(release[1]) >= 13 else "12"
    return msgspec.structs.replace(options, cuda=major)


def present_toolchain(target: Target) -> dict[str, str]:
    for cuda, release in CUDA.items():
        if release["nvcc"].installed() and targets.sm_number(target) in targets.SM_BY_CUDA[cuda]:
            return {"cuda": cuda}
    return {"toolchain": "system"}


@functools.cache
def system_nvcc() -> Path:
    homes = [home / "bin/nvcc" for home in programs.folders_in(*_HOMES)]
    places: list[Path | str] = [*homes, "nvcc", Path("/usr/local/cuda/bin/nvcc")]
    hint = f"Install the CUDA toolkit and set CUDA_HOME, {OR_WHEELS}"
    return programs.first("nvcc", places, hint)


@functools.cache
def _system_home() -> Path:
    # nvcc on PATH is often a wrapper script, so ask it where it really is.
    steps = programs.output(system_nvcc(), "--dryrun", "-E", "-x", "cu", os.devnull)
    if here := re.search(r"_HERE_=(.*)", steps):
        return Path(here[1]).resolve().parent
    return system_nvcc().resolve().parent.parent
