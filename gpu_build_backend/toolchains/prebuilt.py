"""Takes a finished cubin or hsaco as it is."""

from __future__ import annotations

from gpu_build_backend.binary import cubin, dwarf, elf, hsaco
from gpu_build_backend.toolchains.job import Output, Result
from gpu_build_backend.toolchains.workspace import Workspace


def build(space: Workspace) -> Result:
    (name,) = space.job.sources
    data, nvidia = space.job.files[name], name.endswith(".cubin")
    binary = (cubin if nvidia else hsaco).read(data, name)
    result = Result([Output(data, "prebuilt", binary)])
    with elf.opened(data, name, elf.EM_CUDA if nvidia else elf.EM_AMDGPU) as file:
        if file.get_section_by_name(".debug_info"):
            info = file.get_dwarf_info(relocate_dwarf_sections=False)
            result.description = dwarf.describe(info, binary.kernels, binary.globals)
    return result
