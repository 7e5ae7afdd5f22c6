"""Links an object file into an AMD image. This is the last step for every language."""

from __future__ import annotations

from pathlib import Path

from gpu_build_backend.backends.amd import hsaco, toolkit
from gpu_build_backend.binary import dwarf, elf
from gpu_build_backend.engine.job import Output
from gpu_build_backend.engine.workspace import Workspace
from gpu_build_backend.model.binary import Binary, Description
from gpu_build_backend.model.target import Target

OPTIONS = toolkit.OPTIONS | {"debug", "lineinfo"}
OBJECT = ".out/kernel.o"  # where a language puts its object file


def finish(space: Workspace, target: Target, toolchain: str) -> Binary:
    """Link the object file, add the image to the result, and return what was read from it."""
    keep_debug = space.options.debug or space.options.lineinfo
    data = _link(space) if keep_debug else _link(space, "--strip-debug")
    binary = hsaco.read(data, space.what)
    binary.target = target.name
    space.result.outputs.append(Output(data, toolchain, binary, target.vendor))
    return binary


def describe(space: Workspace, binary: Binary) -> Description:
    """Return the names and types in the object file's debug information."""
    with elf.opened(_link(space), space.what, hsaco.ELF) as file:
        if not file.has_dwarf_info(strict=True):
            return Description()
        info = file.get_dwarf_info(relocate_dwarf_sections=False)
        return dwarf.describe(info, binary.kernels, binary.globals)


def _link(space: Workspace, *flags: str) -> bytes:
    command = [*toolkit.lld(space.options), "-shared", "--no-undefined", *flags]
    space.run("lld", *command, OBJECT, "-o", ".out/kernel.hsaco")
    return Path(".out/kernel.hsaco").read_bytes()
