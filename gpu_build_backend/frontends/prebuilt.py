"""The front end for finished images, which are embedded as they are."""

from __future__ import annotations

from gpu_build_backend.backends.table import VENDORS
from gpu_build_backend.binary import dwarf, elf
from gpu_build_backend.engine.job import Output, Result
from gpu_build_backend.engine.tool import Needs, Tool
from gpu_build_backend.engine.workspace import Workspace
from gpu_build_backend.frontends.cuda.language import NO_KERNEL_HINT
from gpu_build_backend.frontends.files import Dependencies, ProjectFiles, as_it_is
from gpu_build_backend.frontends.record import FileType, Language
from gpu_build_backend.model.options import Options

_BY_SUFFIX = {
    kind.suffix: (vendor, kind)
    for vendor in VENDORS.values()
    for kind in vendor.image_kinds
    if kind.elf
}


def build(space: Workspace) -> Result:
    (name,) = space.job.sources
    data = space.job.files[name]
    vendor, kind = _BY_SUFFIX[name[name.rindex(".") :]]
    assert kind.elf
    binary = kind.read(data, name)
    result = Result([Output(data, "prebuilt", binary, vendor.name)])
    with elf.opened(data, name, kind.elf) as file:
        if file.get_section_by_name(".debug_info"):
            info = file.get_dwarf_info(relocate_dwarf_sections=False)
            result.description = dwarf.describe(info, binary.kernels, binary.globals)
    return result


def _dependencies(files: ProjectFiles, source: str, options: Options) -> Dependencies:
    return files.alone(source, as_it_is)


def _needs(options: Options) -> Needs:
    return Needs()


_TOOL = Tool(
    name="prebuilt",
    build=build,
    options=frozenset(),
    needs=_needs,
    describes_every_kernel=False,
    describes_every_variable=False,
)
PREBUILT = Language(
    name="a finished image",
    file_types=tuple(FileType(suffix, own_tool=_TOOL) for suffix in _BY_SUFFIX),
    dependencies=_dependencies,
    planners={},
    no_kernel_hint=NO_KERNEL_HINT,  # for the source that it was most likely made from
)
