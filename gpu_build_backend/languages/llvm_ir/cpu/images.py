"""From a module with a GPU's address spaces and kernels to the images of the CPU's targets."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from gpu_build_backend.binary import dwarf, elf
from gpu_build_backend.engine.job import Output
from gpu_build_backend.engine.workspace import Workspace
from gpu_build_backend.languages.llvm_ir import llvm, strings
from gpu_build_backend.languages.llvm_ir.cpu import (
    checks,
    entries,
    instructions,
    retarget,
    stages,
    waiting,
)
from gpu_build_backend.languages.llvm_ir.cpu.module_text import Module, string_constant
from gpu_build_backend.languages.llvm_ir.cpu.retarget import Retargeted
from gpu_build_backend.model.binary import Binary, Description
from gpu_build_backend.model.target import Target
from gpu_build_backend.vendors import host
from gpu_build_backend.vendors.cpu import image, targets, toolkit

OPTIONS = frozenset({"opt_level", "debug", "keep"})
MAX_LOCAL_BYTES = 512 << 10  # CUDA's limit for one thread
_SOURCE = ".out/cpu.ll"
_OBJECT = ".out/cpu.o"
_VENDORS_OWN = re.compile(
    r'@(llvm\.(?:nvvm|amdgcn)\.[\w.]+)\(|\bcall [^@\n]*\basm (?:\w+ )*("[^"]+")'
)


def prepare(space: Workspace, text: str) -> Retargeted:
    text = strings.shielded(text)
    found = _VENDORS_OWN.search(text)
    if found:
        what = found[1] or f"the assembly {strings.name_of(found[2])!r}"
        raise space.failure("the backend", f"It uses {what}, which only a GPU has.")
    return retarget.retarget(text)


def add(space: Workspace, retargeted: Retargeted, wanted: Iterable[Target]) -> None:
    """Adds each target's image to the result."""
    texts: dict[bool, str] = {}
    for target in wanted:
        is_checked = targets.is_checked(target)
        if is_checked not in texts:
            texts[is_checked] = _complete(space, retargeted, is_checked)
        name = string_constant(image.TARGET_SYMBOL, target.name, linkage="protected")
        _compile(space, f"{texts[is_checked]}{name}", target)


def _compile(space: Workspace, text: str, target: Target) -> None:
    Path(_SOURCE).write_text(text, encoding="utf-8")
    command = [*toolkit.clang(target), f"-O{space.options.level}", "-Wno-override-module"]
    command += ["-Wno-pass-failed", "-Werror=frame-larger-than", "-ffunction-sections"]
    inlined = f"{toolkit.runtime(space, target)}/{toolkit.INLINED}"
    command += ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", inlined, _SOURCE]
    space.run("clang", *command, "-c", "-o", _OBJECT)
    if space.options.keep:
        for suffix, flags in ((llvm.TEXT_SUFFIX, ["-emit-llvm"]), (".s", [])):
            space.run("clang", *command, *flags, "-S", "-o", ".out/kept")
            space.keep(target, suffix, Path(".out/kept").read_text(encoding="utf-8"))
    data = toolkit.link(space, target, _OBJECT)
    binary = image.read(data, space.what)
    space.result.outputs.append(Output(data, toolkit.identity(), binary, target.vendor))


def describe(space: Workspace, retargeted: Retargeted, binary: Binary) -> Description:
    """Reads the module's debug information. In an image the kernels are inlined away."""
    target = space.job.targets[0]
    Path(_SOURCE).write_text(retargeted.text + retargeted.kernel_list(), encoding="utf-8")
    space.run("clang", *toolkit.clang(target), "-O0", "-w", "-c", _SOURCE, "-o", _OBJECT)
    command = [*host.zig("ld.lld"), "-shared", "--noinhibit-exec"]
    space.run("lld", *command, _OBJECT, "-o", ".out/described")
    data = Path(".out/described").read_bytes()
    with elf.opened(data, space.what, image.elf_kind(data)) as file:
        if not file.has_dwarf_info(strict=True):
            return Description()
        info = file.get_dwarf_info(relocate_dwarf_sections=False)
        return dwarf.describe(info, binary.kernels, binary.globals)


def _complete(space: Workspace, retargeted: Retargeted, is_checked: bool) -> str:
    """The module with all that the runtime needs of it."""
    module = Module(retargeted.text)
    instructions.as_on_a_gpu(module)
    waiting.take_turns(module)  # before any pass has changed the order of the blocks
    if is_checked:
        module = Module(checks.simplified(space, replace(retargeted, text=str(module))))
        checks.instrument(module, retargeted.kernels, space.job.label)
    instructions.tolerate_misalignment(module)
    waiting.forget_restrict(module)
    entries.declare_runtime(module)
    records = []
    for kernel in retargeted.kernels:
        style = entries.Style(
            waits=is_checked or waiting.waits(module, kernel.name),
            is_inlined=not space.options.debug,
            lists_variables=is_checked,
        )
        records.append(entries.write(module, kernel, retargeted.memory, style))
    if not space.options.debug:  # LLVM drops debug information that has no version
        module.rest = module.rest.replace('!"Debug\\20Info\\20Version"', '!"dropped"')
    text = "".join([str(module), *records])
    cuttable = [each for each in retargeted.kernels if waiting.only_at_barriers(module, each.name)]
    if cuttable and space.options.level > 0 and not is_checked:
        text = stages.cut(space, text, cuttable)
    # A thread's stack has no guard page, so a frame that would not fit must not build.
    limit = f'"warn-stack-size"="{MAX_LOCAL_BYTES}"'
    return re.sub(r"(?m)^(attributes #\d+ = \{|define .*\) nounwind(?= \{))", rf"\1 {limit}", text)
